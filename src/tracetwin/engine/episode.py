"""An episode: one private state of a twin, with its log."""

from __future__ import annotations

import copy
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple, TypeVar
from urllib.parse import quote

from tracetwin.capture import call_headers, drop_cache_busters, other_headers
from tracetwin.capture.bodies import read_sent_body
from tracetwin.capture.headers import joined, tunnelled_method
from tracetwin.capture.variants import with_headers_compared
from tracetwin.core.context import ValueSource
from tracetwin.core.errors import TracetwinError
from tracetwin.core.messages import Answer, Call, Refusal, refusing
from tracetwin.core.state import State
from tracetwin.engine.answering import Mode, respond, unusable_body
from tracetwin.engine.catalog import Tool, former_tool, why_no_tool
from tracetwin.engine.changes import describe_changes
from tracetwin.engine.credentials import with_recorded_credentials
from tracetwin.engine.documents import from_document, to_document
from tracetwin.engine.faults import Fault
from tracetwin.engine.log import Entry, Log, is_settable, read_entry
from tracetwin.engine.repeats import Repeats
from tracetwin.engine.tool_schemas import closed, find_breach, without_unlisted
from tracetwin.routes import ArgumentError
from tracetwin.twin.model import Model
from tracetwin.values.clocks import EPOCH
from tracetwin.values.data import ABSENT, Json, JsonObject, UnusableJsonError, check_storable, clone
from tracetwin.values.limits import MAX_DEPTH
from tracetwin.values.text import parse_query

_MICROSECOND = timedelta(microseconds=1)
_URL_PUNCTUATION = "%/:?#[]@!$&'()*+,;="
_TRIES_ASIDE = 2

Result = TypeVar("Result")


@dataclass(frozen=True, slots=True, repr=False, eq=False)
class Snapshot:
    """An episode at one moment, for `Episode.restore` and `Episode.diff`."""

    _model: Model
    _base: State
    _state: State
    _log: Log
    _faults: tuple[Fault, ...]
    _strikes: tuple[int, ...]


class Delivery(NamedTuple):
    """An answer that may share values with the state, and how long its caller must wait for it."""

    answer: Answer
    delay: float = 0.0


