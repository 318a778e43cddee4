"""What each write may be aimed at: an entity, several, a collection, a document, or nothing that reads show.

The options of a write are ranked by its path and its names. The likely ones come before "nothing", and the
rest after it, where only the search can reach them.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice

from tracetwin.core.messages import Exchange
from tracetwin.core.parts import Expression, members_read
from tracetwin.core.route import Route
from tracetwin.core.schema import SCOPE
from tracetwin.language.inputs import Element, Sent
from tracetwin.learn.lexicon import CHANGING_WORDS, REMOVING_WORDS, WRITING_WORDS
from tracetwin.learn.structure.aliases import named_by_argument
from tracetwin.learn.structure.arguments import argument, is_id_value, shared_arguments
from tracetwin.learn.structure.choices import Chooser, Option, Question
from tracetwin.learn.structure.layout import Layout, Place
from tracetwin.learn.structure.payloads import is_id_name
from tracetwin.learn.structure.variants import PARAMETER, Resource, Variant, is_null, shape_of, verbs_of
from tracetwin.learn.structure.write_payloads import entity_answered, with_payloads
from tracetwin.routes.selectors import action_name
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject
from tracetwin.values.text import stems, words

_MAX_OPTIONS = 12


class WriteTargets:
    """Lays out the writes over one layout of the reads, as often as the search asks."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._entities = [resource for resource in layout.resources if resource.id_field]
        self._documents = [resource for resource in layout.resources if not resource.id_field]
        self._with_payloads = cache(partial(with_payloads, layout))
        self._default = cache(lambda variant: next(chain(self._likely(variant), [variant])))
        self._alternatives = cache(self._other_options)
        routes = [route for route in layout.routes if route.tool in layout.writing]
        self._idle = frozenset(ordinal for route in routes for ordinal in _found_nothing(layout, route))
        self._unaimed = {
            name: variant for route in routes for name, variant in self._variants_of(route).items()
        }

    def lay_out(self, chooser: Chooser) -> Layout:
        variants = list(self._layout.variants)
        for subject, variant in self._unaimed.items():
            aimed = chooser.choose(
                (Question.TARGET, subject), partial(self._options, variant), variant.ordinals
            )
            variants += self._with_payloads(aimed)
        return replace(self._layout, variants=tuple(variants), idle=self._layout.idle | self._idle)

    def _variants_of(self, route: Route) -> dict[str, Variant]:
        """A route may take one object, and also an array of them."""
        groups: dict[str, list[Exchange]] = {}
        for exchange in self._layout.recorded(route):
            if exchange.succeeded and exchange.ordinal not in self._idle:
                suffix = " with an array" if isinstance(exchange.call.body, list) else ""
                groups.setdefault(route.tool + suffix, []).append(exchange)
        return {subject: Variant(route, exchanges, writes=True) for subject, exchanges in groups.items()}

    def _options(self, variant: Variant) -> Iterator[Option[Variant]]:
        yield "default", self._default(variant)
        yield from self._alternatives(variant).items()

    def _other_options(self, variant: Variant) -> dict[Hashable, Variant]:
        options = {}
        for aimed in islice(chain(self._likely(variant), self._possible(variant)), _MAX_OPTIONS):
            options[_label(aimed)] = aimed
            if aimed.addressed and aimed.resource and aimed.resource.id_field and not aimed.removes:
                deleting = replace(aimed, removes=True)
                options[_label(deleting)] = deleting
        options.pop(_label(self._default(variant)), None)
        return options

    def _likely(self, variant: Variant) -> Iterator[Variant]:
        layout, shape = self._layout, variant.shape
        if any(read.packing.children and read.shape == shape for read in self._layout.variants):
            return  # no operation takes parents and children in one flat array
        if not variant.route.selector:
            yield from self._at_its_path(variant)
        if not (along := layout.places_along(shape)):
            yield from self._by_names(variant)
        elif collection := layout.collections.get(shape[:-1]):
            # `/projects/7/tasks/bulk` is about tasks, though its path runs through a project.
            scoped = replace(variant, bindings=collection.path_bindings(variant.route))
            yield from self._several(scoped, collection.resource)
            if _answers_new_ids(variant, collection.resource):
                yield _new(scoped, collection.resource)
        if along and shape not in layout.collections:
            yield self._at(variant, along[-1])

    def _at_its_path(self, variant: Variant) -> Iterator[Variant]:
        """The entity, collection or document that reads of the same path show."""
        method, place = variant.route.method, self._layout.places.get(variant.shape)
        collection = self._layout.collections.get(variant.shape)
        # The ids that a create sends are references, even if the resource has entities with the same.
        creates = (
            method == "POST" and collection is not None and _answers_new_ids(variant, collection.resource)
        )
        if place and not creates:
            yield self._at(variant, place)
        elif collection:
            yield from self._in_collection(variant, collection, creates)
        sent = [source for source, _ in shared_arguments(variant.route, variant.exchanges)]
        for item in self._layout.variants:
            is_named_alike = item.addressed and not item.facet and item.shape == variant.shape
            if is_named_alike and item.resource and item.resource.id_field:
                own = next(read.bindings for read in item.resource.variants if read.route is item.route)
                if own and all(source in sent for source in own.values()):
                    yield self._one(variant, item.resource, item.bindings)
        for document in self._documents_at(variant.shape):
            for resource in (resource for resource in self._entities if resource.has_opaque_ids):
                yield from self._several(variant, resource)
            yield self._at(variant, Place(document, document.scope))

    def _in_collection(self, variant: Variant, collection: Place, creates: bool) -> Iterator[Variant]:
        method, resource = variant.route.method, collection.resource
        scoped = replace(variant, bindings=collection.path_bindings(variant.route))
        scope = {at: source for at, source in scoped.bindings.items() if at in resource.scope}
        if not (creates and isinstance(variant.exchanges[0].call.body, dict)):
            # Where the path filters by a field, the entities that are sent gain or lose that value.
            for aimed in self._several(
                replace(variant, bindings=scope) if method == "POST" else scoped, resource
            ):
                yield aimed if scope == scoped.bindings else replace(aimed, removes=False)
        if method != "POST":
            yield from self._one_by_its_id(scoped, resource)
        if method != "DELETE":
            yield _new(scoped, resource)

    def _by_names(self, variant: Variant) -> Iterator[Variant]:
        """Off every known path, the words of the route and the ids that it is sent show its target."""
        nouns, creates = _nouns(variant), "create" in verbs_of(variant.route)
        for resource in self._resources_by_name(variant):
            named = not nouns.isdisjoint(stems(resource.name))
            if not creates and (named or resource.has_opaque_ids):
                yield from self._several(variant, resource)
                yield from self._one_by_its_id(variant, resource) if named else ()
            if not _is_unscoped(resource):
                continue
            answered = [entity_answered(resource, exchange) for exchange in variant.exchanges]
            yield from self._one_that_is_answered(variant, resource, answered)
            # No read may show the new id, or one may have shown it in another scope.
            says_so = creates and stems(resource.name) <= nouns and any(answered)
            ids = [[shown.get(resource.keys[0])] for shown in answered]
            is_unseen = all(answered) and not _are_known(
                variant, resource, resource.keys[0], ids, before=True
            )
            is_related = named or resource.has_opaque_ids
            if says_so or is_unseen or (is_related and _answers_new_ids(variant, resource)):
                yield _new(variant, resource)
        if not creates and (target := named_by_argument(self._entities, variant.route, variant.exchanges)):
            yield self._one(variant, *target)
        if not verbs_of(variant.route).isdisjoint(WRITING_WORDS):
            for document in self._documents_at(variant.shape[:-1]):
                yield self._at(variant, Place(document, document.scope))

    def _one_that_is_answered(
        self, variant: Variant, resource: Resource, answered: list[JsonObject]
    ) -> Iterator[Variant]:
        """An argument holds the id of the entity that the call answers with."""
        ids = [str(shown.get(resource.id_field or "")) for shown in answered]
        for source, _ in shared_arguments(variant.route, variant.exchanges) if all(answered) else ():
            sent = [argument(source, exchange, ()) for exchange in variant.exchanges]
            if sent == ids and "create" not in verbs_of(variant.route):
                yield self._one(variant, resource, resource.defaults | {resource.id_pointer: source})

    def _possible(self, variant: Variant) -> Iterator[Variant]:
        """Every target that the values in the calls allow, whatever things are called."""
        collections = [self._layout.collections.get(shape) for shape in (variant.shape, variant.shape[:-1])]
        scopes = {place.resource: place.path_bindings(variant.route) for place in collections if place}
        first = variant.exchanges[0]
        shows_an_entity = any(
            is_id_name(pointers.last_name(at)) for at, _ in pointers.leaves(first.answer.body)
        )
        for resource in dict.fromkeys([*scopes, *filter(_is_unscoped, self._resources_by_name(variant))]):
            scope = {at: source for at, source in scopes.get(resource, {}).items() if at in resource.scope}
            scoped = replace(variant, bindings=scope)
            yield from self._several(scoped, resource, known_before=False)
            for source, _ in shared_arguments(variant.route, variant.exchanges):
                sent = [argument(source, exchange, ()) for exchange in variant.exchanges]
                for key in resource.keys:
                    if not resource.shown_by(key).keys().isdisjoint(sent):
                        yield self._one(variant, resource, scope | {pointers.child("", key): source})
            gains_one = any(versions[0][0] > first.ordinal for versions in resource.ids.values())
            fits = not shows_an_entity or _answers_a_new_id(first, resource)
            if variant.route.method != "DELETE" and gains_one and fits:
                yield _new(scoped, resource)
        for document in () if variant.route.parameters else self._documents:
            if not document.scope and not _nouns(variant).isdisjoint(stems(document.name)):
                yield self._at(variant, Place(document, ()))

    def _resources_by_name(self, variant: Variant) -> list[Resource]:
        nouns = _nouns(variant)
        return sorted(self._entities, key=lambda resource: -len(nouns & stems(resource.name)))

    def _documents_at(self, shape: tuple[str, ...]) -> list[Resource]:
        return [resource for resource in self._documents if shape_of(resource.template) == shape]

    def _at(self, variant: Variant, place: Place) -> Variant:
        return self._one(variant, place.resource, place.bindings(variant.route))

    def _one(self, variant: Variant, resource: Resource, bindings: dict[str, Expression]) -> Variant:
        aimed = replace(variant, resource=resource, bindings=bindings, addressed=True)
        return replace(aimed, removes=_says_that_it_removes(self._layout, aimed))

    def _several(
        self, variant: Variant, resource: Resource, *, known_before: bool = True
    ) -> Iterator[Variant]:
        """An array in the body that holds ids, objects with ids, or names under a member that says so."""
        keys = resource.keys
        for at, value in pointers.walk(variant.exchanges[0].call.body, arrays=False):
            member = pointers.last_name(at)
            if not isinstance(value, list) or not value or (member in resource.fields and member != keys[0]):
                continue
            key = next((key for key in keys if stems(key) == stems(member)), keys[0])
            inner = pointers.child("", key) if isinstance(value[0], dict) else ""
            sent = [pointers.gather(call.call.body, f"{at}/*{inner}") for call in variant.exchanges]
            # At a collection's own path, objects with ids need no read to show them: a bulk create may have.
            is_plain = not at and bool(inner) and all(sent) and variant.route.method in ("PATCH", "DELETE")
            is_plain &= (
                home := self._layout.collections.get(variant.shape)
            ) is not None and home.resource is resource
            if is_plain or _are_known(
                variant, resource, key, sent, before=known_before and _may_create(variant)
            ):
                named: dict[str, Expression] = {pointers.child("", key): Sent(inner) if inner else Element()}
                yield self._one(
                    replace(variant, elements=at), resource, resource.defaults | variant.bindings | named
                )

    def _one_by_its_id(self, variant: Variant, resource: Resource) -> Iterator[Variant]:
        """An argument that is called as the resource or its id is, and that holds a known id."""
        assert resource.id_field
        arguments = shared_arguments(variant.route, variant.exchanges)
        by_name = {pointers.child("", name): source for source, name in arguments}
        scope = variant.bindings | {at: by_name[at] for at in resource.scope if at in by_name}
        for source, name in arguments:
            sent: list[list[Json]] = [[argument(source, call, ())] for call in variant.exchanges]
            is_called_so = stems(name) <= stems(resource.name) | stems(resource.id_field)
            if is_called_so and _are_known(
                variant, resource, resource.id_field, sent, before=_may_create(variant)
            ):
                yield self._one(variant, resource, scope | {resource.id_pointer: source})


