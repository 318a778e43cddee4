"""The parameters that a tool offers. Where no rule says what can be answered, the twin is asked."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tracetwin.core.context import ValueSource
from tracetwin.core.messages import Answer, Call
from tracetwin.core.operation import Operation
from tracetwin.core.route import Route
from tracetwin.engine.answering import Mode, respond_by_model
from tracetwin.engine.tool_descriptions import describe_path_parameter, in_plain_words
from tracetwin.engine.tool_schemas import is_free_text
from tracetwin.routes import match_template
from tracetwin.twin.model import Model
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, as_text

_INTEGER = re.compile(r"0|[1-9][0-9]{0,14}")  # one that every JSON parser keeps exact
_IDENTIFIER = re.compile(r"[\w.@-]{1,64}")
_NOT_KNOWN = 501
_SAMPLES = 3
_MAX_CHOICES = 20


@dataclass(frozen=True)
class Parameters:
    model: Model
    route: Route
    operations: Sequence[Operation]
    mode: Mode

    def path(self) -> dict[str, JsonObject]:
        type = self.model.verdict_of[self.route.tool].type or ""
        offered: dict[str, JsonObject] = {}
        for name in self.route.parameters:
            values = list(dict.fromkeys(self._path_values(name)))
            keywords: JsonObject = {
                "type": _type_of(values or self._ids(type, name)),
                "description": describe_path_parameter(self.model.schema, self.route, type, name),
            }
            # With no operation, only the recorded calls are answered.
            if (
                not self.operations
                and 0 < len(values) <= _MAX_CHOICES
                and all(map(_IDENTIFIER.fullmatch, values))
            ):
                keywords["enum"] = values if keywords["type"] == "string" else list(map(json.loads, values))
            offered[name] = keywords
        return offered

    @cached_property
    def learned(self) -> dict[str, JsonObject]:
        """The query parameters whose meaning is known."""
        return {
            name: keywords
            for operation in self.operations
            for name, keywords in operation.address.query_schema(infer=self.mode.infer).items()
        }

    def query(self) -> dict[str, JsonObject]:
        """Those that can be answered."""
        offered = {}
        for name in dict.fromkeys([*self.route.query, *self.learned]):
            keywords = dict(self.learned[name]) if name in self.learned else self._unexplained(name)
            if keywords is None or keywords.get("enum") == []:
                continue
            keywords.pop("required", None)
            if not self._is_handled and is_free_text(name, keywords.get("enum", ())):
                continue
            if "description" in keywords and not self._is_handled:
                keywords["description"] = in_plain_words(keywords["description"])
            is_repeated = any(len(_values(call, name)) > 1 for call in self._accepted)
            offered[name] = (
                _repeatable(keywords) if is_repeated and keywords.get("type") != "array" else keywords
            )
        return offered

    def is_required(self, name: str) -> bool:
        """Whether its handler says so; or every recorded call sent it, and none is answered without it."""
        if self._is_handled:
            return self.learned.get(name, {}).get("required") is True
        calls = self._accepted
        if not calls or not all(_values(call, name) for call in calls):
            return False
        if name in self.learned and self.model.verdict_of[self.route.tool].writes:
            return False  # another of its filters may do as well
        return all(self._is_refused(_with(call, name, None), call) for call in calls[:_SAMPLES])

    def takes_default(self, pointer: str, default: Json) -> bool:
        """Whether a create fares as well with a value as with the one that was recorded."""
        if any(operation.kind != "create" for operation in self.operations):
            return False
        pointer = pointer.replace("/*", "/0")
        calls = [call for call in self._accepted if pointers.get(call.body, pointer) is not ABSENT]
        for call in calls[:_SAMPLES]:
            answer = self._ask(replace(call, body=pointers.put(call.body, pointer, default)))
            # A call that names what the initial state lacks is turned down, before a blank text would be.
            if answer.ok or (default != "" and answer.refusal == self._ask(call).refusal):
                return True
        return False

    @cached_property
    def _accepted(self) -> list[Call]:
        exchanges = (self.model.exchanges[ordinal] for ordinal in self.route.ordinals)
        return [exchange.call for exchange in exchanges if 0 < exchange.answer.status < 400]

    @property
    def _is_handled(self) -> bool:
        return any(operation.kind.startswith("handled") for operation in self.operations)

    def _path_values(self, name: str) -> list[str]:
        matches = (match_template(self.route.template, call.path) for call in self._accepted)
        return [match[name] for match in matches if match]

    def _ids(self, type: str, name: str) -> list[str]:
        """For a route that was never recorded, the ids that its last parameter would take."""
        entity_type = self.model.schema.types.get(type)
        if not entity_type or not entity_type.id_field or not self.route.template.rstrip("/").endswith("}"):
            return []
        rows = self.model.initial.tables[type] if name == self.route.parameters[-1] else ()
        return [as_text(row.cells.get(entity_type.id_field, "")) for row in rows]

    def _unexplained(self, name: str) -> JsonObject | None:
        """The keywords of a recorded parameter, or None if it cannot be answered."""
        by_value = {value: call for call in self._accepted for value in _values(call, name)}
        if self._is_handled:
            return {"type": _type_of(list(by_value))}
        answered = [
            value
            for value, call in list(by_value.items())[:_MAX_CHOICES]
            if not self._is_refused(call, _with(call, name, None)) and self._may_be_answered(call)
        ]
        if not answered:
            return None
        call, type = by_value[answered[0]], _type_of(list(by_value))
        other = _with(call, name, "987654" if type == "integer" else "other")
        if not self._is_refused(other, call):
            return {"type": type}
        return {"enum": answered}

    def _may_be_answered(self, call: Call) -> bool:
        """A call that an operation serves may only lack its entity in the initial state."""
        return bool(self.operations) or not _is_unanswered(self._ask(call))

    def _is_refused(self, call: Call, control: Call) -> bool:
        """Whether a call is unanswered for its query, which alone tells it from the control."""
        answer = self._ask(call)
        if not answer.refusal or not _is_unanswered(answer):
            return False
        if answer.refusal.code == "query-not-accepted":
            return True
        # A write may quote a revision that its entity reached only later in the recording.
        return not self.model.verdict_of[self.route.tool].writes and not _is_unanswered(self._ask(control))

    def _ask(self, call: Call) -> Answer:
        mode = replace(self.mode, overrides=None)
        return respond_by_model(self.model, self.model.initial, call, ValueSource(), mode)[1]


def _repeatable(keywords: JsonObject) -> JsonObject:
    element = {"type": "string"} | keywords
    described = {"description": element.pop("description")} if "description" in element else {}
    return described | {"type": "array", "items": element}


def _is_unanswered(answer: Answer) -> bool:
    return answer.refusal is not None and answer.status == _NOT_KNOWN


def _values(call: Call, name: str) -> list[str]:
    return [value for sent, value in call.query if sent == name]


def _with(call: Call, name: str, value: str | None) -> Call:
    others = tuple(pair for pair in call.query if pair[0] != name)
    return replace(call, query=others if value is None else (*others, (name, value)))


def _type_of(texts: Sequence[str]) -> str:
    if texts and all(_INTEGER.fullmatch(text) for text in texts):
        return "integer"
    return "boolean" if texts and {"true", "false"}.issuperset(texts) else "string"
