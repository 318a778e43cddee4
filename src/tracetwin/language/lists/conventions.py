from dataclasses import dataclass, replace

from tracetwin.core.context import EvalContext
from tracetwin.core.parts import Part
from tracetwin.language.lists import words
from tracetwin.language.lists.arguments import Texts
from tracetwin.language.lists.filters import Filter, Search
from tracetwin.language.lists.matching import is_held
from tracetwin.language.lists.reading import Reading
from tracetwin.language.lists.sorts import Direction, Sort


@dataclass(frozen=True)
class Conventions(Part):
    """With --infer, an argument that was never recorded is read as its name suggests.

    Paging is left out, since a page comes with links and headers that no convention gives.

    Example: `min_year=2000`, `author_id=3`, `q=pear` and `sort=-year`.
    Near miss: `view=compact` names no field.
    """

    type: str
    fields: dict[str, str]  # the JSON type at each pointer
    search: Search | None
    sort: Sort
    recorded: tuple[str, ...]  # the recording shows these to be something else

    def reading(self, name: str, texts: Texts, context: EvalContext) -> Reading | None:
        if name in self.recorded or not texts:
            return None
        if words.is_sort_parameter(name) and texts[0] in ("asc", "desc"):
            pointer = self.sort.likely.get(name.rpartition("[")[2].rstrip("]")) if "[" in name else ""
            return None if pointer is None else Direction(("asc", "desc"), pointer)
        if words.is_sort_parameter(name):
            falls = words.named_direction(name)
            return self.sort if falls is None else replace(self.sort, bare=dict.fromkeys(texts, falls))
        if words.plain_name(name) in words.SEARCH_NAMES:
            return self.search
        own, inner = ([at for at in self.fields if words.distance(name, at) == apart] for apart in (0, 2))
        if len(named := own + inner) > 1:
            # `label=bug` may mean a label's id, name or slug. It is the one that holds the value.
            named = [at for at in named if is_held(context, self.type, at, texts)] or own
        if not named:
            return None
        operator = (*words.named_operators(name, named[0]), "in")[0]
        separator = "," if {"in", "nin"} & set(words.name_words(name)) else None
        return Filter(named[0], operator, separator=separator, holds=self.fields[named[0]])

    def describe(self) -> str:
        return "by inference, takes filters and sorts that are named after fields"
