"""Members that an endpoint may take though no recorded call sent them, with a value to try for each."""

from collections import Counter
from collections.abc import Iterator

from tracetwin.capture.scrubbing.names import secrecy
from tracetwin.live.explore.binding import naming
from tracetwin.live.explore.drafts import is_graphql, starred
from tracetwin.live.explore.endpoints import Endpoint, Example
from tracetwin.live.explore.entities import Entity
from tracetwin.live.explore.names import ID_NAMES, noun_at, noun_of, squashed
from tracetwin.live.explore.variations import (
    FAULTY,
    MISSING,
    ORDINARY,
    SEARCHING,
    Variations,
    search_words,
)
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, Json, JsonObject, frozen, is_scalar
from tracetwin.values.text import words

UNKNOWN_MEMBER = "colour_tag"

_SHOWN_ONLY = frozenset("created updated modified url href link links count total self type typename".split())
_BLANKS: JsonObject = {"integer": 2, "number": 2.5, "boolean": True, "object": {}}
_FORMATS = {"date": "2031-06-15", "date-time": "2031-06-15T10:30:00Z", "email": "wren@example.org"}
_DATED = frozenset("at on date due deadline until expires".split())
_MOST_FIELDS = 24


def unsent_members(variations: Variations, endpoint: Endpoint) -> Iterator[tuple[str, Json, float]]:
    """Those of a description, of other writes to the kind, and of its entities."""
    sent = {starred(slot) for example in endpoint.examples for slot in example.slots}
    for slot, schema in endpoint.suggested.items():
        is_inner = any(pointers.within(other, slot) and other != slot for other in endpoint.suggested)
        if slot not in sent and "*" not in slot and not (is_inner and schema.get("type") == "object"):
            yield slot, value_for(variations, endpoint, slot, schema), ORDINARY + 0.1
    if endpoint.effect == "setting" and isinstance(endpoint.plainest.draft.get("body"), dict):
        for at, value in pointers.leaves(
            variations.guide.first_answer(endpoint.route.template), arrays=False
        ):
            if f"/body{at}" not in sent and is_scalar(value) and not secrecy(pointers.last_name(at)):
                other = not value if isinstance(value, bool) else value or "Some words"
                yield f"/body{at}", other, MISSING
    if endpoint.effect not in ("create", "change") or (endpoint.suggested and is_graphql(endpoint.route)):
        return
    # Below another parent, as in another table, entities of one kind may have other members.
    path = tuple(endpoint.plainest.draft["path"].values())
    depth = variations.guide.kinds.depth.get(endpoint.kind, 0)
    entities = [e for e in variations.inventory.of(endpoint.kind) if e.key.scope == path[:depth]]
    inner = container_of(variations, endpoint.plainest)
    if not inner:
        return
    takes_members = endpoint.is_edit and not endpoint.sets_a_part
    found: dict[str, tuple[Json, float]] = {}
    for other in variations.guide.usable("create", "change"):
        for example in other.examples if other.kind == endpoint.kind else ():
            is_alike = takes_members and other.is_edit and not other.sets_a_part
            is_alike &= tuple(example.draft["path"].values())[:depth] == path[:depth]
            for slot in example.slots if is_alike else ():
                is_member = pointers.parent(slot) == inner or pointers.parent(slot).endswith("/relationships")
                if (
                    is_member
                    and "*" not in starred(slot)
                    and starred(slot) not in other.targets
                    and not _is_id(slot)
                ):
                    found.setdefault(slot, (_for_now(variations, example, slot), ORDINARY + 0.1))
    for slot, value in _beside_the_entity(variations, endpoint, inner):
        found.setdefault(slot, (value, MISSING))
    for index, name in enumerate(writable_fields(entities)[:_MOST_FIELDS] if takes_members else ()):
        value, rank = _guess_for(entities, name)
        later = 0.02 * index + 0.5 * (endpoint.effect == "create")  # a create takes more calls than an edit
        found.setdefault(pointers.child(inner, name), (value, rank + later))
    found[pointers.child(inner, UNKNOWN_MEMBER)] = "blue", FAULTY
    for slot, (value, rank) in found.items():
        if starred(slot) not in sent and slot not in endpoint.suggested:
            yield slot, value, rank


def _guess_for(entities: list[Entity], name: str) -> tuple[Json, float]:
    """A value for a member that only answers show. Numbers and copies of entities are seldom a caller's."""
    value = rarest(entities, name)
    if value is ABSENT and not _DATED.isdisjoint(words(name)):
        return _FORMATS["date-time"], MISSING - 0.2
    if value is ABSENT:
        return "Some words", FAULTY
    is_plain = isinstance(value, bool | str) and not read_clock(value)
    return value, MISSING - 0.2 if is_plain else MISSING + 0.7


def _beside_the_entity(variations: Variations, endpoint: Endpoint, inner: str) -> Iterator[tuple[str, Json]]:
    """What a like write of another kind sends, and this one's answer shows beside its entity: permissions."""
    exchange = endpoint.plainest.exchange
    if inner == "/body" or not exchange or not isinstance(exchange.answer.body, dict):
        return
    for example in variations.guide.examples:
        for name in exchange.answer.body if example.endpoint.effect == endpoint.effect else ():
            if (slot := pointers.child("/body", name)) in example.slots and not pointers.within(inner, slot):
                members = pointers.leaves(_for_now(variations, example, slot), arrays=False)
                yield from ((slot + at, value) for at, value in members)


