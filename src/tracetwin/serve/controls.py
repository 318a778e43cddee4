"""What a trainer or a test does to episodes over HTTP. Each control is one method of `Episode`."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from datetime import datetime, timedelta
from types import NoneType

from tracetwin.api import Twin
from tracetwin.core.errors import TracetwinError
from tracetwin.engine.documents import DOCUMENT_DEPTH
from tracetwin.engine.episode import Episode, Snapshot
from tracetwin.engine.faults import Fault
from tracetwin.serve.data_plane import MCP_PATH
from tracetwin.serve.registry import Hosted, Registry
from tracetwin.serve.wire import Rejection, Request, Response, json_response, require_method
from tracetwin.tasks import Task, grade
from tracetwin.tasks.playing import begin
from tracetwin.tasks.tier import on_tier_of
from tracetwin.values.data import Json, JsonObject, UnusableJsonError, kind, loads, quoted
from tracetwin.values.limits import MAX_SNAPSHOTS
from tracetwin.values.text import parse_query

# The arguments of `Twin.episode` that a client may give, and the type of each.
START_OPTIONS: dict[str, type] = {"seed": int, "state": dict}


@dataclass(frozen=True)
class Order:
    """One request to a control."""

    request: Request
    origin: str
    registry: Registry
    hosted: Hosted
    twin: Twin

    @property
    def episode(self) -> Episode:
        return self.hosted.episode

    def options(self, **accepted: type | tuple[type, ...]) -> JsonObject:
        """The members of the body, which may be empty."""
        try:
            given = loads(self.request.body, max_depth=DOCUMENT_DEPTH + 2) if self.request.body else {}
        except UnusableJsonError as error:
            raise TracetwinError(f"The body cannot be read: {error}.") from None
        _check_members(given, list(accepted), "The body")
        for name, value in given.items():
            types = accepted[name]
            if type(value) not in (types if isinstance(types, tuple) else (types,)):
                raise TracetwinError(f'"{name}" cannot be the {kind(value)} {quoted(value)}.')
        return dict(given)


def manage_episodes(order: Order, start: Callable[..., Episode]) -> Response:
    require_method(order.request, "GET", "POST")
    if order.request.method != "POST":
        return json_response(
            {"episodes": [describe(hosted, order.origin) for hosted in order.registry.all()]}
        )
    options = order.options(**START_OPTIONS, faults=list, task=dict)
    faults = _read_faults(options.pop("faults", []))
    task = Task.from_json(options.pop("task")) if "task" in options else None
    if task and "state" in options:
        raise TracetwinError('A task has its own start state. Send "task" or "state", and not both.')
    episode = begin(start(**{"seed": task.seed} | options), order.twin, task) if task else start(**options)
    episode.faults = faults
    return json_response(describe(order.registry.add(episode, task), order.origin), 201)


def control(order: Order, path: str) -> Response:
    if path not in CONTROLS:
        names = ", ".join(filter(None, CONTROLS))
        raise Rejection(404, "no-control", f"There is no control {quoted(path)}. The controls: {names}.")
    require_method(order.request, *CONTROLS[path])
    perform = CONTROLS[path]["GET" if order.request.method == "HEAD" else order.request.method]
    result = perform(order)
    return Response(204) if result is None else json_response(result, 201 if perform is _fork else 200)


def describe(hosted: Hosted, origin: str) -> JsonObject:
    return {
        "id": hosted.id,
        "url": origin + hosted.agent_prefix,
        "mcp_url": origin + hosted.agent_prefix + MCP_PATH,
        "control_url": origin + hosted.control_prefix,
        "calls": hosted.episode._log.length,
        "unanswered": hosted.episode.unanswered,
    }


def _delete(order: Order) -> None:
    if not order.hosted.id:
        raise TracetwinError("The default episode cannot be deleted. Reset it instead.")
    order.registry.remove(order.hosted)


def _fork(order: Order) -> Json:
    return describe(order.registry.add(order.episode.fork(), order.hosted.task), order.origin)


def _snapshot(order: Order) -> Json:
    snapshots = order.hosted.snapshots
    if len(snapshots) >= MAX_SNAPSHOTS:
        raise Rejection(429, "too-many-snapshots", f"An episode keeps at most {MAX_SNAPSHOTS} snapshots.")
    snapshots.append(order.episode.snapshot())
    return {"snapshot": len(snapshots)}


def _restore(order: Order) -> None:
    order.episode.restore(_find_snapshot(order, str(order.options(snapshot=int).get("snapshot"))))


def _diff(order: Order) -> Json:
    since = dict(parse_query(order.request.query)).get("since")
    return {"changes": order.episode.diff(None if since is None else _find_snapshot(order, since))}


def _find_snapshot(order: Order, wanted: str) -> Snapshot:
    for number, snapshot in enumerate(order.hosted.snapshots, 1):
        if str(number) == wanted:
            return snapshot
    raise Rejection(404, "no-snapshot", f"This episode has no snapshot {quoted(wanted)}.")


def _grade(order: Order) -> Json:
    options = order.options(task=dict, state=dict, answer=(str, int, float, bool, list, NoneType))
    task = Task.from_json(options["task"]) if "task" in options else order.hosted.task
    if task is None:
        raise TracetwinError('This episode was not started with a task. Send one as "task".')
    twin = on_tier_of(order.twin, order.episode)
    # A verifier sends back what data/get gave it, and only the episode knows which calls led there.
    is_own = "state" not in options or options["state"] == order.episode.state()
    outcome = grade(twin, task, order.episode if is_own else options["state"], options.get("answer"))
    return outcome.to_json() | {"mask": order.episode.unanswered > 0}


def _log(order: Order) -> Json:
    return {"log": order.episode.log, "unanswered": order.episode.unanswered}


def _replay(order: Order) -> None:
    order.episode.replay(order.options(log=list, unanswered=int).get("log", []))


def _clock(order: Order) -> Json:
    return {"now": order.episode.clock.isoformat()}


def _move_clock(order: Order) -> Json:
    options = order.options(now=str, advance=(int, float))
    try:
        moment = datetime.fromisoformat(options["now"]) if "now" in options else order.episode.clock
        order.episode.clock = moment + timedelta(seconds=options.get("advance", 0))
    except (ValueError, OverflowError):
        raise TracetwinError('Send "now" as an ISO 8601 moment, or "advance" in seconds.') from None
    return _clock(order)


def _faults(order: Order) -> Json:
    return {"faults": [asdict(fault) for fault in order.episode.faults]}


def _set_faults(order: Order) -> Json:
    order.episode.faults = _read_faults(order.options(faults=list).get("faults", []))
    return _faults(order)


def _read_faults(described: list[Json]) -> list[Fault]:
    for fault in described:
        _check_members(fault, [member.name for member in fields(Fault)], "A fault")
    return [Fault(**{"kind": None} | fault) for fault in described]


def _check_members(given: Json, accepted: list[str], what: str) -> None:
    if not isinstance(given, dict):
        raise TracetwinError(f"{what} must be a JSON object.")
    for name in given:
        if name not in accepted:
            raise TracetwinError(f"{what} has the member {quoted(name)}. It takes: {', '.join(accepted)}.")


CONTROLS: dict[str, dict[str, Callable[[Order], Json]]] = {
    "": {"GET": lambda order: describe(order.hosted, order.origin), "DELETE": _delete},
    "/state": {"GET": lambda order: order.episode.state()},
    "/reset": {"POST": lambda order: order.episode.reset()},
    "/snapshot": {"POST": _snapshot},
    "/restore": {"POST": _restore},
    "/fork": {"POST": _fork},
    "/diff": {"GET": _diff},
    "/grade": {"POST": _grade},
    "/log": {"GET": _log},
    "/replay": {"POST": _replay},
    "/clock": {"GET": _clock, "POST": _move_clock},
    "/faults": {"GET": _faults, "PUT": _set_faults},
}
