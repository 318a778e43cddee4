"""Sorts exchanges under path templates, deciding one position at a time from the left.

Calls that hold different values of a parameter go on together. So whatever one of them proves further
along holds for all, and a position has one name on every route that passes through it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tracetwin.core.messages import Exchange
from tracetwin.routes.mentions import Mentions, nouns_of
from tracetwin.routes.names import unused
from tracetwin.routes.parameters import find_values
from tracetwin.routes.positions import Position, Sibling, Visit
from tracetwin.routes.spans import find_spans
from tracetwin.routes.spellings import (
    identity_rank,
    is_scaffolding,
    looks_generated,
    split_affixes,
)
from tracetwin.routes.templates import decoded_segments, literal, segments
from tracetwin.values.text import singular, words

_MAX_NAME = 40


def find_templates(exchanges: Sequence[Exchange]) -> dict[str, list[Exchange]]:
    mentions = Mentions(exchanges)
    templates: dict[str, list[Exchange]] = {}
    pending = [[Position([Visit(each, decoded_segments(each.call.path)) for each in exchanges])]]
    while pending:
        # Several positions go on as one only by their template, which is final once a path has ended.
        for position in pending.pop():
            ended = [visit.exchange for visit in position.visits if visit.at == len(visit.texts)]
            if ended:
                templates.setdefault(position.template, []).extend(ended)
            if going := [visit for visit in position.visits if visit.at < len(visit.texts)]:
                pending.append(list(_branches(replace(position, visits=going), mentions)))
    return templates


def _branches(position: Position, mentions: Mentions) -> Iterator[Position]:
    if spans := find_spans(position, mentions):
        field, lengths = spans
        name = _name(position, [field or "path"])
        keyed = [
            (visit, lengths[visit.exchange.ordinal])
            for visit in position.visits
            if visit.exchange.ordinal in lengths
        ]
        yield from _parameter_branches(replace(position, spanned=True), name, "+", keyed, mentions)
        others = [visit for visit in position.visits if visit.exchange.ordinal not in lengths]
        yield from _literal_branches(position, others)
        return
    siblings: dict[str, Sibling] = {}
    for visit in position.visits:
        if text := _split(visit.texts[visit.at], mentions)[1]:
            siblings.setdefault(text, Sibling(text)).visits.append(visit)
    values = find_values(position, list(siblings.values()), mentions)
    valued = [(visit, 1) for text in siblings if text in values for visit in siblings[text].visits]
    yield from _parameter_branches(position, _name(position, values.values()), "", valued, mentions)
    taken = {visit.exchange.ordinal for visit, _ in valued}
    yield from _literal_branches(
        position, [each for each in position.visits if each.exchange.ordinal not in taken]
    )


def _split(text: str, mentions: Mentions) -> tuple[str, str, str]:
    """`notes.json` is all value when an entity has that very name."""
    affixed = split_affixes(text)
    whole = affixed[1] == text or any(mention.identifies for mention in mentions.of(text))
    return ("", text, "") if whole else affixed


def _parameter_branches(
    position: Position, name: str, mark: str, valued: list[tuple[Visit, int]], mentions: Mentions
) -> Iterator[Position]:
    splits = [
        _split("/".join(visit.texts[visit.at : visit.at + length]), mentions) for visit, length in valued
    ]
    # A missing `a.txt` beside files that are named in full has no suffix either.
    affixes = {
        (before, after)
        for (visit, _), (before, value, after) in zip(valued, splits, strict=True)
        if looks_generated(value) or any(mentions.of(value)) or (visit.succeeded and after == ".json")
    }
    groups: dict[tuple[str, str], list[Visit]] = {}
    for (visit, length), (before, _, after) in zip(valued, splits, strict=True):
        around = (before, after) if (before, after) in affixes else ("", "")
        groups.setdefault(around, []).append(visit.advanced(length))
    for (before, after), visits in groups.items():
        template = f"{position.template}/{before}{{{name}{mark}}}{after}"
        parameters = (*position.parameters, name)
        yield replace(position, visits=visits, template=template, literals=(), parameters=parameters)


def _literal_branches(position: Position, visits: list[Visit]) -> Iterator[Position]:
    groups: dict[str, list[Visit]] = {}
    for visit in visits:
        groups.setdefault(visit.texts[visit.at], []).append(visit)
    for text, group in groups.items():
        recorded = segments(group[0].exchange.call.path)[group[0].at]
        yield replace(
            position,
            visits=[visit.advanced() for visit in group],
            template=f"{position.template}/{literal(recorded)}",
            literals=(*position.literals[-1:], text),
            noun=text
            if nouns_of([text]) and not is_scaffolding(text) and not text[0].isdigit()
            else position.noun,
        )


def _name(position: Position, fields: Iterable[str]) -> str:
    """The field that gave most of the values, qualified by its noun if the template has one so named."""
    counts = Counter(field for field in fields if words(field))
    field = min(counts, key=lambda field: (-counts[field], identity_rank(field), field), default="id")
    name = "_".join(words(field))[:_MAX_NAME]
    if name in position.parameters or name == "body" or name[0].isdigit():
        name = "_".join([*map(singular, words(position.noun)[-1:] or ["item"]), name])[:_MAX_NAME]
    return unused(name, position.parameters)
