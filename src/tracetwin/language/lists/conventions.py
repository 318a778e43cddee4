from dataclasses import dataclass

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext
from tracetwin.core.parts import Part
from tracetwin.language.lists.filter import Filter, is_held
from tracetwin.language.lists.naming import distance, name_words, named_operators, plain_name
from tracetwin.language.lists.reading import Parameter, Reading
from tracetwin.language.lists.search import SEARCH_NAMES, Search
from tracetwin.language.lists.sort import Direction, Sort
from tracetwin.language.lists.terms import Texts
from tracetwin.language.lists.words import is_sort_parameter
from tracetwin.values.data import quoted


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

    def parameter(self, name: str, texts: Texts, context: EvalContext) -> Parameter | None:
        reading = None if name in self.recorded or not texts else self._reading(name, texts, context)
        why = f"No recorded call of this list shows what {quoted(name)} does."
        return Parameter(name, (reading,), assumption=why) if reading else None

    def _reading(self, name: str, texts: Texts, context: EvalContext) -> Reading | None:
        if is_sort_parameter(name):
            if "[" in name and texts[0] in ("asc", "desc"):
                pointer = self.sort.likely.get(name.rpartition("[")[2].rstrip("]"))
                return Direction(("asc", "desc"), pointer) if pointer else None
            return Direction(("asc", "desc")) if texts[0] in ("asc", "desc") else self.sort
        if plain_name(name) in SEARCH_NAMES:
            return self.search
        separator = "," if {"in", "nin"} & set(name_words(name)) else ""
        ranks = {at: rank for at in self.fields if (rank := distance(name, at)) in (0, 2)}
        named = sorted(ranks, key=lambda at: ranks[at])
        if len(named) > 1:
            # `label=bug` may mean a label's id, name or slug. It is the one that holds the value.
            holding = [at for at in named if is_held(context, self.type, Condition(at, "in", texts))]
            named = holding or [at for at in named if not ranks[at]]
        if not named:
            return None
        operator = (*named_operators(name, named[0]), "in")[0]
        return Filter(named[0], operator, self.fields[named[0]], separator)

    def describe(self) -> str:
        return "by inference, takes filters and sorts that are named after fields"
