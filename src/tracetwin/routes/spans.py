"""Keys that hold a slash: `/var/tides/gauge` reads the variable whose path is "tides/gauge"."""

from tracetwin.routes.mentions import Mention, Mentions, nouns_of
from tracetwin.routes.positions import Position, Visit, fields_holding
from tracetwin.routes.spellings import is_identity_field, looks_generated, names_operation, split_affixes
from tracetwin.values.text import words

_MAX_KEY_SEGMENTS = 16


def find_spans(position: Position, mentions: Mentions) -> tuple[str, dict[int, int]] | None:
    """The field that gave such keys here, and how many segments each exchange's key takes."""
    if position.spanned or not position.follows_noun:
        return None
    known = {
        visit.exchange.ordinal: key
        for visit in position.visits
        if visit.succeeded and (key := _longest_key(position, visit, mentions))
    }
    field = next((field for field, length in known.values() if length > 1), None)
    if field is None:
        return None
    lengths = {ordinal: length for ordinal, (_, length) in known.items()}
    proved = [visit for visit in position.visits if visit.exchange.ordinal in known]
    methods = {visit.exchange.call.method for visit in proved}
    tails = {visit.texts[visit.at + lengths[visit.exchange.ordinal] :] for visit in proved}
    for visit in position.visits:
        rest = visit.texts[visit.at :]
        if visit.exchange.ordinal in known or not rest[0] or (visit.succeeded and names_operation(rest[0])):
            continue
        if visit.exchange.call.method in methods or visit.exchange.call.method != "POST":
            ends = (end for end in range(1, len(rest)) if rest[end:] in tails)
            lengths[visit.exchange.ordinal] = next(ends, len(rest))
    return field, lengths


def _longest_key(position: Position, visit: Visit, mentions: Mentions) -> tuple[str, int] | None:
    rest = visit.texts[visit.at : visit.at + _MAX_KEY_SEGMENTS]
    nouns = nouns_of(*position.literals)
    for length in range(len(rest), 0, -1):
        whole = "/".join(rest[:length])
        for key in dict.fromkeys([whole, split_affixes(whole)[1]]):
            # One view that shows a key's parts settles it, though briefer views leave them out.
            if any(_is_composite(mention, rest[:length]) for mention in mentions.of(key)):
                continue
            for mention in (mention for mention in mentions.of(key) if mention.identifies):
                echoed = any(map(is_identity_field, fields_holding(visit.exchange.answer.body, key)))
                if echoed or mention.is_about(nouns):
                    return mention.field, length
    return None


def _is_composite(mention: Mention, texts: tuple[str, ...]) -> bool:
    """Whether a key is put together from the entity's other fields, as "ann/notes" and "users/7" are."""
    if len(texts) < 2 or not mention.companion(texts[-1]):
        return False
    is_id = words(mention.field) == ("id",)
    return is_id or looks_generated(texts[-1]) or all(map(mention.companion, texts))
