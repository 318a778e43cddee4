"""A segment is a value of a parameter if its methods and answers match those of the known values."""

from collections.abc import Hashable, Mapping, Sequence

from tracetwin.routes.positions import Segment
from tracetwin.routes.shapes import says_absent
from tracetwin.routes.spellings import looks_generated, may_name_operation

# Random tokens of one kind have one length, and a few of them spell something like a word.
_MIN_TOKEN_LENGTH = 10
_METHODS_OF_ITEMS = frozenset({"GET", "PUT", "PATCH", "DELETE"})


class KnownValues:
    def __init__(self, candidates: Sequence[Segment], values: Mapping[str, list[str]]) -> None:
        proved = [candidate for candidate in candidates if candidate.text in values]
        self._fields = {field for fields in values.values() for field in fields}
        self._methods = {method for candidate in proved for method in candidate.methods}
        self._next_texts = {text for candidate in proved for text in candidate.next_texts}
        self._token_lengths = {len(candidate.text) for candidate in proved if looks_generated(candidate.text)}
        self._have_ids_below = any(candidate.has_ids_below for candidate in proved)
        self._are_generated = bool(proved) and all(looks_generated(candidate.text) for candidate in proved)
        self._are_echoed = any(candidate.echoes and candidate.reads for candidate in proved)
        self._behaviour: dict[Hashable, set[Hashable]] = {}
        for candidate in proved:
            for use, shapes in candidate.behaviour.items():
                self._behaviour.setdefault(use, set()).update(shapes)

    def contradict(self, candidate: Segment, fields: list[str]) -> bool:
        """Whether a text that these fields gave is a literal that merely equals some entity's name."""
        is_a_bare_id = "" in fields and not self._fields  # a list of ids holds nothing else
        is_other_field = self._are_generated and self._fields.isdisjoint(fields) and not is_a_bare_id
        if is_other_field and candidate.methods and not self._leads_alike(candidate):
            return True
        return self._is_used_otherwise(candidate)

    def admit(self, candidate: Segment) -> bool:
        """Whether a text that no body gave is one more value."""
        if candidate.has_ids_below and not self._have_ids_below:
            return False  # `/issues/comments/7` beside `/issues/7`
        if not candidate.successes:
            return self._admit_failure(candidate)
        if may_name_operation(candidate.text) or self._is_used_otherwise(candidate):
            return False
        if self._are_generated and not self._is_token(candidate.text):
            return False
        if shared := [use for use in candidate.behaviour if use in self._behaviour]:
            return all(candidate.behaviour[use] & self._behaviour[use] for use in shared)
        return "DELETE" in candidate.methods or self._leads_alike(candidate)

    def _admit_failure(self, candidate: Segment) -> bool:
        if self._are_generated and not candidate.methods and not self._leads_alike(candidate):
            return False  # `/posts/slug/missing` beside `/posts/7`
        used_alike = candidate.methods <= self._methods
        if any(says_absent(cursor.exchange.answer) for cursor in candidate.cursors):
            return used_alike or "POST" not in candidate.methods
        # A malformed id is rejected where a missing one is not found.
        is_read = candidate.methods == {"GET"}
        used_alike |= "GET" in self._methods and candidate.methods <= _METHODS_OF_ITEMS
        return used_alike and (is_read or not self._are_generated) and not may_name_operation(candidate.text)

    def _is_used_otherwise(self, candidate: Segment) -> bool:
        """`/users/me` does not repeat "me" as the others repeat their names; `/users/login` is posted to."""
        if candidate.reads and self._are_echoed and not candidate.echoes:
            return True
        only_posted = candidate.methods == {"POST"} and not (
            candidate.is_sent_back or self._leads_alike(candidate)
        )
        return only_posted and bool(self._methods) and "POST" not in self._methods

    def _leads_alike(self, candidate: Segment) -> bool:
        return not self._next_texts.isdisjoint(candidate.next_texts)

    def _is_token(self, text: str) -> bool:
        return len(text) >= _MIN_TOKEN_LENGTH and len(text) in self._token_lengths and text.isalnum()
