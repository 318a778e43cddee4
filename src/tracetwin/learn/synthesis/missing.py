"""What the application answers when a call names an entity that is not there."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from tracetwin.core.context import Stop
from tracetwin.core.evidence import RecordedCall
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Reply
from tracetwin.core.route import Route
from tracetwin.core.schema import Schema
from tracetwin.core.state import Table
from tracetwin.language.addresses.one import Missing, One, bound_values
from tracetwin.language.addresses.several import Several
from tracetwin.language.guards.errors import lacking
from tracetwin.language.guards.rejects import NOT_KNOWN
from tracetwin.language.inputs import Constant
from tracetwin.learn.history.entities import is_absence
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.variants import Shape, shape_of
from tracetwin.learn.synthesis.explain import Explainer
from tracetwin.learn.synthesis.guards.wording import Wording, reproduces
from tracetwin.learn.synthesis.replies import Unexplained, learn_reply
from tracetwin.values import pointers
from tracetwin.values.data import Json, is_empty

# An answer is checked against so many absences, the latest ones.
_MAX_ABSENCES = 30
_REJECTIONS = (400, 403, 404, 410, 422)
_CONFLICTS = (409, 412)


@dataclass(frozen=True)
class _Absence:
    """A recorded call that named a missing entity."""

    case: RecordedCall  # whose context is the one to word the answer in
    route: Route
    type: str
    deleted: bool

    @property
    def is_an_error(self) -> bool:
        return not self.case.exchange.succeeded


@dataclass
class MissingLearner:
    layout: Layout
    schema: Schema
    explainer: Explainer
    _by_place: dict[Shape, list[_Absence]] = field(default_factory=dict)
    _ever: dict[str, Table] = field(default_factory=dict)  # every row that a type ever had
    _answers: dict[tuple[tuple[int, ...], str], Reply | None] = field(default_factory=dict)

    def complete(self, address: One, route: Route, place: Shape | None) -> One:
        """The address with its answers. `place` is the part of the route's path that names the entity."""
        if own := self._absences(address, route):
            return self._answering(address, own)
        if place is None:
            with_a_null = self._with_a_null(address, route)
            is_bulk = any(
                variant.route is route and variant.elements is not None for variant in self.layout.variants
            )
            return with_a_null if with_a_null.missing or is_bulk else self._like_other_reads(address)
        others = self._at(place)
        items = [absence for absence in others if shape_of(absence.route.template) == place]
        items = [absence for absence in items if absence.route.method == "GET"] or items
        below = [absence for absence in others if shape_of(absence.route.template) != place]
        if shape_of(route.template) == place:
            if errors := [absence for absence in items if absence.is_an_error]:
                return self._answering(address, errors)
        elif len({absence.route.tool for absence in below}) > 1 and self._reply(below, address.type):
            return self._answering(address, below)  # two routes agree, so the parent is looked up first
        for like in (below, items, *self._of_other_types(place)):
            errors = [absence for absence in like if absence.is_an_error]
            if reply := self._reply(errors, address.type):
                return replace(address, missing=Missing(reply, assumption=_unshown(address.type)))
        return address

    def _like_other_reads(self, address: One) -> One:
        """Where no path names the entity, the error of its type's item read, or else of another's."""
        reads = [
            variant
            for variant in self.layout.variants
            if variant.addressed and not variant.writes and variant.resource
        ]
        for variant in sorted(
            reads, key=lambda variant: bool(variant.resource and variant.resource.name != address.type)
        ):
            assert variant.resource
            absences = self._absences(One(variant.resource.name, variant.bindings), variant.route)
            if reply := self._reply([found for found in absences if found.is_an_error], address.type):
                return replace(address, missing=Missing(reply, assumption=_unshown(address.type)))
        return address

    def _with_a_null(self, address: One, route: Route) -> One:
        """Where other operations on the path answer with a null in the entity's place, so would this one."""
        shown = next((exchange for exchange in self.layout.recorded(route) if exchange.succeeded), None)
        at = shown and _only_result(shown.answer.body)
        siblings = (other for other in self.layout.routes if other.template == route.template)
        answers = (exchange.answer.body for sibling in siblings for exchange in self.layout.recorded(sibling))
        if not (shown and at and any(map(_is_a_null_result, answers))):
            return address
        body = Constant(pointers.put({"data": {}}, at, None))
        reply = Reply(shown.answer.status, shown.answer.content_type, body, ordinal=shown.ordinal)
        return replace(address, missing=Missing(reply, assumption=_unshown(address.type)))

    def taken(self, address: One, route: Route) -> Reply | None:
        """The error for a create at the path of an entity that exists, if each such call got it."""
        cases = []
        for exchange in self.layout.recorded(route):
            context = self.explainer.history.context(self.schema, exchange.ordinal)
            with suppress(Stop):
                if address.find(context):
                    cases.append(
                        RecordedCall(exchange, lacking(context, bound_values(address.bindings, context)))
                    )
        if not all(case.exchange.answer.status in _CONFLICTS for case in cases):
            return None
        return self._reply([_Absence(case, route, address.type, False) for case in cases], address.type)

    def in_bulk(self, address: Several, route: Route) -> Several:
        """The address, with the status for a call that names a missing entity among others."""
        recorded, history = self.layout.recorded(route), self.explainer.history
        for exchange in recorded:
            if exchange.answer.status in _REJECTIONS and self._names_a_missing_one(address, exchange):
                return replace(address, missing_status=exchange.answer.status)
        # An answer that reports on the call as a whole leaves room for ids that were passed over.
        reports = any(
            sample.succeeded
            and not is_empty(sample.answer.body)
            and not history.sightings.get(sample.ordinal)
            for sample in recorded
        )
        return replace(address, missing_status=NOT_KNOWN) if reports else address

    def _names_a_missing_one(self, address: Several, exchange: Exchange) -> bool:
        try:
            list(address.locate(self.explainer.history.context(self.schema, exchange.ordinal)))
        except Stop as stop:
            return stop.answer.refusal is not None and stop.answer.refusal.code == "missing-entity"
        return False

    def _answering(self, address: One, absences: list[_Absence]) -> One:
        if reply := self._reply(absences, address.type):
            return replace(address, missing=Missing(reply))
        never, deleted = (
            [absence for absence in absences if absence.deleted is wanted] for wanted in (False, True)
        )
        reply, gone = self._reply(never, address.type), self._reply(deleted, address.type)
        if reply and gone:
            return replace(address, missing=Missing(reply, gone))
        latest = absences[-1].case.exchange.answer.status
        cases = [absence.case for absence in absences if absence.case.exchange.answer.status == latest]
        try:
            reply = learn_reply(self.explainer, self.schema.types[address.type], cases)
        except Unexplained:
            return address
        return replace(address, missing=Missing(reply))

    def _reply(self, absences: list[_Absence], type: str) -> Reply | None:
        """One that gives all of these answers, reworded for a type."""
        absences = absences[-_MAX_ABSENCES:]
        key = (tuple(absence.case.exchange.ordinal for absence in absences), type)
        if key not in self._answers:
            # Short ids stand in a text by chance, so the longest is the one to go by.
            model = max(
                absences[::-1], key=lambda absence: len(absence.case.exchange.call.path), default=None
            )
            self._answers[key] = self._worded(model, absences, type) if model else None
        return self._answers[key]

    def _worded(self, model: _Absence, absences: list[_Absence], type: str) -> Reply | None:
        exchange, context = model.case.exchange, model.case.context
        wording = Wording(context, exchange, exchange.answer, self.explainer.explain)
        reply = wording.reply()
        if all(reproduces(reply, absence.case.context, absence.case.exchange.answer) for absence in absences):
            return replace(wording, renames={model.type: type}).reply()
        return None

    def _of_other_types(self, place: Shape) -> list[list[_Absence]]:
        """The errors for each other kind of entity, those with the nearest paths first."""

        def distance(other: Shape) -> tuple[int, int]:
            shared = next(
                (n for n, pair in enumerate(zip(place, other, strict=False)) if len(set(pair)) > 1), 0
            )
            return abs(len(other) - len(place)), -shared

        return [
            [
                absence
                for absence in self._at(other)
                if absence.is_an_error and absence.case.exchange.answer.status in (200, 404)
                if shape_of(absence.route.template) == other
            ]
            for other in sorted(self.layout.places, key=distance)
            if other != place
        ]

    def _at(self, place: Shape) -> list[_Absence]:
        """The absences of one kind of entity, on all the routes whose paths run through it."""
        if place not in self._by_place:
            routes = (
                route for route in self.layout.routes if shape_of(route.template)[: len(place)] == place
            )
            found = [
                absence for route in routes for absence in self._absences(self._bare(route, place), route)
            ]
            self._by_place[place] = sorted(found, key=lambda absence: absence.case.exchange.ordinal)
        return self._by_place[place]

    def _bare(self, route: Route, shape: Shape) -> One:
        parents: tuple[One, ...] = ()
        for end in range(1, len(shape) + 1):
            if place := self.layout.places.get(shape[:end]):
                parents += (One(place.resource.name, place.bindings(route), parents),)
        return parents[-1]

    def _absences(self, address: One, route: Route) -> list[_Absence]:
        absences, history = [], self.explainer.history
        for exchange in self.layout.recorded(route):
            if not is_absence(exchange) and exchange.ordinal not in self.layout.idle:
                continue
            context = history.context(self.schema, exchange.ordinal)
            try:
                if address.find(context) or not all(parent.find(context) for parent in address.parents):
                    continue
                values = bound_values(address.bindings, context)
            except Stop:
                continue
            case = RecordedCall(exchange, lacking(context, values))
            absences.append(_Absence(case, route, address.type, self._once_held(address, values)))
        return absences

    def _once_held(self, address: One, values: list[str]) -> bool:
        if address.type not in self._ever:
            self._ever[address.type] = Table(self.explainer.history.rows[address.type])
        return self._ever[address.type].count(tuple(address.bindings), values) > 0


def _unshown(type: str) -> str:
    return f"No recorded call of this route named a missing one of the {type}."


def _only_result(body: Json) -> str | None:
    """The place of the result, in an answer such as `{"data": {"book": …}}`."""
    data = body.get("data") if isinstance(body, dict) and len(body) == 1 else None
    return pointers.child("/data", next(iter(data))) if isinstance(data, dict) and len(data) == 1 else None


def _is_a_null_result(body: Json) -> bool:
    return (at := _only_result(body)) is not None and pointers.get(body, at) is None
