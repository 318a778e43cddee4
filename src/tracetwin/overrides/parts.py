"""Overrides as parts of a model, which the one interpreter runs like any rule. No twin file holds these."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from tracetwin.capture.headers import joined
from tracetwin.core.errors import TracetwinError
from tracetwin.core.messages import Answer, Call
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Address, Expression
from tracetwin.core.scene import Mint, Scene, Stop, refuse
from tracetwin.core.state import Row, State
from tracetwin.overrides.context import Context, Entity, plain
from tracetwin.overrides.declaring import Declaration, Overrides
from tracetwin.routes import match_template
from tracetwin.values.data import ABSENT, Json, JsonObject, is_integer

FAILED = "override-failed"

Learned = Callable[[State, Call, Mint], tuple[State, Answer]]


class Witness(Mint):
    """The mint of one call. It reaches every rule, so it is where the overrides that took part sign in."""

    def __init__(self, mint: Mint, learned: Learned) -> None:
        super().__init__(mint.seed)
        self.learned, self._mint = learned, mint
        self.used: dict[int, None] = {}

    def now(self, state: State) -> int:
        return self._mint.now(state)


@dataclass(frozen=True)
class Function:
    """One declaration, named in a way that survives pickling."""

    overrides: Overrides
    index: int

    @property
    def declaration(self) -> Declaration:
        return self.overrides._declarations[self.index]

    @contextmanager
    def running(self, scene: Scene) -> Iterator[Callable[..., object]]:
        """A bug inside fails this call alone."""
        if isinstance(scene.mint, Witness):
            scene.mint.used[self.index] = None
        try:
            yield self.declaration.function
        except Stop:
            raise
        except (Exception, SystemExit) as error:
            refuse(FAILED, self.declaration.explain(error), 500)


@dataclass(frozen=True)
class OverriddenField(Expression):
    """A field is what a function of the user's says."""

    function: Function
    cell: str
    learned: Expression | None  # the formula that it had

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        assert scene.row
        entity = Entity(scene, scene.row, {self.cell: partial(self._own_value, scene, scene.row)})
        with self.function.running(scene) as function:
            return plain(function(entity, Context(scene)))

    def _own_value(self, scene: Scene, row: Row) -> Json:
        if self.learned is None:
            return row.cells.get(self.cell, ABSENT)
        return self.learned.evaluate(replace(scene, row=row))

    def stored(self, value: Json) -> Json:
        return self.learned.stored(value) if self.learned else value

    def describe(self) -> str:
        return f"as {self.function.declaration.place} says"


@dataclass(frozen=True)
class HandlersChoice(Address):
    """A function of the user's finds its own entities."""

    schema: Json  # of the body

    def locate(self, scene: Scene) -> Iterator[None]:
        return iter(())

    def body_schema(self, schema: JsonObject, *, infer: bool = False) -> JsonObject:
        return dict(self.schema)

    def describe(self) -> str:
        return "whatever its override finds"


@dataclass(frozen=True, kw_only=True)
class HandledReply(Reply):
    function: Function

    def render(self, scene: Scene, provenance: JsonObject | None = None) -> Answer:
        def send(call: Call) -> Answer:
            assert isinstance(scene.mint, Witness)
            scene.state, answer = scene.mint.learned(scene.state, call, scene.mint)
            return answer

        scene.parameters = match_template(self.function.declaration.subject[1], scene.call.path) or {}
        with self.function.running(scene) as function:
            answer = well_formed(function(Context(scene, send)))
        if answer.status >= 400:
            raise Stop(answer)  # so a rejection undoes what came before it
        return answer


def well_formed(given: object) -> Answer:
    """What a function returned, as an answer that is safe to serve."""
    if not isinstance(given, Answer):
        raise TracetwinError(f"It must return a tracetwin.Answer, not {type(given).__name__}.")
    if not is_integer(given.status) or not 200 <= given.status <= 599:
        raise TracetwinError(f"An answer's status is from 200 to 599, not {given.status!r}.")
    body = plain(given.body)
    usual_type = given.content_type or ("" if body is ABSENT else "application/json")
    headers = joined([("content-type", usual_type)]) | joined(given.headers.items())
    content_type = headers.pop("content-type")
    for name in ("content-length", "transfer-encoding"):
        headers.pop(name, None)
    return Answer(given.status, body, content_type, headers, "override")
