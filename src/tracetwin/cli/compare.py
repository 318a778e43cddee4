"""`tracetwin compare`"""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Annotated

import typer

from tracetwin.cli.calling import DEFAULT_RATE, HeaderOption, RateOption, WritesOption, client_for
from tracetwin.cli.opening import InferOption, OverridesOption, TwinArgument, open_twin
from tracetwin.cli.terminal import plain, say, show_table
from tracetwin.core.errors import TracetwinError
from tracetwin.values.data import JsonObject, quoted
from tracetwin.values.text import count

if TYPE_CHECKING:
    from tracetwin.live.compare import Comparison

DRIFT_STATUS = 3  # 1 is an error, and 2 a wrong use of the command

_DIFFERENCES_SHOWN = 10
_SIDES = ("application", "twin")
_RESULTS = {
    "agrees": ("agree", "green"),
    "differs": ("differ", "red"),
    "refused": ("refused by the twin", "yellow"),
    "knock-on": ("differ after a write that the twin missed", "yellow"),
}


def compare(
    path: TwinArgument,
    later: Annotated[
        str | None,
        typer.Argument(metavar="[LATER]", help="A HAR file: the calls, and without --url the answers too."),
    ] = None,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Take the answers from this live application.")
    ] = None,
    allow_writes: WritesOption = False,
    header: HeaderOption = None,
    rate: RateOption = DEFAULT_RATE,
    origin: Annotated[
        str | None, typer.Option(metavar="URL", help="LATER's origin, if not the one with the most JSON.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A member or header that may differ. Repeatable.")
    ] = None,
    infer: InferOption = False,
    overrides: OverridesOption = None,
    strict: Annotated[bool, typer.Option("--strict", help="Count a refusal as drift too.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Compare a twin with a later recording, or with the live application. Exits with 3 if they differ."""
    from tracetwin.capture import read_capture
    from tracetwin.gate.rehearsal import recorded_run
    from tracetwin.live.compare import compare_with_application, compare_with_capture

    client = client_for(url, header, rate) if url else None
    capture = read_capture(later, origin=origin) if later else None
    episode = open_twin(path).episode(infer=infer, overrides=overrides)
    model, mode, ignored = episode._model, episode._mode, ignore or ()
    if client:
        script = capture.exchanges if capture else recorded_run(model)
        comparison = compare_with_application(model, script, client, mode, ignored, writes=allow_writes)
    elif capture:
        comparison = compare_with_capture(model, capture, mode, ignored)
    else:
        raise TracetwinError("Name a later recording to compare with, or give --url.")
    if not comparison.steps:
        raise TracetwinError("No call could be compared. Writes need --allow-writes.")

    if as_json:
        print(json.dumps(comparison.to_json(), indent=2))
    else:
        _show(comparison, allow_writes)
    counts = comparison.counts
    if counts["differs"] or (strict and counts["agrees"] < len(comparison.steps)):
        raise typer.Exit(DRIFT_STATUS)


def _show(comparison: Comparison, allow_writes: bool) -> None:
    for step in comparison.to_json()["calls"]:
        if step["result"] != "agrees":
            _show_step(step)
    rows = [
        [plain(f"{number:>5,}"), plain(*_RESULTS[result])]
        for result, number in comparison.counts.items()
        if number or result == "agrees"
    ]
    show_table(["", ""], rows)
    if comparison.skipped:
        why = "name an entity that was not created" if allow_writes else "need --allow-writes"
        say(f"Not sent: {count(comparison.skipped, 'call')} that {why}.")


def _show_step(step: JsonObject) -> None:
    say(f"{step['result']}: exchange {step['ordinal']}, {step['call']}", _RESULTS[step["result"]][1])
    if "refusal" in step:
        say(f"    {step['refusal']['message']}")
    differences = step.get("differences", [])
    for difference in differences[:_DIFFERENCES_SHOWN]:
        _show_difference(difference)
    if len(differences) > _DIFFERENCES_SHOWN:
        say(f"    and {len(differences) - _DIFFERENCES_SHOWN} more, which --json lists")
    say()


def _show_difference(difference: JsonObject, lead: str = "") -> None:
    if lengths := difference.get("lengths"):
        theirs, ours = (count(lengths[side], "element") for side in _SIDES)
    else:
        theirs, ours = (quoted(difference[side]) if side in difference else "nothing" for side in _SIDES)
    say(f"    {lead}{difference['pointer'] or 'the body'}: the application has {theirs}, the twin {ours}")
    if "first" in difference:
        _show_difference(difference["first"], "  first at ")
