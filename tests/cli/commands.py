"""Running the command."""

import sys
from collections import namedtuple

import pytest

from tracetwin.cli import main

Outcome = namedtuple("Outcome", "code out err")


def run(capsys, *arguments):
    """In this process, which is quick. An exception that would be a traceback fails the test."""
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stopped:
        patch.setattr(sys, "argv", ["tracetwin", *map(str, arguments)])
        patch.setattr(sys, "excepthook", sys.excepthook)
        main()
    return Outcome(stopped.value.code, *capsys.readouterr())
