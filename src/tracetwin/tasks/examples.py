"""The recorded calls, played to the twin. What each did to the state is all that tasks know of a tool."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from tracetwin.api import Twin
from tracetwin.core.messages import Call, Exchange
from tracetwin.core.state import State
from tracetwin.engine.catalog import Tool
from tracetwin.engine.episode import Episode
from tracetwin.gate.rehearsal import rehearse
from tracetwin.routes import ArgumentError, to_arguments
from tracetwin.routes.graphql_fields import root_fields
from tracetwin.tasks.playing import Played, attempt
from tracetwin.twin.model import Model
from tracetwin.values.data import JsonObject

_EXAMPLES_PER_TOOL = 24

_Found = TypeVar("_Found")


def once_per_twin(function: Callable[[Twin], _Found]) -> Callable[[Twin], _Found]:
    results: WeakKeyDictionary[Twin, _Found] = WeakKeyDictionary()

    @wraps(function)
    def cached(twin: Twin) -> _Found:
        if twin not in results:
            results[twin] = function(twin)
        return results[twin]

    return cached


@once_per_twin
def examples_of(twin: Twin) -> dict[str, list[Played]]:
    """Each tool's recorded calls that the twin accepts, in the state that each was made in."""
    episode = twin.episode()
    model = episode._model
    examples: dict[str, list[Played]] = {name: [] for name in episode._tools}
    for step in rehearse(model, model.exchanges, episode._mode):
        tool = episode._tools.get(step.tool or "")
        is_wanted = tool and step.exchange.succeeded and len(examples[tool.name]) < _EXAMPLES_PER_TOOL
        if tool and is_wanted and (arguments := _arguments(tool, step.exchange.call)) is not None:
            played = attempt(episode_at(twin, step.before), tool.name, arguments)
            examples[tool.name] += [played] if played.succeeded else []
    return examples


def episode_at(twin: Twin, state: State) -> Episode:
    episode = twin.episode()
    episode._state = state
    return episode


def again(twin: Twin, played: Played, arguments: JsonObject | None = None) -> Played:
    """A call once more from the same state, perhaps with other arguments."""
    sent = played.arguments if arguments is None else arguments
    return replace(attempt(episode_at(twin, played.before), played.tool, sent), twin=played.twin)


def recorded(model: Model, tool: Tool, *, accepted: bool = True) -> list[JsonObject]:
    """The arguments of a tool's recorded calls: those that the application accepted, or the others."""
    exchanges = (model.exchanges[ordinal] for ordinal in tool.route.ordinals)
    calls = (exchange.call for exchange in exchanges if _was_accepted(exchange) == accepted)
    return [arguments for call in calls if (arguments := _arguments(tool, call)) is not None]


def _was_accepted(exchange: Exchange) -> bool:
    return exchange.succeeded or 300 <= exchange.answer.status < 400


def _arguments(tool: Tool, call: Call) -> JsonObject | None:
    """A tool for a GraphQL field has its own document, and takes the field's arguments as its variables."""
    if "field" in tool.route.selector and "default:query" in tool.route.selector:
        fields = root_fields(call)
        variables = fields[0].selected.arguments if len(fields) == 1 else None
        return None if variables is None else {"body": {"variables": variables}} if variables else {}
    try:
        return to_arguments(tool.route, call, query=tool.query, headers=tool.headers)
    except ArgumentError:
        return None
