"""Giving each entity its key, so that keys rise in the order that entities arrived."""

from tracetwin.learn.entities import Entity
from tracetwin.learn.forms import Kind
from tracetwin.rules.order.words import is_sort_parameter


def assign_keys(entities: list[Entity], born: dict[Entity, int]) -> None:
    """Those that were there from the start stand as the plainest, fullest lists show them."""
    by_kind: dict[tuple[int, Kind], list[Entity]] = {}
    for entity in entities:
        by_kind.setdefault((entity.capture, entity.kind), []).append(entity)
    groups = sorted(by_kind.items(), key=lambda item: (item[0][0], item[0][1].name))
    ordered = [entity for _, members in groups for entity in _initial_order(members, born)]
    ordered += sorted(
        born, key=lambda entity: (born[entity], entity.writes[0].position if entity.writes else 0)
    )
    for key, entity in enumerate(ordered):
        entity.key = key


def _initial_order(entities: list[Entity], born: dict[Entity, int]) -> list[Entity]:
    lists: dict[int, list[tuple[int, Entity]]] = {}
    for entity in entities:
        for glimpse in entity.glimpses:
            call = glimpse.exchange.call
            names = [*(name for name, _ in call.query), *(call.body if isinstance(call.body, dict) else ())]
            if glimpse.form.many and not glimpse.form.writes and not any(map(is_sort_parameter, names)):
                lists.setdefault(glimpse.exchange.ordinal, []).append((glimpse.position, entity))
    shown = [[entity for _, entity in sorted(lists[n], key=lambda pair: pair[0])] for n in sorted(lists)]
    initial = [[entity for entity in members if entity not in born] for members in shown]
    order = dict.fromkeys(entity for members in sorted(initial, key=len, reverse=True) for entity in members)
    rest = [entity for entity in entities if entity not in born and entity not in order]
    mixed = [members for members in shown if (members[0] in born) != (members[-1] in born)]
    newest_first = sum(members[0] in born for members in mixed) * 2 > len(mixed)
    return [*rest, *reversed(order)] if newest_first else [*order, *rest]
