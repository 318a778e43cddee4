"""What a write to a collection may send, worked out from the recorded writes and the entities held."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tracetwin.capture.scrubbing.names import secrecy
from tracetwin.core.messages import Exchange
from tracetwin.live.explore.chart import Chart, Collection, Scope, Thing, objects_in
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import Json, JsonObject, as_text, distinct, equal, is_scalar
from tracetwin.values.ids import is_uuid
from tracetwin.values.text import is_word, stems, words

_CHOICE_NOUNS = frozenset({"state", "status", "type", "kind", "role", "visibility", "format", "mode"})
_DERIVED_NOUNS = frozenset({"count", "counter", "url", "link", "href", "display", "total", "size", "id"})
_DEADLINE_NOUNS = frozenset({"due", "deadline", "expires"})
_SOME_DEADLINE = "2041-06-01T12:00:00Z"
_UNSENT_TRIED = 28


@dataclass(eq=False)
class Member:
    name: str
    samples: list[Json]  # the plain values that were sent or are held; of an array, its elements
    at: str = ""  # where an entity shows it
    many: bool = False
    recorded: bool = False  # whether a recorded write sent it
    is_id: bool = False
    is_choice: bool = False  # whether it takes one of a few words
    target: str | None = None  # the type that it refers to
    target_at: str = ""  # and where that holds the value
    referents: list[Thing] = field(default_factory=list)

    @property
    def is_text(self) -> bool:
        """Whether it takes made-up text."""
        texts = [each for each in self.samples if isinstance(each, str) and not read_clock(each)]
        return bool(texts) and not (self.target or self.is_choice or self.many)

    def naming(self, thing: Thing) -> Json:
        """The value that refers to an entity."""
        value = pointers.get(thing.fields, self.target_at)
        return [value] if self.many else value


def payload_pointer(bodies: Sequence[Json], fields: set[str]) -> str:
    """Where bodies carry an entity's members: the object with the most of its fields."""
    scores = [
        (len(fields & value.keys()), -at.count("/"), at)
        for body in bodies
        for at, value in pointers.walk(body)
        if isinstance(value, dict)
    ]
    return max(scores)[2] if scores else ""


def find_members(
    chart: Chart,
    collection: Collection,
    scope: Scope,
    held: dict[str, dict[Scope, Thing]],
    writes: Sequence[tuple[JsonObject, Exchange]],
) -> dict[str, Member]:
    """`writes` pairs the members that were sent with their exchange."""
    everything = list(held[collection.name].values())
    things = [thing for thing in everything if thing.scope[: len(scope)] == scope] or everything
    sent_names = dict.fromkeys(name for sent, _ in writes for name in sent)
    members: dict[str, Member] = {}
    for name in dict.fromkeys([*sent_names, *(name for thing in things for name in thing.fields)]):
        sent = [each[name] for each, _ in writes if name in each]
        at = _shown_at(name, collection, things, writes)
        kept = [value for thing in things for value in pointers.gather(thing.fields, at)]
        member = Member(name, [], at, recorded=name in sent_names, is_id=name == collection.id_field)
        member.many = any(isinstance(value, list) for value in (*sent, *kept)) or "/*" in at
        kept, sent = _plain_values(kept), _plain_values(sent)
        member.samples = distinct([*sent, *kept]) or [_SOME_DEADLINE] * _is_deadline(member)
        member.is_choice = _is_choice(member, kept)
        if not member.is_id:  # `deviceID` of a device names no other
            _find_target(member, chart, collection, scope, held, kept)
        if member.many and (owned := _type_that_points_back(member, things, held)):
            # To name an old entity here would move it to the new one, and perhaps delete it with that.
            member.target, member.referents = owned, []
            member.target_at = pointers.child("", chart.collections[owned].id_field)
        if (member.samples or member.referents) and (
            member.recorded or _may_be_set(member, chart, collection)
        ):
            members[name] = member
    unsent = sorted(
        (each for each in members.values() if not each.recorded),
        key=lambda each: (not each.target, not each.is_text, not each.is_choice),
    )
    return {name: each for name, each in members.items() if each not in unsent[_UNSENT_TRIED:]}


def _plain_values(values: list[Json]) -> list[Json]:
    elements = (each for value in values for each in (value if isinstance(value, list) else [value]))
    return [each for each in elements if is_scalar(each)]


