"""Python that a user adds to a twin, for what no recording can teach."""
