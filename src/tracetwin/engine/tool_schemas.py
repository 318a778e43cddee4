"""Input schemas in the form that model providers take, and the check of a call against one."""

from collections.abc import Callable, Iterable
from itertools import islice

from tracetwin.engine.tool_descriptions import in_plain_words
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, clone, kind, quoted
from tracetwin.values.text import singular, words

_Test = Callable[[str, Json], bool]  # of a pointer and a value

_KEYWORDS_OF_TYPE = {
    "object": ("properties", "required", "additionalProperties", "minProperties"),
    "array": ("items", "minItems", "maxItems"),
}
_TEXT_MEMBERS = frozenset(
    "body caption comment content description excerpt message name note subject summary text title".split()
)
_WORDS_OF_A_PHRASE = 3  # a status may have two, as "On hold" has
_MAX_ERRORS = 20  # a long array may be wrong in every element
_MAX_MESSAGE = 300


def with_single_types(schema: Json) -> Json:
    """A copy in which no `type` is a list, which some providers reject. A union becomes an `anyOf`."""
    if not isinstance(schema, dict):
        return schema
    copy = dict(schema)
    if "properties" in copy:
        copy["properties"] = {name: with_single_types(inner) for name, inner in copy["properties"].items()}
    if "items" in copy:
        copy["items"] = with_single_types(copy["items"])
    if "anyOf" in copy:
        copy["anyOf"] = [with_single_types(variant) for variant in copy["anyOf"]]
    types = copy.get("type", [])
    if isinstance(types, str):
        return copy
    if "enum" in copy:
        types = list(dict.fromkeys(map(kind, copy["enum"])))
    if len(types) <= 1:
        return copy | {"type": types[0]} if types else copy
    del copy["type" if "type" in copy else "enum"]
    variants = [
        {"type": type} | {name: copy.pop(name) for name in _KEYWORDS_OF_TYPE.get(type, ()) if name in copy}
        for type in types
    ]
    return copy | {"anyOf": variants} | ({"enum": schema["enum"]} if "enum" in schema else {})


def is_free_text(name: str, values: Iterable[Json]) -> bool:
    """Whether recorded values are what somebody happened to write, and not a choice that the API offers."""
    texts = [value for value in values if isinstance(value, str) and value]
    lengths = [len(text.split()) for text in texts]
    if not texts or _holds_text(name):
        return bool(texts)
    return min(lengths) > 1 and max(lengths) >= _WORDS_OF_A_PHRASE


def _holds_text(name: str) -> bool:
    return any(singular(word) in _TEXT_MEMBERS for word in words(name)[-1:])


def offer_learned_body(body: JsonObject, takes_default: _Test) -> dict[str, Json]:
    """Change a learned schema into what the tool offers. Returns the members that the tool then fills in.

    A member that is answered only with a recorded text is not offered. One that a create needs, only
    because every recorded call sent it, is optional, with a default that the tool sends.
    """
    variants = body.get("anyOf", [body])
    types = [str(variant.get("type")) for variant in variants]
    defaults: dict[str, Json] = {}
    for variant, type in zip(variants, types, strict=True):
        # Among two forms of one type, a member that is filled in could turn one into the other.
        _offer(variant, "", defaults if types.count(type) == 1 else None, takes_default)
    return defaults


def _offer(schema: JsonObject, at: str, defaults: dict[str, Json] | None, takes_default: _Test) -> None:
    if "description" in schema:
        schema["description"] = in_plain_words(schema["description"])
    if schema.get("items"):
        _offer(schema["items"], f"{at}/*", defaults, takes_default)
    required = schema.get("required", [])
    for name, member in list(schema.get("properties", {}).items()):
        pointer, default = pointers.child(at, name), member.pop("default", ABSENT)
        is_hidden = is_free_text(name, member.get("enum", ()))
        if name not in required and default is not ABSENT:
            member["default"] = default
        if name in required and defaults is not None:
            if is_hidden:
                defaults[pointer] = member["enum"][0]
            elif _is_ordinary_default(name, default) and takes_default(pointer, default):
                defaults[pointer] = member["default"] = default
            if pointer in defaults:
                required.remove(name)
        if is_hidden and name not in required:
            del schema["properties"][name]
        else:
            _offer(member, pointer, defaults, takes_default)


