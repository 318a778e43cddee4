"""`tracetwin check`"""

import json
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from tracetwin.cli.compare import DRIFT_STATUS
from tracetwin.cli.opening import FolderArgument
from tracetwin.values.text import printable


def check(
    path: FolderArgument, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False
) -> None:
    """Replay a folder's recordings to its twin, and test its program. Exits with 3 if anything is wrong."""
    from tracetwin.authoring.check import check as judge
    from tracetwin.authoring.wording import describe
    from tracetwin.twin.folder import Folder

    with redirect_stdout(sys.stderr):  # a program may print
        findings = judge(Folder(path))
    if as_json:
        print(json.dumps(findings.to_json(), indent=2))
    else:
        print(*map(printable, describe(findings.to_json())), sep="\n")
    if findings:
        raise typer.Exit(DRIFT_STATUS)
