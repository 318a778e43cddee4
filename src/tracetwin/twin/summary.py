"""A twin's verdicts and rules as plain JSON, for people and for scripts."""

import re
from collections.abc import Iterator
from dataclasses import fields

from tracetwin.core.operation import Operation
from tracetwin.core.parts import Part, parts_of
from tracetwin.core.schema import SCOPE, EntityType, shown_name
from tracetwin.core.verdict import Difference, Verdict
from tracetwin.twin.fidelity import NEVER_MEASURED, Fidelity
from tracetwin.twin.model import Model
from tracetwin.values.clocks import Spelling
from tracetwin.values.data import Blank, Json, JsonObject
from tracetwin.values.text import stems

_IN_THE_PATH = re.compile(rf'"/?{SCOPE}([^"/]+)"')
_OTHER_CELL = re.compile(r'"(/?)([\^~][^\W\d][\w-]*(?:#\d+)?|[\w-]+#\d+)(?=["/])')

TIERS = ("state", "inferred", "recording", "withheld")


def tier_of(model: Model, verdict: Verdict) -> str:
    """Where a tool's answers come from."""
    if verdict.served and model.operations_of[verdict.tool]:
        return "state"
    if verdict.inferred:
        return "inferred"
    return "withheld" if verdict.writes or verdict.reason == "taken-over" else "recording"


def is_handled(model: Model, verdict: Verdict) -> bool:
    """Whether a program answers a tool."""
    return any(operation.kind.startswith("handled") for operation in model.operations_of[verdict.tool])


def describe_fidelity(fidelity: Fidelity | None) -> str:
    return f"{fidelity} {fidelity.covers}" if fidelity else NEVER_MEASURED


def application_types(model: Model) -> dict[str, EntityType]:
    """Without those in which a program keeps its own notes."""
    return {name: type for name, type in model.schema.types.items() if not type.bookkeeping}


def entity_count(model: Model) -> int:
    return sum(
        len(model.initial.tables[name]) for name, type in application_types(model).items() if type.id_field
    )


def type_of(model: Model, verdict: Verdict) -> str | None:
    """A handler declares no type, so it is shown with the last one that its path names."""
    types = application_types(model)
    if verdict.type in types or not is_handled(model, verdict):
        return verdict.type if verdict.type in types else None
    parts = reversed(model.route_of[verdict.tool].template.split("/"))
    return next((name for part in parts for name in types if stems(part) == stems(name)), None)


def with_shown_names(description: str) -> str:
    """A description in which each cell has the name that the application uses."""
    description = _IN_THE_PATH.sub(r"the place under \1", description)
    return _OTHER_CELL.sub(lambda found: f'"{found[1]}{shown_name(found[2])}', description)


def summarise(model: Model) -> JsonObject:
    return {
        "origin": model.origin,
        "evidence_id": model.evidence_id,
        "write_clock": Spelling("iso", zone="Z").spell(model.write_clock),
        "exchanges": len(model.exchanges),
        "types": [
            {
                "name": type.name,
                "id_field": type.id_field,
                "collection_template": type.collection_template,
                "rows": len(model.initial.tables[type.name]),
                "volatile": list(type.volatile),
            }
            for type in model.schema.types.values()
        ],
        "reads": [summarise_tool(model, verdict) for verdict in model.verdicts if not verdict.writes],
        "writes": [summarise_tool(model, verdict) for verdict in model.verdicts if verdict.writes],
        "left_out": model.left_out,
        "scrubbed": model.scrubbed,
    }


def summarise_tool(model: Model, verdict: Verdict) -> JsonObject:
    route = model.route_of[verdict.tool]
    summary = {"tool": verdict.tool, "method": route.method, "template": route.template}
    members = {member.name: getattr(verdict, member.name) for member in fields(verdict)}
    members = {name: list(value) if isinstance(value, tuple) else value for name, value in members.items()}
    difference = _difference(verdict.difference) if verdict.difference else None
    return summary | {"tier": tier_of(model, verdict)} | members | {"difference": difference}


def summarise_operation(operation: Operation) -> JsonObject:
    doubts = (part.doubt() for part in parts_of(operation))
    return {
        "kind": operation.kind,
        "type": operation.type,
        "status": operation.reply.status,
        "assumption": operation.assumption,
        "rules": [
            {"role": role, "rule": type(part).__name__, "description": with_shown_names(description)}
            for role, part in roles_of(operation)
            for description in part.describe().splitlines()
        ],
        "doubts": [with_shown_names(doubt) for doubt in dict.fromkeys(doubts) if doubt],
    }


def roles_of(operation: Operation) -> Iterator[tuple[str, Part]]:
    yield from (("when", guard) for guard in operation.when)
    yield "address", operation.address
    yield from (("guard", guard) for guard in operation.guards)
    yield from (("effect", effect) for effect in operation.effects)
    yield "reply", operation.reply.body
    yield from ((f"header {name}", value) for name, value in operation.reply.headers.items())


def _difference(difference: Difference) -> JsonObject:
    """A side, or a member of one, that has no known value is left out."""
    sides = {"recorded": difference.recorded, "served": difference.served}
    return {"pointer": difference.pointer, **_without_blanks(sides)}


def _without_blanks(value: Json) -> Json:
    if isinstance(value, dict):
        return {
            name: _without_blanks(member) for name, member in value.items() if not isinstance(member, Blank)
        }
    if isinstance(value, list):
        return [_without_blanks(element) for element in value]
    return None if isinstance(value, Blank) else value
