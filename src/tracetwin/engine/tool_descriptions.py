"""What a model reads about a tool. It speaks of the application, and never of the twin or its recording."""

import re
from collections.abc import Sequence

from tracetwin.core.operation import Operation
from tracetwin.core.route import Route
from tracetwin.core.schema import SCOPE, Reference, Schema, shown_name
from tracetwin.routes.selectors import operation_name
from tracetwin.routes.templates import segments
from tracetwin.values import pointers
from tracetwin.values.data import JsonObject, quoted
from tracetwin.values.text import singular, stems, words

_VERBS = {
    "item": "reads",
    "list": "lists",
    "document": "reads",
    "create": "creates",
    "update": "updates",
    "delete": "deletes",
    "document-write": "changes",
}
_MAX_WORDS = 6
_QUOTED_POINTER = re.compile(r'"(/[^"]*)"')
_REWORDINGS = {
    "It is the ": "The ",
    "It is a ": "A ",
    "It keeps those ": "Only those ",
    "It changes nothing.": "Does not affect the results.",
    ", spelled as in the recording": "",
    "place of the first entity": "offset of the first result",
}


def describe_route(route: Route, operations: Sequence[Operation]) -> str:
    """Such as `Updates a site. PATCH "/sites/{id}".`"""
    line = f"{route.method} {quoted(route.template, 200)}"
    if operation := operation_name(route.selector):
        line += f", operation {quoted(operation)}"
    actions = [_action(route, operation) for operation in operations if operation.kind in _VERBS]
    if not any(operation.writes for operation in operations):
        actions = actions[:1]  # a list may be answered by a document too, for some arguments
    if not actions:
        return f"{line}."
    verbs, objects = (" or ".join(dict.fromkeys(column)) for column in zip(*actions, strict=True))
    return f"{verbs.capitalize()} {objects}. {line}."


def _action(route: Route, operation: Operation) -> tuple[str, str]:
    """A verb and its object."""
    verb, name = _VERBS[operation.kind], _spoken(operation.type) or "entities"
    if operation.kind.startswith("document"):
        return verb, f"the {name}"
    noun = _last_noun(route.template)
    if operation.kind == "list":
        return "counts" if noun == "count" else verb, name
    target = name if operation.bulk else _with_article(_one_of(name))
    if not noun or not route.parameters or stems(noun) & stems(name):
        return verb, target
    # The path names something below the entity, or beside it.
    if not route.template.rstrip("/").endswith("}"):
        return verb, f"the {noun} of {target}" if operation.kind == "item" else f"{target} ({quoted(noun)})"
    if operation.kind == "update" and singular(noun) != noun:
        return "removes" if route.method == "DELETE" else verb, _with_article(_one_of(noun))
    return verb, target


def _last_noun(template: str) -> str:
    return _spoken(next((part for part in reversed(segments(template)) if part and "{" not in part), ""))


def describe_path_parameter(schema: Schema, route: Route, type: str, name: str) -> str:
    """Such as `The id of the site.`"""
    for reference in schema.references_from(type):
        for pointer, target in zip(reference.pointers, reference.target_pointers, strict=True):
            if pointers.head(pointer) == SCOPE + name and pointer == reference.pointers[-1]:
                return f"The {_field(target)} of the {_one_of(reference.target)}."
    owner, own_name = _last_noun(route.template.partition(f"{{{name}")[0]), _spoken(name) or "value"
    is_a_collection = singular(owner) != owner or stems(owner) & stems(type)
    if not is_a_collection or stems(owner) & stems(name):
        return f"The {own_name}."
    return f"The {own_name} of the {_one_of(owner)}."


def describe_references(schema: Schema, type: str, body: JsonObject) -> None:
    """Say which members of a body name other entities."""
    for variant in body.get("anyOf", [body]):
        members = variant.get("items", variant).get("properties", {})
        for reference in schema.references_from(type):
            for name in (reference.cell, f"{reference.cell}_id", f"{reference.cell}_ids"):
                if name in members and _takes_ids(members[name]):
                    members[name].setdefault("description", _describe_reference(reference))


def _takes_ids(member: JsonObject) -> bool:
    """Text could as well be a name, and an object a whole entity."""
    variants = member.get("anyOf", [member])
    return any(variant.get("items", variant).get("type") in ("number", "integer") for variant in variants)


def _describe_reference(reference: Reference) -> str:
    field = _field(reference.target_pointers[-1])
    if reference.many:
        return f"The {field} of each {_one_of(reference.target)}."
    return f"The {field} of {_with_article(_one_of(reference.target))}."


def in_plain_words(description: str) -> str:
    """A parameter's description, with fields named as an API's manual would: `site.id`, not `/site/id`."""
    for ours, plain in _REWORDINGS.items():
        description = description.replace(ours, plain)
    if description.startswith("It "):
        description = description[3].upper() + description[4:]
    return _QUOTED_POINTER.sub(lambda found: f'"{_dotted(found[1])}"', description)


def _dotted(pointer: str) -> str:
    return ".".join(shown_name(step) for step in pointers.steps(pointer) if step != "*")


def _field(pointer: str) -> str:
    return _spoken(shown_name(pointers.last_name(pointer))) or "id"


def _spoken(name: str) -> str:
    """Only letters, and few of them: a name comes from recorded text."""
    return " ".join([word[:30] for word in words(name) if not word.isdecimal()][:_MAX_WORDS])


def _one_of(type: str) -> str:
    *first, last = _spoken(type).split() or ["entity"]
    is_latin = last.endswith(("statuses", "aliases", "buses"))
    is_both = last in ("news", "series", "species", "alias")
    return " ".join([*first, last if is_both else last[:-2] if is_latin else singular(last)])


def _with_article(noun: str) -> str:
    sounds_like_a_vowel = noun.startswith(tuple("aeiou")) and not noun.startswith(("us", "uni", "ur", "ut"))
    return f"{'an' if sounds_like_a_vowel else 'a'} {noun}"
