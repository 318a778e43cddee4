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
from tracetwin.learn.structure.aliases import named_by_argument
from tracetwin.learn.structure.arguments import argument, is_id_value, shared_arguments
from tracetwin.learn.structure.choices import Chooser, Option, Question
from tracetwin.learn.structure.forms import PARAMETER, Form, Kind, is_null, shape_of, verbs_of
from tracetwin.learn.structure.kinds import same_noun
from tracetwin.learn.structure.known_ids import KnownIds
from tracetwin.learn.structure.layout import Layout, Place
from tracetwin.learn.structure.lexicon import CHANGING_WORDS, REMOVING_WORDS, WRITING_WORDS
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
        self._ids = {kind: KnownIds(kind) for kind in layout.kinds if kind.id_field}
        self._documents = [kind for kind in layout.kinds if not kind.id_field]
        self._with_payloads = cache(partial(with_payloads, layout))
        self._default = cache(lambda form: next(chain(self._likely(form), [form])))
        self._alternatives = cache(self._other_options)
        routes = [route for route in layout.routes if route.tool in layout.writing]
        self._idle = frozenset(ordinal for route in routes for ordinal in _found_nothing(layout, route))
        self._unaimed = {name: form for route in routes for name, form in self._forms_of(route).items()}

    def lay_out(self, chooser: Chooser) -> Layout:
        forms = list(self._layout.forms)
        for subject, form in self._unaimed.items():
            aimed = chooser.choose((Question.TARGET, subject), partial(self._options, form), form.ordinals)
            forms += self._with_payloads(aimed)
        return replace(self._layout, forms=tuple(forms), idle=self._layout.idle | self._idle)

    def _forms_of(self, route: Route) -> dict[str, Form]:
        """A route may take one object, and also an array of them."""
        groups: dict[str, list[Exchange]] = {}
        for exchange in self._layout.recorded(route):
            if exchange.succeeded and exchange.ordinal not in self._idle:
                suffix = " with an array" if isinstance(exchange.call.body, list) else ""
                groups.setdefault(route.tool + suffix, []).append(exchange)
        return {subject: Form(route, exchanges, writes=True) for subject, exchanges in groups.items()}

    def _options(self, form: Form) -> Iterator[Option[Form]]:
        yield "default", self._default(form)
        yield from self._alternatives(form).items()

    def _other_options(self, form: Form) -> dict[Hashable, Form]:
        options = {}
        for aimed in islice(chain(self._likely(form), self._possible(form)), _MAX_OPTIONS):
            options[_label(aimed)] = aimed
            if aimed.addressed and aimed.kind and aimed.kind.id_field and not aimed.removes:
                deleting = replace(aimed, removes=True)
                options[_label(deleting)] = deleting
        options.pop(_label(self._default(form)), None)
        return options

    def _likely(self, form: Form) -> Iterator[Form]:
        layout, shape = self._layout, form.shape
        if not form.route.selector:
            yield from self._at_its_path(form)
        if not (along := layout.places_along(shape)):
            yield from self._by_names(form)
        elif collection := layout.collections.get(shape[:-1]):
            # `/projects/7/tasks/bulk` is about tasks, though its path runs through a project.
            scoped = replace(form, bindings=collection.path_bindings(form.route))
            yield from self._several(scoped, collection.kind)
            if self._answers_new_ids(form, collection.kind):
                yield self._new(scoped, collection.kind)
        if along and shape not in layout.collections:
            yield from self._linking(form, along[-1])
            yield self._at(form, along[-1])

    def _at_its_path(self, form: Form) -> Iterator[Form]:
        """The entity, collection or document that reads of the same path show."""
        method, place = form.route.method, self._layout.places.get(form.shape)
        collection = self._layout.collections.get(form.shape)
        # The ids that a create sends are references, even if the kind has entities with the same.
        creates = method == "POST" and collection is not None and self._answers_new_ids(form, collection.kind)
        if place and not creates:
            yield self._at(form, place)
        elif collection:
            kind, scoped = collection.kind, replace(form, bindings=collection.path_bindings(form.route))
            if not (creates and isinstance(form.exchanges[0].call.body, dict)):
                # Where the path filters by a field, a POST links entities that do not have that value yet.
                own = {at: source for at, source in scoped.bindings.items() if at in kind.scope}
                yield from self._several(replace(form, bindings=own) if method == "POST" else scoped, kind)
            if method != "POST":
                yield from self._one_by_its_id(scoped, kind)
            if method != "DELETE":
                yield self._new(scoped, kind)
        for kind, ids in self._ids.items():
            for item in kind.forms:
                if item.addressed and item.bindings and item.shape == form.shape:
                    yield from self._named_as_by(form, item, kind)
            if ids.are_opaque and self._documents_at(form.shape):
                yield from self._several(form, kind)
        for document in self._documents_at(form.shape):
            yield self._at(form, Place(document, document.scope))

    def _linking(self, form: Form, parent: Place) -> Iterator[Form]:
        """`POST /choirs/2/singers [{"id": 9}]` is a write to singers, if they have a `choir_id`."""
        for kind in self._ids:
            named = (name for name in kind.fields if stems(name) - {"id"} == stems(parent.kind.name))
            if same_noun(form.shape[-1], kind.name) and _is_unscoped(kind) and (name := next(named, None)):
                held = (shown.get(name) for read in kind.forms for shown in read.all_objects())
                if any(map(is_id_value, held)):
                    yield from (replace(aimed, removes=False) for aimed in self._several(form, kind))

    def _by_names(self, form: Form) -> Iterator[Form]:
        """Off the paths of any kind, the route's words and the ids that it is sent show what it is about."""
        nouns, creates = _nouns(form), "create" in verbs_of(form.route)
        for kind in self._kinds_by_name(form):
            named = not nouns.isdisjoint(stems(kind.name))
            if not (named or self._ids[kind].are_opaque):
                continue
            if not creates:
                yield from self._several(form, kind)
                yield from self._one_by_its_id(form, kind) if named else ()
            # No read may show the new id, or one may have shown it in another scope.
            says_so = creates and stems(kind.name) <= nouns and resembles(self._layout, form, kind)
            if _is_unscoped(kind) and (says_so or self._answers_new_ids(form, kind)):
                yield self._new(form, kind)
        if not creates and (target := named_by_argument(self._layout, form.route, form.exchanges)):
            yield self._one(form, *target)
        if not verbs_of(form.route).isdisjoint(WRITING_WORDS):
            for document in self._documents_at(form.shape[:-1]):
                yield self._at(form, Place(document, document.scope))

    def _possible(self, form: Form) -> Iterator[Form]:
        """Every target that the values in the calls allow, whatever things are called."""
        collections = [self._layout.collections.get(shape) for shape in (form.shape, form.shape[:-1])]
        scopes = {place.kind: place.path_bindings(form.route) for place in collections if place}
        kinds = list(dict.fromkeys([*scopes, *filter(_is_unscoped, self._kinds_by_name(form))]))
        for kind in kinds:
            scope = {at: source for at, source in scopes.get(kind, {}).items() if at in kind.scope}
            scoped, ids = replace(form, bindings=scope), self._ids[kind]
            yield from self._several(scoped, kind, known_before=False)
            for source, _ in shared_arguments(form.route, form.exchanges):
                sent = [argument(source, exchange, ()) for exchange in form.exchanges]
                for key in ids.keys:
                    if any(ids.first_shown(key, text) is not None for text in sent):
                        yield self._one(form, kind, scope | {pointers.child("", key): source})
            if form.route.method != "DELETE" and ids.gains_one_after(form.exchanges[0].ordinal):
                yield self._new(scoped, kind)
        for document in () if form.route.parameters else self._documents:
            if not document.scope and not _nouns(form).isdisjoint(stems(document.name)):
                yield self._at(form, Place(document, ()))

    def _kinds_by_name(self, form: Form) -> list[Kind]:
        nouns = _nouns(form)
        return sorted(self._ids, key=lambda kind: -len(nouns & stems(kind.name)))

    def _documents_at(self, shape: tuple[str, ...]) -> list[Kind]:
        return [kind for kind in self._documents if shape_of(kind.template) == shape]

    def _at(self, form: Form, place: Place) -> Form:
        return self._one(form, place.kind, place.bindings(form.route))

    def _one(self, form: Form, kind: Kind, bindings: dict[str, Expression]) -> Form:
        aimed = replace(form, kind=kind, bindings=bindings, addressed=True)
        return replace(aimed, removes=_says_that_it_removes(self._layout, aimed))

    def _new(self, form: Form, kind: Kind) -> Form:
        body, elements = form.exchanges[0].call.body, None
        for at, value in pointers.walk(body, arrays=False):
            alone = not at or (at.count("/") == 1 and len(body) == 1 and pointers.head(at) not in kind.fields)
            if alone and isinstance(value, list) and value and _each_makes_one(form, at):
                elements = at
        return replace(form, kind=kind, elements=elements)

    def _several(self, form: Form, kind: Kind, *, known_before: bool = True) -> Iterator[Form]:
        """An array in the body that holds ids, objects with ids, or names under a member that says so."""
        keys = self._ids[kind].keys
        for at, value in pointers.walk(form.exchanges[0].call.body, arrays=False):
            member = pointers.last_name(at)
            if not isinstance(value, list) or not value or (member in kind.fields and member != keys[0]):
                continue
            key = next((key for key in keys if stems(key) == stems(member)), keys[0])
            inner = pointers.child("", key) if isinstance(value[0], dict) else ""
            sent = [(call, pointers.gather(call.call.body, f"{at}/*{inner}")) for call in form.exchanges]
            if all(self._are_known(form, kind, key, ids, call, before=known_before) for call, ids in sent):
                named: dict[str, Expression] = {pointers.child("", key): Sent(inner) if inner else Element()}
                yield self._one(replace(form, elements=at), kind, kind.defaults | form.bindings | named)

    def _one_by_its_id(self, form: Form, kind: Kind) -> Iterator[Form]:
        """An argument that is called as the kind or its id is, and that holds a known id."""
        assert kind.id_field
        arguments = shared_arguments(form.route, form.exchanges)
        by_name = {pointers.child("", name): source for source, name in arguments}
        scope = form.bindings | {at: by_name[at] for at in kind.scope if at in by_name}
        for source, name in arguments:
            if stems(name) <= stems(kind.name) | stems(kind.id_field) and all(
                self._are_known(form, kind, kind.id_field, [argument(source, call, ())], call)
                for call in form.exchanges
            ):
                yield self._one(form, kind, scope | {kind.id_pointer: source})

    def _named_as_by(self, form: Form, item: Form, kind: Kind) -> Iterator[Form]:
        """The entity that a read of the same path names with the same arguments."""
        sent = [source for source, _ in shared_arguments(form.route, form.exchanges)]
        if all(source in sent for source in item.bindings.values()):
            bound = (read for read in self._layout.forms_of(kind) if read.route is item.route)
            yield self._one(form, kind, next(bound).bindings)

    def _are_known(
        self, form: Form, kind: Kind, key: str, ids: list[Json], exchange: Exchange, *, before: bool = True
    ) -> bool:
        """Whether reads show such entities. One that a POST names may be new, unless it was shown before."""
        if not all(map(is_id_value, ids)):
            return False
        shown = (self._ids[kind].first_shown(key, as_text(id)) for id in ids)
        ordinals = [ordinal for ordinal in shown if ordinal is not None]
        may_create = before and exchange.call.method == "POST" and not only_changes(form.route)
        return bool(ordinals) and (not may_create or max(ordinals) < exchange.ordinal)

    def _answers_new_ids(self, form: Form, kind: Kind) -> bool:
        return all(map(self._ids[kind].is_first_to_answer_one, form.exchanges))


