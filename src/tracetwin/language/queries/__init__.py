"""The parameters of a list."""
