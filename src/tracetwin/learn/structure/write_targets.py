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
from tracetwin.learn.structure.known_ids import KnownIds
from tracetwin.learn.structure.layout import Layout, Place
from tracetwin.learn.structure.resources import same_noun
from tracetwin.learn.structure.variants import PARAMETER, Resource, Variant, is_null, shape_of, verbs_of
from tracetwin.learn.structure.write_payloads import resembles, with_payloads
from tracetwin.routes.selectors import action_name
from tracetwin.values import pointers
from tracetwin.values.data import Json, as_text
from tracetwin.values.text import stems

_MAX_OPTIONS = 12


class WriteTargets:
    """Lays out the writes over one layout of the reads, as often as the search asks."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._ids = {resource: KnownIds(resource) for resource in layout.resources if resource.id_field}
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
        if not variant.route.selector:
            yield from self._at_its_path(variant)
        if not (along := layout.places_along(shape)):
            yield from self._by_names(variant)
        elif collection := layout.collections.get(shape[:-1]):
            # `/projects/7/tasks/bulk` is about tasks, though its path runs through a project.
            scoped = replace(variant, bindings=collection.path_bindings(variant.route))
            yield from self._several(scoped, collection.resource)
            if self._answers_new_ids(variant, collection.resource):
                yield self._new(scoped, collection.resource)
        if along and shape not in layout.collections:
            yield from self._linking(variant, along[-1])
            yield self._at(variant, along[-1])

    def _at_its_path(self, variant: Variant) -> Iterator[Variant]:
        """The entity, collection or document that reads of the same path show."""
        method, place = variant.route.method, self._layout.places.get(variant.shape)
        collection = self._layout.collections.get(variant.shape)
        # The ids that a create sends are references, even if the resource has entities with the same.
        creates = (
            method == "POST"
            and collection is not None
            and self._answers_new_ids(variant, collection.resource)
        )
        if place and not creates:
            yield self._at(variant, place)
        elif collection:
            resource, scoped = (
                collection.resource,
                replace(variant, bindings=collection.path_bindings(variant.route)),
            )
            if not (creates and isinstance(variant.exchanges[0].call.body, dict)):
                # Where the path filters by a field, a POST links entities that do not have that value yet.
                own = {at: source for at, source in scoped.bindings.items() if at in resource.scope}
                yield from self._several(
                    replace(variant, bindings=own) if method == "POST" else scoped, resource
                )
            if method != "POST":
                yield from self._one_by_its_id(scoped, resource)
            if method != "DELETE":
                yield self._new(scoped, resource)
        for resource, ids in self._ids.items():
            for item in resource.variants:
                if item.addressed and item.bindings and item.shape == variant.shape:
                    yield from self._named_as_by(variant, item, resource)
            if ids.are_opaque and self._documents_at(variant.shape):
                yield from self._several(variant, resource)
        for document in self._documents_at(variant.shape):
            yield self._at(variant, Place(document, document.scope))

    def _linking(self, variant: Variant, parent: Place) -> Iterator[Variant]:
        """`POST /choirs/2/singers [{"id": 9}]` is a write to singers, if they have a `choir_id`."""
        for resource in self._ids:
            named = (name for name in resource.fields if stems(name) - {"id"} == stems(parent.resource.name))
            if (
                same_noun(variant.shape[-1], resource.name)
                and _is_unscoped(resource)
                and (name := next(named, None))
            ):
                held = (shown.get(name) for read in resource.variants for shown in read.all_objects())
                if any(map(is_id_value, held)):
                    yield from (replace(aimed, removes=False) for aimed in self._several(variant, resource))

    def _by_names(self, variant: Variant) -> Iterator[Variant]:
        """Off every known path, the words of the route and the ids that it is sent show its target."""
        nouns, creates = _nouns(variant), "create" in verbs_of(variant.route)
        for resource in self._resources_by_name(variant):
            named = not nouns.isdisjoint(stems(resource.name))
            if not (named or self._ids[resource].are_opaque):
                continue
            if not creates:
                yield from self._several(variant, resource)
                yield from self._one_by_its_id(variant, resource) if named else ()
            # No read may show the new id, or one may have shown it in another scope.
            says_so = creates and stems(resource.name) <= nouns and resembles(self._layout, variant, resource)
            if _is_unscoped(resource) and (says_so or self._answers_new_ids(variant, resource)):
                yield self._new(variant, resource)
        if not creates and (target := named_by_argument(self._layout, variant.route, variant.exchanges)):
            yield self._one(variant, *target)
        if not verbs_of(variant.route).isdisjoint(WRITING_WORDS):
            for document in self._documents_at(variant.shape[:-1]):
                yield self._at(variant, Place(document, document.scope))

    def _possible(self, variant: Variant) -> Iterator[Variant]:
        """Every target that the values in the calls allow, whatever things are called."""
        collections = [self._layout.collections.get(shape) for shape in (variant.shape, variant.shape[:-1])]
        scopes = {place.resource: place.path_bindings(variant.route) for place in collections if place}
        resources = list(dict.fromkeys([*scopes, *filter(_is_unscoped, self._resources_by_name(variant))]))
        for resource in resources:
            scope = {at: source for at, source in scopes.get(resource, {}).items() if at in resource.scope}
            scoped, ids = replace(variant, bindings=scope), self._ids[resource]
            yield from self._several(scoped, resource, known_before=False)
            for source, _ in shared_arguments(variant.route, variant.exchanges):
                sent = [argument(source, exchange, ()) for exchange in variant.exchanges]
                for key in ids.keys:
                    if any(ids.first_shown(key, text) is not None for text in sent):
                        yield self._one(variant, resource, scope | {pointers.child("", key): source})
            if variant.route.method != "DELETE" and ids.gains_one_after(variant.exchanges[0].ordinal):
                yield self._new(scoped, resource)
        for document in () if variant.route.parameters else self._documents:
            if not document.scope and not _nouns(variant).isdisjoint(stems(document.name)):
                yield self._at(variant, Place(document, ()))

    def _resources_by_name(self, variant: Variant) -> list[Resource]:
        nouns = _nouns(variant)
        return sorted(self._ids, key=lambda resource: -len(nouns & stems(resource.name)))

    def _documents_at(self, shape: tuple[str, ...]) -> list[Resource]:
        return [resource for resource in self._documents if shape_of(resource.template) == shape]

    def _at(self, variant: Variant, place: Place) -> Variant:
        return self._one(variant, place.resource, place.bindings(variant.route))

    def _one(self, variant: Variant, resource: Resource, bindings: dict[str, Expression]) -> Variant:
        aimed = replace(variant, resource=resource, bindings=bindings, addressed=True)
        return replace(aimed, removes=_says_that_it_removes(self._layout, aimed))

    def _new(self, variant: Variant, resource: Resource) -> Variant:
        body, elements = variant.exchanges[0].call.body, None
        for at, value in pointers.walk(body, arrays=False):
            alone = not at or (
                at.count("/") == 1 and len(body) == 1 and pointers.head(at) not in resource.fields
            )
            if alone and isinstance(value, list) and value and _each_makes_one(variant, at):
                elements = at
        return replace(variant, resource=resource, elements=elements)

    def _several(
        self, variant: Variant, resource: Resource, *, known_before: bool = True
    ) -> Iterator[Variant]:
        """An array in the body that holds ids, objects with ids, or names under a member that says so."""
        keys = self._ids[resource].keys
        for at, value in pointers.walk(variant.exchanges[0].call.body, arrays=False):
            member = pointers.last_name(at)
            if not isinstance(value, list) or not value or (member in resource.fields and member != keys[0]):
                continue
            key = next((key for key in keys if stems(key) == stems(member)), keys[0])
            inner = pointers.child("", key) if isinstance(value[0], dict) else ""
            sent = [(call, pointers.gather(call.call.body, f"{at}/*{inner}")) for call in variant.exchanges]
            if all(
                self._are_known(variant, resource, key, ids, call, before=known_before) for call, ids in sent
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
            if stems(name) <= stems(resource.name) | stems(resource.id_field) and all(
                self._are_known(variant, resource, resource.id_field, [argument(source, call, ())], call)
                for call in variant.exchanges
            ):
                yield self._one(variant, resource, scope | {resource.id_pointer: source})

    def _named_as_by(self, variant: Variant, item: Variant, resource: Resource) -> Iterator[Variant]:
        """The entity that a read of the same path names with the same arguments."""
        sent = [source for source, _ in shared_arguments(variant.route, variant.exchanges)]
        if all(source in sent for source in item.bindings.values()):
            bound = (read for read in self._layout.variants_of(resource) if read.route is item.route)
            yield self._one(variant, resource, next(bound).bindings)

    def _are_known(
        self,
        variant: Variant,
        resource: Resource,
        key: str,
        ids: list[Json],
        exchange: Exchange,
        *,
        before: bool = True,
    ) -> bool:
        """Whether reads show such entities. One that a POST names may be new, unless it was shown before."""
        if not all(map(is_id_value, ids)):
            return False
        shown = (self._ids[resource].first_shown(key, as_text(id)) for id in ids)
        ordinals = [ordinal for ordinal in shown if ordinal is not None]
        may_create = before and exchange.call.method == "POST" and not only_changes(variant.route)
        return bool(ordinals) and (not may_create or max(ordinals) < exchange.ordinal)

    def _answers_new_ids(self, variant: Variant, resource: Resource) -> bool:
        return all(map(self._ids[resource].is_first_to_answer_one, variant.exchanges))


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
