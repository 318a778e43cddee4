"""From the nodes of format 1 that went from one entity to others, to `Follow`, `Aggregate` and `ForEach`.

As in `migrations.py`, a function is named for a class. One that gives a tuple gives several effects.
"""

from dataclasses import replace

import msgspec

from tracetwin.core.operation import Reply
from tracetwin.core.parts import Effect, Expression, Part, parts_of
from tracetwin.core.schema import Reference, Schema
from tracetwin.language.aggregates import Aggregate
from tracetwin.language.apply import applied
from tracetwin.language.cases import look_up
from tracetwin.language.doubts import Assumed
from tracetwin.language.effects import Assign, Insert, forget, unknown_cells, update
from tracetwin.language.embeds import Links, embedded
from tracetwin.language.follow import Follow, Relink, as_on_siblings
from tracetwin.language.generated import Clock
from tracetwin.language.inputs import Constant, Field, Sent
from tracetwin.language.integrity import OnDelete, deletion, mirror, renaming, touch
from tracetwin.language.lists.order import Order
from tracetwin.language.rows import Ancestors, Referrers, Unseen
from tracetwin.language.structures import Object
from tracetwin.language.used_values import UsedValue, new_name, respelling
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, quoted


def prepared(document: JsonObject) -> JsonObject:
    """A twin of format 1, in which each node is handed what it used to look up while it ran."""
    schema = document["schema"]
    for _, node in pointers.walk(schema):
        _prepare(node, schema, "")
    for operation in document["operations"]:
        for _, node in pointers.walk(operation):
            _prepare(node, schema, operation["type"])
        for effect in list(operation.get("effects", ())):
            if effect["$"] == "Stride":
                operation["step"] = effect["steps"]
                operation["effects"].remove(effect)
            elif effect["$"] == "Respell" and effect["new"]:
                operation["guards"].append(effect | {"$": "NewName"})
    return document


def _prepare(node: Json, schema: JsonObject, type: str) -> None:
    match node:
        case {"$": "Rename"}:
            node.update(type=type, references=schema.get("references", []))
        case {"$": "Sibling"} if "type" not in node:
            node.update(type=type, scope=schema["types"][type]["scope"])
        case {"$": "Children" | "Spawn", "reference": {"type": child}}:
            node.update(id_field=schema["types"][child]["id_field"])
            for _, inner in pointers.walk(node.get("cells")):
                _prepare(inner, schema, child)


def _related(reference: Reference, pointer: str) -> Expression:
    return Follow(reference, Field(pointer))


def _resolve(source: Expression, reference: Reference, by: str) -> Expression:
    *scope, id = reference.target_pointers
    return Follow(replace(reference, target_pointers=(*scope, by)), Field(id), key=source)


def _count(
    counted: list[JsonObject], unseen: dict[str, int | None], guessed_from: str | None = None
) -> Expression:
    count = Aggregate("count", tuple(_counted(**rows) for rows in counted), unseen=unseen)
    if guessed_from is None:
        return count
    why = f"{quoted(guessed_from)} was 0 in every recorded answer."
    return look_up(count, [(0, 0)], Assumed(count, why, "unknown-value"))


def _counted(where: Json = (), equals: Json = (), **fields: Json) -> Referrers:
    states = tuple(zip(where, map(Constant, equals), strict=True))
    return replace(msgspec.convert(fields, Referrers), where=states)


def _sum(reference: Reference, cell: str, fractional: bool, unshown: tuple[str, ...] = ()) -> Expression:
    total = Aggregate("sum", (Referrers(reference),), Field(pointers.child("", cell)), dict.fromkeys(unshown))
    return applied("as a fraction", total) if fractional else total


def _children(
    reference: Reference,
    falling: bool,
    by_id: bool,
    id_field: str,
    members: dict[str, Expression] | None = None,
    as_linked: bool = False,
) -> Expression:
    order = _by(id_field, falling) if by_id else Order(newest_first=falling)
    rows = Referrers(reference, moved_last=True) if as_linked else Referrers(reference, order=order)
    return Aggregate(
        "list", (rows,), Field(pointers.child("", id_field)) if members is None else Object(members)
    )


def _in_use(type: str, pointer: str, counts: bool) -> Expression:
    rows = Referrers(Reference.to_all(type))
    return Aggregate("tally" if counts else "set", (rows,), Field(pointer.removesuffix("/*")))


