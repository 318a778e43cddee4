"""Learn a stateful twin of a web application from one recording.

These names, `tracetwin.tasks` and the modules of `tracetwin.adapters` are public. All else is private.
"""

from tracetwin.api import Twin, build, load
from tracetwin.core.errors import CaptureError, StateError, TracetwinError, TwinFileError
from tracetwin.core.messages import Answer
from tracetwin.engine.catalog import Tool
from tracetwin.engine.episode import Episode, Snapshot
from tracetwin.engine.faults import Fault
from tracetwin.program.context import Context
from tracetwin.program.declarations import OverridesError
from tracetwin.program.entity import Entity
from tracetwin.program.overrides import Overrides
from tracetwin.values.data import UNKNOWN

__all__ = [
    "UNKNOWN",
    "Answer",
    "CaptureError",
    "Context",
    "Entity",
    "Episode",
    "Fault",
    "Overrides",
    "OverridesError",
    "Snapshot",
    "StateError",
    "Tool",
    "TracetwinError",
    "Twin",
    "TwinFileError",
    "build",
    "load",
]
