from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Address
from tracetwin.values.data import JsonObject, quoted


@dataclass(frozen=True)
class Enveloped(Address):
    """A body such as `{"posts": [{…}]}` is taken as the one object in it."""

    member: str
    inner: Address

    def locate(self, context: EvalContext) -> Iterator[None]:
        match context.call.body:
            case {self.member: [dict() as only], **others} if not others:
                context.body = only
            case _:
                message = f"The body must hold {quoted(self.member)} alone, as an array of one object."
                refuse("body-not-accepted", message)
        yield from self.inner.locate(context)

    def body_schema(self, schema: JsonObject, *, infer: bool = False) -> JsonObject:
        array = {"type": "array", "items": schema, "minItems": 1, "maxItems": 1}
        members = {"properties": {self.member: array}, "required": [self.member]}
        return {"type": "object", **members, "additionalProperties": False}

    def describe(self) -> str:
        return self.inner.describe()
