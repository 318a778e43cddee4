"""The effects that keep references whole, each put together from `ForEach` and the plain effects."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from tracetwin.core.parts import Effect, Expression
from tracetwin.core.schema import FACET, Reference, Schema
from tracetwin.language.apply import applied
from tracetwin.language.cases import Changed, when
from tracetwin.language.effects import Assign, ForEach, Refuse, Remove, When, only_if, update
from tracetwin.language.follow import Relink
from tracetwin.language.inputs import Element, Field, Keep
from tracetwin.language.links import id_member
from tracetwin.language.predicates import Is, Subject
from tracetwin.language.rows import Referrers, Removed, Unseen
from tracetwin.language.structures import Object
from tracetwin.values import pointers
from tracetwin.values.data import Json, quoted

Action = Literal["restrict", "cascade", "clear", "dangle"]


@dataclass(frozen=True)
class OnDelete:
    """What becomes of the entities that refer to a deleted one."""

    reference: Reference
    action: Action
    is_known: bool  # or else it is a convention
    empty: Json = None  # what stands for no reference
    cells: dict[str, Expression] = field(default_factory=dict)  # what else changes on a row that is cleared

    def effect(self) -> ForEach:
        reference, effects = self.reference, list[Effect]()
        if self.action == "cascade":
            effects.append(Remove())
        elif self.action == "restrict":
            why = f"Some {reference.type} still refer to this one of the {reference.target}."
            effects.append(Refuse("referenced-entity", why))
        elif self.action == "clear":
            cleared = _relink(reference, old=Element(reference.target_pointers[-1]), empty=self.empty)
            effects.append(Assign({reference.cell: cleared, **self.cells}, incidental=True))
        why = f"No recorded delete of {reference.target} shows what becomes of their {reference.type}."
        return ForEach(Referrers(reference), tuple(effects), None if self.is_known else why)


def deletion(rules: Sequence[OnDelete], keeps: tuple[str, ...] = ()) -> Iterator[Effect]:
    """The target goes, then all that goes with it, and only then do the survivors count."""
    yield Remove(keeps)
    rules = sorted(
        rules, key=lambda rule: not rule.is_known
    )  # a row that a known rule removes needs no guess
    cascades = [rule.effect() for rule in rules if rule.action == "cascade"]
    others = [rule.effect() for rule in rules if rule.action != "cascade"]
    # A list of links that was never read stays unknown, whatever becomes of it.
    guessed = (rule.reference for rule in rules if not rule.is_known)
    others += [_none_of(Unseen(reference)) for reference in guessed if not reference.cell.startswith(FACET)]
    yield from (ForEach(Removed(), tuple(effects)) for effects in (cascades, others) if effects)
    restricting = (rule.reference for rule in rules if rule.is_known and rule.action == "restrict")
    yield from (_none_of(Unseen(reference, unlisted=True)) for reference in restricting)


def renaming(schema: Schema, reference: Reference, *, is_known: bool) -> Iterator[Effect]:
    """When the name that others know an entity by changes, they follow. What lies under its path moves."""
    at = reference.target_pointers[-1]
    if reference.by_path:
        yield from (When((Changed((at,)),), move) for move in _moves(schema, reference, at))
        return
    # A name that stands beside another reference to the same entity is a label, and not a key.
    links = (other for other in schema.references_from(reference.type) if other.target == reference.target)
    is_a_label = id_member(reference) or any(other.cell != reference.cell for other in links)
    why = f"No recorded rename shows whether {quoted(reference.cell)} of the {reference.type} follows."
    follow = update(
        Referrers(reference), {reference.cell: _relink(reference, old=Element("/old"), new=Element("/new"))}
    )
    names = Object({"old": Keep(at), "new": Field(at)})
    yield When(
        (Changed((at,)),), replace(follow, assumption=None if is_known or is_a_label else why, element=names)
    )


def mirror(near: Reference, far: Reference, empty: Json) -> Effect:
    """The other end of a link that both ends hold gains or loses the call's target, as that now stands."""
    names = Subject("element", near.pointers[-1])
    is_named = Is(names, "spelled as", other=Subject("before", near.target_pointers[-1]))
    id = Element(far.target_pointers[-1])
    link = when(is_named, _relink(far, new=id, sorts=None), _relink(far, old=id, empty=empty))
    return update(Referrers(near.reversed), {far.cell: link})


def touch(
    reference: Reference, cells: dict[str, Expression], harmless: Collection[str] | None = None
) -> Effect:
    """An update of what the target refers to, unless the call changes only harmless cells."""
    tests = [] if harmless is None else [Is(Subject("changed"), "none of", sorted(harmless))]
    return only_if(tests, update(Referrers(reference.reversed), cells))


def _moves(schema: Schema, reference: Reference, at: str) -> Iterator[Effect]:
    """What lies under an entity takes over the entity's value at a pointer, and hands it down."""
    ours = reference.pointers[reference.target_pointers.index(at)]
    below = (
        move
        for further in schema.references_to(reference.type)
        if further.by_path and further.type != further.target and ours in further.target_pointers
        for move in _moves(schema, further, ours)
    )
    # Under the new path, the twin would take those that it holds for all that there are.
    yield ForEach(Unseen(reference, unlisted=True), (Remove(),))
    moved = Assign({pointers.head(ours): applied("as text", Element(at))}, incidental=True)
    yield ForEach(Referrers(reference), (moved, *below))


def _none_of(unseen: Unseen) -> ForEach:
    return ForEach(unseen, (), f"Some {unseen.type} that no answer showed may refer to this entity.")


def _relink(reference: Reference, **options: Any) -> Expression:
    return Relink(pointers.child("", reference.cell), reference, **options)
