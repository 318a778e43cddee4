"""What each write is aimed at: an entity, several, a collection, a document, or nothing that reads show."""

from dataclasses import replace

from tracetwin.core.messages import Exchange
from tracetwin.core.route import Route
from tracetwin.core.schema import SCOPE
from tracetwin.learn.structure.aliases import named_by_argument
from tracetwin.learn.structure.forms import PARAMETER, Form, Kind, is_null, shape_of, verbs_of
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.packing import PLAIN, Packing
from tracetwin.learn.structure.payloads import (
    argument,
    arguments_of,
    identities,
    is_id_value,
    is_request_id,
    object_places,
)
from tracetwin.routes import operation_name
from tracetwin.rules.fields.inputs import Element, Sent
from tracetwin.values import pointers
from tracetwin.values.data import Json, as_text
from tracetwin.values.ids import is_token, is_uuid
from tracetwin.values.text import stems, words

_REMOVING_WORDS = frozenset({"delete", "remove", "destroy", "purge"})
_CHANGING_WORDS = _REMOVING_WORDS | {"update", "edit", "set", "modify", "patch", "rename"}


class Aims:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._fields = {kind: kind.fields for kind in layout.kinds}
        self._keys = {kind: _keys(kind) for kind in layout.kinds if kind.id_field}
        self._first_seen = {
            (kind, key): _first_seen(kind, key) for kind, keys in self._keys.items() for key in keys
        }

    def forms_of(self, route: Route) -> list[Form]:
        groups: dict[bool, list[Exchange]] = {}
        succeeded = [each for each in self._layout.recorded(route) if each.succeeded]
        # Where a write answers with its entity, a null says that there is none.
        if nulls := {each.ordinal for each in succeeded if is_null(each.answer.body)}:
            self._layout.idle |= nulls if len(nulls) * 2 < len(succeeded) else set()
        for each in succeeded:
            if each.ordinal not in self._layout.idle:
                groups.setdefault(isinstance(each.call.body, list), []).append(each)
        forms = [Form(route, members, writes=True) for members in groups.values()]
        for form in forms:
            self._aim(form)
            form.envelope = self._envelope(form)
        return [part for form in forms for part in self._split_by_payload(form)]

    def _aim(self, form: Form) -> None:
        layout, shape, route = self._layout, form.shape, form.route
        if route.selector:
            self._aim_by_evidence(form)
        elif (place := layout.places.get(shape)) and not self._adds_a_child(form):
            form.kind, form.bindings, form.addressed = place.kind, place.bindings(route), True
        elif place := layout.collections.get(shape):
            form.bindings = {at: v for at, v in place.bindings(route).items() if at in place.pointers}
            # The ids that a create sends are references, even if the kind has entities with the same.
            makes_one = route.method == "POST" and all(
                isinstance(each.call.body, dict) and self._answers_a_new_id(each, place.kind)
                for each in form.exchanges
            )
            if makes_one or (not self._names_several(form, place.kind) and route.method != "DELETE"):
                self._aim_at_new(form, place.kind)
        elif document := next(
            (k for k in layout.kinds if not k.id_field and shape_of(k.template) == shape), None
        ):
            if not any(self._names_several(form, kind) for kind in self._keys if self._is_opaque(kind)):
                form.kind, form.bindings, form.addressed = document, dict(document.forms[0].bindings), True
        elif not self._aim_by_evidence(form) and (places := layout.places_along(shape)):
            form.kind, form.bindings, form.addressed = places[-1].kind, places[-1].bindings(route), True

    def _adds_a_child(self, form: Form) -> bool:
        """One path may be an entity and the collection of its children."""
        children = self._layout.collections.get(form.shape)
        if children is None or form.route.method != "POST":
            return False
        return all(self._answers_a_new_id(each, children.kind) for each in form.exchanges)

    def _envelope(self, form: Form) -> str | None:
        members = {_array_of_one(each.call.body) for each in form.exchanges}
        member = members.pop() if len(members) == 1 else None
        return (
            member if form.kind and form.elements is None and member not in self._fields[form.kind] else None
        )

    def _aim_by_evidence(self, form: Form) -> bool:
        """Off the paths of any kind, the ids in the call or its answer show what it is about."""
        nouns = stems(" ".join([*form.shape, operation_name(form.route.selector)]))
        if self._layout.places_along(form.shape):
            return self._aim_beside_a_collection(form)
        creates = "create" in verbs_of(form.route)
        for kind in sorted(self._keys, key=lambda kind: -_overlap(nouns, kind)):
            named = _overlap(nouns, kind) > 0
            if not (named or self._is_opaque(kind)):
                continue
            # The ids that a create sends are references.
            if not creates and (self._names_several(form, kind) or (named and self._names_one(form, kind))):
                return True
            in_no_path = not any(at.startswith("/" + SCOPE) for at in kind.scope)
            # No read may show the new id, or one may have shown it in another scope.
            says_so = creates and stems(kind.name) <= nouns and self._payload_is_like(form, kind)
            if in_no_path and (says_so or all(self._answers_a_new_id(each, kind) for each in form.exchanges)):
                self._aim_at_new(form, kind)
                return True
        if not creates and (target := named_by_argument(self._layout, form.route, form.exchanges)):
            (form.kind, form.bindings), form.addressed = target, True
        return form.kind is not None

    def _payload_is_like(self, form: Form, kind: Kind) -> bool:
        at, _ = self._payload(replace(form, kind=kind), form.exchanges[0])
        names = set() if at is None else set(pointers.get(form.exchanges[0].answer.body, at))
        return len(names & self._fields[kind]) * 2 > len(names | self._fields[kind])

    def _aim_beside_a_collection(self, form: Form) -> bool:
        """`/projects/7/tasks/bulk` is about tasks, though its path runs through a project."""
        if not (place := self._layout.collections.get(form.shape[:-1])):
            return False
        form.bindings = {at: v for at, v in place.bindings(form.route).items() if at in place.pointers}
        if self._names_several(form, place.kind):
            return True
        if all(self._answers_a_new_id(each, place.kind) for each in form.exchanges):
            self._aim_at_new(form, place.kind)
        return form.kind is not None

    def _is_opaque(self, kind: Kind) -> bool:
        return all(is_uuid(id) or is_token(id) for id in self._first_seen[kind, self._keys[kind][0]])

    def _aim_at_new(self, form: Form, kind: Kind) -> None:
        form.kind = kind
        body = form.exchanges[0].call.body
        for at, value in pointers.walk(body, arrays=False):
            alone = not at or (
                at.count("/") == 1 and len(body) == 1 and pointers.head(at) not in self._fields[kind]
            )
            if alone and isinstance(value, list) and value and _each_makes_one(form, at):
                form.elements = at

    def _names_several(self, form: Form, kind: Kind) -> bool:
        """Whether an array in the body holds ids, objects with ids, or names under a member that says so."""
        for at, value in pointers.walk(form.exchanges[0].call.body, arrays=False):
            member = pointers.last_name(at)
            if not isinstance(value, list) or not value or not self._may_hold_ids(kind, member):
                continue
            key = next(
                (each for each in self._keys[kind] if stems(each) == stems(member)), self._keys[kind][0]
            )
            inner = pointers.child("", key) if isinstance(value[0], dict) else ""
            named = ((each, pointers.gather(each.call.body, f"{at}/*{inner}")) for each in form.exchanges)
            if all(self._are_known(form, ids, (kind, key), each) for each, ids in named):
                form.kind, form.elements, form.addressed = kind, at, True
                source = Sent(inner) if inner else Element()
                form.bindings = kind.defaults | form.bindings | {pointers.child("", key): source}
                return True
        return False

    def _may_hold_ids(self, kind: Kind, member: str) -> bool:
        return member == kind.id_field or member not in self._fields[kind]

    def _are_known(self, form: Form, ids: list[Json], key: tuple[Kind, str], exchange: Exchange) -> bool:
        seen = [self._first_seen[key].get(as_text(id)) for id in ids if is_id_value(id)]
        found = [ordinal for ordinal in seen if ordinal is not None]
        may_create = exchange.call.method == "POST" and not only_changes(form.route)
        return bool(found) and len(seen) == len(ids) and (not may_create or max(found) < exchange.ordinal)

    def _names_one(self, form: Form, kind: Kind) -> bool:
        assert kind.id_field
        for source, name in arguments_of(form.exchanges[0]):
            if is_request_id(form.route, source) or stems(name) - stems(kind.name) - stems(kind.id_field):
                continue
            if all(
                self._are_known(form, [argument(source, each, ())], (kind, kind.id_field), each)
                for each in form.exchanges
            ):
                sent = {pointers.child("", name): each for each, name in arguments_of(form.exchanges[0])}
                form.kind, form.addressed = kind, True
                form.bindings = {at: sent[at] for at in kind.scope if at in sent}
                form.bindings[pointers.child("", kind.id_field)] = source
                return True
        return False

    def _answers_a_new_id(self, exchange: Exchange, kind: Kind) -> bool:
        ids = (
            value
            for at, value in pointers.leaves(exchange.answer.body)
            if not pointers.last_name(at) or words(pointers.last_name(at)) == words(kind.id_field or "")
        )
        first_seen = self._first_seen[kind, self._keys[kind][0]]
        return any(is_id_value(id) and first_seen.get(as_text(id), -1) >= exchange.ordinal for id in ids)

    def _split_by_payload(self, form: Form) -> list[Form]:
        if form.kind is None:
            return [form]
        groups: dict[tuple[str | None, bool], list[Exchange]] = {}
        for each in form.exchanges:
            groups.setdefault(self._payload(form, each), []).append(each)
        return [
            replace(form, exchanges=members, pointer=at, many=many, packing=_own_packing(form.kind))
            for (at, many), members in groups.items()
        ]

    def _payload(self, form: Form, exchange: Exchange) -> tuple[str | None, bool]:
        """Where an answer shows what was written."""
        assert form.kind
        body, fields, id = exchange.answer.body, self._fields[form.kind], form.kind.id_field
        if form.elements is not None:
            arrays = (
                at
                for at, v in pointers.walk(body, arrays=False)
                if isinstance(v, list) and v and isinstance(v[0], dict)
            )
            found = next((at for at in arrays if id in pointers.get(body, at)[0]), None)
            return found, found is not None
        below = form.addressed and id and form.shape not in self._layout.places and PARAMETER in form.shape
        scored, packing = [], _own_packing(form.kind)
        for at in object_places(body)[:20]:
            names = pointers.get(body, at).keys()
            shared = len(names & fields)
            if below and (exchange.answer.status == 201 or shared * 2 <= len(fields)):
                continue
            if packing.id_at:
                is_it = packing.unpack(pointers.get(body, at)) is not None
            else:
                is_it = id in names if id and not packing.id_name else shared * 2 > len(fields)
            if is_it and not (form.route.selector and not at):
                scored.append((shared, -len(at), at))
        return (max(scored)[2] if scored else None), False


