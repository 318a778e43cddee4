"""Finding the entities in a read's answers, and the field that tells them apart."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tracetwin.core.messages import Exchange
from tracetwin.core.parts import Expression
from tracetwin.core.route import Route
from tracetwin.learn.structure.forms import PARAMETER, Form
from tracetwin.learn.structure.packing import Packing
from tracetwin.routes.names import unused
from tracetwin.rules.fields.inputs import PathValue, QueryValue, Sent
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, as_text, is_integer
from tracetwin.values.ids import is_token, is_uuid
from tracetwin.values.text import stems, words

Parameters = Sequence[dict[str, str]]  # of each exchange's path

_ID_NAMES = ("id", "uuid", "pk", "uid", "guid", "sid", "gid")
_NAME_NAMES = ("number", "key", "slug", "name", "login", "username", "code", "path")
_SECOND_KEYS = frozenset({"version", "revision", "namespace"})
MAX_ENVELOPE_DEPTH = 3


def is_id_value(value: Json) -> bool:
    return is_integer(value) or (isinstance(value, str) and value != "")


def is_id_name(name: str) -> bool:
    return "".join(words(name)) in _ID_NAMES


def id_rank(name: str) -> int:
    plain, ranked = "".join(words(name)), (*_ID_NAMES, "*id", *_NAME_NAMES)
    if plain not in ranked and words(name)[-1:] in (("id",), ("uuid",)):
        plain = "*id"
    return ranked.index(plain) if plain in ranked else len(ranked)


def identities(lists: list[list[JsonObject]]) -> list[str]:
    """The fields that could be ids, the likeliest first: every object has one, and no list repeats it."""
    objects = [each for members in lists for each in members]
    found = []
    for name in objects[0] if objects else ():
        values = [each.get(name) for each in objects]
        if all(map(is_id_value, values)):
            repeating = sum(len({each[name] for each in members}) < len(members) for members in lists)
            opaque = all(is_uuid(value) or is_token(value) for value in values)
            if repeating * 4 <= len(lists) - 1 and (id_rank(name) < id_rank("") or opaque):
                found.append(name)
    return sorted(found, key=id_rank)


def matching_fields(form: Form, source: Expression, parameters: Parameters) -> list[str]:
    """The pointers at which every entity that the form shows holds what its call named."""
    found: list[str] | None = None
    for exchange in form.exchanges:
        text = argument(source, exchange, parameters)
        for each in form.objects(exchange) if text is not None else ():
            if found is None:
                found = [at for at, _ in pointers.walk(each, arrays=False) if 0 < at.count("/") <= 2]
                found += [f"{at}/*{end}" for at in found for end in ("", "/id") if at.count("/") == 1]
            found = [
                at
                for at in found
                if any(is_id_value(v) and as_text(v) == text for v in pointers.gather(each, at))
            ]
    return sorted(found or (), key=lambda at: (at.count("/"), id_rank(pointers.last_name(at))))


def argument(source: Expression, exchange: Exchange, parameters: Parameters) -> str | None:
    """The text that a recorded call gave for a path parameter, a query parameter or a member."""
    if isinstance(source, PathValue):
        return parameters[exchange.ordinal].get(source.parameter)
    if isinstance(source, QueryValue):
        value = dict(exchange.call.query).get(source.parameter, source.default)
    else:
        value = pointers.get(exchange.call.body, source.pointer) if isinstance(source, Sent) else None
    return as_text(value) if is_id_value(value) else None


def arguments_of(exchange: Exchange) -> Iterator[tuple[Expression, str]]:
    """A call's query parameters and members, each with its name."""
    yield from ((QueryValue(name), name) for name, _ in exchange.call.query)
    for at, value in pointers.leaves(exchange.call.body, arrays=False):
        if at and is_id_value(value):
            yield Sent(at), pointers.last_name(at)


def object_places(body: Json) -> list[str]:
    """Where one entity may lie: the root, a member, or an array of one."""
    places = []
    for at, value in pointers.walk(body, arrays=False):
        if at.count("/") <= MAX_ENVELOPE_DEPTH:
            if isinstance(value, dict):
                places.append(at)
            elif isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
                places.append(f"{at}/0")
    return places


def locate_item(form: Form, parameters: Parameters) -> bool:
    """An entity that holds the value which its path ends in."""
    if form.shape[-1:] != (PARAMETER,):
        return False
    source = PathValue(form.route.parameters[-1])
    for place in object_places(form.exchanges[0].answer.body)[:20]:
        trial = replace(form, pointer=place)
        if place.endswith("/0") and any(len(_array_at(each, place[:-2])) != 1 for each in form.exchanges):
            continue
        if all(map(trial.objects, form.exchanges)):
            fields = [at for at in matching_fields(trial, source, parameters) if at.count("/") == 1]
            if fields:
                form.pointer, form.addressed, form.id_name = place, True, pointers.head(fields[0])
                return True
    return False