def _shown_at(
    name: str, collection: Collection, things: list[Thing], writes: Sequence[tuple[JsonObject, Exchange]]
) -> str:
    """`"site": 2` may show as `/site/id`, and `"status": "live"` as `/status/value`."""
    own = pointers.child("", name)
    for sent, exchange in writes:
        for fields in objects_in(exchange.answer.body, collection.id_field)[:1]:
            for wanted in _plain_values([sent.get(name)]):
                for at, value in pointers.leaves(fields.get(name)):
                    if at and equal(value, wanted):
                        return own + "/".join("*" if step.isdecimal() else step for step in at.split("/"))
    for inner in ("/id", "/value", "/*/id"):
        if any(pointers.gather(thing.fields, own + inner) for thing in things):
            return own + inner
    return own


def _is_choice(member: Member, kept: list[Json]) -> bool:
    if member.is_id or member.many or not member.samples or not all(map(is_word, member.samples)):
        return False
    return len(distinct(kept)) < len(kept) or not _CHOICE_NOUNS.isdisjoint(words(member.name))


def _find_target(
    member: Member,
    chart: Chart,
    collection: Collection,
    scope: Scope,
    held: dict[str, dict[Scope, Thing]],
    kept: list[Json],
) -> None:
    noun = stems(member.name) - {"id"}
    by_name = [each for each in chart.collections.values() if noun and noun == stems(each.name)]
    for reference in chart.model.schema.references_from(collection.name):
        if reference.pointers[-1] in (member.at, f"{member.at}/*") and reference.target in held:
            member.target, member.target_at = reference.target, reference.target_pointers[-1]
    if not member.target and by_name and "id" in (*words(member.name), pointers.last_name(member.at)):
        id_field = "id" if member.at.endswith("/id") else by_name[0].id_field
        member.target, member.target_at = by_name[0].name, pointers.child("", id_field)
    for name, things in held.items() if not member.target and kept and all(map(is_uuid, kept)) else ():
        if any(thing.id in kept for thing in things.values()):
            member.target, member.target_at = name, pointers.child("", chart.collections[name].id_field)
    if member.target:
        candidates, named = list(held[member.target].values()), set(map(as_text, kept))
        near = [each for each in candidates if each.scope == scope[: len(each.scope)]]
        used = [
            each for each in candidates if as_text(pointers.get(each.fields, member.target_at) or "") in named
        ]
        scopes = {each.scope for each in [each for each in used if each in near] or used}
        member.referents = [each for each in candidates if each.scope in scopes] or near


def _type_that_points_back(
    member: Member, things: list[Thing], held: dict[str, dict[Scope, Thing]]
) -> str | None:
    """An author's `books` may be only the other side of each book's `author`."""
    pairs = [
        (thing.id, as_text(id))
        for thing in things
        for id in _plain_values(pointers.gather(thing.fields, member.at))
    ]
    for name, others in held.items() if pairs else ():
        by_id = {each.id: each for each in others.values()}
        if member.target in (None, name) and all(id in by_id for _, id in pairs):
            places = [_places_of(holder, by_id[id]) for holder, id in pairs]
            if set.intersection(*places):
                return name
    return None


def _places_of(id: str, thing: Thing) -> set[str]:
    leaves = pointers.leaves(thing.fields, arrays=False)
    return {at for at, value in leaves if is_scalar(value) and as_text(value) == id}


def _is_deadline(member: Member) -> bool:
    """Most clocks are the application's own, but a client sets these."""
    return not _DEADLINE_NOUNS.isdisjoint(words(member.name))


def _may_be_set(member: Member, chart: Chart, collection: Collection) -> bool:
    """Whether a field that no write was seen to send is worth sending."""
    if member.is_id or member.name.startswith("_") or secrecy(member.name):
        return False
    if member.target:
        above = chart.owner(collection.create_template)  # which the path decides
        return bool(member.referents) and not (above and above.name == member.target)
    if _is_deadline(member):
        return True
    if member.name in chart.collections:  # `"comments": 2` counts them
        return False
    if member.at.endswith("/id") or _DERIVED_NOUNS & set(words(member.name)[-1:]):
        return False
    if member.name in collection.type.formulas and not pointers.tail(member.at):
        return False
    return not any(read_clock(each) or "://" in as_text(each) for each in member.samples)