def _overlap(nouns: frozenset[str], kind: Kind) -> int:
    """How many words of a kind's name a route uses."""
    return len(nouns & stems(kind.name))


def _own_packing(kind: Kind) -> Packing:
    """How an answer holds one entity of a kind."""
    return next((form.packing for form in kind.forms if form.addressed), PLAIN)


def _each_makes_one(form: Form, at: str) -> bool:
    """Whether each element of a sent array is a new entity, or the name of one that the answer shows."""
    arrays = [pointers.gather(each.call.body, f"{at}/*") for each in form.exchanges]
    if all(isinstance(element, dict) for element in arrays[0]):
        return not at or any(len(array) > 1 for array in arrays)
    answers = (each.answer.body for each in form.exchanges)
    return all(
        isinstance(made, list) and len(made) == len(sent) for made, sent in zip(answers, arrays, strict=True)
    )


def _array_of_one(body: Json) -> str | None:
    match list(body.items()) if isinstance(body, dict) else None:
        case [(name, [dict()])]:
            return str(name)
    return None


def _keys(kind: Kind) -> list[str]:
    """The id, and a name that no two entities of a list share."""
    names = identities([form.objects(each) for form in kind.forms for each in form.exchanges[:50]])
    return list(dict.fromkeys([kind.id_field or "", *(name for name in names if name.lower() == "name")]))


def _first_seen(kind: Kind, key: str) -> dict[str, int]:
    shown = [
        (each.ordinal, o.get(key))
        for form in kind.forms
        for each in form.exchanges
        for o in form.objects(each)
    ]
    return {
        as_text(id): ordinal for ordinal, id in sorted(shown, key=lambda pair: -pair[0]) if is_id_value(id)
    }


def only_changes(route: Route) -> bool:
    """Whether a write's name says that its entity is there already."""
    return not verbs_of(route).isdisjoint(_CHANGING_WORDS)


def removes(layout: Layout, form: Form) -> bool:
    """Whether a write's name or method says that it deletes its target. Later reads may show otherwise."""
    if form.kind is None or form.kind.id_field is None:
        return False
    below = (
        form.shape not in layout.places and bool(layout.places_along(form.shape)) and form.elements is None
    )
    if below:
        return form.shape[:-1] in layout.places and form.shape[-1] in _REMOVING_WORDS
    return form.route.method == "DELETE" or not verbs_of(form.route).isdisjoint(_REMOVING_WORDS)
