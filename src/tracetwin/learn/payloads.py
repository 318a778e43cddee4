"""Finding the entities in a read's answers, and the field that tells them apart."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tracetwin.core.messages import Exchange
from tracetwin.core.parts import Expression
from tracetwin.core.route import Route
from tracetwin.learn.forms import PARAMETER, Form
from tracetwin.rules.fields.inputs import PathValue, QueryValue, Sent
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, as_text, is_integer
from tracetwin.values.ids import is_token, is_uuid
from tracetwin.values.text import stems, words

Parameters = Sequence[dict[str, str]]  # of each exchange's path

_ID_NAMES = ("id", "uuid", "pk", "uid", "guid", "sid", "gid")
_NAME_NAMES = ("number", "key", "slug", "name", "login", "username", "code", "path")
_LIST_NAMES = frozenset({"data", "result", "item", "row", "record", "list", "value", "entry", "hit", "node"})
_MAX_ENVELOPE_DEPTH = 3
_MAX_ENVELOPE_LEAVES = 40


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


def locate(form: Form, parameters: Parameters) -> None:
    """Decide whether a read shows one entity, a list of them or neither."""
    if not (_locate_item(form, parameters) or _locate_list(form)):
        _locate_named_by_argument(form)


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
        if at.count("/") <= _MAX_ENVELOPE_DEPTH:
            if isinstance(value, dict):
                places.append(at)
            elif isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
                places.append(f"{at}/0")
    return places


def _locate_item(form: Form, parameters: Parameters) -> bool:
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
                form.pointer, form.addressed = place, True
                return True
    return False


def _array_at(exchange: Exchange, pointer: str) -> list[Json]:
    found = pointers.get(exchange.answer.body, pointer)
    return found if isinstance(found, list) else []


def _locate_list(form: Form) -> bool:
    fullest = max((each.answer.body for each in form.exchanges[:50]), key=lambda body: len(str(body)))
    places = []
    for at, value in pointers.walk(fullest, arrays=False):
        if isinstance(value, list) and at.count("/") <= _MAX_ENVELOPE_DEPTH:
            holder = pointers.get(fullest, pointers.parent(at)) if at else {}
            envelope = list(pointers.leaves(pointers.put(fullest, at, []), arrays=False))
            plain = not any(map(is_id_name, holder)) or (form.route.selector and at.count("/") == 1)
            if (
                plain
                and len(envelope) <= _MAX_ENVELOPE_LEAVES
                and all(isinstance(each, dict) for each in value)
            ):
                places.append((at, value))
    named = _LIST_NAMES.union(*map(stems, form.shape[-2:]))
    places.sort(key=lambda place: (not place[1], stems(pointers.last_name(place[0])).isdisjoint(named)))
    for at, value in places:
        trial = replace(form, pointer=at)
        listing = _that_list_entities(trial)
        likely_empty = not value and (not at or not stems(pointers.last_name(at)).isdisjoint(named))
        if listing and (likely_empty or identities([trial.objects(each) for each in listing])):
            form.pointer, form.many, form.exchanges = at, True, listing
            return True
    return False


def _that_list_entities(form: Form) -> list[Exchange]:
    """An argument may turn a list into something else, such as sums. Those calls are only replayed."""
    assert form.pointer is not None
    arrays = [e for e in form.exchanges if isinstance(pointers.get(e.answer.body, form.pointer), list | None)]
    plainest = min(filter(form.objects, arrays), key=lambda each: len(each.call.query), default=None)
    ids = identities([form.objects(plainest)])[:1] if plainest else []
    kept = [each for each in arrays if all(id in shown for id in ids for shown in form.objects(each))]
    return kept if len(kept) * 2 > len(form.exchanges) else []


def _locate_named_by_argument(form: Form) -> None:
    """An entity that the query or the body names."""
    for place in object_places(form.exchanges[0].answer.body)[:20]:
        trial = replace(form, pointer=place)
        if not all(map(trial.objects, form.exchanges)) or (form.route.selector and not place):
            continue
        for source, name in arguments_of(form.exchanges[0]):
            if is_request_id(form.route, source) or not all(
                argument(source, each, ()) for each in form.exchanges
            ):
                continue
            for at in matching_fields(trial, source, ()):
                named = is_id_name(at) or not stems(name).isdisjoint(stems(at))
                if at.count("/") == 1 and named and id_rank(at) < id_rank(""):
                    form.pointer, form.addressed, form.bindings = place, True, {at: source}
                    return


def is_request_id(route: Route, source: Expression) -> bool:
    """JSON-RPC gives each request an id, which names no entity."""
    return source == Sent("/id") and "body:method" in route.selector


def split_projections(form: Form) -> list[Form]:
    """A form for each query parameter that changes which fields the same entity shows."""
    ids = identities([form.objects(each) for each in form.exchanges])
    names = dict.fromkeys(name for each in form.exchanges for name, _ in each.call.query)
    if not ids or not names:
        return [form]
    shown = {each.ordinal: {o[ids[0]]: _outline(o) for o in form.objects(each)} for each in form.exchanges}
    projecting = [name for name in names if _projects(form, name, shown)]
    groups: dict[tuple[tuple[str, str], ...], list[Exchange]] = {}
    for each in form.exchanges:
        groups.setdefault(tuple(pair for pair in each.call.query if pair[0] in projecting), []).append(each)
    return [
        replace(form, exchanges=members, projection=query, bindings=dict(form.bindings))
        for query, members in sorted(groups.items(), key=lambda group: -len(group[0]))
    ]


def _outline(shown: JsonObject) -> frozenset[str]:
    """The fields, and which of them hold objects: a parameter may put an entity in place of its id."""
    return frozenset(f"{name}/" if isinstance(value, dict) else name for name, value in shown.items())


def _projects(form: Form, name: str, shown: dict[int, dict[Json, frozenset[str]]]) -> bool:
    usual: dict[Json, set[frozenset[str]]] = {}
    sending = {each.ordinal for each in form.exchanges if name in dict(each.call.query)}
    for ordinal in shown.keys() - sending:
        for id, fields in shown[ordinal].items():
            usual.setdefault(id, set()).add(fields)
    differs = [
        fields not in usual[id] for ordinal in sending for id, fields in shown[ordinal].items() if id in usual
    ]
    return bool(differs) and sum(differs) * 2 > len(differs)
