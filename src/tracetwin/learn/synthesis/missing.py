"""What the application answers when a call names an entity that is not there."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from tracetwin.core.context import EvalContext, Stop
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
from tracetwin.learn.structure.arguments import is_aimed_by_a_filter
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.variants import Shape, shape_of
from tracetwin.learn.synthesis.explain import Explainer
from tracetwin.learn.synthesis.guards.wording import Wording, reproduces
from tracetwin.learn.synthesis.replies import Unexplained, learn_reply
from tracetwin.values import pointers
from tracetwin.values.data import Json, is_empty
from tracetwin.values.text import decode_segment

_MAX_ABSENCES = 30  # an answer is checked against so many, the latest ones
_REJECTIONS = (400, 403, 404, 410, 422)
_CONFLICTS = (400, 409, 412)


@dataclass(frozen=True)
class _Absence:
    """A recorded call that named a missing entity."""

    case: RecordedCall  # whose context is the one to word the answer in
    route: Route
    type: str
    address: tuple[tuple[str, ...], list[str]]  # the pointers, and the values that the call gave them
    is_below: bool  # whether the route's path goes on past the entity


@dataclass
class MissingLearner:
    layout: Layout
    schema: Schema
    explainer: Explainer
    _replies: dict[tuple[tuple[int, ...], str], Reply | None] = field(default_factory=dict)

    def complete(self, address: One, route: Route, place: Shape | None) -> One:
        """The address with its answers. `place` is the part of the route's path that names the entity."""
        if own := list(self._absences(address, route)):
            return replace(address, missing=self._own_answers(address, own))
        deletes_it = route.method == "DELETE" and place in (None, shape_of(route.template))
        is_a_filter = any(is_aimed_by_a_filter(exchange.call) for exchange in self.layout.recorded(route))
        if is_a_filter or (deletes_it and self._may_not_mind(address.type)):
            return replace(address, may_not_mind=True)
        why = f"No recorded call of this route named a missing one of the {address.type}."
        if place is None and any(v.route is route and v.elements is not None for v in self.layout.variants):
            return address
        if place is None and (null := self._null_result(route)):
            return replace(address, missing=Missing(null, assumption=why))
        for like, is_evidence in self._precedents(address.type, route, place):
            if like and is_evidence and place:
                return replace(address, missing=self._own_answers(address, like))
            if reply := self._reply(like, address.type):
                return replace(address, missing=Missing(reply, assumption=None if is_evidence else why))
        return address

    def taken(self, address: One, route: Route) -> Reply | None:
        """The error for a create at the path of an entity that exists, if each such call got a conflict."""
        found = []
        for exchange in self.layout.recorded(route):
            context = self.explainer.history.context(self.schema, exchange.ordinal)
            with suppress(Stop):
                found += [_named(address, route, exchange, context)] if address.find(context) else []
        is_always_rejected = all(named.case.exchange.answer.status in _CONFLICTS for named in found)
        return self._reply(found, address.type) if is_always_rejected else None

    def in_bulk(self, address: Several, route: Route) -> Several:
        """The address, with the status for a call that names a missing entity among others."""
        recorded, sightings = self.layout.recorded(route), self.explainer.history.sightings
        for exchange in recorded:
            if exchange.answer.status in _REJECTIONS and self._names_a_missing_one(address, exchange):
                return replace(address, missing_status=exchange.answer.status)
        # An answer that reports on the call as a whole leaves room for ids that were passed over.
        answered = (sample for sample in recorded if sample.succeeded and not is_empty(sample.answer.body))
        reports = any(not sightings.get(sample.ordinal) for sample in answered)
        return replace(address, missing_status=NOT_KNOWN) if reports else address

    def _may_not_mind(self, type: str) -> bool:
        """A store whose writes create or replace is often as lenient with a delete, unless one failed."""
        history = self.explainer.history
        writes = {
            (history.tools[ordinal], target.kind)
            for ordinal, targets in history.targets.items()
            for target in targets
            if target.type == type
        }
        upserts = any((tool, "create") in writes for tool, kind in writes if kind == "update")
        errors = (absence for absences in self._errors.values() for absence in absences)
        return upserts and not any(absence.route.method == "DELETE" for absence in errors)

    def _precedents(
        self, type: str, route: Route, place: Shape | None
    ) -> Iterator[tuple[list[_Absence], bool]]:
        """Other routes' errors, the nearest first, each group with whether it is evidence for this route."""
        of_the_type = self._errors.get(type, [])
        items = [absence for absence in of_the_type if not absence.is_below]
        below = [absence for absence in of_the_type if absence.is_below]
        reads = [absence for absence in items if absence.route.method == "GET"] or items
        if place not in (None, shape_of(route.template)):
            # Where two routes agree, the parent is looked up first.
            yield below, len({absence.route.tool for absence in below}) > 1 and bool(self._reply(below, type))
        elif place:
            yield [absence for absence in reads if shape_of(absence.route.template) == place], True
        if place is None:
            # Where the errors of two types differ in their names alone, all are worded so.
            alike = [
                found for errors in self._errors.values() for found in errors if not found.route.parameters
            ]
            yield alike, len({absence.type for absence in alike}) > 1
        yield reads, False
        yield below, False
        depth = self.schema.types[type].collection_template.count("{")
        for other in sorted(self._errors, key=lambda name: abs(len(self.schema.types[name].scope) - depth)):
            of_items = (absence for absence in self._errors[other] if not absence.is_below)
            yield [found for found in of_items if found.case.exchange.answer.status in (200, 404)], False

    @cached_property
    def _errors(self) -> dict[str, list[_Absence]]:
        """By type, the errors for a missing entity on any route that names one."""
        found: dict[int, _Absence] = {}
        for route in self.layout.routes:
            parents: tuple[One, ...] = ()
            for place in self.layout.places_along(shape_of(route.template)):
                parents += (One(place.resource.name, place.bindings(route), parents),)
                found |= {
                    absence.case.exchange.ordinal: absence for absence in self._absences(parents[-1], route)
                }
        for variant in self.layout.variants:
            if (
                variant.addressed
                and variant.resource
                and variant.elements is None
                and not variant.route.parameters
            ):
                absences = self._absences(One(variant.resource.name, variant.bindings), variant.route)
                found |= {absence.case.exchange.ordinal: absence for absence in absences}
        errors: dict[str, list[_Absence]] = {}
        for _, absence in sorted(found.items()):
            if not absence.case.exchange.succeeded:
                errors.setdefault(absence.type, []).append(absence)
        return errors

    def _own_answers(self, address: One, absences: list[_Absence]) -> Missing | None:
        """One answer for all, or one for the entities that were deleted and one for the others."""
        if reply := self._reply(absences, address.type):
            return Missing(reply)
        ever = Table(self.explainer.history.rows[address.type])
        never = self._reply([found for found in absences if not ever.count(*found.address)], address.type)
        gone = self._reply([found for found in absences if ever.count(*found.address)], address.type)
        if never and gone:
            return Missing(never, gone)
        latest = absences[-1].case.exchange.answer.status
        cases = [absence.case for absence in absences if absence.case.exchange.answer.status == latest]
        with suppress(Unexplained):
            return Missing(learn_reply(self.explainer, self.schema.types[address.type], cases))
        return None

    def _reply(self, absences: list[_Absence], type: str) -> Reply | None:
        """One that gives all of these answers, reworded for a type."""
        absences = absences[-_MAX_ABSENCES:]
        key = (tuple(absence.case.exchange.ordinal for absence in absences), type)
        if absences and key not in self._replies:
            # Short ids stand in a text by chance, so the longest is the one to go by.
            model = max(absences[::-1], key=lambda absence: len(absence.case.exchange.call.path))
            exchange = model.case.exchange
            wording = Wording(model.case.context, exchange, exchange.answer, self.explainer.explain)
            names = {type, *(absence.type for absence in absences)}
            replies = {name: replace(wording, renames={model.type: name}).reply() for name in names}
            fits = all(reproduces(replies[a.type], a.case.context, a.case.exchange.answer) for a in absences)
            self._replies[key] = replies[type] if fits else None
        return self._replies.get(key)

    def _absences(self, address: One, route: Route) -> Iterator[_Absence]:
        for exchange in self.layout.recorded(route):
            if is_absence(exchange) or exchange.ordinal in self.layout.idle:
                context = self.explainer.history.context(self.schema, exchange.ordinal)
                with suppress(Stop):
                    if not address.find(context) and all(parent.find(context) for parent in address.parents):
                        yield _named(address, route, exchange, context)

    def _null_result(self, route: Route) -> Reply | None:
        """Where other operations on the path answer with a null in the entity's place, so would this one."""
        shown = next((exchange for exchange in self.layout.recorded(route) if exchange.succeeded), None)
        siblings = self.layout.routes_at(shape_of(route.template))
        answers = (exchange.answer.body for sibling in siblings for exchange in self.layout.recorded(sibling))
        if not (shown and (at := _only_result(shown.answer.body)) and any(map(_is_a_null_result, answers))):
            return None
        body = Constant(pointers.put({"data": {}}, at, None))
        return Reply(shown.answer.status, shown.answer.content_type, body, ordinal=shown.ordinal)

    def _names_a_missing_one(self, address: Several, exchange: Exchange) -> bool:
        try:
            list(address.locate(self.explainer.history.context(self.schema, exchange.ordinal)))
        except Stop as stop:
            return stop.answer.refusal is not None and stop.answer.refusal.code == "missing-entity"
        return False


def _named(address: One, route: Route, exchange: Exchange, context: EvalContext) -> _Absence:
    values = bound_values(address.bindings, context)
    is_last = bool(values) and decode_segment(context.call.path).rstrip("/").endswith(values[-1])
    case, is_below = RecordedCall(exchange, lacking(context, values)), bool(route.parameters) and not is_last
    return _Absence(case, route, address.type, (tuple(address.bindings), values), is_below)


def _only_result(body: Json) -> str | None:
    """The place of the result, in an answer such as `{"data": {"book": …}}`."""
    data = body.get("data") if isinstance(body, dict) and len(body) == 1 else None
    return pointers.child("/data", next(iter(data))) if isinstance(data, dict) and len(data) == 1 else None


def _is_a_null_result(body: Json) -> bool:
    return (at := _only_result(body)) is not None and pointers.get(body, at) is None
