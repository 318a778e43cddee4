"""What can go wrong for a user. Any other exception is a bug in tracetwin.

TracetwinError
├── CaptureError   a recording cannot be read, or holds no JSON API
├── TwinFileError  a twin file cannot be read
├── OverridesError an overrides file cannot be loaded, or does not fit its twin
└── StateError     a state document cannot be loaded

Tasks and overrides each add one of their own.
"""


class TracetwinError(Exception):
    """Bad input. The message names the cause, and is fit to show as it is."""


class CaptureError(TracetwinError):
    """A recording cannot be read, or holds no JSON API."""


class TwinFileError(TracetwinError):
    """A twin file cannot be read."""


class StateError(TracetwinError):
    """A state document cannot be loaded."""
