"""Finding the recording of a call, or the nearest one."""

from collections.abc import Hashable, Iterator

from tracetwin.core.context import ValueSource
from tracetwin.core.messages import Call, Exchange
from tracetwin.core.route import Route
from tracetwin.core.state import State
from tracetwin.engine.run import run
from tracetwin.twin.model import Model, Recording
from tracetwin.values.data import UNKNOWN, JsonObject, equal, frozen, quoted
from tracetwin.values.text import decode_segment


def line(call: Call) -> Hashable:
    """What two calls share when they ask the same thing, however they spell it."""
    query = tuple(sorted(call.query, key=lambda pair: pair[0]))
    return call.method, _segments(call), query, frozen(call.body), _conditions(call)


def same_recording(model: Model, route: Route, call: Call, state: State | None) -> Exchange | None:
    """The first recording of this very call that still holds in a state; with no state, the first."""
    wanted = line(call)
    for exchange in _answered(model, route):
        recording = model.recording_at.get(exchange.ordinal)
        if state is None and line(exchange.call) == wanted:
            return exchange
        if state and recording and line(exchange.call) == wanted and _holds(model, recording, state):
            return exchange
    return None


def unexplained_recording(model: Model, route: Route, call: Call) -> Exchange | None:
    """A recording of this very call that the route's operations would not reproduce."""
    recorded = (model.exchanges[ordinal] for ordinal in model.verdict_of[route.tool].unexplained_ordinals)
    return next((exchange for exchange in recorded if line(exchange.call) == line(call)), None)


def _holds(model: Model, recording: Recording, state: State) -> bool:
    """Whether what a recording shows is unwritten, or stands just as the reads before it had left it."""
    written = state.written.intersection(recording.depends_on)
    if not written:
        return True
    then = _after_marking_reads(model, recording.ordinal)
    if not written <= then.written or state.unknown != then.unknown:
        return False
    return all(
        equal(_cells(state, type, key), _cells(then, type, key))
        for type in written
        for key in state.tables[type].keys_that_may_differ(then.tables[type])
    )


def _after_marking_reads(model: Model, end: int) -> State:
    """A read may leave a mark, as opening a mail does."""
    marking = {operation.tool for operation in model.operations if operation.effects and not operation.writes}
    ordinals = sorted(n for tool in marking for n in model.route_of[tool].ordinals if n < end)
    state = model.initial
    for call in (model.exchanges[ordinal].call for ordinal in ordinals):
        if match := model.router.match(call):
            state = run(
                model.schema, model.operations_of[match[0].tool], state, call, match[1], ValueSource()
            ).state
    return state


def _cells(state: State, type: str, key: int) -> JsonObject | None:
    row = state.row(type, key)
    return row.cells if row else None


def nearest_recording(model: Model, route: Route, call: Call) -> Exchange | None:
    def distance(exchange: Exchange) -> tuple[int, bool]:
        return len(_differences(call, exchange.call)), not exchange.answer.ok

    return min(_answered(model, route), key=distance, default=None)


def what_differs(call: Call, recorded: Call) -> str:
    differences = _differences(call, recorded)
    return f"It differs in {', '.join(differences)}." if differences else ""


def _answered(model: Model, route: Route) -> Iterator[Exchange]:
    exchanges = (model.exchanges[ordinal] for ordinal in route.ordinals)
    return (
        exchange for exchange in exchanges if exchange.answer.status and exchange.answer.body is not UNKNOWN
    )


def _segments(call: Call) -> tuple[str, ...]:
    return tuple(map(decode_segment, call.path.split("/")))


def _conditions(call: Call) -> tuple[tuple[str, str], ...]:
    return tuple(sorted(pair for pair in call.headers.items() if pair[0] in ("prefer", "range")))


def _differences(call: Call, recorded: Call) -> list[str]:
    pairs = zip(_segments(call), _segments(recorded), strict=False)
    found = [f"the path segment {quoted(ours)}" for ours, theirs in pairs if ours != theirs]
    names = dict.fromkeys(name for name, _ in sorted({*call.query} ^ {*recorded.query}))
    found += [f"the query parameter {quoted(name)}" for name in names]
    if _conditions(call) != _conditions(recorded):
        found.append("its headers")
    return found if equal(call.body, recorded.body) else [*found, "the body"]