def _depth(tree: Reference, at_root: int) -> Expression:
    return applied("plus", Aggregate("count", (Ancestors(tree),)), Constant(at_root - 1))


def _lineage(tree: Reference, pointer: str, separator: str) -> Expression:
    return applied("joined", Aggregate("list", (Ancestors(tree),), Field(pointer)), separator=separator)


def _roster(reference: Reference, entry: Expression) -> Expression:
    entries = Aggregate("list", (Referrers(reference), Unseen(reference, unlisted=True)), entry)
    return applied("joined", entries, separator=", ")


def _sibling(type: str, scope: tuple[str, ...], pointer: str, alone: Json = UNKNOWN) -> Expression:
    return as_on_siblings(type, scope, pointer, alone)


def _link(
    source: Expression, adds: bool, reference: Reference | None, repeatable: bool = False, **fields: Json
) -> Expression:
    old, new = (None, source) if adds else (source, None)
    return Relink(reference=reference, old=old, new=new, repeatable=repeatable, **fields)


def _lookup(
    reference: Reference, members: dict[str, Expression | None], order: Json, strangers: JsonObject
) -> Expression:
    view = embedded(reference, members, strangers)
    if order is None:
        return view
    orders = [
        _by(reading["name"], by_code_point=reading.get("by_code_point")) for reading in order["readings"]
    ]
    only = order.get("only") and tuple(map(tuple, order["only"]))
    return replace(view, orders=(*orders, *[Order()] * order["may_be_as_sent"]), only=only)


def _by(field: str, falling: bool = False, by_code_point: bool = False) -> Order:
    return Order(
        ((pointers.child("", field), falling),),
        collation="by code point" if by_code_point else "in lower case",
    )


def _other_view(reference: Reference, spelling: Reference, copies: Json, empty: Json) -> Expression:
    view: Links = copies or Links(spelling)
    return replace(view, source=reference, empty=empty)


def _touch(reference: Reference, cell: str, clock: Clock, harmless: list[str] | None = None) -> Effect:
    return touch(reference, {cell: clock}, harmless)


def _forget(type: str, cell: str, reference: Reference | None = None, upward: bool = False) -> Effect:
    if reference is None:
        return forget(type, cell)
    return update(Referrers(reference.reversed if upward else reference), unknown_cells(cell))


def _spawn(
    reference: Reference, cells: dict[str, Expression], named_in: str | None, id_field: Json
) -> tuple[Effect, ...]:
    if named_in is None:
        return (Insert(reference, cells),)
    newest = Referrers(reference, order=Order(newest_first=True))
    ids = Aggregate("list", (newest,), Field(pointers.child("", id_field)))
    return Insert(reference, cells), Assign({named_in: applied("first", ids)})


def _dependents(fates: list[JsonObject], farewell: JsonObject, touches: Json = ()) -> tuple[Effect, ...]:
    rules = []
    for fate in fates:
        reference = msgspec.convert(fate["reference"], Reference)
        empty = UNKNOWN if fate.get("needs_one") else ABSENT if reference.many else fate.get("cleared")
        own = (moved for moved in touches if moved.rows.follows(reference.reversed))
        clocks = {cell: clock for part in parts_of(list(own)) for cell, clock in part.assignments().items()}
        rules.append(OnDelete(reference, fate["outcome"], fate["recorded"], empty, clocks))
    return tuple(
        deletion(rules, () if farewell.get("moment") == "after" else tuple(farewell.get("cells", ())))
    )


def _rename(
    type: str, references: tuple[Reference, ...], followed: list[Reference], left_behind: list[Reference]
) -> tuple[Effect, ...]:
    schema = Schema(references=references)
    return tuple(
        effect
        for reference in schema.references_to(type)
        if reference not in left_behind
        for effect in renaming(schema, reference, is_known=reference in followed)
    )


def _respell(old: UsedValue, new: Expression | None, sorts: bool = False, **_: Json) -> Effect:
    return respelling(old, new, sorts)


def _new_name(old: UsedValue, new: Sent, taken: Reply | None = None, **_: Json) -> Part:
    return new_name(old, new.pointer, taken)


MIGRATIONS = (
    *(_related, _resolve, _sibling, _link, _lookup, _other_view),
    *(_count, _sum, _children, _in_use, _depth, _lineage, _roster),
    *(_touch, _forget, _spawn, _dependents, _rename, _respell, _new_name, mirror),
)