def _array_at(exchange: Exchange, pointer: str) -> list[Json]:
    found = pointers.get(exchange.answer.body, pointer)
    return found if isinstance(found, list) else []


def locate_by_arguments(form: Form, places: Iterable[str]) -> bool:
    """An entity that the query or the body names: by its id, or by fields such as name and version."""
    for place in places:
        trial = replace(form, pointer=place)
        if not all(map(trial.objects, form.exchanges)) or (form.route.selector and not place):
            continue
        named = dict(_echoed_arguments(trial))
        if ids := [at for at in named if id_rank(at) < id_rank("")]:
            is_enough = id_rank(ids[0]) <= id_rank("own_id")
            others = [at for at in named if not is_enough and (at in ids or at[1:] in _SECOND_KEYS)]
            form.bindings = {at: named[at] for at in (ids[0], *others)}
            form.pointer, form.addressed, form.id_name = place, True, pointers.head(list(form.bindings)[-1])
            return True
    return False


def _echoed_arguments(form: Form) -> Iterator[tuple[str, Expression]]:
    for source, name in arguments_of(form.exchanges[0]):
        always_sent = all(argument(source, each, ()) for each in form.exchanges)
        if always_sent and not is_request_id(form.route, source):
            fields = [at for at in matching_fields(form, source, ()) if at.count("/") == 1]
            named = [at for at in fields if is_id_name(at) or not stems(name).isdisjoint(stems(at))]
            named.sort(key=lambda at: (id_rank(at), stems(at) != stems(name)))
            yield from ((at, source) for at in named[:1])


def locate_by_path_alone(form: Form) -> Form | None:
    """The form as a read of an entity whose answers do not repeat the id that its path ends in."""
    bodies = [each.answer.body for each in form.exchanges]
    if form.shape[-1:] != (PARAMETER,) or not all(isinstance(body, dict) for body in bodies):
        return None
    wrappers = (name for name in ("data", "result") if all(_only_wraps(body, name) for body in bodies))
    trial = replace(form, pointer=next((pointers.child("", name) for name in wrappers), ""), addressed=True)
    name = unused(form.route.parameters[-1], {name for each in trial.all_objects() for name in each})
    return replace(trial, packing=Packing(id_name=name), id_name=name)


def _only_wraps(body: JsonObject, name: str) -> bool:
    return [each for each, member in body.items() if isinstance(member, dict) and member] == [name]


def is_request_id(route: Route, source: Expression) -> bool:
    """JSON-RPC gives each request an id, which names no entity."""
    return source == Sent("/id") and "body:method" in route.selector


def split_projections(form: Form) -> list[Form]:
    """A form for each query parameter that changes which fields the same entity shows."""
    ids = identities([form.objects(each) for each in form.exchanges])
    names = dict.fromkeys(name for each in form.exchanges for name, _ in each.call.query)
    if not ids or not names or form.projection:
        return [form]
    shown = {each.ordinal: {o[ids[0]]: _outline(o) for o in form.objects(each)} for each in form.exchanges}
    projecting = [name for name in names if _projects(form, name, shown)]
    # `fields=title` may show just what `verbose=1` does, and so hide it.
    others = (each for each in form.exchanges if dict(each.call.query).keys().isdisjoint(projecting))
    plainer = {each.ordinal: shown[each.ordinal] for each in others}
    projecting += [name for name in names if projecting and _projects(form, name, plainer)]
    groups: dict[tuple[tuple[str, str], ...], list[Exchange]] = {}
    for each in form.exchanges:
        groups.setdefault(tuple(pair for pair in each.call.query if pair[0] in projecting), []).append(each)
    return [
        replace(form, exchanges=members, projection=query, bindings=dict(form.bindings))
        for query, members in sorted(groups.items(), key=lambda group: -len(group[0]))
    ]


def _outline(shown: JsonObject) -> frozenset[str]:
    """The fields, and those of their objects: a parameter may put an entity in place of its id or stub."""
    inner = ((name, value) for name, value in shown.items() if isinstance(value, dict))
    return frozenset([*shown, *(f"{name}/{member}" for name, value in inner for member in ("", *value))])


def _projects(form: Form, name: str, shown: dict[int, dict[Json, frozenset[str]]]) -> bool:
    usual: dict[Json, set[frozenset[str]]] = {}
    sending = shown.keys() & {each.ordinal for each in form.exchanges if name in dict(each.call.query)}
    for ordinal in shown.keys() - sending:
        for id, fields in shown[ordinal].items():
            usual.setdefault(id, set()).add(fields)
    differs = [
        fields not in usual[id] for ordinal in sending for id, fields in shown[ordinal].items() if id in usual
    ]
    return bool(differs) and sum(differs) * 2 > len(differs)
