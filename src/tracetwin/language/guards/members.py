from dataclasses import dataclass

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Guard
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, equal, kind, quoted


@dataclass(frozen=True)
class Member:
    """What is accepted at one place in a body."""

    kinds: tuple[str, ...]
    required: bool = False
    pinned: tuple[Json, ...] = ()  # the only values accepted, if there is such a list
    members: dict[str, "Member"] | None = None  # of an object that is not taken whole
    open: bool = False  # whether other members are accepted beside those
    element: "Member | None" = None
    length: int | None = None
    likely: str = ""  # what only an inference allows: "sent" or "omitted"
    hints: tuple[Json, ...] = ()  # the values that some rule knows, and itself checks
    default: Json = ABSENT  # what it is taken to be when it is omitted
    loose: bool = False  # whether an inference takes other values than the pinned
    stored_at: str = ""  # while the entity has the default there, an update may leave the member out

    @property
    def recorded(self) -> dict[str, "Member"]:
        """The members that a recorded call sent."""
        return {name: member for name, member in (self.members or {}).items() if member.likely != "sent"}

    def check(self, context: EvalContext, value: Json, at: str) -> None:
        name = quoted(at) if at else "The body"
        if self.likely == "sent":
            context.assume("member-not-accepted", f"{name} was never sent to this operation.")
        if kind(value) not in self.kinds:
            doubt = context.assume if value is None and not self.pinned and self.members is None else refuse
            doubt("wrong-type", f"{name} is {quoted(value)}, and was recorded as {' or '.join(self.kinds)}.")
        if self.pinned and not any(equal(value, other) for other in self.pinned):
            recorded = " or ".join(map(quoted, self.pinned))
            is_a_remark = all(isinstance(text, str) and " " in text for text in (value, *self.pinned))
            doubt = context.assume if self.loose or (is_a_remark and at) else refuse
            doubt(
                "value-not-accepted", f"{name} is {quoted(value)}. Its effect is known only for {recorded}."
            )
        if isinstance(value, dict) and self.members is not None:
            self._check_members(context, value, at)
        if isinstance(value, list) and self.length not in (None, len(value)):
            refuse(
                "value-not-accepted",
                f"{name} has {len(value)} elements, and was recorded with {self.length}.",
            )
        if isinstance(value, list) and self.element:
            for index, element in enumerate(value):
                self.element.check(context, element, pointers.child(at, index))

    def _check_members(self, context: EvalContext, value: JsonObject, at: str) -> None:
        assert self.members is not None
        for name, member in self.members.items():
            if name in value:
                member.check(context, value[name], pointers.child(at, name))
            else:
                member._fill_in(context, pointers.child(at, name))
        for name in () if self.open else value:
            if name not in self.members:
                accepted = ", ".join(map(quoted, self.recorded))
                # A client that reads an entity, changes it and sends it back repeats the other fields.
                is_resent = context.before and equal(value[name], context.field(context.before, name))
                doubt = context.assume if is_resent else refuse
                message = f"{quoted(name)} was sent, and the members accepted are: {accepted or 'none'}."
                doubt("member-not-accepted", message)

    def _fill_in(self, context: EvalContext, at: str) -> None:
        if self.required and not (
            self.stored_at and equal(context.held_before(self.stored_at), self.default)
        ):
            doubt = context.assume if self.likely == "omitted" else refuse
            doubt("member-missing", f"{quoted(at)} is missing, and every recorded call sent it.")
        if self.default is not ABSENT:
            context.body = pointers.put(context.body, at, self.default)

    def _allows(self, value: Json) -> bool:
        known = self.pinned or self.hints
        return self.members is None and (not known or any(equal(value, allowed) for allowed in known))

    def schema(self, infer: bool) -> JsonObject:
        kinds = [accepted for accepted in self.kinds if accepted != "absent"]
        schema: JsonObject = {"type": kinds[0] if len(kinds) == 1 else kinds} if kinds else {}
        if self.pinned or self.hints:
            schema["enum"] = [value for value in self.pinned or self.hints if value is not ABSENT]
        if kind(self.default) in kinds and self._allows(self.default):
            schema["default"] = self.default
        if self.members is not None:
            shown = self.members if infer else self.recorded
            schema["properties"] = {name: member.schema(infer) for name, member in shown.items()}
            schema["required"] = [
                n for n, member in shown.items() if member.required and not (infer and member.likely)
            ]
            schema["additionalProperties"] = self.open
        if "array" in kinds:
            schema["items"] = self.element.schema(infer) if self.element else {}
        return schema


@dataclass(frozen=True)
class Members(Guard):
    """A body may hold only what the recording shows the effect of."""

    body: Member
    needs_one: bool = False  # whether an empty object is refused

    def check(self, context: EvalContext) -> None:
        if context.body is ABSENT and self.body.kinds == ("object",) and context.before is None:
            context.assume("member-missing", "The body is missing, and every recorded call sent one.")
            context.body = {}
        self.body.check(context, context.body, "")
        if self.needs_one and not any(at for at, _ in pointers.leaves(context.body)):
            refuse("member-missing", "The body is empty, and no recorded call shows what that does.")

    def body_schema(self, schema: JsonObject, *, infer: bool) -> JsonObject:
        return {} if self.body.kinds == ("absent",) else self.body.schema(infer)

    def describe(self) -> str:
        members = self.body.recorded
        groups = {
            "requires": [_phrase(name, member) for name, member in members.items() if member.required],
            "accepts": [_phrase(name, member) for name, member in members.items() if not member.required],
        }
        return "; ".join(f"{verb} {', '.join(names)}" for verb, names in groups.items() if names)


def _phrase(name: str, member: Member) -> str:
    values = member.pinned or member.hints
    inner = ", ".join(_phrase(*pair) for pair in member.recorded.items())
    detail = f"only {' or '.join(map(quoted, values[:8]))}" if values else inner
    return f"{quoted(name)} ({detail})" if detail else quoted(name)
