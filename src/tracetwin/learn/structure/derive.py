"""From a capture and a set of picks to the structure that follows from them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from tracetwin.core.messages import Exchange
from tracetwin.core.route import Route
from tracetwin.learn.structure.choices import Choice, Chooser, Name, Picks, Question
from tracetwin.learn.structure.failures import failure_options
from tracetwin.learn.structure.flaws import ignores_trailing_slashes, with_usual_slashes
from tracetwin.learn.structure.graphql import as_field_calls, type_names
from tracetwin.learn.structure.graphql_tools import with_documents
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.reads import lay_out_reads
from tracetwin.learn.structure.segments import Segments
from tracetwin.learn.structure.writes import Writes
from tracetwin.routes import Router, find_routes
from tracetwin.routes.finder import routes_of

Result = TypeVar("Result")


@dataclass(frozen=True)
class Structure:
    """One way to read a capture."""

    picks: Picks
    choices: dict[Name, Choice]  # all that were made on the way
    layout: Layout
    follows_the_paths: bool  # whether its routes are those that the paths suggest by themselves

    def former_routes(self, as_sent: Sequence[Exchange]) -> tuple[Route, ...]:
        """The routes that it replaces. Programs may call their tools by name, so those go on working."""
        tools = {route.tool for route in self.layout.routes}
        former = () if self.follows_the_paths else find_routes(as_sent)
        return tuple(replace(route, ordinals=()) for route in former if route.tool not in tools)


class Deriver:
    """Derives the structure for any picks. A stage is run again only if a pick that it depends on differs."""

    def __init__(self, exchanges: Sequence[Exchange]) -> None:
        self._any_slash = ignores_trailing_slashes(exchanges)
        self._recorded = with_usual_slashes(exchanges) if self._any_slash else exchanges
        self._exchanges, self._nested = as_field_calls(self._recorded)
        self._segments = Segments(self._exchanges)
        self._stages: dict[Hashable, tuple[Any, dict[Name, Choice]]] = {}

    def derive(self, picks: Picks) -> Structure:
        chooser = Chooser(picks)
        routed = self._stage(Question.SEGMENT, self._route, chooser)
        writes = self._stage(Question.ID, lambda own: Writes(lay_out_reads(routed, own)), chooser)
        layout = writes.lay_out(chooser)
        is_respelled = self._any_slash or any("field" in route.selector for route in layout.routes)
        is_revised = {route.template for route in layout.routes} != self._segments.as_found.keys()
        return Structure(picks, chooser.asked, layout, not (is_respelled or is_revised))

    def _stage(self, last: Question, run: Callable[[Chooser], Result], chooser: Chooser) -> Result:
        picks = {name: label for name, label in chooser.picks.items() if name[0] <= last}
        key = last, frozenset(picks.items())
        if key not in self._stages:
            own = Chooser(picks)
            self._stages[key] = run(own), own.asked
        result: Result = self._stages[key][0]
        chooser.asked |= self._stages[key][1]
        return result

    def _route(self, chooser: Chooser) -> Layout:
        options = partial(failure_options, self._exchanges)
        failed = chooser.choose(Question.FAILURE, "", options, range(len(self._exchanges)))
        exchanges = [replace(e, failed=True) if e.ordinal in failed else e for e in self._exchanges]
        routes = routes_of(self._segments.templates(chooser), exchanges)
        routes = with_documents(routes, self._recorded)
        routes = tuple(replace(route, any_slash=self._any_slash) for route in routes)
        router = Router(routes)
        parameters = [match[1] if (match := router.match(e.call)) else {} for e in exchanges]
        return Layout(
            exchanges, parameters, routes, nested=self._nested, type_names=type_names(self._recorded)
        )
