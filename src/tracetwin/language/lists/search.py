from dataclasses import dataclass

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext, refuse
from tracetwin.language.lists.filter import plain_terms
from tracetwin.language.lists.reading import ListRequest, Reading
from tracetwin.language.lists.terms import Texts, terms_of
from tracetwin.values.data import quoted

SEARCH_NAMES = frozenset({"q", "s", "query", "search", "searchterm", "term", "keyword", "keywords", "text"})


@dataclass(frozen=True)
class Search(Reading):
    """A parameter keeps the entities that have its text in one of several fields.

    Example: `q=pear` finds "Pear harvest" by its title, and another post by its body.
    Near miss: a field is not searched if an entity that has the text there was left out.
    """

    fields: tuple[str, ...]
    operator: str = "contains"
    by_word: bool = False  # whether each word is looked for on its own

    def terms(self, texts: Texts) -> Texts:
        return tuple(word for text in texts for word in text.split()) if self.by_word else texts

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        if any(terms_of(text) for text in texts):
            refuse("query-not-accepted", f"No recorded search holds terms like {quoted(' '.join(texts))}.")
        if len(texts) != 1 or not texts[0].strip():
            context.assume("in-doubt", "No recorded search has an empty text, or more than one.")
        if terms := tuple(filter(None, self.terms(plain_terms(texts, context)))):
            request.conditions.append(Condition(self.fields[0], self.operator, terms, self.fields[1:]))

    def describe(self) -> str:
        what = "each word" if self.by_word else "the text"
        return f"keeps those where {' or '.join(map(quoted, self.fields))} {self.operator} {what}"