def _new(variant: Variant, resource: Resource) -> Variant:
    body, elements = variant.exchanges[0].call.body, None
    for at, value in pointers.walk(body, arrays=False):
        alone = not at or (at.count("/") == 1 and len(body) == 1 and pointers.head(at) not in resource.fields)
        if alone and isinstance(value, list) and value and _each_makes_one(variant, at):
            elements = at
    return replace(variant, resource=resource, elements=elements)


def _may_create(variant: Variant) -> bool:
    return variant.route.method == "POST" and not only_changes(variant.route)


def _are_known(
    variant: Variant, resource: Resource, key: str, ids: list[list[Json]], *, before: bool
) -> bool:
    """Whether reads show the entities that most calls name, and if need be before those calls."""
    known = 0
    for exchange, named in zip(variant.exchanges, ids, strict=True):
        shown = (resource.first_shown(key, str(id)) for id in named if is_id_value(id))
        ordinals = [ordinal for ordinal in shown if ordinal is not None]
        known += bool(ordinals) and (not before or max(ordinals) < exchange.ordinal)
    return known * 2 > len(ids)


def _answers_new_ids(variant: Variant, resource: Resource) -> bool:
    """Whether most answers hold an id that only later reads show."""
    made = [_answers_a_new_id(exchange, resource) for exchange in variant.exchanges]
    return sum(made) * 2 > len(made)


