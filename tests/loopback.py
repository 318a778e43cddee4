"""Running a command where it can reach nothing but itself. Ray probes cloud metadata addresses otherwise."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

_ENTER = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@cache
def can_isolate():
    return (
        bool(shutil.which("unshare"))
        and subprocess.run([*_ENTER, "true"], capture_output=True).returncode == 0
    )


def run_isolated(*command, home, **variables):
    """In a network namespace that has only a loopback device, with a home of its own."""
    Path(home, "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
    environment = os.environ | {
        "HOME": str(home),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "XDG_STATE_HOME": str(Path(home, "state")),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_ADDRESS": "",
    }
    arguments = [*_ENTER, *map(str, command)]
    return subprocess.run(
        arguments, cwd=home, env=environment | variables, capture_output=True, text=True, timeout=900
    )
