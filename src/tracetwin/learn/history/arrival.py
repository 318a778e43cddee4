"""Giving each entity its key, so that keys rise in the order that entities arrived."""

from collections.abc import Sequence
from itertools import pairwise

from tracetwin.core.messages import Exchange
from tracetwin.language.lists.arguments import arguments_of
from tracetwin.language.lists.words import is_sort_parameter
from tracetwin.learn.history.entities import Entity, lists_of
from tracetwin.values.data import Json, grouped, is_integer


def assign_keys(entities: list[Entity], born: dict[Entity, int], exchanges: Sequence[Exchange]) -> None:
    """Those that were there from the start stand as the plainest, fullest lists show them."""
    groups = grouped(entities, lambda entity: (entity.capture, entity.resource.name))
    ordered = [entity for key in sorted(groups) for entity in _initial_order(groups[key], born, exchanges)]
    ordered += sorted(
        born, key=lambda entity: (born[entity], entity.writes[0].position if entity.writes else 0)
    )
    for key, entity in enumerate(ordered):
        entity.key = key


def _initial_order(
    entities: list[Entity], born: dict[Entity, int], exchanges: Sequence[Exchange]
) -> list[Entity]:
    shown = [
        members
        for ordinal, members in lists_of(entities).items()
        if not any(map(is_sort_parameter, arguments_of(exchanges[ordinal].call)))
    ]
    initial = [[entity for entity in members if entity not in born] for members in shown]
    order = _merged(sorted(initial, key=len, reverse=True))
    placed = set(order)
    rest = [entity for entity in entities if entity not in born and entity not in placed]
    mixed = [members for members in shown if (members[0] in born) != (members[-1] in born)]
    newest_first = (
        sum(members[0] in born for members in mixed) * 2 > len(mixed) if mixed else _ids_fall(order)
    )
    # A list by a coarse clock has new rows first, yet the older of two that tie. Its ties then rise too.
    pairs = (members[:2] for members in mixed if members[0] in born and members[1] in born)
    if (pair := next(pairs, None)) and born[pair[0]] < born[pair[1]]:
        newest_first = False
    return [*rest, *reversed(order)] if newest_first else [*order, *rest]


def _merged(lists: list[list[Entity]]) -> list[Entity]:
    """One order for all. An entity that earlier lists lack goes before the next that they have, or last."""
    before: dict[Entity | None, list[Entity]] = {None: []}
    for members in lists:
        waiting: dict[Entity, None] = {}
        for entity in (*members, None):
            if entity in before:
                before[entity] += waiting
                before |= {entity: [] for entity in waiting}
                waiting = {}
            elif entity:
                waiting[entity] = None
    backwards, pending = [], list(before[None])
    while pending:
        backwards.append(pending.pop())
        pending += before[backwards[-1]]
    return backwards[::-1]


def _ids_fall(order: list[Entity]) -> bool:
    ids: list[Json] = [entity.occurrences[0].members.get(entity.resource.id_field or "") for entity in order]
    numbers = [id for id in ids if is_integer(id)]
    return len(numbers) > 1 and all(one > other for one, other in pairwise(numbers))