def _for_now(variations: Variations, example: Example, slot: str) -> Json:
    """An example's value, with a live entity for each in it that is not there."""
    draft = example.draft
    for inner, recorded in example.named.items():
        others = variations.inventory.of(recorded.key.kind)
        if pointers.within(inner, slot) and recorded.key not in variations.inventory.held and others:
            draft = naming(example.endpoint, draft, inner, others[len(others) // 2])
    return pointers.get(draft, slot)


def container_of(variations: Variations, example: Example) -> str:
    """The object in a body that holds an entity's members, or "" if the call has no body."""
    members = variations.guide.kinds.members.get(example.endpoint.kind, set()) - {
        "attributes",
        "relationships",
    }
    objects = {
        at: value for at, value in pointers.walk(example.draft, arrays=False) if isinstance(value, dict)
    }
    inside = "/body/variables" if is_graphql(example.endpoint.route) else "/body"

    def overlap(at: str) -> int:
        return len(members & objects[at].keys() - {"id", "type"})

    return max((at for at in objects if pointers.within(at, inside)), key=overlap, default="")


def writable_fields(entities: list[Entity]) -> list[str]:
    """The members that may be a caller's to set."""
    names = dict.fromkeys(name for entity in entities for name in entity.fields)
    return [
        name
        for name in names
        if _SHOWN_ONLY.isdisjoint(words(name))
        and squashed(name) not in (*ID_NAMES, "attributes", "relationships")
        and not secrecy(name)
        and not any(
            "://" in str(entity.fields.get(name)) and is_scalar(entity.fields.get(name))
            for entity in entities
        )
    ]


def rarest(entities: list[Entity], name: str) -> Json:
    """The value that the fewest entities have, and so is no default, as a caller would send it."""
    held = [_as_sent(entity.fields.get(name)) for entity in entities]
    held = [value for value in held if value not in (None, "", [], {}) or value is False]
    counts = Counter(map(frozen, held))
    value = min(held, key=lambda value: counts[frozen(value)], default=ABSENT)
    return not value if isinstance(value, bool) and len(counts) == 1 else value


def value_for(variations: Variations, endpoint: Endpoint, slot: str, schema: JsonObject) -> Json:
    """A value for a member that only a description names."""
    name, kind = pointers.last_name(slot), schema.get("type")
    if kind == "array":
        return [value_for(variations, endpoint, f"{slot}/0", schema.get("items") or {})]
    if kind == "object" and (members := schema.get("properties")):
        wanted = [member for member in schema.get("required") or list(members)[:1] if member in members]
        return {m: value_for(variations, endpoint, pointers.child(slot, m), members[m]) for m in wanted}
    if choices := [choice for choice in schema.get("enum") or () if choice != schema.get("default")]:
        return choices[-1]
    if entity := _named_entity(variations, endpoint, slot, schema):
        value = entity.fields.get(name, entity.id) if slot.startswith("/path/") else entity.id
        return str(value) if kind == "string" else value
    held = [
        v for v in variations.column(endpoint, slot) if kind in (None, "string") or not isinstance(v, str)
    ]
    found = search_words(variations.inventory.of(endpoint.kind)) if SEARCHING & set(words(name)) else {}
    if word := next((found[member] for member in found if member in name), next(iter(found.values()), None)):
        return word
    if held:
        return held[len(held) // 2]
    given = [schema[key] for key in ("example", "default", "minimum") if schema.get(key) is not None]
    return given[0] if given else _BLANKS.get(str(kind), _FORMATS.get(schema.get("format", ""), "Some words"))


def _named_entity(variations: Variations, endpoint: Endpoint, slot: str, schema: JsonObject) -> Entity | None:
    nouns = variations.guide.kinds.nouns
    is_id = slot.startswith("/path/") or schema.get("format") in ("id", "uuid") or "id" in words(slot)
    before = endpoint.route.template.partition(f"{{{pointers.last_name(slot)}")[0]
    is_named = noun_at(slot[5:]) in nouns or not slot.startswith("/path/")
    noun = (noun_at(slot[5:]) if is_named else noun_of(before)) or (
        endpoint.kind or endpoint.noun if is_id else ""
    )
    kinds = [kind for kind in nouns if noun in nouns[kind]] or [endpoint.kind] * is_id
    entities = [entity for kind in kinds[:1] for entity in variations.inventory.of(kind)]
    return entities[len(entities) // 2] if entities else None


def _as_sent(value: Json) -> Json:
    """An embedded entity is sent as its id, and a choice with a label as its value."""
    if isinstance(value, list):
        return [_as_sent(element) for element in value]
    return value.get("id", value.get("value", value)) if isinstance(value, dict) else value


def _is_id(slot: str) -> bool:
    return squashed(pointers.last_name(slot)) in ID_NAMES
