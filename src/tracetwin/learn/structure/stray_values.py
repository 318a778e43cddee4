"""Words that the templates left beside a parameter, though they are values of it: `/queues/lab`."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tracetwin.core.messages import Exchange
from tracetwin.routes import segments
from tracetwin.routes.mentions import spelling
from tracetwin.routes.shapes import is_listing, rows
from tracetwin.routes.spellings import looks_generated, may_name_operation
from tracetwin.routes.templates import decoded_segments
from tracetwin.routes.templating import Templates
from tracetwin.values.data import grouped

Path = tuple[str, ...]


@dataclass
class _Use:
    """The calls that hold one word at a position, or any value of its parameter."""

    paths: set[Path] = field(default_factory=set)  # up to the word or value
    reads: list[tuple[str, Exchange]] = field(default_factory=list)  # that end there, each with its text

    @property
    def names(self) -> set[str]:
        return {path[-1] for path in self.paths if not looks_generated(path[-1])}

    @property
    def answers_lists(self) -> set[bool]:
        return {is_listing(read.answer.body) for _, read in self.reads}

    @property
    def repeated_in(self) -> set[str] | None:
        """The fields in which every listed row repeats the text; None if no row was listed."""
        holding = [
            {name for name, value in row.items() if spelling(value) == text}
            for text, read in self.reads
            for row in rows(read.answer.body)
        ]
        return set.intersection(*holding) if holding else None


def stray_values(templates: Templates) -> set[Path]:
    """The paths up to each such word."""
    words, parameters = _uses(templates)
    strays: set[Path] = set()
    for above, keys in grouped(words, lambda key: key[0]).items():
        siblings = [words[key] for key in keys]
        if parameter := parameters.get(above):
            found = [
                word
                for word in siblings
                if _lists_alike(word, parameter) or _is_a_value_elsewhere(word, parameter, parameters)
            ]
        else:
            found = siblings if _are_values_elsewhere(siblings, parameters) else []
        strays.update(*(word.paths for word in found))
    return strays


def _uses(templates: Templates) -> tuple[dict[tuple[Path, str], _Use], dict[Path, _Use]]:
    """Of each word and each parameter, by the template above it."""
    words: dict[tuple[Path, str], _Use] = {}
    parameters: dict[Path, _Use] = {}
    for above, part, path, exchange in _positions(templates):
        use = parameters.setdefault(above, _Use()) if "{" in part else words.setdefault((above, part), _Use())
        use.paths.add(path[: len(above) + 1])
        if exchange.call.method == "GET" and exchange.succeeded and not any(path[len(above) + 1 :]):
            use.reads.append((path[len(above)], exchange))
    return words, parameters


def _positions(templates: Templates) -> Iterator[tuple[Path, str, Path, Exchange]]:
    for template, exchanges in templates.items():
        parts = segments(template)
        for index, part in enumerate(parts):
            if "+}" in part:
                break
            for exchange in exchanges if part else ():
                yield parts[:index], part, decoded_segments(exchange.call.path), exchange


def _lists_alike(word: _Use, parameter: _Use) -> bool:
    """The parameter lists the rows that hold its value in some field. So does the word, or it lists none."""
    if word.answers_lists != {True} or parameter.answers_lists != {True}:
        return False
    ours, theirs = word.repeated_in, parameter.repeated_in
    if ours is None:
        return bool(theirs) and not any(map(may_name_operation, word.names))
    return bool(theirs and ours & theirs)


def _is_a_value_elsewhere(word: _Use, parameter: _Use, parameters: dict[Path, _Use]) -> bool:
    """Another parameter takes both the word and some of this one's values, and the word is not read apart."""
    if any(map(may_name_operation, word.names)) or len(word.answers_lists | parameter.answers_lists) > 1:
        return False
    others = (other.names for other in parameters.values() if other is not parameter)
    return any(word.names & names and parameter.names & names for names in others)


def _are_values_elsewhere(words: list[_Use], parameters: dict[Path, _Use]) -> bool:
    """Another parameter takes most of the words at a position, and each lists rows with the same fields."""
    names = {path[-1] for word in words for path in word.paths}
    outlines = [
        {name for _, read in word.reads for row in rows(read.answer.body) for name in row} for word in words
    ]
    filled = [outline for outline in outlines if outline]
    are_alike = len(filled) > 1 and all(outline == filled[0] for outline in filled)
    known = max((len(names & other.names) for other in parameters.values()), default=0)
    return (
        are_alike and all(word.answers_lists == {True} for word in words) and known > max(1, len(names) / 2)
    )