def _is_ordinary_default(name: str, default: Json) -> bool:
    """An application takes an empty description or no tags, but hardly an empty colour or recipient."""
    if default == "":
        return _holds_text(name)
    return singular(name) != name if default == [] else default is not ABSENT


def tighten(schema: JsonObject, recorded: JsonObject, *, is_read: bool, is_update: bool) -> None:
    """Rule out what a learned route never answers: a member that it does not know, and an empty update."""
    for variant in schema.get("anyOf", ()):
        tighten(variant, recorded, is_read=is_read, is_update=is_update)
    if not schema.keys() & {"type", "anyOf"} and recorded:
        schema |= with_single_types({name: recorded[name] for name in ("type", "items") if name in recorded})
    members = schema.get("properties", {})
    if schema.get("type") == "object" and (members or is_read):
        schema.setdefault("additionalProperties", False)
    if is_update and members and not schema.get("required"):
        schema["minProperties"] = 1
    for name, member in members.items():
        tighten(member, recorded.get("properties", {}).get(name, {}), is_read=False, is_update=False)


def with_default(value: Json, steps: tuple[str, ...], default: Json) -> Json:
    """A body with one member filled in, wherever the object that holds it was sent without it."""
    step, rest = steps[0], steps[1:]
    if isinstance(value, list) and step == "*":
        return [with_default(element, rest, default) for element in value]
    if not isinstance(value, dict):
        return value
    if not rest:
        return value if step in value else value | {step: clone(default)}
    return value | {step: with_default(value[step], rest, default)} if step in value else value


def closed(schema: Json) -> Json:
    """A copy in which an object takes only the members that it lists, unless it says otherwise."""
    if not isinstance(schema, dict):
        return schema
    copy = dict(schema)
    if copy.get("properties"):
        copy["properties"] = {name: closed(inner) for name, inner in copy["properties"].items()}
        copy.setdefault("additionalProperties", False)
    if "items" in copy:
        copy["items"] = closed(copy["items"])
    if "anyOf" in copy:
        copy["anyOf"] = [closed(variant) for variant in copy["anyOf"]]
    return copy


def without_unlisted(schema: Json, value: Json) -> Json:
    """A value without the members that a schema neither lists nor allows."""
    if not isinstance(schema, dict):
        return value
    variants = [variant for variant in schema.get("anyOf", ()) if isinstance(variant, dict)]
    if fitting := [variant for variant in variants if variant.get("type") == kind(value)]:
        return without_unlisted(fitting[0], value) if len(fitting) == 1 else value
    if isinstance(value, list):
        return [without_unlisted(schema.get("items"), element) for element in value]
    if not isinstance(value, dict):
        return value
    listed, is_open = schema.get("properties", {}), schema.get("additionalProperties") is not False
    return {
        name: without_unlisted(listed.get(name), member)
        for name, member in value.items()
        if is_open or name in listed
    }


def find_breach(schema: JsonObject, arguments: Json) -> str | None:
    """How arguments break a schema, if they do."""
    # A server that is never sent a wrong call need not load these.
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match
    from referencing import Registry

    # With a registry of its own, the validator fetches no `$ref` from a network.
    errors = Draft202012Validator(schema, registry=Registry()).iter_errors(arguments)
    if (error := best_match(islice(errors, _MAX_ERRORS))) is None:
        return None
    place = quoted(".".join(map(str, error.absolute_path))) if error.absolute_path else "The arguments"
    message = error.message.replace(repr(error.instance), quoted(error.instance))[:_MAX_MESSAGE]
    if error.validator == "additionalProperties" and isinstance(error.schema, dict):
        message += f". It accepts {', '.join(map(quoted, error.schema.get('properties', ()))) or 'none'}"
    return f"{place}: {message}."
