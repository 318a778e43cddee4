import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.digest import names_a_digest
from tracetwin.rules.fields.freshness import are_fresh, draw_unused
from tracetwin.rules.fields.sources import equal_sources
from tracetwin.values.data import ABSENT, Json
from tracetwin.values.ids import alphabet, is_token
from tracetwin.values.text import words

_ENOUGH_TO_RISE = 5
_SALTED_WORDS = frozenset({"password", "secret", "salted"})
_KEY_WORDS = frozenset({"key", "secret", "token"})
_LONG = re.compile(r"[A-Za-z0-9_+/-]{65,512}=*")  # any but a key is likelier an encoding of some content
_COUNTED = re.compile(r"[0-9]{1,3}-")
_KIND = re.compile(r"([a-z]+_)+")
_PREFIX = re.compile(r".*[^A-Za-z0-9]")
_SUFFIX = re.compile(r"[^A-Za-z0-9].*")


@dataclass(frozen=True)
class Token(Expression):
    """A field is a new opaque token, of the length and characters that its type's tokens have.

    Example: each update gives another 32-digit hexadecimal `etag`, and each charge an id like `ch_8Fq2…`.
    Near miss: every entity shows the same token.
    """

    generated = True

    length: int
    characters: str
    prefix: str = ""
    suffix: str = ""
    after: str = ""  # for ids that rise with time, the random part of the highest recorded

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        values = question.values
        if all(isinstance(value, str) for value in values) and are_fresh(question):
            samples = list(dict.fromkeys([*values, *(v for v in question.held if v and isinstance(v, str))]))
            others = {len(sample) for sample in samples if sample not in values}
            if len(others) == 1 and len(samples) > len(values) + 1 and abs(len(values[0]) - min(others)) > 1:
                return  # the type's tokens have another length, so this is something else
            for token in cls.like(samples):
                # A digest follows from the content, so a random one would be wrong to whoever checks it.
                is_digest = names_a_digest(question.name) and len(token.characters) > 16
                is_digest = is_digest and _SALTED_WORDS.isdisjoint(words(question.name))
                is_a_key = _KEY_WORDS & set(words(question.name)[-1:]) and all(map(_LONG.fullmatch, values))
                if (is_a_key or token.is_opaque(values)) and not token.is_known(question) and not is_digest:
                    yield token

    @classmethod
    def like(cls, samples: list[str]) -> Iterator["Token"]:
        """The shape of the first sample, with the fixed ends and the characters of those like it."""
        alike = [sample for sample in samples if len(sample) == len(samples[0])]
        common = len(alike) > 1 or "_" in samples[0]
        start = _PREFIX.match(_common_start(alike)) if common else None
        prefix = start[0] if start else ""
        ending = _common_start([sample[len(prefix) :][::-1] for sample in alike])[::-1]
        end = _SUFFIX.search(ending) if len(alike) > 1 else None
        suffix = end[0] if end else "=" * (len(samples[0]) - len(samples[0].rstrip("=")))
        cores = [sample[len(prefix) : len(sample) - len(suffix)] for sample in alike]
        if characters := alphabet(cores):
            yield cls(len(cores[0]), characters, prefix, suffix)

    def rising_if(self, ids: list[str]) -> "Token":
        """The same, made to rise if these ids, in order of arrival, do."""
        rise = len(ids) >= _ENOUGH_TO_RISE and ids == sorted(ids) and self.length >= 16
        return replace(self, after=ids[-1].removeprefix(self.prefix)[: self.length // 2]) if rise else self

    def _rising_start(self, step: int) -> str:
        digits, number = sorted({*self.characters, *self.after}), 0
        for character in self.after:
            number = number * len(digits) + digits.index(character)
        places = reversed(range(len(self.after)))
        return "".join(digits[(number + step + 1) // len(digits) ** place % len(digits)] for place in places)

    def is_known(self, question: Question) -> bool:
        """Whether the random part is or holds another value, such as the entity's id inside its link."""
        example = question.examples[0]
        core = example.value.removeprefix(self.prefix).removesuffix(self.suffix)
        pieces = [core, *(piece for piece in core.split("/") if is_token(piece))]
        return any(equal_sources(question, replace(example, value=piece)) for piece in pieces)

    def is_opaque(self, values: list[str]) -> bool:
        cores = [value[len(self.prefix) : len(value) - len(self.suffix)] for value in values]
        if all(_COUNTED.match(core) for core in cores):
            return False
        # A prefix such as `txn_` vouches for a shorter random part.
        return any(map(is_token, values if _KIND.fullmatch(self.prefix) else cores)) and all(
            Counter(core)["-"] < 3 for core in cores
        )

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        def draw() -> str:
            drawn = (self.characters[byte % len(self.characters)] for byte in scene.random_bytes(self.length))
            start = self._rising_start(scene.state.next_key) if self.after else ""
            return self.prefix + start + "".join(drawn)[len(start) :] + self.suffix

        fits = isinstance(seen, str) and seen.startswith(self.prefix) and seen.endswith(self.suffix)
        if fits and abs(len(seen) - len(self.prefix + self.suffix) - self.length) <= 1:
            return seen  # a number written in a large base is sometimes a digit shorter
        return draw_unused(scene, draw)

    def describe(self) -> str:
        return f"a new token of {self.length} characters"


def _common_start(texts: list[str]) -> str:
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False))
    return "".join(column[0] for column in columns)
