"""A learned model with overrides laid over it."""

from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from functools import partial

from tracetwin.core.messages import WRITE_METHODS, Answer, Call
from tracetwin.core.operation import Operation
from tracetwin.core.route import Route
from tracetwin.core.scene import Mint, Scene, Stop
from tracetwin.core.state import State
from tracetwin.core.verdict import Verdict
from tracetwin.engine.answering import Mode, respond, respond_by_model
from tracetwin.overrides.context import Context
from tracetwin.overrides.declaring import Declaration, Overrides, OverridesError
from tracetwin.overrides.parts import (
    FAILED,
    Function,
    HandledReply,
    HandlersChoice,
    OverriddenField,
    Witness,
    well_formed,
)
from tracetwin.routes import match_template, name_tool, parameters_of
from tracetwin.routes.templates import parse
from tracetwin.rules.fields.constant import Constant
from tracetwin.twin.model import Model
from tracetwin.values.data import quoted

_KINDS = ("field", "guard", "route")


class Overridden:
    """Episodes run `model`, and have their calls answered by `respond`."""

    def __init__(self, learned: Model, overrides: Overrides) -> None:
        functions = [Function(overrides, index) for index in range(len(overrides._declarations))]
        by_kind = {kind: [each for each in functions if each.declaration.kind == kind] for kind in _KINDS}
        _check_distinct(each.declaration for each in (*by_kind["field"], *by_kind["route"]))
        self.overrides, self.model = overrides, learned
        for function in by_kind["field"]:
            self.model = _with_field(self.model, function)
        self._with_learned_routes = self.model
        for function in by_kind["route"]:
            self.model = _with_handler(self.model, function)
        self._guards: dict[str, list[Function]] = {}
        for function in by_kind["guard"]:
            if not (routes := _routes_named(self.model, function.declaration)):
                lines = [f"{route.method} {route.template}" for route in self.model.routes]
                raise _unknown(function.declaration, "route", " ".join(function.declaration.subject), lines)
            for route in routes:
                self._guards.setdefault(route.tool, []).append(function)

    def guards(self, tool: str) -> bool:
        return tool in self._guards

    def respond(self, state: State, call: Call, mint: Mint, mode: Mode) -> tuple[State, Answer]:
        learned = partial(respond, self._with_learned_routes, mode=replace(mode, overrides=None))
        witness = Witness(mint, learned)
        try:
            self._guard(state, call, witness)
            state, answer = respond_by_model(self.model, state, call, witness, mode)
        except Stop as stop:
            answer = stop.answer
        if isinstance(mint, Witness):  # the call is one of a batch
            mint.used |= witness.used
        if not witness.used or (answer.refusal and answer.refusal.code != FAILED):
            return state, answer
        places = [self.overrides._declarations[index].place for index in witness.used]
        provenance = answer.provenance | {"overrides": places}
        return state, replace(
            answer, provenance=provenance, source="refused" if answer.refusal else "override"
        )

    def _guard(self, state: State, call: Call, witness: Witness) -> None:
        match = self.model.router.match(call) if self._guards else None
        for function in self._guards.get(match[0].tool, ()) if match else ():
            parameters = match_template(function.declaration.subject[1], call.path) or {}
            scene = Scene(self.model.schema, state, call, parameters, witness, witness.now(state))
            with function.running(scene) as guard:
                if (given := guard(Context(scene))) is not None:
                    raise Stop(well_formed(given))
            witness.used.clear()  # a guard that lets a call through has no part in its answer


def _with_field(model: Model, function: Function) -> Model:
    name, cell = function.declaration.subject
    if name not in model.schema.types:
        raise _unknown(function.declaration, "type", name, model.schema.types)
    type = model.schema.types[name]
    if cell == type.id_field:
        raise OverridesError(f"{function.declaration} is an id, which cannot be worked out when read.")
    held = dict.fromkeys(each for row in model.initial.tables[name] for each in (*row.cells, *type.formulas))
    if held and cell not in held:
        raise _unknown(function.declaration, "field", cell, held)
    formulas = type.formulas | {cell: OverriddenField(function, cell, type.formulas.get(cell))}
    types = model.schema.types | {name: replace(type, formulas=formulas)}
    return replace(model, schema=replace(model.schema, types=types))


def _with_handler(model: Model, function: Function) -> Model:
    declaration = function.declaration
    method, template = declaration.subject
    new = Route(name_tool(method, template, model.route_of), method, template, parameters_of(template))
    for route in _routes_named(model, declaration) or [new]:
        model = _handling(model, function, route)
    return model


def _handling(model: Model, function: Function, route: Route) -> Model:
    old = model.verdict_of.get(route.tool)
    writes = old.writes if old else route.method in WRITE_METHODS
    type = old.type if old else None
    takes_a_body = {"type": ["object", "array"]} if route.method in ("POST", "PUT", "PATCH") else {}
    schema = function.declaration.body_schema or ({} if route.ordinals else takes_a_body)
    operation = Operation(
        route.tool,
        "handled-write" if writes else "handled",
        type or "",
        HandlersChoice(schema),
        HandledReply(200, "", Constant(None), function=function),
    )
    verdict = Verdict(route.tool, writes, "override", True, type, ordinals=route.ordinals)
    return replace(
        model,
        routes=tuple((model.route_of | {route.tool: route}).values()),
        verdicts=tuple((model.verdict_of | {route.tool: verdict}).values()),
        operations=(*(each for each in model.operations if each.tool != route.tool), operation),
    )


def _routes_named(model: Model, declaration: Declaration) -> list[Route]:
    """A rebuild may name a route's parameters otherwise, so their names do not count."""
    method, template = declaration.subject
    return [
        each for each in model.routes if (each.method, _shape(each.template)) == (method, _shape(template))
    ]


def _shape(template: str) -> list[object]:
    return [part if isinstance(part, str) else part._replace(name="") for part in parse(template)]


def _check_distinct(declarations: Iterable[Declaration]) -> None:
    first: dict[object, Declaration] = {}
    for declaration in declarations:
        owner, name = declaration.subject
        if (earlier := first.setdefault((owner, *_shape(name)), declaration)) is not declaration:
            raise OverridesError(f"{declaration} is already overridden, at {earlier.place}.")


def _unknown(declaration: Declaration, what: str, name: str, known: Iterable[str]) -> OverridesError:
    close = get_close_matches(name, list(known), n=1, cutoff=0.3)
    hint = f" The nearest is {quoted(close[0])}." if close else ""
    return OverridesError(f"{declaration.place}: The twin has no {what} {quoted(name)}.{hint}")