class Episode:
    """One private state of a twin. Start one with `Twin.episode`."""

    # Calls hold the GIL anyway, so one lock for all episodes costs no parallelism, and they stay picklable.
    _turn = threading.RLock()
    _repeats = Repeats()

    def __init__(self, model: Model, tools: dict[str, Tool], mode: Mode, seed: int, start: State) -> None:
        self._model, self._tools, self._mode, self._start = model, tools, mode, start
        self._value_source = ValueSource(f"{model.evidence_id} {seed}")
        self._faults: tuple[Fault, ...] = ()
        self._begin(start)

    def request(
        self, method: str, target: str, body: Json = ABSENT, headers: Mapping[str, str] | None = None
    ) -> Answer:
        """Call one of the application's routes, such as `request("GET", "/posts?page=2")`.

        A body is a JSON value, or bytes that are read as the `content-type` header says.
        """
        if target.startswith(f"{self._model.origin}/"):
            target = target.removeprefix(self._model.origin)
        path, _, query = quote(target, _URL_PUNCTUATION, errors="replace").partition("?")
        sent = call_headers((headers or {}).items())
        others = other_headers(joined(headers.items())) if headers else {}
        call = Call(method.upper(), path, drop_cache_busters(parse_query(query)), ABSENT, sent, others)
        if isinstance(body, bytes):
            try:
                call = replace(call, body=read_sent_body(sent.get("content-type", ""), body), raw=body)
            except UnusableJsonError as error:
                return _received(self._refuse(None, call, unusable_body(error)))
        elif body is not ABSENT:
            if refusal := _unusable(body, MAX_DEPTH):
                return _received(self._refuse(None, call, refusal))
            call = replace(call, body=clone(body), headers={"content-type": "application/json"} | sent)
        answer = _received(self._send(call))
        return replace(answer, body=ABSENT) if call.method == "HEAD" else answer

    def call(self, tool: str, arguments: JsonObject | None = None) -> Answer:
        """Call a tool, as an agent would over MCP."""
        if refusal := _unusable(arguments, MAX_DEPTH + 1):
            return _received(self._refuse(tool, None, refusal))
        return _received(self._use(tool, {} if arguments is None else clone(arguments)))

    @property
    def tools(self) -> list[Tool]:
        """What `call` takes."""
        return [replace(tool, input_schema=clone(tool.input_schema)) for tool in self._tools.values()]

    def state(self) -> JsonObject:
        """The state document, as `data/get` gives it."""
        return to_document(self._model, self._state)

    def load(self, document: JsonObject) -> None:
        """Begin again from a state document, or raise StateError and change nothing."""
        self._begin(from_document(self._model, document))

    def reset(self) -> None:
        """Begin again from the state that the episode started with."""
        self._begin(self._start)

    def snapshot(self) -> Snapshot:
        """The state, clock, log and faults as they are now. Nothing is copied."""
        with self._turn:
            return Snapshot(self._model, self._base, self._state, self._log, self._faults, self._strikes)

    def restore(self, snapshot: Snapshot) -> None:
        """Return to a snapshot, of this episode or of another of the same twin."""
        self._check_own(snapshot)
        with self._turn:
            self._base, self._state, self._log = snapshot._base, snapshot._state, snapshot._log
            self._faults, self._strikes = snapshot._faults, snapshot._strikes

    def fork(self) -> Episode:
        """An episode with the same past as this one, and a future of its own."""
        with self._turn:
            return copy.copy(self)

    def diff(self, since: Snapshot | None = None) -> list[JsonObject]:
        """What was created, updated and deleted since a snapshot, or since the last reset or load."""
        if since is not None:
            self._check_own(since)
        now = self.snapshot()
        return describe_changes(self._model.schema, since._state if since else now._base, now._state)

    @property
    def log(self) -> list[JsonObject]:
        """Each call since the last reset or load, with the status and source of its answer."""
        return self._log.to_json()

    @property
    def unanswered(self) -> int:
        """How many calls of the log the twin did not know how to answer."""
        return self._log.unanswered

    def replay(self, log: Iterable[JsonObject]) -> None:
        """Make a log's calls again, each at its own clock. The same start and seed give the same state."""
        entries = [read_entry(number, described) for number, described in enumerate(log)]
        with self._turn:
            for entry in entries:
                self._state = replace(self._state, clock=entry.clock)
                if entry.call and not entry.refusal and entry.fault not in ("rate-limit", "error"):
                    self._state, _ = respond(
                        self._model, self._state, entry.call, self._value_source, self._mode
                    )
                self._log = self._log.add(entry)

    @property
    def clock(self) -> datetime:
        """The application's time. Each write moves it on by a second, and you may set it."""
        return EPOCH + timedelta(microseconds=self._state.clock // 1000)

    @clock.setter
    def clock(self, moment: datetime) -> None:
        is_moment = isinstance(moment, datetime) and moment.utcoffset() is not None
        if not is_moment or not is_settable(clock := (moment - EPOCH) // _MICROSECOND * 1000):
            raise TracetwinError("The clock takes a moment with a time zone, in the years 1970 to 8999.")
        with self._turn:
            self._state = replace(self._state, clock=clock)

    @property
    def faults(self) -> tuple[Fault, ...]:
        """The failures that calls may meet. The first that strikes a call decides."""
        return self._faults

    @faults.setter
    def faults(self, faults: Iterable[Fault]) -> None:
        given = tuple(faults) if isinstance(faults, Iterable) else (None,)
        if not all(isinstance(fault, Fault) for fault in given):
            raise TracetwinError("Faults are a list, such as [Fault('rate-limit', times=1)].")
        with self._turn:
            self._faults, self._strikes = tuple(filter(None, given)), (0,) * len(given)

    # Servers enter below: they own their input and only encode the answer, so neither needs copying.

    def _use(self, name: str, arguments: JsonObject) -> Delivery:
        if not (tool := self._tools.get(name) or former_tool(self._model, self._tools, name, arguments)):
            return self._refuse(name, None, why_no_tool(self._model, self._mode, name))
        try:
            call = tool.to_call(arguments)
        except ArgumentError as error:
            return self._refuse(name, None, Refusal("bad-arguments", str(error), 400))
        if tool.strict and (breach := tool.breach(arguments)):
            return self._refuse(name, call, Refusal("bad-arguments", breach, 400))
        with self._turn:
            log, delivery = self._log, self._send(call)
            refusal = self._log.last.refusal if self._log.last else None
            # What the twin cannot answer masks an episode, and a caller must not earn that by its own fault.
            if refusal and refusal.status in (400, 500, 501) and (breach := self._breach(tool, arguments)):
                self._log = log
                code = refusal.code if refusal.status == 400 else "bad-arguments"
                return self._refuse(name, call, Refusal(code, breach, 400))
            return delivery

    def _breach(self, tool: Tool, arguments: JsonObject) -> str | None:
        """How a refused call breaks its schema. A member that is not listed does if it caused the refusal."""
        if breach := tool.breach(arguments):
            return breach
        schema = closed(tool.input_schema)
        if not (breach := find_breach(schema, tool.typed(arguments))):
            return None
        trial = self.fork()
        trial._faults = ()
        try:
            answer = trial._send(tool.to_call(without_unlisted(schema, arguments))).answer
        except ArgumentError:
            return None
        return None if answer.refusal else breach

    def _send(self, call: Call) -> Delivery:
        if self._model.choosing_headers:
            call = with_headers_compared(call, self._model.choosing_headers)
        with self._turn:
            state = self._state
            # A fault depends on the calls before, and an override is the user's code, which expects to run.
            is_pure = not (self._faults or self._mode.overrides)
            if is_pure and (known := self._repeats.find(state, self._value_source, call)):
                answer, entry = known
                self._log = self._log.add(entry)
                return Delivery(answer)
            delivery, entry = self._answer(*self._understood(call))
            self._log = self._log.add(entry)
            if is_pure and self._state is state:
                self._repeats.keep(state, self._value_source, call, delivery.answer, entry)
            return delivery

    def _aside(self, work: Callable[[Episode], Result]) -> Result:
        """Make slow calls on a fork, so that no other call waits for them, and take over their result."""
        for _ in range(_TRIES_ASIDE):
            fork = self.fork()
            fork._turn, fork._repeats = threading.RLock(), Repeats()
            before = fork.snapshot()
            result = work(fork)
            if self._take_over(fork, before):
                return result
        return work(self)

    def _take_over(self, fork: Episode, before: Snapshot) -> bool:
        """Whether the fork's calls still stand, whatever this episode did in the meantime."""
        entries = fork._log.entries(before._log.length)
        with self._turn:
            if not all(entry.refusal and not entry.fault for entry in entries):
                same_faults = (self._faults, self._strikes) == (before._faults, before._strikes)
                if self._state is not before._state or not same_faults:
                    return False
                self._state, self._strikes = fork._state, fork._strikes
            for entry in entries:
                self._log = self._log.add(entry)
            return True

    def _understood(self, call: Call) -> tuple[str | None, Call]:
        """A call's tool, and the call as the recorded client would have made it."""
        if call.method == "POST" and self._model.tunnels_methods:
            call = replace(call, method=tunnelled_method(call.headers) or "POST")
        if not (match := self._model.router.match(call)):
            return self._understood(replace(call, method="GET")) if call.method == "HEAD" else (None, call)
        route = match[0]
        # The user's own guard may want to judge the password that was sent.
        guarded = bool(self._mode.overrides and self._mode.overrides.guards(route.tool))
        return route.tool, with_recorded_credentials(self._model, route, call, keep_body=guarded)

    def _answer(self, tool: str | None, call: Call) -> tuple[Delivery, Entry]:
        clock = self._state.clock
        fault = self._strike(call, tool) if self._faults else None
        if fault and fault.stops_the_call:
            answer = fault.answer()
        else:
            self._state, answer = respond(self._model, self._state, call, self._value_source, self._mode)
        # Only a program reads the rest of a call, so otherwise the log need not hold it.
        if (call.raw or call.other_headers) and not self._mode.overrides:
            call = Call(call.method, call.path, call.query, call.body, call.headers)
        entry = Entry.of(tool, call, clock, answer, fault.kind if fault else None)
        if fault is None:
            return Delivery(answer), entry
        return Delivery(answer, fault.seconds) if fault.kind == "delay" else Delivery(fault.answer()), entry

    def _refuse(self, tool: str | None, call: Call | None, refusal: Refusal) -> Delivery:
        answer = refusing(refusal)
        known = tool if tool in self._model.route_of else None
        with self._turn:
            self._log = self._log.add(Entry.of(known, call, self._state.clock, answer, None))
        return Delivery(answer)

    def _strike(self, call: Call, tool: str | None) -> Fault | None:
        writes = tool is not None and self._model.verdict_of[tool].writes
        for index, (fault, strikes) in enumerate(zip(self._faults, self._strikes, strict=True)):
            draw = f"{self._value_source.seed} {self._log.length} {index}"
            if strikes != fault.times and fault.strikes(call, tool, writes, draw):
                self._strikes = (*self._strikes[:index], strikes + 1, *self._strikes[index + 1 :])
                return fault
        return None

    def _begin(self, state: State) -> None:
        with self._turn:
            self._base = self._state = state
            self._log = Log()
            self._strikes = (0,) * len(self._faults)

    def _check_own(self, snapshot: Snapshot) -> None:
        if not isinstance(snapshot, Snapshot) or snapshot._model is not self._model:
            raise TracetwinError("That is not a snapshot of an episode of this twin.")


def _unusable(value: Json, max_depth: int) -> Refusal | None:
    try:
        check_storable(value, max_depth=max_depth)
    except UnusableJsonError as error:
        return unusable_body(error)
    return None


def _received(delivery: Delivery) -> Answer:
    """Wait for an answer, and copy it, so that the caller may change it without touching the state."""
    answer, delay = delivery
    if delay:
        time.sleep(delay)
    return replace(
        answer, body=clone(answer.body), headers=dict(answer.headers), provenance=dict(answer.provenance)
    )
