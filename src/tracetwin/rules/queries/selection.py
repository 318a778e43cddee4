from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.scene import Scene
from tracetwin.rules.order.words import is_sort_parameter
from tracetwin.rules.queries.arguments import Texts
from tracetwin.rules.queries.naming import name_words
from tracetwin.rules.queries.reading import NAMED, Ask, Reading, Usage
from tracetwin.values import pointers
from tracetwin.values.data import quoted

_WORDS = frozenset({"fields", "select", "columns", "only", "attributes", "properties"})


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

    @classmethod
    def propose(cls, usage: Usage) -> Iterator[tuple[int, Reading]]:
        shown = [(set(_names(trial.texts)), each) for trial in usage.trials for each in trial.objects]
        shows_those_named = all(named <= each.keys() for named, each in shown)
        is_named = not _WORDS.isdisjoint(name_words(usage.name))
        if not shown or not (is_named or shows_those_named) or is_sort_parameter(usage.name):
            return
        known = tuple(dict.fromkeys(map(pointers.head, usage.fields)))
        always = tuple(dict.fromkeys(name for named, each in shown for name in each if name not in named))
        consistent = all(each.keys() >= set(always) for _, each in shown)
        narrower = [not each.keys() >= set(known) for _, each in shown]
        if consistent and (any if is_named else all)(narrower) and len(always) < 4:
            id = usage.type.id_field or ""
            yield NAMED, cls(always, known, (id,) if all(id in named for named, _ in shown) else ())

    def apply(self, texts: Texts, ask: Ask, scene: Scene) -> None:
        named = _names(texts)
        for name in named:
            if name not in self.known:
                scene.assume("in-doubt", f"{quoted(name)} is not a field that the recording shows.")
        for name in self.unsure:
            if name not in named:
                scene.assume("in-doubt", f"No recorded call shows whether {quoted(name)} can be left out.")
        ask.fields = None if "*" in named else (*named, *self.always)

    def describe(self) -> str:
        return "names the fields to show"


def names_only_fields(texts: Texts) -> bool:
    """`*` and `author.name` may show more than the usual fields, which no selection does."""
    return not any(mark in text for text in texts for mark in "*.(")


def _names(texts: Texts) -> list[str]:
    return [name.strip() for text in texts for name in text.split(",")]
