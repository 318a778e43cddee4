"""A twin in tests: a pytest plugin, and an httpx transport that needs no socket."""


class RejectionWarning(UserWarning):
    """The twin rejected a call in its own words, as no recording shows the application's."""
