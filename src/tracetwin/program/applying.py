"""A learned model with programs laid over it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from tracetwin.core.context import EvalContext, Stop, ValueSource
from tracetwin.core.messages import Answer, Call, Refusal, refusing
from tracetwin.core.state import State
from tracetwin.engine.answering import Mode, respond, respond_by_model
from tracetwin.engine.catalog import Tool
from tracetwin.engine.documents import fields_by_type, to_document
from tracetwin.engine.run import run
from tracetwin.program.context import Context, well_formed
from tracetwin.program.declarations import OverridesError, ToolSpec, TypeDeclaration, no_such
from tracetwin.program.handlers import covered_routes, routes_named, shape, with_handlers
from tracetwin.program.overrides import Overrides
from tracetwin.program.parts import Function, OverriddenField, Witness
from tracetwin.program.takeover import taken_over, unused_types, without_types
from tracetwin.program.types import Seeds, counters_type, with_types
from tracetwin.routes import match_template
from tracetwin.twin.model import Model


class Program:
    """Episodes run `model`, and have their calls answered by `respond`."""

    def __init__(
        self,
        learned: Model,
        own: Overrides | None,
        extra: Overrides | None = None,
        seeds: Seeds | None = None,
    ) -> None:
        """`own` is a folder's program, which `extra` overrides. `seeds` stands in for the learned rows."""
        self.learned, self.own, self.extra, self.seeds = learned, own, extra, seeds
        self.given = given = [overrides for overrides in (own, extra) if overrides]
        fields, guards, handlers = (_functions(given, kind) for kind in ("field", "guard", "route"))
        types = _types(given)
        has_entities = any(declaration.graded for declaration in types)
        covered = covered_routes(
            learned, [handler.declaration for handler in handlers], by_calls=has_entities
        )
        taken = learned.schema.types.keys() & {declaration.name for declaration in types}
        if has_entities:
            taken |= _taken_with(learned, covered) - _kept(learned, given, fields)
        if seeds is None:
            seeds = fields_by_type(to_document(learned, learned.initial)) if taken else {}
        base, self.refused = without_types(learned, taken, covered) if taken else (learned, {})
        base = with_types(base, types, seeds)

        # What is graded is what is stored, and not what a field's function makes of it.
        self.stored, self.handlers = with_handlers(base, handlers, covered)
        for function in fields:
            base = _with_field(base, function)
        self._with_learned_routes = base
        self.model = replace(self.stored, schema=base.schema) if fields else self.stored
        self._guards: dict[str, list[Function]] = {}
        for function in guards:
            for route in routes_named(self.model, function.declaration, required=True):
                self._guards.setdefault(route.tool, []).append(function)

    def guards(self, tool: str) -> bool:
        return tool in self._guards

    @property
    def unchecked(self) -> set[str]:
        """The places of the functions that may contradict the recording."""
        declarations = (declaration for overrides in self.given for declaration, _ in overrides._functions)
        return {declaration.place for declaration in declarations if not declaration.checked}

    def described(self, tools: dict[str, Tool]) -> dict[str, Tool]:
        """The tools, with what their handlers say of them."""
        described = {}
        for name, tool in tools.items():
            spec = self.handlers[name].declaration.tool if name in self.handlers else ToolSpec()
            if spec.offered:
                description = spec.description or tool.description
                described[name] = replace(tool, description=description, sent_headers=spec.headers)
        return described

    def respond(
        self, state: State, call: Call, value_source: ValueSource, mode: Mode
    ) -> tuple[State, Answer]:
        witness = Witness(value_source, partial(self._respond_as_learned, mode))
        try:
            state, answer = self._respond(state, call, witness, mode)
        except Stop as stop:
            answer = stop.answer
        if isinstance(value_source, Witness):  # the call is one of a batch
            value_source.used |= witness.used
        if not witness.used:
            return state, answer
        provenance = answer.provenance | {"overrides": list(witness.used)}
        return state, replace(
            answer, provenance=provenance, source="refused" if answer.refusal else "override"
        )

    def _respond_as_learned(
        self, mode: Mode, state: State, call: Call, value_source: ValueSource
    ) -> tuple[State, Answer]:
        return respond(self._with_learned_routes, state, call, value_source, replace(mode, overrides=None))

    def _respond(self, state: State, call: Call, witness: Witness, mode: Mode) -> tuple[State, Answer]:
        match = self.model.router.match(call)
        tool = match[0].tool if match else ""
        self._guard(tool, state, call, witness)
        if tool in self.refused:
            return state, refusing(Refusal("taken-over", taken_over(self.refused[tool])))
        if tool not in self.handlers or mode.replay_only:
            return respond_by_model(self.model, state, call, witness, mode)
        # A handler has the last word: no recording stands in when it refuses or fails.
        outcome = run(self.model.schema, self.model.operations_of[tool], state, call, {}, witness)
        return outcome.state, outcome.answer

    def _guard(self, tool: str, state: State, call: Call, witness: Witness) -> None:
        for function in self._guards.get(tool, ()):
            parameters = match_template(function.declaration.subject[1], call.path) or {}
            context = EvalContext(self.model.schema, state, call, parameters, witness, witness.now(state))
            with function.running(context) as guard:
                if (given := guard(Context(context))) is not None:
                    raise Stop(well_formed(given))
            witness.used.clear()  # a guard that lets a call through has no part in its answer


