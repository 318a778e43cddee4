"""Routes that show one field of the entity or document above them: `/boats/7/crew`, `/settings/theme`."""

from dataclasses import replace
from itertools import pairwise

from tracetwin.learn.structure.arguments import argument
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.variants import Variant
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, as_text, equal, grouped, is_empty
from tracetwin.values.text import words

_Seen = tuple[int, bool, Json]  # an exchange, whether it is of the route below, and the value that it showed


def as_member(layout: Layout, read: Variant, above: list[Variant]) -> Variant | None:
    """A facet as the field that its path ends in, if the two agree whenever no write lies between them."""
    assert read.resource
    spelled = "".join(words(read.shape[-1]))
    for name in sorted(name for name in read.resource.fields if "".join(words(name)) == spelled):
        for at in dict.fromkeys((read.facet_at, pointers.child("", name))):
            member = replace(read, facet=name, facet_at=at)
            if _agrees(layout, member, above):
                return member
    return None


def _agrees(layout: Layout, member: Variant, above: list[Variant]) -> bool:
    shown = grouped(_sightings(layout, member, above), lambda sighting: sighting[0])
    pairs = [
        (one[2], other[2])
        for sightings in shown.values()
        for one, other in pairwise(sorted((seen for _, seen in sightings), key=lambda seen: seen[0]))
        if one[1] != other[1]
        if not any(layout.route_of[n].tool in layout.writing for n in range(one[0], other[0]))
    ]
    return all(equal(*pair) for pair in pairs) and not all(is_empty(value) for value, _ in pairs)


def _sightings(layout: Layout, member: Variant, above: list[Variant]) -> list[tuple[Json, _Seen]]:
    """Each time that either route showed the field, with the address of its entity."""
    found: list[tuple[Json, _Seen]] = []
    for variant in (member, *above):
        for exchange in variant.exchanges:
            named = {
                at: argument(source, exchange, layout.parameters) for at, source in variant.bindings.items()
            }
            whole = {member.facet or "": pointers.get(exchange.answer.body, member.facet_at)}
            for shown in [whole] if variant is member else variant.objects(exchange):
                address = tuple(named.get(at) or as_text(pointers.get(shown, at)) for at in member.bindings)
                if (value := shown.get(member.facet or "", ABSENT)) is not ABSENT:
                    found.append((address, (exchange.ordinal, variant is member, value)))
    return found
