"""A list's parameters as JSON Schema, for its tool."""

from collections.abc import Sequence

from tracetwin.language.lists.arguments import RANGE_HEADER, outer_name
from tracetwin.language.lists.reading import Parameter
from tracetwin.values import pointers
from tracetwin.values.data import JsonObject, grouped


def keywords_by_name(parameters: Sequence[Parameter], compound: Sequence[str], infer: bool) -> JsonObject:
    taken = (found for found in parameters if (infer or not found.assumption) and found.name != RANGE_HEADER)
    groups = grouped(taken, lambda parameter: outer_name(parameter.name, compound))
    return {name: (_of_terms if name in compound else _of_values)(groups[name]) for name in groups}


def nested(members: JsonObject) -> JsonObject:
    """The schema of a body, given the keywords at each pointer."""
    schema: JsonObject = {}
    for pointer, keywords in members.items():
        holder = schema
        for step in pointers.steps(pointer):
            holder.setdefault("type", "object")
            holder = holder.setdefault("properties", {}).setdefault(step, {})
        # Values are read as text, so the JSON type of a member is known only for paging.
        holder.update(keywords if "minimum" in keywords else {"description": keywords["description"]})
    return schema


def _of_terms(group: list[Parameter]) -> JsonObject:
    terms = "; ".join(dict.fromkeys(parameter.describe() for parameter in group[:8]))
    return {"description": f"Holds terms, spelled as in the recording: {terms}."}


def _of_values(group: list[Parameter]) -> JsonObject:
    general = next((parameter for parameter in group if parameter.values is None), None)
    keywords: JsonObject = {"description": f"It {(general or group[0]).readings[0].describe()}."}
    if general:
        return keywords | (general.readings[0].keywords() if group[0] is general else {})
    values = [texts for parameter in group for texts in parameter.values or ()]
    if all(len(texts) == 1 for texts in values):
        keywords["enum"] = list(dict.fromkeys(texts[0] for texts in values))
    return keywords
