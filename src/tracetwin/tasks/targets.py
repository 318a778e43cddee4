"""What a write was about, and which of its arguments made a difference."""

from tracetwin.api import Twin
from tracetwin.core.state import Row
from tracetwin.tasks.changes import changes_between, context_of
from tracetwin.tasks.examples import again
from tracetwin.tasks.incidentals import incidentals_of
from tracetwin.tasks.playing import Played, written_rows
from tracetwin.tasks.readers import row_shown
from tracetwin.tasks.sources import path_arguments, split_locator
from tracetwin.tasks.task import Change
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, as_text, distinct
from tracetwin.values.text import stems

_CHOICES_TRIED = 6

Written = tuple[Row | None, Row | None]  # a row as it was, and as it is


def targets_of(twin: Twin, played: Played) -> list[Written]:
    """The rows that a write was aimed at, without those that it changed as a side effect."""
    model = twin._model
    written = [pair for pair in written_rows(played) if not model.schema.types[either(pair).type].bookkeeping]
    if len(written) < 2:
        return written
    tool = twin.episode()._tools[played.tool]
    last_part = tool.route.template.rstrip("/").rpartition("/")[2]
    in_path = [as_text(played.arguments[name]) for name in path_arguments(tool)]
    sent = {as_text(split_locator(value)[1]) for _, value in pointers.leaves(played.arguments)}
    body, context = played.answer.body, context_of(model.schema, played.after)
    answered = row_shown(context, body, list(model.schema.types)) if isinstance(body, dict) else None

    def likelihood(pair: Written) -> int:
        old, new = pair
        row = either(pair)
        id = as_text(row.cells.get(model.schema.types[row.type].id_field or ""))
        named = stems(row.type) & stems(tool.name if "{" in last_part or tool.route.selector else last_part)
        return (
            3 * (row.type == model.verdict_of[tool.name].type)
            + 6 * (old is None and bool(named))
            + 4 * (old is not None and last_part.startswith("{") and id == in_path[-1])
            + 3 * (new is None)
            + 2 * (old is not None and id in (in_path[-1:] or sent))
            + bool(named)
            + (old is None)
            + (answered is not None and answered.key == row.key)
        )

    best = max(map(likelihood, written))
    first = next(pair for pair in written if likelihood(pair) == best)
    alike = (
        pair
        for pair in written
        if either(pair).type == either(first).type and kind_of(pair) == kind_of(first)
    )
    return [pair for pair in alike if likelihood(pair) >= best - 1]


def either(pair: Written) -> Row:
    row = pair[1] or pair[0]
    assert row
    return row


def kind_of(pair: Written) -> str:
    return "create" if pair[0] is None else "delete" if pair[1] is None else "update"


def matters(twin: Twin, played: Played, pointer: str) -> bool:
    """Whether an argument can change the outcome. A note that the application drops cannot."""
    usual = outcome_of(twin, played, played.arguments)
    choices = schema_at(twin.episode()._tools[played.tool].input_schema, pointer).get("enum", ())
    others = choices[:_CHOICES_TRIED] or [_altered(pointers.get(played.arguments, pointer))]
    for other in others:
        if outcome_of(twin, played, pointers.put(played.arguments, pointer, other)) != usual:
            return True
    return can_omit(played.arguments, pointer) and (
        outcome_of(twin, played, pointers.put(played.arguments, pointer, ABSENT)) not in (usual, None)
    )


def can_omit(arguments: JsonObject, pointer: str) -> bool:
    return isinstance(pointers.get(arguments, pointers.parent(pointer)), dict)


def outcome_of(twin: Twin, played: Played, arguments: JsonObject) -> list[Change] | None:
    """What a call would have changed with other arguments, or None if it would have failed."""
    other = again(twin, played, arguments)
    if not other.succeeded:
        return None
    return changes_between(twin._model.schema, other.before, other.after, incidentals_of(twin))


def schema_at(schema: JsonObject, pointer: str) -> JsonObject:
    """What a tool's schema says of the argument at a pointer."""
    options = [schema, *schema.get("anyOf", ())]
    if not pointer:
        return next((option for option in options if "type" in option or "enum" in option), schema)
    for option in options:
        if choices := [
            found for whole in option.get("enum", ()) for found in pointers.gather(whole, pointer)
        ]:
            return {"enum": distinct(choices)}
        inner = option.get("properties", {}).get(pointers.head(pointer)) or option.get("items")
        if isinstance(inner, dict) and (found := schema_at(inner, pointers.tail(pointer))):
            return found
    return {}


def is_pinned(schema: JsonObject, pointer: str) -> bool:
    """Whether a tool's schema leaves no choice of an argument, nor of whether to send it."""
    own, outer = schema_at(schema, pointer), schema_at(schema, pointers.parent(pointer))
    is_required = "properties" not in outer or pointers.steps(pointer)[-1] in outer.get("required", ())
    return is_required and ("const" in own or len(own.get("enum", ())) == 1)


def _altered(value: Json) -> Json:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + 1
    if isinstance(value, list):
        return value[1:] if value else ["other"]
    return {"true": "false", "false": "true"}.get(value, f"{value}x") if isinstance(value, str) else "other"
