"""Values that mean something only beside what an entity holds: a later date, a higher reading."""

from collections.abc import Iterable

from tracetwin.live.explore.drafts import Draft, put
from tracetwin.live.explore.endpoints import Example, Rise
from tracetwin.live.explore.entities import Entity, Inventory
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import is_integer
from tracetwin.values.text import words

_SMALLEST_READING = 100  # a smaller number is likelier a level with a top, such as a tank's eighths


def rises_in(example: Example, entities: Iterable[Entity]) -> dict[str, Rise]:
    """By slot, the numbers that exceed like-named members of the subject and of what is linked to it."""
    if not example.subject or example.endpoint.reads:
        return {}
    subject = example.named[example.subject]
    near = [subject, *(entity for entity in entities if entity.is_linked_to(subject))]
    rises = {}
    for slot, sent in example.slots.items():
        if is_integer(sent) and sent >= _SMALLEST_READING and slot not in example.named:
            name = set(words(pointers.last_name(slot))) - {"id"}
            highest = _highest(near) if not read_clock(sent) else {}
            below = {member: held for member, held in highest.items() if name & set(words(member))}
            if below := {member: held for member, held in below.items() if held < sent}:
                rises[slot] = Rise(frozenset(below), sent - max(below.values()))
    return rises


def in_step_with(subject: Entity, example: Example, draft: Draft, inventory: Inventory) -> Draft:
    """A date that the example moved by a day moves by a day, and a reading that it raised rises as much."""
    for slot, rise in example.rises.items():
        highest = _highest([subject, *inventory.related(subject)])
        floor = max(highest.get(member, 0) for member in rise.members)
        if floor >= example.slots[slot]:
            draft = put(draft, slot, floor + rise.step)
    if example.endpoint.effect != "change" or not (example.exchange and example.subject):
        return draft
    recorded = example.named[example.subject]
    for slot, sent in example.slots.items():
        if slot in example.named or not (clock := read_clock(sent)):
            continue
        name = pointers.last_name(slot)
        akin = [member for member in recorded.fields if words(member)[:1] == words(name)[:1]]
        for member in sorted(akin, key=lambda member: member != name):
            old, new = read_clock(recorded.fields[member]), read_clock(subject.fields.get(member))
            if old and new:
                draft = put(draft, slot, clock[1].spell(clock[0] - old[0] + new[0]))
                break
    return draft


def _highest(entities: Iterable[Entity]) -> dict[str, int]:
    """For each member that holds whole numbers, the highest."""
    highest: dict[str, int] = {}
    for entity in entities:
        for member, value in entity.fields.items():
            if type(value) is int:
                highest[member] = max(value, highest.get(member, value))
    return highest
