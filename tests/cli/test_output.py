"""Help, and output that goes somewhere awkward."""

import json
import os
import re
import subprocess
import sys

import pytest
from cli.commands import run
from sample_twins import blog

from tracetwin.cli import app

COMMANDS = [command.name or command.callback.__name__ for command in app.registered_commands]
PRINTING = """
import json
from tracetwin.cli import app, main
app.command("show-name")(lambda: print(json.dumps("Łódź → 🚢", ensure_ascii=False)))
main()
"""
FAILING = """
from tracetwin.cli import app, main
from tracetwin.core.errors import TracetwinError
@app.command()
def lose():
    print("Recording")
    raise TracetwinError("Lost 3 calls.")
main()
"""


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_no_python_types(capsys, command):
    outcome = run(capsys, command.replace("_", "-"), "--help")
    assert (outcome.code, "--help" in outcome.out) == (0, True)
    assert not re.search(r"<(bool|str|int|float|path|list)|\.\.\..?\.\.\.", outcome.out)
    assert "{" not in outcome.out.splitlines()[0]


def test_help_names_arguments_flags_and_defaults(capsys):
    assert "Usage: tracetwin build [OPTIONS] CAPTURE...\n" in run(capsys, "build", "--help").out
    lines = [" ".join(line.split()) for line in run(capsys, "serve", "--help").out.splitlines()]
    assert "--quiet Log no calls." in lines
    assert "--host ADDRESS Where to listen. Default: 127.0.0.1. Also $MCP_HOST." in lines
    assert re.search(r"serve +Serve a twin", run(capsys, "--help").out)


def test_what_a_stream_cannot_encode_is_escaped():
    variables = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, "-c", PRINTING, "show-name"], env=variables, capture_output=True)
    assert (json.loads(done.stdout.decode("cp1252")), done.stderr) == ("Łódź → 🚢", b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_one_line(tmp_path):
    blog().save(tmp_path / "blog.twin")
    command = [sys.executable, "-m", "tracetwin", "inspect", tmp_path / "blog.twin"]
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "error: No space left on device.\n")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_does_not_hide_the_commands_own_error():
    command, buffered = [sys.executable, "-c", FAILING, "lose"], os.environ | {"PYTHONUNBUFFERED": ""}
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, env=buffered, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "error: Lost 3 calls.\n")
