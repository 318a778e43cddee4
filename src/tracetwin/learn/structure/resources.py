"""Which reads show the same resource, and what that resource is called."""

from collections.abc import Collection, Hashable, Iterator
from itertools import chain, combinations, product

from tracetwin.learn.lexicon import FINDING_VERBS, PLAIN_VERBS, SHARE_ALIKE, SHARE_ALIKE_IF_RANDOM
from tracetwin.learn.structure.arguments import is_id_value
from tracetwin.learn.structure.payloads import is_opaque
from tracetwin.learn.structure.variants import PARAMETER, Shape, Variant, shape_of
from tracetwin.routes.names import unused
from tracetwin.routes.selectors import action_name
from tracetwin.routes.spellings import is_scaffolding
from tracetwin.values.data import UNKNOWN, Json, JsonObject, equal, grouped
from tracetwin.values.text import singular, words


def cluster(variants: list[Variant]) -> list[list[Variant]]:
    """Variants go together if their paths say so, or if they show the same entity."""
    leader = {variant: variant for variant in variants}

    def find(variant: Variant) -> Variant:
        while leader[variant] is not variant:
            variant = leader[variant]
        return variant

    items = {variant.route.tool: variant for variant in variants if variant.addressed}
    by_place: dict[Json, Variant] = {}
    by_mark: dict[tuple[str, Hashable], dict[Variant, None]] = {}
    for variant in variants:
        leader[find(variant)] = find(by_place.setdefault(subject_of(variant), variant))
        if variant.tied_to and (item := items.get(variant.tied_to.route.tool)):
            leader[find(variant)] = find(item)
        for name in variant.identities[:2]:
            for entity in chain(*variant.versions(name).values()):
                for mark in _marks(entity, name):
                    by_mark.setdefault((name, mark), {})[variant] = None
    pairs = ((name, *pair) for (name, _), marked in by_mark.items() for pair in combinations(marked, 2))
    for name, one, other in dict.fromkeys(pairs):
        if find(one) is not find(other) and show_the_same_entities(one, other, name):
            leader[find(other)] = find(one)
    return list(grouped(variants, find).values())


def _marks(entity: JsonObject, id: str) -> Iterator[Hashable]:
    """What another view of the entity would share with it. Small numbers are ids of every type."""
    if is_opaque(entity[id]):
        yield entity[id]
    else:
        yield from ((entity[id], value) for name, value in entity.items() if name != id and is_telling(value))


def is_telling(value: Json) -> bool:
    return is_id_value(value) and len(str(value)) > 3


def subject_of(variant: Variant) -> tuple[str, ...]:
    """What a route is about. `notes.list`, `notes.get`, `ListNotes` and `GetNote` differ only in verbs."""
    *before, last = collection_shape(variant) or ("",)
    operation = action_name(variant.route.selector)
    return *before, singular(_noun(last)) if "." in last else last, singular(_noun(operation))


def is_named_alike(one: Variant, other: Variant) -> bool:
    """`/flows` and `/flow/{id}` are."""
    return [*map(singular, subject_of(one))] == [*map(singular, subject_of(other))]


def collection_shape(variant: Variant) -> Shape:
    """The path that new entities would be posted to."""
    shape = variant.shape
    if (variant.addressed or variant.lists_a_folder) and variant.ends_in_a_parameter:
        return shape[:-1]
    if len(shape) < 2 or "." in shape[-1] or variant.writes:
        return shape
    # `search`, `get-by-name` and `_all_docs` are no collections of their own. A parameter is a parent.
    says_to_read = not FINDING_VERBS.isdisjoint(words(shape[-1])[:1])
    is_below = says_to_read and not is_scaffolding(shape[-2]) and shape[-2] != PARAMETER
    is_posted_verb = (
        variant.route.method == "POST" and not variant.route.selector and singular(shape[-1]) == shape[-1]
    )
    return shape[:-1] if is_below or is_posted_verb else shape


def name_resource(template: str, variants: list[Variant], taken: Collection[str]) -> str:
    """The end of the resource's path, with as much before it as makes the name its own."""
    literals = [_noun(segment) for segment in shape_of(template) if segment != PARAMETER]
    plural_first = min(variants, key=lambda variant: not variant.many)
    operation = _noun(action_name(plural_first.route.selector))
    literals = [noun for noun in (*literals, operation) if noun] or ["root"]
    names = ["_".join(literals[-count:]) for count in range(1, len(literals) + 1)]
    return next((name for name in names if name not in taken), unused(names[0], taken))


def _noun(name: str) -> str:
    """`notes.list` and `getNotes` are about notes."""
    return "_".join([word for word in words(name) if word not in PLAIN_VERBS] or words(name))


def same_noun(one: str, other: str) -> bool:
    return singular(one.lower()) == singular(other.lower())


def show_the_same_entities(one: Variant, other: Variant, id: str) -> bool:
    """Whether the ids that both show name the same entities, more often than chance would have it."""
    ours, theirs = one.versions(id), other.versions(id)
    pairs = [[*product(ours[shared], theirs[shared])] for shared in ours.keys() & theirs.keys()]
    alike = sum(any(agreement(*pair, id) is not None for pair in versions) for versions in pairs)
    return alike * 3 > len(pairs) and any(show_the_same(*pair, id) for pair in chain(*pairs))


def show_the_same(one: JsonObject, other: JsonObject, id: str) -> bool:
    """Whether two objects that have the same id are one entity."""
    same = agreement(one, other, id)
    return same is not None and (is_opaque(one[id]) or any(map(is_telling, same)))


def agreement(one: JsonObject, other: JsonObject, id: str) -> list[Json] | None:
    """The values that two objects share; None if too many of their fields differ."""
    shared = one.keys() & other.keys()
    if len(shared) * 2 < min(len(one), len(other)) or len(shared) < 2:
        return None
    # One view may show an id or a name where another shows the object.
    comparable = (
        name for name in shared - {id} if isinstance(one[name], dict) == isinstance(other[name], dict)
    )
    filled = [
        name for name in comparable if UNKNOWN not in (one[name], other[name]) and (one[name] or other[name])
    ]
    same = [one[name] for name in filled if equal(one[name], other[name])]
    share = SHARE_ALIKE_IF_RANDOM if is_opaque(one[id]) else SHARE_ALIKE
    return same if len(same) >= len(filled) * share else None
