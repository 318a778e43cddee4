from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Address
from tracetwin.language.patches import Patch, operations_at
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, equal, quoted


@dataclass(frozen=True)
class Patched(Address):
    """A JSON Patch, or SCIM's PatchOp, is taken as a body with the fields that it touches.

    Example: `[{"op": "add", "path": "/tags/-", "value": "b"}]` is `{"tags": ["a", "b"]}` if `a` was there.
    """

    pointer: str  # to the operations
    inner: Address
    recorded: tuple[str, ...]  # what operations were seen to do. Any other is an inference
    rest: Json = ABSENT  # what must stand around them

    def locate(self, context: EvalContext) -> Iterator[None]:
        body, place = context.call.body, quoted(self.pointer) if self.pointer else "The body"
        if operations_at(body) != self.pointer:
            refuse("body-not-accepted", f'{place} must be an array of objects with "op", "path" and "value".')
        if not equal(pointers.put(body, self.pointer, ABSENT), self.rest):
            refuse("member-not-accepted", f"Beside {place}, only {quoted(self.rest)} was recorded.")
        for _ in self.inner.locate(context):
            patch = patch_of(context, self.pointer)
            for step in (step for step in patch.steps if step not in self.recorded):
                # A field that is removed may be left out, be null or take a default.
                doubt = refuse if step in patch.removals else context.assume
                doubt("value-not-accepted", f"No recorded patch has {step}.")
            context.body = patch.body
            yield

    def body_schema(self, schema: JsonObject, *, infer: bool = False) -> JsonObject:
        paths = [name if self.pointer else pointers.child("", name) for name in schema.get("properties", ())]
        members = {
            "op": {"type": "string", "description": f"Recorded: {'; '.join(self.recorded)}."},
            "path": {"type": "string", "description": f"At or below: {', '.join(paths)}."},
            "value": {},
        }
        operation = {"type": "object", "properties": members, "required": ["op"]}
        array = {"type": "array", "items": operation, "minItems": 1}
        if not self.pointer:
            return array
        around: JsonObject = {name: {"enum": [value]} for name, value in self.rest.items()}
        around[pointers.head(self.pointer)] = array
        return {"type": "object", "properties": around, "required": list(around)}

    def describe(self) -> str:
        return f"{self.inner.describe()}, with the fields that the patch touches as the body"


def patch_of(context: EvalContext, at: str) -> Patch:
    """The call's patch, of its target as it found that."""
    row = context.before
    assert row
    return Patch(context.call.body, at, lambda name: context.field(row, name))
