"""Which entities a call names, by which of their members, and which of them a write is aimed at."""

import re
from collections.abc import Iterable, Sequence

from tracetwin.live.explore.drafts import starred
from tracetwin.live.explore.endpoints import Endpoint, Example, Reference
from tracetwin.live.explore.entities import ID, Entity, Kinds
from tracetwin.live.explore.names import (
    ID_NAMES,
    KEY_NAMES,
    READ_VERBS,
    is_opaque,
    is_revision,
    noun_at,
    noun_of,
    squashed,
)
from tracetwin.routes import operation_name
from tracetwin.values import pointers
from tracetwin.values.data import as_text, is_integer
from tracetwin.values.text import singular, stems


def find_named(
    kinds: Kinds, example: Example, entities: Iterable[Entity], answered: Sequence[Entity] = ()
) -> dict[str, Reference]:
    """Fills `example.named` from the given entities. Gives the reference at each starred slot."""
    by_text: dict[str, list[tuple[Entity, str]]] = {}
    for entity in entities:
        for member, text in entity.identifiers:
            if member == ID or text != entity.key.id:
                by_text.setdefault(text, []).append((entity, member))
    answered_keys = {entity.key for entity in answered}
    references: dict[str, Reference] = {}
    for slot, value in example.slots.items():
        if not (is_integer(value) or isinstance(value, str)) or is_revision(pointers.last_name(slot)):
            continue
        scored = [
            (_fit(kinds, example, slot, entity, member, entity.key in answered_keys), entity, member)
            for entity, member in by_text.get(as_text(value), ())
        ]
        if scored := [fit for fit in scored if fit[0] > 0]:
            _, example.named[slot], member = max(scored, key=lambda fit: fit[0])
            references.setdefault(starred(slot), Reference(example.named[slot].key.kind, member))
    example.made_up -= example.named.keys()
    return references


def settle_members(endpoints: Iterable[Endpoint]) -> None:
    """A place in a path takes the member that fits all its calls. An id and a number may agree in some."""
    places: dict[tuple[str, str], list[tuple[Endpoint, str]]] = {}
    for endpoint in endpoints:
        for slot, reference in endpoint.references.items():
            if slot.startswith("/path/"):
                above = endpoint.route.template.partition(f"{{{pointers.last_name(slot)}")[0]
                places.setdefault((re.sub(r"\{[^}]*\}", "*", above), reference.kind), []).append(
                    (endpoint, slot)
                )
    for (_, kind), slots in places.items():
        fitting = [
            {member for member, text in example.named[slot].identifiers if text == example.slots[slot]}
            for endpoint, slot in slots
            for example in endpoint.examples
            if slot in example.named and example.named[slot].key.kind == kind
        ]
        common = set.intersection(*fitting) if fitting else set()
        for endpoint, slot in slots if common else ():
            wanted = (pointers.last_name(slot), endpoint.references[slot].member, *sorted(common))
            endpoint.references[slot] = Reference(kind, next(name for name in wanted if name in common))


def drop_implied(example: Example) -> None:
    """The path above the subject needs no entities of its own, where the subject's scope gives it."""
    if (subject := example.subject) and subject.startswith("/path/"):
        for name in example.endpoint.route.parameters[: len(example.named[subject].key.scope)]:
            if f"/path/{name}" != subject:
                example.named.pop(f"/path/{name}", None)


def find_targets(endpoint: Endpoint) -> None:
    """The last entity of the path; or those of the endpoint's own kind; or else all that are named."""
    for example in endpoint.examples if endpoint.effect != "read" else ():
        named = example.named
        in_path = [slot for slot in named if slot.startswith("/path/")]
        if endpoint.effect == "create":
            # An upsert by path is a change of whatever it names.
            aimed = [slot for slot in in_path[-1:] if named[slot].key.kind == endpoint.kind]
            aimed = aimed if endpoint.ends_with_parameter else []
        else:
            kinds = {endpoint.kind, endpoint.noun}
            own_kind = [slot for slot in named if named[slot].key.kind in kinds]
            called = {""} if in_path else {"", *kinds}
            by_id = [slot for slot in own_kind if noun_at(slot[5:]) in called and slot not in in_path]
            is_item = endpoint.ends_with_parameter
            aimed = (in_path[-1:] if is_item else []) or by_id or in_path[-1:] or list(named)
        keys = {named[slot].key for slot in aimed}
        endpoint.targets |= {starred(slot) for slot in named if named[slot].key in keys}
        if aimed and (endpoint.effect == "delete" or endpoint.ends_with_parameter or not endpoint.kind):
            endpoint.kind = named[aimed[0]].key.kind


def _fit(kinds: Kinds, example: Example, slot: str, entity: Entity, member: str, is_answered: bool) -> int:
    """How likely a slot names an entity that has its value. At 0 it is chance."""
    endpoint, name = example.endpoint, pointers.last_name(slot)
    path_values = tuple(example.draft["path"].values())
    in_path, is_id = slot.startswith("/path/"), member == ID
    if not in_path and singular(squashed(name)) in READ_VERBS:
        return 0  # such as `views` and `count`, which are no nouns here and no ids either
    if path_values and entity.key.scope != path_values[: len(entity.key.scope)] and not is_opaque(entity.id):
        return 0
    if in_path:
        called = {noun_of(endpoint.route.template.partition(f"{{{name}")[0]), noun_at(slot[5:])}
    elif noun := noun_at(slot if squashed(name) not in KEY_NAMES else ""):
        called = {noun}
    else:
        is_the_id = is_id and (squashed(name) in (*ID_NAMES, "ids") or endpoint.effect != "create")
        called = {endpoint.noun, *stems(operation_name(endpoint.route.selector))} if is_the_id else set()
        is_answered &= is_the_id
    score = 4 * bool(called & kinds.nouns.get(entity.key.kind, set())) + 4 * (is_id and is_opaque(entity.id))
    score += 2 * (entity.key.kind in called)
    if in_path or squashed(name) in (*ID_NAMES, "ids"):
        score += 3 * (is_answered and not endpoint.is_list) + in_path
        score += 3 * any(other.key == entity.key for other in example.named.values())
    # Where ids and numbers overlap, the answer tells which of them a path takes.
    return score + is_id + 2 * (member == name) if score else 0