def _functions(given: Iterable[Overrides], kind: str) -> list[Function]:
    """The functions of one kind. Guards add up, and of the others there is one for each subject."""
    by_subject: dict[object, Function] = {}
    for overrides in given:
        for index, (declaration, _) in enumerate(overrides._functions):
            if declaration.kind != kind:
                continue
            function, (owner, name) = Function(overrides, index), declaration.subject
            subject = function if kind == "guard" else (owner, shape(name), *declaration.selector.items())
            if (earlier := by_subject.get(subject)) and earlier.overrides is overrides:
                raise OverridesError(f"{declaration} is already overridden, at {earlier.declaration.place}.")
            by_subject[subject] = function
    return list(by_subject.values())


def _types(given: Sequence[Overrides]) -> list[TypeDeclaration]:
    by_name: dict[str, TypeDeclaration] = {}
    for declaration in (declaration for overrides in given for declaration in overrides._types):
        if (earlier := by_name.setdefault(declaration.name, declaration)) is not declaration:
            raise OverridesError(f"{declaration.place}: The {earlier.name} are declared at {earlier.place}.")
    starts = {name: start for overrides in given for name, start in overrides._counters.items()}
    return [*by_name.values(), *([counters_type(starts)] if starts else [])]


def _taken_with(learned: Model, covered: set[str]) -> set[str]:
    """The learned types that would fall behind a program that handles these tools with types of its own."""
    types = {learned.verdict_of[tool].type for tool in covered}
    for operation in (operation for tool in covered for operation in learned.operations_of[tool]):
        types.update(type for effect in operation.effects for type, _ in effect.accounts_for())
        if operation.kind == "delete":  # whatever refers to the entity may be deleted or unlinked
            types.update(reference.type for reference in learned.schema.references_to(operation.type))
    return {name for name in learned.schema.types if name in types} | unused_types(learned, covered)


def _kept(learned: Model, given: Iterable[Overrides], fields: Iterable[Function]) -> set[str]:
    kept = {name: place for overrides in given for name, place in overrides._kept.items()}
    for name, place in kept.items():
        if name not in learned.schema.types:
            raise no_such(place, "learned type", name, learned.schema.types)
    return {*kept, *(function.declaration.subject[0] for function in fields)}


def _with_field(model: Model, function: Function) -> Model:
    declaration = function.declaration
    name, cell = declaration.subject
    if name not in model.schema.types:
        raise no_such(declaration.place, "type", name, model.schema.types)
    type = model.schema.types[name]
    if cell == type.id_field:
        raise OverridesError(f"{declaration} is an id, which cannot be worked out when read.")
    held = dict.fromkeys(
        field for row in model.initial.tables[name] for field in (*row.cells, *type.formulas)
    )
    if held and cell not in held and not type.declared:
        raise no_such(declaration.place, "field", cell, held)
    formulas = type.formulas | {cell: OverriddenField(function, cell, type.formulas.get(cell))}
    types = model.schema.types | {name: replace(type, formulas=formulas)}
    return replace(model, schema=replace(model.schema, types=types))