def _label(form: Form) -> Hashable:
    return form.kind and form.kind.name, form.addressed, form.removes, form.elements, *form.bindings.items()


def _nouns(form: Form) -> frozenset[str]:
    return stems(" ".join([*form.shape, action_name(form.route.selector)]))


def _is_unscoped(kind: Kind) -> bool:
    return not any(at.startswith("/" + SCOPE) for at in kind.scope)


def _found_nothing(layout: Layout, route: Route) -> list[int]:
    """Where a write usually answers with its entity, a null says that there is none."""
    succeeded = [exchange for exchange in layout.recorded(route) if exchange.succeeded]
    nulls = [exchange.ordinal for exchange in succeeded if is_null(exchange.answer.body)]
    return nulls if len(nulls) * 2 < len(succeeded) else []


def _each_makes_one(form: Form, at: str) -> bool:
    """Whether each element of a sent array is a new entity, or the name of one that the answer shows."""
    arrays = [pointers.gather(exchange.call.body, f"{at}/*") for exchange in form.exchanges]
    if all(isinstance(element, dict) for element in arrays[0]):
        return not at or any(len(array) > 1 for array in arrays)
    answers = (exchange.answer.body for exchange in form.exchanges)
    return all(
        isinstance(made, list) and len(made) == len(sent) for made, sent in zip(answers, arrays, strict=True)
    )


def only_changes(route: Route) -> bool:
    """Whether a write's name says that its entity is there already."""
    return not verbs_of(route).isdisjoint(CHANGING_WORDS)


def _says_that_it_removes(layout: Layout, form: Form) -> bool:
    """By its name or method. A DELETE below an entity removes only a part of it."""
    if form.kind is None or form.kind.id_field is None:
        return False
    is_in_path = form.elements is None and not members_read(form.bindings)
    along = layout.places_along(form.shape)
    if is_in_path and along and along[-1].kind is form.kind and form.shape not in layout.places:
        return form.shape[-2:-1] == (PARAMETER,) and form.shape[-1] in REMOVING_WORDS
    return form.route.method == "DELETE" or not verbs_of(form.route).isdisjoint(REMOVING_WORDS)
