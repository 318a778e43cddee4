from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.context import EvalContext, Stop, refuse
from tracetwin.core.messages import Answer
from tracetwin.core.parts import Address
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, equal, kind, quoted


@dataclass(frozen=True)
class Several(Address):
    """One target for each element of an array in the body: all are written, or none.

    An element that is an object is the body for its target. Beside an array of ids, the whole body is.
    """

    pointer: str
    each: Address
    element_kind: str
    rest: Json = ABSENT  # what must stand around an array of objects
    missing_status: int = 404  # of the refusal of an id that names nothing; 501 if it may as well be skipped

    def locate(self, context: EvalContext) -> Iterator[None]:
        body, keys = context.call.body, set()
        for element in self._elements(body):
            context.body, context.element = (
                (element, ABSENT) if self.element_kind == "object" else (body, element)
            )
            for _ in self._locate_one(context):
                assert context.row
                if context.row.key in keys:
                    refuse("in-doubt", "The body names one entity twice.")
                keys.add(context.row.key)
                yield
        context.before = context.row = None
        context.element = ABSENT

    def _locate_one(self, context: EvalContext) -> Iterator[None]:
        try:
            yield from self.each.locate(context)
        except Stop as stop:
            refusal = stop.answer.refusal
            # A path that leads nowhere is rejected, whatever the body names.
            if not refusal or refusal.code != "missing-entity" or not self.each.has_its_parents(context):
                raise
            if self.missing_status != 501:
                refuse(refusal.code, refusal.message, self.missing_status)
            doubt = "No recorded call shows whether that is skipped or rejected."
            context.assume(refusal.code, f"{refusal.message} {doubt}")

    def _elements(self, body: Json) -> list[Json]:
        elements, place = pointers.get(body, self.pointer), quoted(self.pointer or "the body")
        if not isinstance(elements, list) or not elements:
            refuse("body-not-accepted", f"{place} must be an array of one element at least.")
        if any(kind(element) != self.element_kind for element in elements):
            refuse("body-not-accepted", f"Each element of {place} must be of type {self.element_kind}.")
        if self.element_kind == "object" and not equal(pointers.put(body, self.pointer, ABSENT), self.rest):
            refuse("member-not-accepted", f"Beside {place}, only {quoted(self.rest)} was recorded.")
        return elements

    def check_rejection(self, context: EvalContext, answer: Answer) -> None:
        """An error may have a part for each element, and only those of calls with one are learned."""
        if answer.source == "state" and len(self._elements(context.call.body)) > 1:
            reason = answer.provenance.get("reason", "An element is at fault.")
            message = f"{reason} No recorded call shows the error where there are several elements."
            refuse("value-not-accepted", message, 501 if answer.ok else answer.status)

    def members_read(self) -> tuple[str, ...]:
        return () if self.element_kind == "object" else (self.pointer,)

    def body_schema(self, schema: JsonObject, *, infer: bool = False) -> JsonObject:
        if self.element_kind != "object":
            return schema
        schema = {"type": "array", "items": schema, "minItems": 1}
        for name in reversed(pointers.steps(self.pointer)):
            schema = {"type": "object", "properties": {name: schema}, "required": [name]}
        return schema

    def describe(self) -> str:
        return f"for each element of {quoted(self.pointer or 'the body')}, {self.each.describe()}"
