"""The ways to change one thing in a call. A lower rank is likelier to matter to an ordinary caller."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tracetwin.capture.scrubbing.names import Secrecy, suspicion
from tracetwin.live.explore.drafts import Draft, put, starred
from tracetwin.live.explore.endpoints import Endpoint, Example
from tracetwin.live.explore.entities import Entity, Inventory
from tracetwin.live.explore.guide import Guide
from tracetwin.live.explore.names import is_opaque, is_revision, squashed
from tracetwin.values import pointers
from tracetwin.values.clocks import DAY, read_clock
from tracetwin.values.data import ABSENT, Json, JsonObject, as_text, distinct, is_integer, is_scalar
from tracetwin.values.ids import is_digits, is_uuid
from tracetwin.values.text import is_word, stems, words

ORDINARY, MISSING, FAULTY, AWKWARD, RARE = range(5)

UNKNOWN_WORD = "bogus"
PAGING = frozenset("limit size first last take page offset skip start count top".split())
SORTING = frozenset("sort order ordering orderby".split())
SEARCHING = frozenset("q query search like contains".split())

_MOST_WORDS = 8
_FORMATTED = re.compile(r"^\S+@\S+$|^\w+://|^#?(?=.*\d)[0-9a-f]{6}$")  # an address or a colour
_LISTED = re.compile(r"""(?:["'`]?[\w-]+["'`]?(?:, (?:or |and )?| or | ?\| ?|,))+["'`]?[\w-]+""")


_Option = tuple[Json, str, float]  # a value, with the label and the rank of its change


class Change(NamedTuple):
    slot: str
    value: Json  # ABSENT leaves the member out
    label: str
    rank: float

    def applied(self, draft: Draft) -> Draft:
        return put(draft, self.slot, self.value)


@dataclass
class Variations:
    guide: Guide
    inventory: Inventory

    def of(self, example: Example, slot: str, value: Json) -> list[Change]:
        """The changes to a slot that holds this value, or would."""
        found = [
            Change(slot, as_text(new) if _is_text_slot(slot) and is_scalar(new) else new, label, rank)
            for new, label, rank in self._values(example, slot, value)
            if not (_is_text_slot(slot) and (new is None or isinstance(new, dict)))
            and not (slot.startswith("/path/") and not (is_scalar(new) and new != ""))
            and not (new is ABSENT and slot.rpartition("/")[2].isdecimal())
        ]
        current = repr(pointers.get(example.draft, slot))
        unique = {repr(change.value): change for change in reversed(found) if repr(change.value) != current}
        return list(reversed(unique.values()))

    def rows(self, example: Example) -> list[Entity]:
        """The live entities of a call's kind below its path. Elsewhere they may have other members."""
        entities = self.inventory.of(example.endpoint.kind)
        path = tuple(map(as_text, example.draft["path"].values()))
        return [
            entity for entity in entities if entity.key.scope == path[: len(entity.key.scope)]
        ] or entities

    def column(self, endpoint: Endpoint, slot: str, rows: Sequence[Entity] = ()) -> list[Json]:
        """What the member of that name holds on live entities, and what calls were seen to send for it."""
        name = pointers.last_name(slot)
        entities = rows or self.inventory.of(endpoint.kind) or list(self.inventory.held.values())
        members = dict.fromkeys(member for entity in entities for member in entity.fields)
        close = [member for member in members if stems(member) == stems(name)]
        within = [member for member in members if stems(member) <= stems(name) and stems(member) != {"id"}]
        member = next(iter(close or sorted(within, key=len, reverse=True)), None)
        held = [entity.fields.get(member) for entity in entities] if member else []
        sent = [
            value
            for other in self.guide.usable()
            if other.kind == endpoint.kind and (endpoint.reads or not other.reads)
            for sibling in other.examples
            for at, value in sibling.slots.items()
            if pointers.last_name(at) == name
        ]
        values = (
            inner for value in [*held, *sent] for inner in (value if isinstance(value, list) else [value])
        )
        return distinct(value for value in values if is_scalar(value) and value != "")

    def _values(self, example: Example, slot: str, value: Json) -> Iterator[_Option]:
        endpoint = example.endpoint
        is_sent = pointers.get(example.draft, slot) is not ABSENT
        is_optional = any(pointers.get(other.draft, slot) is ABSENT for other in endpoint.examples)
        yield (
            (ABSENT, "left out", RARE if is_optional else MISSING - 0.3)
            if is_sent
            else (value, "sent", ORDINARY)
        )
        if not endpoint.reads and not slot.rpartition("/")[2].isdecimal():
            yield None, "null", MISSING if endpoint.effect == "change" else AWKWARD
        schema = endpoint.suggested.get(starred(slot), {})
        if starred(slot) in endpoint.references:
            yield from self._references(example, slot, value)
        elif isinstance(value, list):
            yield from self._arrays(example, slot, value)
        elif isinstance(value, dict):
            yield {}, "empty", AWKWARD
            yield "text", "a text", RARE
        elif isinstance(value, bool) or value in ("true", "false"):
            yield from ((flag, as_text(flag), ORDINARY) for flag in (True, False))
            yield "maybe", "a text", FAULTY
            yield 1, "1", RARE
        elif clock := read_clock(value):
            yield from self._dates(example, slot, clock)
        elif isinstance(value, int | float) or (_is_text_slot(slot) and is_digits(value)):
            yield from self._numbers(example, slot, int(value) if isinstance(value, str) else value, schema)
        elif isinstance(value, str) and is_revision(pointers.last_name(slot)):
            yield _unused(value), "stale", FAULTY
        elif isinstance(value, str):
            yield from self._texts(example, slot, value, schema)

    def _references(self, example: Example, slot: str, value: Json) -> Iterator[_Option]:
        endpoint = example.endpoint
        reference = endpoint.references[starred(slot)]
        yield _unused(value), "of nothing", MISSING
        yield "abc" if is_digits(as_text(value)) else 7, "malformed", AWKWARD
        if endpoint.reads and slot.startswith(("/query/", "/body/")) and endpoint.is_list:
            others = [entity.value(reference.member) for entity in self.inventory.of(reference.kind)]
            yield from ((other, f"of {other}", ORDINARY) for other in _spread(others, 3))
            if _is_text_slot(slot) and others[1:]:
                yield [as_text(other) for other in others[:2]], "twice", AWKWARD
                yield ",".join(map(as_text, others[:2])), "two", AWKWARD

    def _arrays(self, example: Example, slot: str, value: list[Json]) -> Iterator[_Option]:
        yield [], "empty", MISSING
        if value:
            yield value[:1], "one element", ORDINARY
            yield value[::-1], "reversed", AWKWARD
            yield [*value, value[0]], "an element twice", FAULTY
            yield value[0], "not an array", RARE

    def _dates(self, example: Example, slot: str, clock: Json) -> Iterator[_Option]:
        instant, spelling = clock
        for days, rank in ((6, ORDINARY), (-40, MISSING), (45, FAULTY), (-3, AWKWARD), (1, AWKWARD)):
            yield (
                spelling.spell(instant + days * DAY + (days % 5) * 3600 * 10**9 * (spelling.style != "date")),
                f"{days:+} days",
                rank,
            )
        for held in _spread(
            [value for value in self.column(example.endpoint, slot, self.rows(example)) if read_clock(value)],
            2,
        ):
            yield held, f"of {held}", ORDINARY if example.endpoint.reads else AWKWARD
        yield "soon", "no date", FAULTY
        yield spelling.spell(instant + 3650 * DAY), "in ten years", AWKWARD
        if spelling.style in ("date", "iso"):
            yield "2025-02-30", "no such day", AWKWARD
            yield (
                "2025-06-15T10:30:00Z" if spelling.style == "date" else "2031-06-15",
                "in another form",
                RARE,
            )

    def _numbers(self, example: Example, slot: str, value: float, schema: JsonObject) -> Iterator[_Option]:
        endpoint = example.endpoint
        if endpoint.reads and PAGING & set(words(pointers.last_name(slot))):
            yield from ((number, str(number), ORDINARY) for number in (2, 5))
            yield 1, "1", AWKWARD
            yield 1000, "1000", MISSING
        else:
            held = sorted(
                v for v in self.column(example.endpoint, slot, self.rows(example)) if type(v) in (int, float)
            )
            for number in [*_spread(held, 3)[::-1], value + 1]:
                yield number, str(number), ORDINARY
            yield value * 3 + 1, "larger", FAULTY
            yield 10**7, "huge", FAULTY
            yield round(value + 0.337, 3), "a fraction", AWKWARD if is_integer(value) else ORDINARY
            yield as_text(value), "as a text", RARE
        for bound, beyond in (("minimum", -1), ("maximum", 1)):
            if isinstance(limit := schema.get(bound), int | float):
                yield from ((limit + step, str(limit + step), FAULTY) for step in (0, beyond))
        yield 0, "0", FAULTY
        yield -1, "-1", FAULTY
        yield "many", "a text", FAULTY if endpoint.reads else AWKWARD

    def _texts(self, example: Example, slot: str, value: str, schema: JsonObject) -> Iterator[_Option]:
        endpoint, name = example.endpoint, pointers.last_name(slot)
        held = [
            text for text in self.column(example.endpoint, slot, self.rows(example)) if isinstance(text, str)
        ]
        entities = self.rows(example)
        fields = _fields(entities)
        if endpoint.reads and not schema.get("enum") and value.split(",")[0].lstrip("-+") in fields:
            yield from self._field_names(entities, name, value, fields)
        elif choices := self._choices(endpoint, slot, value, held, schema):
            yield from ((choice, as_text(choice), ORDINARY) for choice in choices[: 2 * _MOST_WORDS])
            yield UNKNOWN_WORD.upper() if value.isupper() else UNKNOWN_WORD, "an unknown word", MISSING
            yield value.swapcase(), "in another case", AWKWARD
            yield "", "empty", RARE
            if _is_text_slot(slot) and choices[1:]:
                yield ",".join(map(as_text, choices[:2])), "two words", FAULTY
                yield list(map(as_text, choices[:2])), "twice", AWKWARD
        elif endpoint.reads:
            yield from _searches(entities, name, value, held)
        else:
            if _FORMATTED.search(value):
                yield "unshaped", "without its format", MISSING + 0.3
            yield "", "empty", FAULTY
            yield f"  {value} ", "padded", FAULTY
            yield value.swapcase(), "in another case", AWKWARD
            yield f"{value} {'long ' * 60}end"[:300], "long", AWKWARD
            yield "x", "one letter", AWKWARD
            yield "Élan & O'Neil-Søn 2", "with accents and signs", AWKWARD
            yield "   ", "blank", RARE
            yield 12345, "a number", RARE
            if " " in value.strip():
                yield value.split()[-1], "one word", AWKWARD
                yield f"de la  {value}", "more words", RARE
            for taken in [text for text in held if text != value][:1]:
                yield taken, "taken", MISSING
                yield taken.swapcase(), "taken, in another case", AWKWARD

    def _choices(
        self, endpoint: Endpoint, slot: str, value: str, held: list[str], schema: JsonObject
    ) -> list[Json]:
        """The words that a slot takes, if it takes one of a few."""
        if isinstance(listed := schema.get("enum"), list):
            return [choice for choice in listed if is_scalar(choice)]
        name = pointers.last_name(slot)
        if value.lower() in ("asc", "desc"):
            return ["ASC", "DESC"] if value.isupper() else ["asc", "desc"]
        is_named = squashed(name).endswith(("name", "title", "label", "id", "slug", "key", "login"))
        if is_named or SEARCHING & set(words(name)) or not is_word(value.split(",")[0]):
            return []
        if endpoint.reads and set(held) <= {value} | {text for text in held if "," in text}:
            held = [*held, *self._column_holding(endpoint, value.split(",")[0])]
        found = distinct(word for text in [value, *held] for word in text.split(","))
        return found if all(map(is_word, found)) and len(found) <= 2 * _MOST_WORDS else []

    def _column_holding(self, endpoint: Endpoint, value: str) -> list[str]:
        """The values of whichever member has this one, for a filter that is not named after its member."""
        columns: dict[str, list[str]] = {}
        for entity in self.inventory.of(endpoint.kind):
            for at, held in pointers.leaves(entity.fields):
                if isinstance(held, str):
                    columns.setdefault(starred(at), []).append(held)
        holding = (held for held in columns.values() if value.lower() in map(str.lower, held))
        found = next(holding, [])
        return found if value in found else [text.lower() for text in found]

    def _field_names(
        self, entities: list[Entity], name: str, value: str, fields: list[str]
    ) -> Iterator[_Option]:
        """For a parameter that names members, as a sort or a selection does."""
        sorts = bool(SORTING & set(words(name)))
        signed = (text for x in self.guide.examples for text in x.slots.values() if isinstance(text, str))
        sign = "-" if sorts and any(text[:1] == "-" and text[1:2].isalpha() for text in signed) else ""
        for index, field in enumerate(fields[: 2 * _MOST_WORDS]):
            held = [entity.fields.get(field) for entity in entities]
            is_unlikely = sorts and any(map(_is_seldom_sorted, held))
            text = f"{sign}{field}" if index % 2 else field
            yield text, text, AWKWARD if is_unlikely else ORDINARY
        plain = value.split(",")[0].lstrip("-+")
        yield from ((text, text, ORDINARY) for text in ([plain, f"-{plain}"] if sorts else [plain]))
        yield UNKNOWN_WORD, "an unknown word", ORDINARY - 0.1  # its rejection may list the known ones
        yield f"{fields[-1]},{plain}", "two members", FAULTY


def _fields(entities: list[Entity]) -> list[str]:
    plain = (name for e in entities for name, value in e.fields.items() if is_scalar(value))
    related = (
        name for e in entities for name in e.fields.get("relationships") or () if isinstance(name, str)
    )
    return list(dict.fromkeys([*plain, *related]))


def _searches(entities: list[Entity], name: str, value: str, held: list[str]) -> Iterator[_Option]:
    # A word that is sent under a secret's name is scrubbed from every later answer that holds it.
    is_cursor = is_opaque(value) and not any(value in entity.fields.values() for entity in entities)
    if is_cursor or suspicion(name) >= Secrecy.TOKEN or "token" in words(name):
        yield "abc", "malformed", FAULTY
        return
    if any(value in entity.fields.values() for entity in entities):
        yield from ((text, text, ORDINARY) for text in _spread(held, 2))
    else:
        # A word of each member in turn shows which of them are searched.
        for word in list(search_words(entities).values())[:5]:
            yield word, word, ORDINARY
    yield value.swapcase(), "in another case", ORDINARY
    yield value[1:-1], "in part", FAULTY
    yield "nothinghere", "of nothing", MISSING
    yield f" {value} ", "padded", RARE
    yield "", "empty", AWKWARD


def search_words(entities: list[Entity]) -> dict[str, str]:
    """For each member that holds text, a word that one entity has there."""
    found: dict[str, str] = {}
    for entity in _spread(entities, 5)[::-1]:
        for name, value in entity.fields.items():
            is_text = isinstance(value, str) and not (is_opaque(value) and name.lower().endswith("id"))
            is_text = is_text and not is_uuid(value)
            is_text = is_text and not read_clock(value) and "://" not in value and value != entity.key.id
            parts = re.findall(r"\w{3,}", value) if is_text else []
            if parts := [part for part in parts if part not in found.values()]:
                found.setdefault(name, parts[0] if "@" in value else parts[-1])
    return found


def words_in(rejection: Json, known: list[str]) -> list[str]:
    """The words of a list in a rejection, such as "must be one of a, b, c", that holds a known one."""
    found: list[str] = []
    for _, value in pointers.walk(rejection):
        lists = (
            [re.findall(r"[\w-]+", listed) for listed in _LISTED.findall(value[:1000])]
            if isinstance(value, str)
            else []
        )
        for listed in [value] if isinstance(value, list) else lists:
            if all(isinstance(word, str) for word in listed) and not set(known).isdisjoint(listed):
                found += [word for word in listed if word not in ("or", "and")]
    return distinct(found)


def _is_seldom_sorted(value: Json) -> bool:
    return value is None or isinstance(value, bool) or is_opaque(value) or "://" in str(value)


def _unused(value: Json) -> Json:
    """An id of the same shape that nothing is likely to have."""
    if is_digits(as_text(value)):
        return 90017 if is_integer(value) else "90017"
    return f"{value[:-4]}0000" if is_opaque(value) else "no-such-thing"


def _is_text_slot(slot: str) -> bool:
    return slot.startswith(("/path/", "/query/"))


def _spread(values: list[Json], most: int) -> list[Json]:
    """Up to `most` values, from the first to the last."""
    if len(values) <= most:
        return values
    return [values[index * (len(values) - 1) // (most - 1)] for index in range(most)]
