"""What sets the odd calls of a write apart from the ordinary ones."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tracetwin.language.outliers import ABOVE, BELOW, EQUAL, LEFT_OUT, SENT, Trait, classes_of, places_in
from tracetwin.values import pointers
from tracetwin.values.data import Json, kind

_ENOUGH_CALLS = 2  # a single call is explained by constants, whatever it did
_ENOUGH_FOR_A_RANGE = 4


def ordinary_first(bodies: Sequence[Json]) -> list[int]:
    """The indexes of the bodies. The rarer a body's traits are, the later it comes."""
    traits = _traits(bodies)
    counts = Counter(trait for found in traits for trait in found)
    return sorted(range(len(bodies)), key=lambda n: sum(sorted(1 / counts[trait] for trait in traits[n])))


def telling_apart(bodies: dict[int, Json], outliers: set[int]) -> tuple[Trait, ...]:
    """The traits that only the outliers have; none unless each of them has one."""
    traits = dict(zip(bodies, _traits(list(bodies.values())), strict=True))
    ordinary = [n for n in bodies if n not in outliers]
    usual = {trait for n in ordinary for trait in traits[n]}
    own = {trait for n in outliers for trait in traits[n] - usual}
    if rest := [bodies[n] for n in sorted(outliers) if traits[n] <= usual]:
        if not (by_value := set(_other_values([bodies[n] for n in ordinary], rest))):
            return ()
        own |= by_value
    return tuple(sorted(own, key=str)) if len(ordinary) >= _ENOUGH_CALLS else ()


def telling_some_apart(bodies: dict[int, Json], outliers: set[int]) -> tuple[Trait, ...]:
    """The traits that only outliers have, though other outliers may look ordinary."""
    traits = dict(zip(bodies, _traits(list(bodies.values())), strict=True))
    ordinary = [n for n in bodies if n not in outliers]
    own = {trait for n in outliers for trait in traits[n]}.difference(*(traits[n] for n in ordinary))
    return tuple(sorted(own, key=str)) if len(ordinary) >= _ENOUGH_CALLS else ()


def sending(name: str, bodies: dict[int, Json], outliers: set[int]) -> tuple[Trait, ...]:
    """That a member of this name is sent, if all the outliers sent it and other calls did not."""
    places = (
        pointer for pointer, _ in places_in(bodies[min(outliers)]) if pointers.last_name(pointer) == name
    )
    for trait in (Trait(pointer, SENT) for pointer in places):
        senders = {n for n, body in bodies.items() if trait.holds(body)}
        if outliers <= senders and len(bodies) - len(senders) >= _ENOUGH_CALLS:
            return (trait,)
    return ()


def _traits(bodies: Sequence[Json]) -> list[set[Trait]]:
    """Of each body. To leave out a member that most of the others send is a trait too."""
    places = [list(places_in(body)) for body in bodies]
    senders = Counter(pointer for found in places for pointer in dict(found))
    usual = {pointer for pointer, count in senders.items() if count * 2 > len(bodies)}
    return [
        {Trait(pointer, name) for pointer, value in found for name in classes_of(value)}
        | {Trait(pointer, LEFT_OUT) for pointer in usual.difference(dict(found))}
        for found in places
    ]


def _other_values(ordinary: list[Json], outliers: list[Json]) -> Iterator[Trait]:
    """A member in which all outliers lie beyond the ordinary numbers, or outside a few recurring words."""
    # One call is the largest in something by chance.
    for pointer, _ in pointers.leaves(outliers[0], arrays=False) if len(outliers) >= _ENOUGH_CALLS else ():
        odd, usual = ([pointers.get(body, pointer) for body in bodies] for bodies in (outliers, ordinary))
        usual = [value for value in usual if kind(value) == kind(odd[0])]
        if len(usual) < _ENOUGH_FOR_A_RANGE or len({*map(kind, odd)}) > 1:
            continue
        if kind(odd[0]) == "number":
            yield from [Trait(pointer, ABOVE, max(usual))] if min(odd) > max(usual) else ()
            yield from [Trait(pointer, BELOW, min(usual))] if max(odd) < min(usual) else ()
        elif kind(odd[0]) == "string" and set(odd).isdisjoint(usual) and len(set(usual)) * 2 <= len(usual):
            yield from (Trait(pointer, EQUAL, word) for word in odd)