def _answers_a_new_id(exchange: Exchange, resource: Resource) -> bool:
    id_name = resource.id_field or ""
    for at, value in pointers.leaves(exchange.answer.body):
        is_an_id = is_id_value(value) and words(pointers.last_name(at)) in ((), words(id_name))
        if is_an_id and (resource.first_shown(id_name, str(value)) or -1) >= exchange.ordinal:
            return True
    return False


def _label(variant: Variant) -> Hashable:
    return (
        variant.resource and variant.resource.name,
        variant.addressed,
        variant.removes,
        variant.elements,
        *variant.bindings.items(),
    )


def _nouns(variant: Variant) -> frozenset[str]:
    return stems(" ".join([*variant.shape, action_name(variant.route.selector)]))


def _is_unscoped(resource: Resource) -> bool:
    return not any(at.startswith("/" + SCOPE) for at in resource.scope)


def _found_nothing(layout: Layout, route: Route) -> list[int]:
    """Where a write usually answers with its entity, a null says that there is none."""
    succeeded = [exchange for exchange in layout.recorded(route) if exchange.succeeded]
    nulls = [exchange.ordinal for exchange in succeeded if is_null(exchange.answer.body)]
    return nulls if len(nulls) * 2 < len(succeeded) else []


def _each_makes_one(variant: Variant, at: str) -> bool:
    """Whether each element of a sent array is a new entity, or the name of one that the answer shows."""
    arrays = [pointers.gather(exchange.call.body, f"{at}/*") for exchange in variant.exchanges]
    if all(isinstance(element, dict) for element in arrays[0]):
        return not at or any(len(array) > 1 for array in arrays)
    answers = (exchange.answer.body for exchange in variant.exchanges)
    return all(
        isinstance(made, list) and len(made) == len(sent) for made, sent in zip(answers, arrays, strict=True)
    )


def only_changes(route: Route) -> bool:
    """Whether a write's name says that its entity is there already."""
    return not verbs_of(route).isdisjoint(CHANGING_WORDS)


def _says_that_it_removes(layout: Layout, variant: Variant) -> bool:
    """By its name or method. A DELETE below an entity removes only a part of it."""
    if variant.resource is None or variant.resource.id_field is None:
        return False
    is_in_path = variant.elements is None and not members_read(variant.bindings)
    along = layout.places_along(variant.shape)
    if is_in_path and along and along[-1].resource is variant.resource and variant.shape not in layout.places:
        return variant.shape[-2:-1] == (PARAMETER,) and variant.shape[-1] in REMOVING_WORDS
    return variant.route.method == "DELETE" or not verbs_of(variant.route).isdisjoint(REMOVING_WORDS)
