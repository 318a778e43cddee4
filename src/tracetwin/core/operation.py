"""An operation: one thing that a route does, as plain data."""

from dataclasses import dataclass, field

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.messages import Answer, Source
from tracetwin.core.parts import Address, Effect, Expression, Guard
from tracetwin.values.data import ABSENT, UNKNOWN, JsonObject, as_text

READS = frozenset({"item", "list", "document", "handled"})


@dataclass(frozen=True)
class Reply:
    status: int
    content_type: str
    body: Expression
    headers: dict[str, Expression] = field(default_factory=dict)
    ordinal: int | None = None  # the exchange that it is modelled on
    partial: bool = False  # whether an inference may leave out a field whose value is unknown

    def render(self, context: EvalContext, provenance: JsonObject | None = None) -> Answer:
        seen = context.value_source.seen_answer()
        body = self.body.evaluate(context, seen.body if seen else ABSENT)
        if body is UNKNOWN:
            refuse("unknown-value", "The answer holds a value that the recording does not explain.")
        context.answered, headers = body, {}
        for name, expression in self.headers.items():
            value = expression.evaluate(context, seen.headers.get(name, ABSENT) if seen else ABSENT)
            # Where the body lacks a field, that is the cause to name.
            if value is UNKNOWN and not context.omitted:
                refuse("unknown-value", f"The recording does not explain the answer's {name} header.")
            if value is not ABSENT and value is not UNKNOWN:
                headers[name] = as_text(value)
        source: Source = "inferred" if context.assumptions else "state"
        return Answer(
            self.status, body, self.content_type, headers, source, self.ordinal, provenance=provenance or {}
        )


@dataclass(frozen=True)
class Operation:
    tool: str
    kind: str  # one of READS, or "create", "update", "delete", "document-write"
    type: str
    address: Address
    reply: Reply
    when: tuple[Guard, ...] = ()  # a route runs the first of its operations that these let through
    guards: tuple[Guard, ...] = ()
    effects: tuple[Effect, ...] = ()
    bulk: bool = False
    step: int = 1  # how far a write moves the counter that the whole application shares
    assumption: str | None = None  # why it is served only as an inference
    creating: "Operation | None" = None  # of a bulk upsert, what is done to a target that is new

    @property
    def writes(self) -> bool:
        return self.kind not in READS

    def perform(self, context: EvalContext) -> None:
        """Guard and change the target that the context points at."""
        if self.creating and context.before is None:
            return self.creating.perform(context)
        for guard in self.guards:
            if not guard.late:
                guard.check(context)
        for effect in self.effects:
            effect.apply(context)
        for guard in self.guards:
            if guard.late:
                guard.check(context)
