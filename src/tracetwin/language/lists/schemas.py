"""A list's parameters as JSON Schema, for its tool."""

from collections.abc import Sequence

from tracetwin.language.lists.arguments import RANGE_HEADER, is_member
from tracetwin.language.lists.reading import Parameter
from tracetwin.values import pointers
from tracetwin.values.data import JsonObject


def query_schema(
    parameters: Sequence[Parameter], compound: Sequence[str], *, infer: bool
) -> dict[str, JsonObject]:
    return {
        name: keywords
        for name, keywords in _keywords(parameters, compound, infer).items()
        if not is_member(name)
    }


def body_schema(parameters: Sequence[Parameter], compound: Sequence[str], *, infer: bool) -> JsonObject:
    schema: JsonObject = {}
    for name, keywords in _keywords(parameters, compound, infer).items():
        if is_member(name) and name != "/":
            holder = schema
            for step in pointers.steps(name):
                holder.setdefault("type", "object")
                holder = holder.setdefault("properties", {}).setdefault(step, {})
            # Values are read as text, so the JSON type of a member is known only for paging.
            holder.update(keywords if "minimum" in keywords else {"description": keywords["description"]})
    return schema


def _keywords(parameters: Sequence[Parameter], compound: Sequence[str], infer: bool) -> dict[str, JsonObject]:
    by_name: dict[str, list[Parameter]] = {}
    for parameter in parameters:
        is_taken = parameter.readings[0].is_known and (infer or not parameter.assumption)
        if is_taken and parameter.name != RANGE_HEADER:
            outer = parameter.name.partition("[")[0]
            by_name.setdefault(outer if outer in compound else parameter.name, []).append(parameter)
    return {name: _of_one_name(name, group, name in compound) for name, group in by_name.items()}


def _of_one_name(name: str, group: list[Parameter], compound: bool) -> JsonObject:
    if compound:
        terms = "; ".join(dict.fromkeys(parameter.describe() for parameter in group[:8]))
        return {"description": f"Holds terms, spelled as in the recording: {terms}."}
    general = next((parameter for parameter in group if parameter.values is None), None)
    keywords: JsonObject = {"description": f"It {(general or group[0]).readings[0].describe()}."}
    if general:
        return keywords | (general.readings[0].keywords() if group[0] is general else {})
    values = [texts for parameter in group for texts in parameter.values or ()]
    if all(len(texts) == 1 for texts in values):
        keywords["enum"] = list(dict.fromkeys(texts[0] for texts in values))
    return keywords
