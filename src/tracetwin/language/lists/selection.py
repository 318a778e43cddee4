from dataclasses import dataclass

from tracetwin.core.context import EvalContext
from tracetwin.language.lists.reading import ListRequest, Reading
from tracetwin.language.lists.terms import Texts
from tracetwin.values.data import quoted


@dataclass(frozen=True)
class Selection(Reading):
    """A parameter names the fields to show.

    Example: `_fields=title` shows `title`, and `id` as always.
    Near miss: `fields=author` adds the author to all the usual fields.
    """

    aspect = "fields"

    always: tuple[str, ...]
    known: tuple[str, ...]
    unsure: tuple[str, ...] = ()  # every recorded call named these, so they too may be shown always

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        named = field_names(texts)
        for name in named:
            if name not in self.known:
                context.assume("in-doubt", f"{quoted(name)} is not a field that the recording shows.")
        for name in self.unsure:
            if name not in named:
                context.assume("in-doubt", f"No recorded call shows whether {quoted(name)} can be left out.")
        request.fields = None if "*" in named else (*named, *self.always)

    def describe(self) -> str:
        return "names the fields to show"


def field_names(texts: Texts) -> list[str]:
    return [name.strip() for text in texts for name in text.split(",")]
