"""Sorts exchanges under path templates, deciding one position at a time from the left.

Calls that hold different values of a parameter go on together. So whatever one of them proves further
along holds for all, and a position has one name on every route that passes through it.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from tracetwin.core.messages import Exchange
from tracetwin.routes.mentions import Mentions
from tracetwin.routes.names import unused
from tracetwin.routes.parameters import Values, find_values
from tracetwin.routes.positions import Cursor, Position, Segment
from tracetwin.routes.shapes import is_listing
from tracetwin.routes.spans import find_spans
from tracetwin.routes.spellings import identity_rank, is_scaffolding, looks_generated, split_affixes
from tracetwin.routes.templates import decoded_segments, literal, match_template, parse, segments
from tracetwin.values.data import grouped
from tracetwin.values.text import singular, words

Templates = dict[str, list[Exchange]]
Paths = Collection[tuple[str, ...]]  # each as its decoded segments

_MAX_NAME = 40


def find_templates(exchanges: Sequence[Exchange], mentions: Mentions, given: Paths = ()) -> Templates:
    """Each path that is `given` ends in a value, whatever else speaks against that."""
    templates = _sort(exchanges, mentions, {}, given)
    # What one route proves to be a name may stand unproved in another.
    proved = _values_in(templates)
    is_settled = not any(part in proved for template in templates for part in parse(template))
    return templates if is_settled else _sort(exchanges, mentions, proved, given)


def _values_in(templates: Templates) -> Values:
    """The values that successful calls gave to parameters, with those parameters' names."""
    found: Values = {}
    for template, recorded in templates.items():
        for path in dict.fromkeys(exchange.call.path for exchange in recorded if exchange.answer.ok):
            for name, text in (match_template(template, path) or {}).items():
                found.setdefault(text, []).append(name)
    return found


def _sort(exchanges: Sequence[Exchange], mentions: Mentions, elsewhere: Values, given: Paths) -> Templates:
    templates: Templates = {}
    pending = [Position([Cursor(exchange, decoded_segments(exchange.call.path)) for exchange in exchanges])]
    while pending:
        position = pending.pop()
        if ended := [cursor.exchange for cursor in position.cursors if cursor.at == len(cursor.texts)]:
            templates.setdefault(position.template, []).extend(ended)
        if going := [cursor for cursor in position.cursors if cursor.at < len(cursor.texts)]:
            is_listed = any(
                exchange.call.method == "GET" and exchange.answer.ok and is_listing(exchange.answer.body)
                for exchange in ended
            )
            pending.extend(
                _branches(replace(position, cursors=going, is_listed=is_listed), mentions, elsewhere, given)
            )
    return templates


def _branches(position: Position, mentions: Mentions, elsewhere: Values, given: Paths) -> Iterator[Position]:
    if spans := find_spans(position, mentions):
        field, lengths = spans
        name, mark = _name(position, {"": [field or "path"]}), "+"
    else:
        candidates = _candidates(position, mentions)
        values = find_values(position, candidates, mentions, elsewhere)
        for candidate in candidates:
            if any((*prefix, candidate.text) in given for prefix in candidate.prefixes):
                values.setdefault(candidate.text, [])
        proved = (candidate for candidate in candidates if candidate.text in values)
        lengths = {cursor.exchange.ordinal: 1 for candidate in proved for cursor in candidate.cursors}
        name, mark = _name(position, values), ""
    measured = [(cursor, lengths.get(cursor.exchange.ordinal, 0)) for cursor in position.cursors]
    for (before, after), cursors in _by_affixes(
        [cursor for cursor in measured if cursor[1]], mentions
    ).items():
        yield Position(
            cursors,
            template=f"{position.template}/{before}{{{name}{mark}}}{after}",
            noun=position.noun,
            parameters=(*position.parameters, name),
            spanned=position.spanned or bool(spans),
        )
    yield from _literal_branches(position, [cursor for cursor, length in measured if not length])


def _candidates(position: Position, mentions: Mentions) -> list[Segment]:
    cursors = grouped(position.cursors, lambda cursor: _split(cursor.texts[cursor.at], mentions)[1])
    return [Segment(text, holding) for text, holding in cursors.items() if text]


def _split(text: str, mentions: Mentions) -> tuple[str, str, str]:
    """`notes.json` is all value when an entity has that very name."""
    affixed = split_affixes(text)
    whole = affixed[1] == text or any(mention.identifies for mention in mentions.of(text))
    return ("", text, "") if whole else affixed


def _by_affixes(valued: list[tuple[Cursor, int]], mentions: Mentions) -> dict[tuple[str, str], list[Cursor]]:
    """The cursors, each past the segments that its value takes, by the text before and after the value."""
    splits = [
        _split("/".join(cursor.texts[cursor.at : cursor.at + length]), mentions) for cursor, length in valued
    ]
    # A missing `a.txt` beside files that are named in full has no suffix either.
    bare = {value for before, value, after in splits if not before and not after}
    affixes = {
        (before, after)
        for (cursor, _), (before, value, after) in zip(valued, splits, strict=True)
        if before or value in bare or _is_known(value, mentions) or (cursor.succeeded and after == ".json")
    }
    groups: dict[tuple[str, str], list[Cursor]] = {}
    for (cursor, length), (before, _, after) in zip(valued, splits, strict=True):
        around = (before, after) if (before, after) in affixes else ("", "")
        groups.setdefault(around, []).append(cursor.advanced(length))
    return groups


def _is_known(value: str, mentions: Mentions) -> bool:
    return any(mentions.of(value)) or looks_generated(value.rpartition("/")[2])


def _literal_branches(position: Position, cursors: list[Cursor]) -> Iterator[Position]:
    for text, group in grouped(cursors, lambda cursor: cursor.texts[cursor.at]).items():
        recorded = segments(group[0].exchange.call.path)[group[0].at]
        yield replace(
            position,
            cursors=[cursor.advanced() for cursor in group],
            template=f"{position.template}/{literal(recorded)}",
            literals=(*position.literals[-1:], text),
            noun=text if _may_be_noun(text) else position.noun,
        )


def _may_be_noun(text: str) -> bool:
    return bool(text) and not text[0].isdigit() and not is_scaffolding(text)


def _name(position: Position, values: Values) -> str:
    """The field that held most of the values, qualified by its noun if the template has one so named."""
    counts = Counter(field for fields in values.values() for field in fields if words(field))
    usual = "id" if any(map(looks_generated, values)) else "name"
    field = min(counts, key=lambda field: (-counts[field], identity_rank(field), field), default=usual)
    name = "_".join(words(field))[:_MAX_NAME]
    if name in position.parameters or name == "body" or name[0].isdigit():
        noun = next(filter(str.isalpha, reversed(words(position.noun))), "item")
        name = name if noun == name else f"{singular(noun)}_{name}"[:_MAX_NAME]
    return unused(name, position.parameters)
