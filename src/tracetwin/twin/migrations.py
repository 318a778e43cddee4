"""From the nodes of format 1 to today's.

A function here is named for a class of format 1 and takes its stored fields. The nodes inside them are
migrated already. A class with no function here is read as it is.
"""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cache
from typing import Any, TypeVar, get_type_hints

import msgspec

from tracetwin.core.parts import Expression, Part
from tracetwin.language.aggregates import Aggregate
from tracetwin.language.apply import applied, template
from tracetwin.language.cases import (
    Case,
    Changed,
    if_sent,
    look_up,
    once,
    transition,
    unknown_unless,
    unless_empty,
    when,
    while_empty,
)
from tracetwin.language.doubts import Agreed, Assumed, Unknown
from tracetwin.language.generated import Clock, Counter, Token
from tracetwin.language.inputs import Constant, Field, Keep, Stored
from tracetwin.language.rows import Results
from tracetwin.language.structures import Array
from tracetwin.language.views import keyed
from tracetwin.twin import guard_migrations, list_migrations, relation_migrations
from tracetwin.values import pointers
from tracetwin.values.clocks import Spelling
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, quoted
from tracetwin.values.text import words

_FROM_FORMAT_1: dict[str, Callable[..., Part | tuple[Part, ...]]] = {}

Migration = TypeVar("Migration", bound=Callable[..., Part | tuple[Part, ...]])


def migrated(name: str, fields: JsonObject) -> Part | tuple[Part, ...] | None:
    """Today's node, or nodes, for one of format 1, or None if its class has not changed."""
    if not (migration := _FROM_FORMAT_1.get(name)):
        return None
    types = _parameter_types(name)
    return migration(**{key: msgspec.convert(value, types.get(key, Any)) for key, value in fields.items()})


@cache
def _parameter_types(name: str) -> dict[str, Any]:
    return get_type_hints(_FROM_FORMAT_1[name])


def _migrates(migration: Migration) -> Migration:
    _FROM_FORMAT_1["".join(map(str.capitalize, words(migration.__name__)))] = migration
    return migration


for _migration in (
    *guard_migrations.MIGRATIONS,
    *relation_migrations.MIGRATIONS,
    *list_migrations.MIGRATIONS,
):
    _migrates(_migration)


def _as_text_if(text: bool, expression: Expression) -> Expression:
    return applied("as text", expression) if text else expression


def _keyed_by_value(table: JsonObject) -> list[tuple[Json, Json]]:
    """Format 1 keyed its tables by text, which a number or a null matched too."""
    numbers = [(int(key), value) for key, value in table.items() if key.removeprefix("-").isdecimal()]
    return [*table.items(), *numbers, *((None, value) for key, value in table.items() if key == "null")]


@_migrates
def _copy(source: Expression) -> Expression:
    return source


@_migrates
def _from_path(source: Expression, number: bool = False) -> Expression:
    return applied("as a whole number", source) if number else source


@_migrates
def _slug(source: Expression) -> Expression:
    """A text with an accent was in doubt."""
    return Agreed((applied("as a slug", source), applied("as a slug without accented letters", source)))


@_migrates
def _transform(source: Expression, steps: list[str]) -> Expression:
    for step in steps:
        source = applied("as a whole number" if step == "as a number" else step, source)
    return source


@_migrates
def _unwrapped(source: Expression, prefix: str, suffix: str) -> Expression:
    return applied("stripped", source, prefix=prefix, suffix=suffix)


@_migrates
def _respelled(source: Expression, spelling: Spelling, ends_the_day: bool = False) -> Expression:
    return applied("respelled", source, spelling=asdict(spelling), ends_the_day=ends_the_day)


@_migrates
def _piece(source: Expression, separator: str, last: bool) -> Expression:
    return applied("last piece" if last else "first piece", source, separator=separator)


@_migrates
def _delimited(source: Expression, separator: str, trimmed: bool = False) -> Expression:
    return applied("delimited", source, separator=separator, trimmed=trimmed)


@_migrates
def _template(texts: list[str], values: list[Expression]) -> Expression:
    return template(texts, values)


@_migrates
def _digest(cells: list[str], silent: list[str], **options: Json) -> Expression:
    return while_empty(
        silent, applied("digest", *(Field(pointers.child("", cell)) for cell in cells), **options)
    )


@_migrates
def _first(source: Expression) -> Expression:
    return applied("first", source)


@_migrates
def _first_link(array: str) -> Expression:
    return applied("first", Field(pointers.child("", array)))


@_migrates
def _length(source: Expression, text: bool = False, unit: str = "") -> Expression:
    return _as_text_if(text, applied("length", source, unit=unit))


@_migrates
def _arithmetic(left: Expression, sign: str, right: Expression, places: int | None = None) -> Expression:
    return applied(sign, left, right, places=places)


