"""What sets the odd calls of a write apart from the ordinary ones."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tracetwin.language.predicates import Is, Predicate, Subject
from tracetwin.language.value_tests import TESTS
from tracetwin.learn.synthesis.guards.members import places
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, kind

Trait = tuple[str, str, Json]  # a pointer into a body, a test that holds there, and its operand

_ENOUGH_CALLS = 2  # a single call is explained by constants, whatever it did
_ENOUGH_FOR_A_RANGE = 4
_OF_TEXTS = ("padded", "in capitals", "without capitals", "beyond ASCII", "marked up", "a numeral")
# By type, the classes of values that applications treat alike.
_CLASSES: dict[str, list[tuple[str, Json]]] = {
    "string": [("without content", None), ("longer than", 100), *((test, None) for test in _OF_TEXTS)],
    "number": [("one of", (0,)), ("below", 0), ("a fraction", None), ("at least", 10**6)],
    "array": [("without content", None), ("repetitive", None)],
    "object": [("without content", None)],
}


def ordinary_first(bodies: Sequence[Json]) -> list[int]:
    """The indexes of the bodies. The rarer a body's traits are, the later it comes."""
    traits = _traits(dict(enumerate(bodies)))
    counts = Counter(trait for found in traits.values() for trait in found)
    return sorted(traits, key=lambda n: sum(sorted(1 / counts[trait] for trait in traits[n])))


def telling_apart(bodies: dict[int, Json], outliers: set[int], *, each: bool = True) -> tuple[Predicate, ...]:
    """The traits that only outliers have. With `each`, none unless every outlier has one."""
    traits, ordinary = _traits(bodies), [n for n in bodies if n not in outliers]
    usual = {trait for n in ordinary for trait in traits[n]}
    own = {trait for n in outliers for trait in traits[n] - usual}
    rest = [bodies[n] for n in sorted(outliers) if traits[n] <= usual]
    by_value = set(_other_values([bodies[n] for n in ordinary], rest))
    if len(ordinary) < _ENOUGH_CALLS or (each and rest and not by_value):
        return ()
    return tuple(
        Is(Subject("call", at), test, list(operand) if isinstance(operand, tuple) else operand)
        for at, test, operand in sorted(own | by_value, key=str)
    )


def sent_by_outliers(name: str, bodies: dict[int, Json], outliers: set[int]) -> tuple[Predicate, ...]:
    """That a member of this name is sent, if all the outliers sent it and other calls did not."""
    for at in (at for at, _ in places(bodies[min(outliers)]) if pointers.last_name(at) == name):
        senders = {n for n, body in bodies.items() if pointers.gather(body, at)}
        if outliers <= senders and len(bodies) - len(senders) >= _ENOUGH_CALLS:
            return (Is(Subject("call", at), "there"),)
    return ()


def _traits(bodies: dict[int, Json]) -> dict[int, set[Trait]]:
    """Of each body. To leave out a member that most of the others send is a trait too."""
    values = {n: list(places(body)) for n, body in bodies.items()}
    senders = Counter(at for found in values.values() for at in dict(found))
    usual = {at for at, count in senders.items() if count * 2 > len(bodies)}
    return {
        n: {trait for at, value in found for trait in _traits_of(at, value)}
        | {(at, "missing", None) for at in usual.difference(dict(found))}
        for n, found in values.items()
    }


def _traits_of(at: str, value: Json) -> Iterator[Trait]:
    if value is not ABSENT:
        yield at, "of type", (kind(value),)
    for test, operand in _CLASSES.get(kind(value), ()):
        if TESTS[test](value, operand):
            yield at, test, operand


def _other_values(ordinary: list[Json], outliers: list[Json]) -> Iterator[Trait]:
    """A member in which all outliers lie beyond the ordinary numbers, or outside a few recurring words."""
    # One call is the largest in something by chance.
    for at, _ in pointers.leaves(outliers[0], arrays=False) if len(outliers) >= _ENOUGH_CALLS else ():
        odd, usual = ([pointers.get(body, at) for body in bodies] for bodies in (outliers, ordinary))
        usual = [value for value in usual if kind(value) == kind(odd[0])]
        if len(usual) < _ENOUGH_FOR_A_RANGE or len({*map(kind, odd)}) > 1:
            continue
        if kind(odd[0]) == "number":
            yield from [(at, "above", max(usual))] if min(odd) > max(usual) else ()
            yield from [(at, "below", min(usual))] if max(odd) < min(usual) else ()
        elif kind(odd[0]) == "string" and set(odd).isdisjoint(usual) and len(set(usual)) * 2 <= len(usual):
            yield from ((at, "one of", (word,)) for word in odd)
