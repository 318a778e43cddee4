"""How the proved values at a position were used and answered: the measure for the texts beside them."""

from collections.abc import Hashable, Mapping, Sequence

from tracetwin.routes.positions import Sibling
from tracetwin.routes.shapes import says_absent
from tracetwin.routes.spellings import looks_generated, may_name_operation

# Random tokens of one kind have one length, and a few of them spell something like a word.
_MIN_TOKEN_LENGTH = 10
_METHODS_OF_ITEMS = frozenset({"GET", "PUT", "PATCH", "DELETE"})


class Habits:
    def __init__(self, siblings: Sequence[Sibling], values: Mapping[str, list[str]]) -> None:
        proved = [sibling for sibling in siblings if sibling.text in values]
        self._fields = {field for fields in values.values() for field in fields}
        self._methods = {method for sibling in proved for method in sibling.methods}
        self._next_texts = {text for sibling in proved for text in sibling.next_texts}
        self._token_lengths = {len(sibling.text) for sibling in proved if looks_generated(sibling.text)}
        self._have_ids_below = any(sibling.has_ids_below for sibling in proved)
        self._are_generated = bool(proved) and all(looks_generated(sibling.text) for sibling in proved)
        self._are_echoed = any(sibling.echoes and sibling.reads for sibling in proved)
        self._behaviour: dict[Hashable, set[Hashable]] = {}
        for sibling in proved:
            for use, shapes in sibling.behaviour.items():
                self._behaviour.setdefault(use, set()).update(shapes)

    def contradict(self, sibling: Sibling, fields: list[str]) -> bool:
        """Whether a text that these fields gave is a literal that merely equals some entity's name."""
        is_a_bare_id = "" in fields and not self._fields  # a list of ids holds nothing else
        is_other_field = self._are_generated and self._fields.isdisjoint(fields) and not is_a_bare_id
        if is_other_field and sibling.methods and not self._leads_alike(sibling):
            return True
        return self._is_used_otherwise(sibling)

    def admit(self, sibling: Sibling) -> bool:
        """Whether a text that no body gave is one more value."""
        if sibling.has_ids_below and not self._have_ids_below:
            return False  # `/issues/comments/7` beside `/issues/7`
        if not sibling.successes:
            return self._admit_failure(sibling)
        if may_name_operation(sibling.text) or self._is_used_otherwise(sibling):
            return False
        if self._are_generated and not self._is_token(sibling.text):
            return False
        if shared := [use for use in sibling.behaviour if use in self._behaviour]:
            return all(sibling.behaviour[use] & self._behaviour[use] for use in shared)
        return "DELETE" in sibling.methods or self._leads_alike(sibling)

    def _admit_failure(self, sibling: Sibling) -> bool:
        if self._are_generated and not sibling.methods and not self._leads_alike(sibling):
            return False  # `/posts/slug/missing` beside `/posts/7`
        used_alike = sibling.methods <= self._methods
        if any(says_absent(visit.exchange.answer) for visit in sibling.visits):
            return used_alike or "POST" not in sibling.methods
        # A malformed id is rejected where a missing one is not found.
        is_read = sibling.methods == {"GET"}
        used_alike |= "GET" in self._methods and sibling.methods <= _METHODS_OF_ITEMS
        return used_alike and (is_read or not self._are_generated) and not may_name_operation(sibling.text)

    def _is_used_otherwise(self, sibling: Sibling) -> bool:
        """`/users/me` does not repeat "me" as the others repeat their names; `/users/login` is posted to."""
        if sibling.reads and self._are_echoed and not sibling.echoes:
            return True
        only_posted = sibling.methods == {"POST"} and not (sibling.is_sent_back or self._leads_alike(sibling))
        return only_posted and bool(self._methods) and "POST" not in self._methods

    def _leads_alike(self, sibling: Sibling) -> bool:
        return not self._next_texts.isdisjoint(sibling.next_texts)

    def _is_token(self, text: str) -> bool:
        return len(text) >= _MIN_TOKEN_LENGTH and len(text) in self._token_lengths and text.isalnum()