@_migrates
def _decimals(source: Expression, places: int) -> Expression:
    return applied("with places", source, places=places)


@_migrates
def _sorted(source: Expression) -> Expression:
    return applied("sorted", source)


@_migrates
def _kept_first(source: Expression, pointer: str) -> Expression:
    return applied("kept first", Keep(pointer), source)


@_migrates
def _merge(source: Expression, pointer: str) -> Expression:
    return applied("merged", Keep(pointer), source)


@_migrates
def _extended(pointer: str, source: Expression, removes: bool = False) -> Expression:
    return applied("without" if removes else "appended", Keep(pointer), source)


@_migrates
def _map_entry(pointer: str, key: Expression, value: Expression) -> Expression:
    return applied("with entry", Keep(pointer), key, value)


@_migrates
def _added(pointer: str, source: Expression, sign: int) -> Expression:
    return applied("raised" if sign > 0 else "lowered", Keep(pointer), source)


@_migrates
def _increment(pointer: str) -> Expression:
    return applied("incremented", Keep(pointer))


@_migrates
def _toggle(pointer: str) -> Expression:
    return applied("negated", Keep(pointer))


@_migrates
def _if_sent(member: str, then: Expression, otherwise: Expression) -> Expression:
    return if_sent(member, then, otherwise)


@_migrates
def _if_changed(pointer: str, cells: list[str], then: Expression) -> Expression:
    return when(Changed(tuple(pointers.child("", cell) for cell in cells)), then, Keep(pointer))


@_migrates
def _untried(pointer: str, inputs: tuple[str, ...]) -> Expression:
    return when(Changed(inputs, or_unknown=True), Unknown(pointer), Keep(pointer))


@_migrates
def _unless_empty(source: Expression, filled: Expression, empty: Expression) -> Expression:
    return unless_empty(source, filled, empty)


@_migrates
def _switch(source: Expression, words: tuple[Json, ...], outcomes: tuple[Expression, ...]) -> Expression:
    return Case(source, words, outcomes)


@_migrates
def _transition(pointer: str, olds: list[Json], new: Json) -> Expression:
    return transition(pointer, olds, new)


@_migrates
def _once(pointer: str, mark: Json) -> Expression:
    return once(pointer, mark)


@_migrates
def _expansion(source: Expression, objects: JsonObject, otherwise: Expression | None = None) -> Expression:
    why = f"The recording shows an object only for {', '.join(map(quoted, objects))}."
    guess = otherwise and Assumed(otherwise, why, "value-not-accepted")
    return look_up(source, [(None, None), (ABSENT, ABSENT), *_keyed_by_value(objects)], guess)


@_migrates
def _caption(source: Expression, captions: JsonObject) -> Expression:
    return look_up(source, _keyed_by_value(captions), Constant(UNKNOWN))


@_migrates
def _whether(source: Expression, word: str | None, negated: bool) -> Expression:
    if word is None:
        return unless_empty(source, Constant(not negated), Constant(negated))
    return look_up(source, [(word, not negated)], Constant(negated))


@_migrates
def _sequence(**fields: Json) -> Expression:
    return msgspec.convert(fields, Counter)


@_migrates
def _revision(start: int, name: str = "") -> Expression:
    return Counter(name, scope=None, gaps=True, floor=start)


@_migrates
def _expiry(source: Expression, unit: str, clock: Clock) -> Expression:
    return Clock(clock.spelling, delay=applied("duration", source, unit=unit))


@_migrates
def _numbered(pointer: str, separator: str, token: Token) -> Expression:
    return replace(token, lead=applied("next revision", Keep(pointer), separator=separator))


@_migrates
def _usual(cell: str, value: Json, sure: bool) -> Expression:
    why = f"The recording does not show {quoted(cell)} for this entity."
    return Stored(cell, Constant(value) if sure else Assumed(Constant(value), why, "unknown-value"))


@_migrates
def _inherited(cell: str, source: Expression) -> Expression:
    return Stored(cell, source, may_follow=True)


@_migrates
def _total(matching: bool = True, text: bool = False) -> Expression:
    return _as_text_if(text, Aggregate("count", (Results(matching),)))


@_migrates
def _subtotal(cell: str, value: Json) -> Expression:
    held = Field(pointers.child("", cell))
    return Aggregate("sum", (Results(),), held if value is None else look_up(held, [(value, 1)], Constant(0)))


@_migrates
def _unknown(pointer: str, harmless: tuple[tuple[str, ...], ...] = (), was_shown: bool = False) -> Expression:
    return unknown_unless(set().union(*harmless), Unknown(pointer, was_shown))


@_migrates
def _message(parts: list[Expression]) -> Expression:
    present = (Case(part, (ABSENT,), (Constant(UNKNOWN),), part) for part in parts)
    return applied("joined", Array(tuple(present)), separator="")


_migrates(keyed)
