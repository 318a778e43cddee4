"""An episode: one private state of a twin, with its log."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from tracetwin.core.messages import Answer, Call, Refusal, refusing
from tracetwin.core.scene import Mint
from tracetwin.core.state import State
from tracetwin.engine.answering import Mode, respond
from tracetwin.engine.catalog import Tool
from tracetwin.engine.documents import from_document, to_document
from tracetwin.routes import ArgumentError
from tracetwin.twin.model import Model
from tracetwin.values.data import ABSENT, Json, JsonObject, clone, quoted
from tracetwin.values.text import parse_query


class Episode:
    """Start one with `Twin.episode`."""

    def __init__(self, model: Model, tools: dict[str, Tool], mode: Mode, seed: int, start: State) -> None:
        self._model, self._tools, self._mode, self._start = model, tools, mode, start
        self._mint = Mint(f"{model.evidence_id} {seed}")
        self._state = start

    def request(
        self, method: str, target: str, body: Json = ABSENT, headers: Mapping[str, str] | None = None
    ) -> Answer:
        """Call one of the application's routes, such as `request("GET", "/posts?page=2")`."""
        path, _, query = target.partition("?")
        lowered = {name.lower(): value for name, value in (headers or {}).items()}
        return _detached(self._send(Call(method.upper(), path, parse_query(query), clone(body), lowered)))

    def call(self, tool: str, arguments: JsonObject | None = None) -> Answer:
        """Call a tool, as an agent would over MCP."""
        if tool not in self._tools:
            return refusing(Refusal("no-tool", f"There is no tool named {quoted(tool)}."))
        try:
            call = self._tools[tool].to_call(clone(arguments or {}))
        except ArgumentError as error:
            return refusing(Refusal("bad-arguments", str(error), 400))
        return _detached(self._send(call))

    def state(self) -> JsonObject:
        """The state document, as `data/get` gives it."""
        return to_document(self._model, self._state)

    def load(self, document: JsonObject) -> None:
        """Replace the whole state, or raise StateError and change nothing."""
        self._state = from_document(self._model, document)

    def reset(self) -> None:
        """Return to the state that the episode started from."""
        self._state = self._start

    def _send(self, call: Call) -> Answer:
        self._state, answer = respond(self._model, self._state, call, self._mint, self._mode)
        return answer


def _detached(answer: Answer) -> Answer:
    """A copy that the caller may change without touching the state."""
    return replace(answer, body=clone(answer.body), headers=dict(answer.headers))
