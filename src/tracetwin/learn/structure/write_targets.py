"""What a write is aimed at: an entity, several, a collection, a document, or nothing that reads show.

Every target that the values in its calls allow is an option. The default is the first that its path and its
names speak for, and else there is none.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

from tracetwin.core.messages import Exchange
from tracetwin.core.parts import Expression, members_read
from tracetwin.core.schema import SCOPE
from tracetwin.language.inputs import Element, Sent
from tracetwin.learn.lexicon import MOST_TARGETS, REMOVING_WORDS, WRITING_WORDS
from tracetwin.learn.structure.aliases import named_by_argument
from tracetwin.learn.structure.arguments import argument, is_id_value, shared_arguments
from tracetwin.learn.structure.choices import Option
from tracetwin.learn.structure.layout import Layout, Place
from tracetwin.learn.structure.packing import flattened
from tracetwin.learn.structure.payloads import is_id_name, object_places
from tracetwin.learn.structure.variants import Resource, Shape, Variant, verbs_of
from tracetwin.routes.selectors import action_name
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, distinct, grouped
from tracetwin.values.text import stems, words

Bindings = dict[str, Expression]
Ids = list[list[Json]]  # of each call
Target = tuple[Variant, bool]  # the write as aimed at something, and whether that is likely


class Targets:
    """The targets of one write, in one layout of the reads."""

    def __init__(self, layout: Layout, write: Variant) -> None:
        self._layout, self._write = layout, write
        self._method, self._verbs = write.route.method, verbs_of(write.route)
        self._nouns = stems(" ".join([*write.shape, action_name(write.route.selector)]))
        self._may_create = self._method == "POST" and not write.only_changes
        self._along = layout.places_along(write.shape)
        self._arguments = shared_arguments(write.route, write.exchanges)
        # No operation takes parents and children in one flat array.
        is_flat = any(read.packing.children for read in layout.reads_at(write.shape))
        likely = (target for target, is_likely in self._all() if is_likely)
        self._default = write if is_flat else next(likely, write)

    def options(self) -> Iterator[Option[Variant]]:
        yield "default", self._default
        yield from self._others.items()

    @cached_property
    def _others(self) -> dict[Hashable, Variant]:
        options = {}
        for target, _ in islice(sorted(self._all(), key=lambda found: not found[1]), MOST_TARGETS):
            options[_label(target)] = target
            if target.addressed and target.resource and target.resource.id_field:
                deleting = replace(target, removes=True)
                options[_label(deleting)] = deleting
        options.pop(_label(self._default), None)
        return options

    def _all(self) -> Iterator[Target]:
        layout, shape = self._layout, self._write.shape
        if not self._write.route.selector:
            yield from self._at_its_path()
        if self._along and (collection := layout.collections.get(shape[:-1])):
            # `/projects/7/tasks/bulk` is about tasks, though its path runs through a project.
            yield from self._in(collection, is_named=True)
        if self._along and shape not in layout.collections:
            yield self._at(self._along[-1]), True
        yield from ((target, is_likely and not self._along) for target, is_likely in self._anywhere())

    def _at_its_path(self) -> Iterator[Target]:
        """The entity, collection or document that reads of the same path show."""
        layout, shape = self._layout, self._write.shape
        place, collection = layout.places.get(shape), layout.collections.get(shape)
        creates = collection and self._method == "POST" and self._answers_new_ids(collection.resource)
        if place and self._makes_another(place):
            yield self._new(place.resource, {}), True
        if place and not creates:
            yield self._at(place), True
        if collection:
            yield from self._in(collection, is_named=True)
        sent = {source for source, _ in self._arguments}
        for item in (read for read in layout.reads_at(shape) if read.addressed and not read.facet):
            if item.resource and item.resource.id_field and list(item.bindings.values())[-1] in sent:
                yield self._one(item.resource, item.bindings), True
        for document in self._documents_at(shape):
            for resource in (resource for resource in layout.resources if resource.has_opaque_ids):
                yield from self._several(resource, {}, is_likely=True)
            yield document, True
        if self._write.ends_in_a_parameter and any(
            read.links_at is not None for read in layout.reads_at(shape[:-1])
        ):
            yield from ((document, True) for document in self._documents_at(shape[:-1]))

    def _anywhere(self) -> Iterator[Target]:
        """Off every known path, the words of the route and the ids that it is sent show its target."""
        resources, route = self._layout.resources, self._write.route
        for resource in sorted(resources, key=lambda resource: -len(self._nouns & stems(resource.name))):
            is_named = bool(self._nouns & stems(resource.name))
            if resource.id_field and not any(at.startswith("/" + SCOPE) for at in resource.scope):
                yield from self._in(Place(resource, ()), is_named=is_named)
            elif is_named and not (resource.id_field or resource.scope or route.parameters):
                yield self._at(Place(resource, ())), False
        if named := named_by_argument(resources, route, self._write.exchanges):
            yield self._one(*named), "create" not in self._verbs
        if self._verbs & WRITING_WORDS:
            yield from ((document, True) for document in self._documents_at(self._write.shape[:-1]))

    def _in(self, collection: Place, *, is_named: bool) -> Iterator[Target]:
        """Several entities of a collection, one that an argument names, or a new one."""
        resource, in_path = collection.resource, collection.path_bindings(self._write.route)
        is_home, is_related = self._is_at_home(resource), is_named or resource.has_opaque_ids
        is_added, says_create = self._answers_new_ids(resource), "create" in self._verbs
        sends_one = isinstance(self._write.exchanges[0].call.body, dict)
        posts_one = is_home and self._method == "POST" and sends_one
        # The ids that a create sends are references, even if the resource has entities with the same.
        may_name_several = is_related and not says_create and not (posts_one and is_added)
        yield from self._several(resource, in_path, may_name_several)
        answered = [[answer.id_in(resource)] for answer in self._answers]
        for target, is_likely in self._by_argument(resource, in_path, answered, is_named):
            yield target, is_likely and not says_create and not posts_one
        # No read may show the new id, or one may have shown it in another scope.
        says_so = says_create and stems(resource.name) <= self._nouns and any(map(any, answered))
        is_known = self._are_known(resource, resource.keys[0], answered, before=True)
        is_likely = (
            is_home or (is_related and is_added) or says_so or (all(map(any, answered)) and not is_known)
        )
        if self._method != "DELETE" and (is_likely or self._may_add_to(resource)):
            yield self._new(resource, in_path), is_likely

    def _several(self, resource: Resource, in_path: Bindings, is_likely: bool) -> Iterator[Target]:
        """An array in the body that holds ids, objects with ids, or names under a member that says so."""
        keys, exchanges, is_home = resource.keys, self._write.exchanges, self._is_at_home(resource)
        # Where the path filters by a field, the entities that are sent gain or lose that value.
        scope = {at: source for at, source in in_path.items() if at in resource.scope}
        links = is_home and scope != in_path
        bindings = resource.defaults | (scope if links and self._method == "POST" else in_path)
        for at, value in pointers.walk(exchanges[0].call.body, arrays=False):
            member = pointers.last_name(at)
            if not isinstance(value, list) or not value or (member in resource.fields and member != keys[0]):
                continue
            key = next((key for key in keys if stems(key) == stems(member)), keys[0])
            inner = pointers.child("", key) if isinstance(value[0], dict) else ""
            ids = [pointers.gather(exchange.call.body, f"{at}/*{inner}") for exchange in exchanges]
            # At a collection's own path, objects with ids need no read to show them: a bulk create may have.
            is_plain = is_home and bool(inner) and not at and all(ids) and self._method in ("PATCH", "DELETE")
            if is_plain or self._are_known(resource, key, ids, before=False):
                named = {pointers.child("", key): Sent(inner) if inner else Element()}
                target = self._one(resource, bindings | named, elements=at)
                is_known = is_plain or self._are_known(resource, key, ids, before=self._may_create)
                yield replace(target, removes=target.removes and not links), is_likely and is_known

    def _by_argument(
        self, resource: Resource, in_path: Bindings, answered: Ids, is_named: bool
    ) -> Iterator[Target]:
        """An argument that holds a key. It is likely if it is named as the id, or the answer has that id."""
        by_name = {pointers.child("", name): source for source, name in self._arguments}
        scope = resource.defaults | in_path | {at: by_name[at] for at in resource.scope if at in by_name}
        for source, name in self._arguments:
            sent = [[argument(source, exchange)] for exchange in self._write.exchanges]
            for key in resource.keys:
                is_called_so = is_named and stems(name) <= stems(f"{resource.name} {key}")
                is_known = self._are_known(resource, key, sent, before=self._may_create)
                is_meant = sent == answered or (is_called_so and is_known)
                if is_meant or any(id in resource.shown_by(key) for (id,) in sent):
                    target = self._one(resource, scope | {pointers.child("", key): source})
                    yield target, is_meant and key == resource.id_field

    def _is_at_home(self, resource: Resource) -> bool:
        collection = self._layout.collections.get(self._write.shape)
        return collection is not None and collection.resource is resource and not self._write.route.selector

    def _documents_at(self, shape: Shape) -> Iterator[Variant]:
        for document in dict.fromkeys(read.resource for read in self._layout.reads_at(shape)):
            if document and not document.id_field:
                yield self._at(Place(document, document.scope))

    def _at(self, place: Place) -> Variant:
        return self._one(place.resource, place.bindings(self._write.route))

    def _one(self, resource: Resource, bindings: Bindings, elements: str | None = None) -> Variant:
        """The write as one to the entities named. A DELETE below an entity removes only a part of it."""
        write, is_in_path = self._write, elements is None and not members_read(bindings)
        is_below = any(place.resource is resource for place in self._along[-1:])
        if is_in_path and is_below and write.shape not in self._layout.places:
            removes = write.is_below_a_parameter and write.shape[-1] in REMOVING_WORDS
        else:
            removes = self._method == "DELETE" or bool(self._verbs & REMOVING_WORDS)
        aimed = replace(write, resource=resource, bindings=bindings, elements=elements, addressed=True)
        return replace(aimed, removes=removes and resource.id_field is not None)

    def _new(self, resource: Resource, scope: Bindings) -> Variant:
        """The write as a create: of one entity, or of one for each element of an array."""
        create = replace(self._write, resource=resource, bindings=scope)
        if at := _rows_beside_options(create.exchanges, resource):
            return replace(create, elements=at)
        body, at = create.exchanges[0].call.body, ""
        if isinstance(body, dict) and len(body) == 1 and resource.fields.isdisjoint(body):
            at = pointers.child("", *body)
        arrays = [pointers.gather(exchange.call.body, f"{at}/*") for exchange in create.exchanges]
        if all(isinstance(element, dict) for element in arrays[0]):
            is_bulk = not at or any(len(array) > 1 for array in arrays)
        else:
            made = (exchange.answer.body for exchange in create.exchanges)
            is_bulk = [isinstance(answer, list) and len(answer) for answer in made] == [*map(len, arrays)]
        return replace(create, elements=at) if arrays[0] and is_bulk else create

    def _are_known(self, resource: Resource, key: str, ids: Ids, *, before: bool) -> bool:
        """Whether reads show the entities that most calls name, and if need be `before` those calls."""
        known = 0
        for exchange, named in zip(self._write.exchanges, ids, strict=True):
            shown = [versions[0][0] for id in named if (versions := resource.shown_by(key).get(str(id)))]
            known += bool(shown) and (not before or max(shown) < exchange.ordinal)
        return known * 2 > len(ids)

    def _answers_new_ids(self, resource: Resource) -> bool:
        """Whether most answers hold an id that only later reads show."""
        made = [answer.has_a_new_id(resource) for answer in self._answers]
        return sum(made) * 2 > len(made)

    def _makes_another(self, place: Place) -> bool:
        """Whether a POST to an entity, such as a folder, is answered 201 with a new one of the same type."""
        for exchange, answer in zip(self._write.exchanges, self._answers, strict=True):
            named = self._layout.parameters[exchange.ordinal].values()
            if exchange.answer.status != 201 or answer.id_in(place.resource) in (None, *named):
                return False
        return self._method == "POST" and not place.resource.scope and self._answers_new_ids(place.resource)

    def _may_add_to(self, resource: Resource) -> bool:
        """Whether a resource gains an entity after the first call, whose answer shows no other."""
        first = self._answers[0]
        if any(map(is_id_name, first.values)):
            return first.has_a_new_id(resource)
        return any(versions[0][0] > first.ordinal for versions in resource.ids.values())

    @cached_property
    def _answers(self) -> list["_Answer"]:
        return [_Answer(exchange) for exchange in self._write.exchanges]


class _Answer:
    """What the answer of a write says of the entity that was written."""

    def __init__(self, exchange: Exchange) -> None:
        body, self.ordinal = exchange.answer.body, exchange.ordinal
        self.values = grouped(pointers.leaves(body), lambda leaf: "".join(words(pointers.last_name(leaf[0]))))
        self._objects = [flattened(pointers.get(body, at)) for at in object_places(body)]

    def has_a_new_id(self, resource: Resource) -> bool:
        names = ("", "".join(words(resource.keys[0])))
        ids = (str(id) for name in names for _, id in self.values.get(name, ()))
        return any(resource.ids[id][0][0] >= self.ordinal for id in ids if id in resource.ids)

    def id_in(self, resource: Resource) -> str | None:
        """That of an object which has mostly the fields of a resource."""
        for shown in self._objects:
            is_alike = len(resource.fields & shown.keys()) * 2 > len(resource.fields | shown.keys())
            if is_alike and is_id_value(id := shown.get(resource.keys[0])):
                return str(id)
        return None


def _rows_beside_options(exchanges: list[Exchange], resource: Resource) -> str | None:
    """The array in `{"rows": [{…}], "return": true}`: it holds the fields, and the rest never varies."""
    bodies = [exchange.call.body for exchange in exchanges]
    if not all(
        isinstance(body, dict) and len(body) > 1 and resource.fields.isdisjoint(body) for body in bodies
    ):
        return None

    def has_its_fields(row: Json) -> bool:
        return isinstance(row, dict) and len(resource.fields & row.keys()) * 2 > len(row)

    for at in (pointers.child("", name) for name in bodies[0]):
        arrays = (pointers.gather(body, f"{at}/*") for body in bodies)
        rests = distinct(pointers.put(body, at, ABSENT) for body in bodies)
        if len(rests) == 1 and all(rows and all(map(has_its_fields, rows)) for rows in arrays):
            return at
    return None


def _label(target: Variant) -> Hashable:
    name = target.resource and target.resource.name
    return name, target.addressed, target.removes, target.elements, *target.bindings.items()
