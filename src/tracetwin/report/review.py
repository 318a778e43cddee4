"""A twin as it is served, with what a reader needs to judge it: each route's limits, and its evidence."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tracetwin.api import Twin
from tracetwin.core.verdict import Verdict
from tracetwin.engine.catalog import Tool, body_schema
from tracetwin.gate.rehearsal import recorded_run, rehearse
from tracetwin.report.evidence import Evidence, closed_sets, unknown_cells
from tracetwin.routes.arguments import wire_names
from tracetwin.twin.fidelity import Fidelity
from tracetwin.twin.summary import is_handled, tier_of
from tracetwin.values import pointers
from tracetwin.values.data import JsonObject, as_text, quoted
from tracetwin.values.text import count

# Nothing is missing from these.
_WHOLE_SETS = ({"true", "false"}, {"asc", "desc"})


class Parameter(NamedTuple):
    name: str
    description: str
    sent_in: list[int]  # exchanges


class Review:
    def __init__(self, twin: Twin, fidelity: Fidelity | None = None) -> None:
        episode = twin.episode()
        self.model, self._mode, self.fidelity = episode._model, episode._mode, fidelity
        self._tools = twin.episode(infer=True)._tools | episode._tools
        self.limits = {verdict.tool: list(self._limits(verdict)) for verdict in self.model.verdicts}

    def tool(self, verdict: Verdict) -> Tool | None:
        """In the strictest mode that offers one."""
        return self._tools.get(verdict.tool)

    def confirmed_by(self, verdict: Verdict) -> list[int]:
        if is_handled(self.model, verdict):
            return [ordinal for ordinal in verdict.ordinals if self._results.get(ordinal) == "agrees"]
        return list(verdict.checked_record_ordinals) if verdict.served else []

    def not_reproduced(self, verdict: Verdict) -> list[int]:
        if is_handled(self.model, verdict):
            return [
                ordinal for ordinal in verdict.ordinals if self._results.get(ordinal, "agrees") != "agrees"
            ]
        return list(verdict.unexplained_ordinals)

    def parameters(self, verdict: Verdict) -> list[Parameter]:
        """Those of the query, and a read's in its body, that work."""
        if not (tool := self.tool(verdict)):
            return []
        evidence, found = Evidence(self.model, verdict), []
        for name, schema in _query_of(tool).items():
            found.append(Parameter(name, schema.get("description", ""), evidence.with_query(name)))
        members = _members(tool.input_schema["properties"].get("body", {})) if not verdict.writes else ()
        for pointer, schema in members:
            if pointer and "description" in schema:
                found.append(Parameter(pointer, schema["description"], evidence.with_members([pointer])))
        return found

    @cached_property
    def _results(self) -> dict[int, str]:
        """A program has no verdicts from the build, so the recording is played to it."""
        steps = rehearse(self.model, recorded_run(self.model), self._mode)
        return {step.exchange.ordinal: step.result for step in steps}

    def _limits(self, verdict: Verdict) -> Iterator[str]:
        """What a route that is answered from the state still refuses, or is not known to get right."""
        if tier_of(self.model, verdict) != "state":
            return
        if missed := self.not_reproduced(verdict):
            yield f"It does not reproduce {len(missed):,} of {count(len(verdict.ordinals), 'recorded call')}."
        if not is_handled(self.model, verdict):
            yield from self._limits_of_rules(verdict)
        elif not missed and not self.confirmed_by(verdict):
            yield "No exchange of the recording confirms its handler."

    def _limits_of_rules(self, verdict: Verdict) -> Iterator[str]:
        operations = [
            operation for operation in self.model.operations_of[verdict.tool] if not operation.assumption
        ]
        closed = closed_sets(operations)
        query = _query_of(self._tools[verdict.tool])
        sent = {pair for ordinal in verdict.ordinals for pair in self.model.exchanges[ordinal].call.query}
        members = dict(_members(body_schema(operations, self._mode) or {}))
        for name, schema in (query | members).items():
            choices = {as_text(value) for value in schema.get("enum", ())}
            if name in query and not sent.issuperset((name, choice) for choice in choices):
                continue  # its choices follow from the fields, as those of a sort do
            if choices and choices not in (*_WHOLE_SETS, closed.get(name)):
                listed = " or ".join(map(quoted, schema["enum"]))
                yield f"{quoted(name) if name else 'The body'} takes only what was recorded: {listed}."
        route = self.model.route_of[verdict.tool]
        for name in route.query:
            if name not in query and f"query:{name}" not in route.selector:
                yield f"The parameter {quoted(name)} was recorded, and its effect is not known."
        for cell in unknown_cells(operations):
            yield f"{quoted(cell)} is unknown afterwards, so a read that shows it is refused."


def _query_of(tool: Tool) -> dict[str, JsonObject]:
    names, properties = wire_names(tool.route, "query", query=tool.query), tool.input_schema["properties"]
    return {wire_name: properties[name] for name, wire_name in names.items() if name in properties}


def _members(schema: JsonObject, at: str = "") -> Iterator[tuple[str, JsonObject]]:
    """A body's schema and those inside it, each with a pointer that leaves out array elements."""
    yield at, schema
    for inner in [*schema.get("anyOf", ()), *([schema["items"]] if schema.get("items") else [])]:
        yield from (
            (pointer, found) for pointer, found in _members(inner, at) if pointer != at or "enum" in found
        )
    for name, member in schema.get("properties", {}).items():
        yield from _members(member, pointers.child(at, name))
