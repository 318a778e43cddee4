"""What `import tracetwin` promises. A change here is a change of the public interface."""

import inspect

import tracetwin

PUBLIC = [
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


def test_the_export_list_is_pinned():
    assert tracetwin.__all__ == PUBLIC


def test_nothing_else_looks_public():
    found = [name for name, value in inspect.getmembers(tracetwin) if not inspect.ismodule(value)]
    assert [name for name in found if not name.startswith("_")] == sorted(PUBLIC)


def test_every_error_can_be_caught_as_one():
    errors = [getattr(tracetwin, name) for name in PUBLIC if name.endswith("Error")]
    assert all(issubclass(error, tracetwin.TracetwinError) for error in errors)
