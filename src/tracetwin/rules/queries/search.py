from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.conditions import Condition
from tracetwin.core.scene import Scene, refuse
from tracetwin.rules.queries.arguments import Texts
from tracetwin.rules.queries.filter import plain_terms
from tracetwin.rules.queries.matching import holds, magnitude
from tracetwin.rules.queries.naming import distance, has_word, is_title, plain_name
from tracetwin.rules.queries.reading import NAMED, UNNAMED, Ask, Fields, Reading, Usage
from tracetwin.rules.queries.terms import terms_of
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, quoted
from tracetwin.values.ids import is_token, is_uuid

SEARCH_NAMES = frozenset({"q", "s", "query", "search", "searchterm", "term", "keyword", "keywords", "text"})
_KIND_WORDS = frozenset({"status", "state", "type", "kind", "mode", "format"})
_PROSE_WORDS = frozenset({"description", "body", "content", "text", "excerpt", "snippet", "note", "notes"})


@dataclass(frozen=True)
class Search(Reading):
    """A parameter keeps the entities that have its text in one of several fields.

    Example: `q=pear` finds "Pear harvest" by its title, and another post by its body.
    Near miss: a field is not searched if an entity that has the text there was left out.
    """

    fields: tuple[str, ...]
    operator: str = "contains"
    by_word: bool = False  # whether each word is looked for on its own

    @classmethod
    def propose(cls, usage: Usage) -> Iterator[tuple[int, Reading]]:
        names_a_field = any(distance(usage.name, at) == 0 for at in usage.fields)
        rank = NAMED + 2 * names_a_field if plain_name(usage.name) in SEARCH_NAMES else UNNAMED + 5
        if (names_a_field or usage.named_only) and rank > UNNAMED:
            return
        for penalty, operator in enumerate(("contains", "contains, in the same case,", "has the word")):
            for by_word in (False, True):
                guess = cls((), operator, by_word)
                possible = [at for at in text_fields(usage.fields) if not guess._rules_out(at, usage)]
                needed = guess._needed(possible, usage)
                if rank > UNNAMED and len(needed) < 2:
                    continue  # a filter says as much
                # An entity's own words may be searched though no recorded call happened to need them.
                own = [at for at in possible if _is_own_text(at, usage)]
                likely = [at for at in own if is_usually_searched(at)]
                for fields in dict.fromkeys(
                    tuple(dict.fromkeys(needed + more)) for more in (likely, [], own)
                ):
                    if fields:
                        yield rank + penalty, replace(guess, fields=fields)

    def _rules_out(self, pointer: str, usage: Usage) -> bool:
        return any(
            holds(trial.scene, row, Condition(pointer, self.operator, self._terms(trial.texts)))
            for trial in usage.trials
            for row in trial.left_out
        )

    def _needed(self, possible: list[str], usage: Usage) -> list[str]:
        """The fewest likely fields that account for every entity found."""
        witnesses = [
            [at for at in possible if holds(trial.scene, row, Condition(at, self.operator, (term,)))]
            for trial in usage.trials
            for term in self._terms(trial.texts)
            for row in trial.listed[:50]
        ]
        needed: list[str] = []
        for found in witnesses:
            titles = [at for at in found if is_title(at)]
            if titles or not set(found) & set(needed):
                needed += (titles or found)[:1]
        return list(dict.fromkeys(needed))

    def _terms(self, texts: Texts) -> Texts:
        return tuple(word for text in texts for word in text.split()) if self.by_word else texts

    def apply(self, texts: Texts, ask: Ask, scene: Scene) -> None:
        if any(terms_of(text) for text in texts):
            refuse("query-not-accepted", f"No recorded search holds terms like {quoted(' '.join(texts))}.")
        if len(texts) != 1 or not texts[0].strip():
            scene.assume("in-doubt", "No recorded search has an empty text, or more than one.")
        if terms := tuple(filter(None, self._terms(plain_terms(texts, scene)))):
            ask.conditions.append(Condition(self.fields[0], self.operator, terms, self.fields[1:]))

    def describe(self) -> str:
        what = "each word" if self.by_word else "the text"
        return f"keeps those where {' or '.join(map(quoted, self.fields))} {self.operator} {what}"


def text_fields(fields: Fields) -> list[str]:
    """The fields that hold words, the likeliest to be searched first."""
    found = [
        pointer
        for pointer, values in fields.items()
        if any(isinstance(each, str) and each and magnitude(each) is None for each in values)
        and not any(isinstance(each, str) and each.startswith(("http://", "https://")) for each in values)
        and not any(is_uuid(each) or (is_token(each) and each.isalnum()) for each in values)
    ]
    return sorted(found, key=lambda at: (not is_title(at), not is_usually_searched(at), at.count("/")))


def is_usually_searched(pointer: str) -> bool:
    return is_title(pointer) or has_word(pointers.head(pointer), _PROSE_WORDS)


def _is_own_text(pointer: str, usage: Usage) -> bool:
    if has_word(pointer, _KIND_WORDS) or (pointer.count("/") > 1 and not is_usually_searched(pointer)):
        return False
    scene = usage.trials[0].scene
    return all(UNKNOWN not in scene.values(row, pointer) for row in scene.state.tables[usage.type.name])
