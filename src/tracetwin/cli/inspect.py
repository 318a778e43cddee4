"""`tracetwin inspect`"""

from __future__ import annotations

import json
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from tracetwin.cli.opening import TwinArgument, open_twin, writing_to
from tracetwin.cli.terminal import say, show_table
from tracetwin.core.errors import TracetwinError
from tracetwin.values.data import ABSENT, JsonObject, quoted
from tracetwin.values.files import write_atomically

if TYPE_CHECKING:
    from tracetwin.api import Twin
    from tracetwin.report.review import Review
    from tracetwin.twin.fidelity import Fidelity

_CITED = 20


def inspect(
    path: TwinArgument,
    tool: Annotated[str | None, typer.Argument(metavar="[TOOL]", help="Show this tool's rules.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a report, as one web page.")
    ] = None,
) -> None:
    """Show what a twin serves, what it withholds, and why."""
    from tracetwin.cli.overview import show_omissions, show_routes, show_to_do, show_totals
    from tracetwin.report.review import Review
    from tracetwin.twin.fidelity import read_fidelity
    from tracetwin.twin.summary import describe_fidelity

    if html is not None and (as_json or tool is not None):
        raise TracetwinError("--html writes a report of the whole twin. Leave out TOOL and --json.")
    if html is not None and html.resolve() == Path(path).resolve():
        raise TracetwinError("--html names the file to inspect. Choose another name for the report.")
    twin, fidelity = open_twin(path), read_fidelity(path)
    if html is not None:
        return _write_report(twin, fidelity, html)
    review = Review(twin, fidelity)
    model = review.model
    if as_json:
        print(json.dumps(_summary(review) if tool is None else _details(review, tool), indent=2))
    elif tool is not None:
        _show_tool(_details(review, tool))
    else:
        say(f"Fidelity: {describe_fidelity(fidelity)}", "bold")
        show_totals(model)
        say()
        show_routes(model, list(model.verdicts), review.limits)
        show_to_do(model)
        show_omissions(model)


def _write_report(twin: Twin, fidelity: Fidelity | None, path: Path) -> None:
    from tracetwin.report import render_report

    with writing_to(path):
        write_atomically(path, render_report(twin, fidelity).encode())
    say(f"Wrote {path}.")


def _summary(review: Review) -> JsonObject:
    from tracetwin.twin.summary import summarise

    summary = summarise(review.model)
    for tool in (*summary["reads"], *summary["writes"]):
        tool["limits"] = review.limits[tool["tool"]]
    return {"fidelity": msgspec.to_builtins(review.fidelity)} | summary


def _details(review: Review, name: str) -> JsonObject:
    from tracetwin.twin.summary import summarise_operation, summarise_tool

    model = review.model
    if name not in model.verdict_of:
        close = get_close_matches(name, list(model.verdict_of), n=3)
        hint = f"The nearest: {', '.join(close)}." if close else "Leave it out to list them."
        raise TracetwinError(f"The twin has no tool named {quoted(name)}. {hint}")
    verdict = model.verdict_of[name]
    offered = review.tool(verdict)
    return summarise_tool(model, verdict) | {
        "checked_record_ordinals": list(verdict.checked_record_ordinals) or review.confirmed_by(verdict),
        "limits": review.limits[name],
        "description": offered.description if offered else None,
        "input_schema": offered.input_schema if offered else None,
        "operations": [summarise_operation(operation) for operation in model.operations_of[name]],
    }


def _show_tool(details: JsonObject) -> None:
    say(f"{details['tool']}: {details['method']} {details['template']}", "bold")
    difference = details["difference"]
    facts = {
        "answered from": details["tier"],
        "effect": details["effect"],
        "type": details["type"],
        "arguments": ", ".join((details["input_schema"] or {}).get("properties", ())),
        "limits": " ".join(details["limits"]),
        "reason": details["reason"],
        "why": details["explanation"],
        "learned from": _exchanges(details["ordinals"]),
        "checked against": _exchanges(details["checked_record_ordinals"]),
        "contradicted by": _exchanges([n for n in [details["contradicted_by"]] if n is not None]),
        "difference": difference and _describe_difference(difference),
        "per response": ", ".join(details["per_response_members"]),
        "record next": "; ".join(details["record_next"]),
    }
    show_table(["", ""], [[name, value] for name, value in facts.items() if value])
    for operation in details["operations"]:
        if operation["kind"].startswith("handled"):
            continue  # its rules are its handler's code
        say()
        say(f"{operation['kind']} of {operation['type']}, answered {operation['status']}", "bold")
        rows = [["assumes", operation["assumption"]]] if operation["assumption"] else []
        rows += [[rule["role"], rule["description"]] for rule in operation["rules"]]
        show_table(["", ""], rows + [["doubt", doubt] for doubt in operation["doubts"]])


def _exchanges(ordinals: list[int]) -> str:
    if not ordinals:
        return ""
    more = f" and {len(ordinals) - _CITED} more" if len(ordinals) > _CITED else ""
    return f"exchange{'s' if len(ordinals) > 1 else ''} {', '.join(map(str, ordinals[:_CITED]))}{more}"


def _describe_difference(difference: JsonObject) -> str:
    recorded, served = (quoted(difference.get(side, ABSENT)) for side in ("recorded", "served"))
    return f"at {quoted(difference['pointer'])} the recording has {recorded}, and the twin {served}"
