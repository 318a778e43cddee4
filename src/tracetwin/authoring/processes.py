"""Running a shell command that must not outlive its time."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO


def run_until(
    deadline: float,
    command: str,
    folder: Path,
    environment: Mapping[str, str],
    given: BinaryIO,
    output: BinaryIO,
) -> int | None:
    """The command's exit status, or None if it was stopped. Whatever it started ends with it."""
    process = subprocess.Popen(
        command,
        shell=True,
        cwd=folder,
        env=environment,
        stdin=given,
        stdout=output,
        stderr=output,
        start_new_session=True,
    )
    try:
        return process.wait(deadline - time.monotonic())
    except subprocess.TimeoutExpired:
        return None
    finally:
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        else:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
