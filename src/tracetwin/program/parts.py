"""A program's functions as parts of a model, run by the one interpreter. No twin file holds these."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from tracetwin.core.context import EvalContext, Stop, ValueSource, refuse
from tracetwin.core.messages import Answer, Call
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Address, Expression
from tracetwin.core.state import Row, State
from tracetwin.program.context import Context, well_formed
from tracetwin.program.declarations import Declaration
from tracetwin.program.entity import Entity, plain
from tracetwin.program.overrides import Overrides
from tracetwin.routes import match_template
from tracetwin.values.data import ABSENT, Json, JsonObject

FAILED = "override-failed"

Learned = Callable[[State, Call, ValueSource], tuple[State, Answer]]


class Witness(ValueSource):
    """The value source of one call. It reaches every node, so it notes the functions that took part."""

    def __init__(self, value_source: ValueSource, learned: Learned) -> None:
        super().__init__(value_source.seed)
        self.learned, self._value_source = learned, value_source
        self.counter_offset = value_source.counter_offset
        self.used: dict[str, None] = {}  # their places

    def now(self, state: State) -> int:
        return self._value_source.now(state)


@dataclass(frozen=True)
class Function:
    """One declaration, named in a way that survives pickling."""

    overrides: Overrides
    index: int

    @property
    def declaration(self) -> Declaration:
        return self.overrides._functions[self.index][0]

    @contextmanager
    def running(self, context: EvalContext) -> Iterator[Callable[..., object]]:
        """A bug inside fails this call alone."""
        if isinstance(context.value_source, Witness):
            context.value_source.used[self.declaration.place] = None
        try:
            yield self.overrides._functions[self.index][1]
        except Stop:
            raise
        except (Exception, SystemExit) as error:
            refuse(FAILED, self.declaration.explain(error), 500)


@dataclass(frozen=True)
class OverriddenField(Expression):
    """A field is what a function of the user's says."""

    is_written = True

    function: Function
    cell: str
    learned: Expression | None  # the formula that it had

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        assert context.row
        entity = Entity(context, context.row, {self.cell: partial(self._own_value, context, context.row)})
        with self.function.running(context) as function:
            return plain(function(entity, Context(context)))

    def _own_value(self, context: EvalContext, row: Row) -> Json:
        if self.learned is None:
            return row.cells.get(self.cell, ABSENT)
        return self.learned.evaluate(replace(context, row=row))

    def stored(self, value: Json) -> Json:
        return self.learned.stored(value) if self.learned else value

    def describe(self) -> str:
        return f"as {self.function.declaration.place} says"


@dataclass(frozen=True)
class HandlersChoice(Address):
    """A function of the user's finds its own entities."""

    schema: Json  # of the body
    query: dict[str, JsonObject]

    def locate(self, context: EvalContext) -> Iterator[None]:
        return iter(())

    def query_schema(self, *, infer: bool = False) -> dict[str, JsonObject]:
        return self.query

    def body_schema(self, schema: JsonObject, *, infer: bool = False) -> JsonObject:
        return dict(self.schema)

    def describe(self) -> str:
        return "whatever its handler finds"


@dataclass(frozen=True, kw_only=True)
class HandledReply(Reply):
    function: Function

    def render(self, context: EvalContext, provenance: JsonObject | None = None) -> Answer:
        def send(call: Call) -> Answer:
            assert isinstance(context.value_source, Witness)
            context.state, answer = context.value_source.learned(context.state, call, context.value_source)
            return answer

        context.parameters = match_template(self.function.declaration.subject[1], context.call.path) or {}
        with self.function.running(context) as function:
            answer = well_formed(function(Context(context, send)))
        if answer.status >= 400:
            raise Stop(answer)  # so a rejection undoes what came before it
        return answer


@dataclass(frozen=True)
class Unrendered(Expression):
    """A handler makes its whole answer, so its reply has no body to work out."""

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        return ABSENT

    def describe(self) -> str:
        return "whatever its handler returns"
