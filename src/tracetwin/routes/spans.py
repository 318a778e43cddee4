"""Keys that hold a slash: `/var/tides/gauge` reads the variable whose path is "tides/gauge"."""

from tracetwin.routes.mentions import Mention, Mentions, nouns_of
from tracetwin.routes.positions import Cursor, Position, fields_holding
from tracetwin.routes.spellings import is_identity_field, looks_generated, names_operation, split_affixes
from tracetwin.values.text import words

_MAX_KEY_SEGMENTS = 16


def find_spans(position: Position, mentions: Mentions) -> tuple[str, dict[int, int]] | None:
    """The field that gave such keys here, and how many segments each exchange's key takes."""
    if position.spanned or not position.follows_noun:
        return None
    known = {
        cursor.exchange.ordinal: key
        for cursor in position.cursors
        if cursor.succeeded and (key := _longest_key(position, cursor, mentions))
    }
    field = next((field for field, length in known.values() if length > 1), None)
    if field is None:
        return None
    lengths = {ordinal: length for ordinal, (_, length) in known.items()}
    proved = [cursor for cursor in position.cursors if cursor.exchange.ordinal in known]
    methods = {cursor.exchange.call.method for cursor in proved}
    tails = {cursor.texts[cursor.at + lengths[cursor.exchange.ordinal] :] for cursor in proved}
    for cursor in position.cursors:
        rest = cursor.texts[cursor.at :]
        if cursor.exchange.ordinal in known or not rest[0] or (cursor.succeeded and names_operation(rest[0])):
            continue
        if cursor.exchange.call.method in methods or cursor.exchange.call.method != "POST":
            ends = (end for end in range(1, len(rest)) if rest[end:] in tails)
            lengths[cursor.exchange.ordinal] = next(ends, len(rest))
    return field, lengths


def _longest_key(position: Position, cursor: Cursor, mentions: Mentions) -> tuple[str, int] | None:
    rest = cursor.texts[cursor.at : cursor.at + _MAX_KEY_SEGMENTS]
    nouns = nouns_of(*position.literals)
    for length in range(len(rest), 0, -1):
        whole = "/".join(rest[:length])
        for key in dict.fromkeys([whole, split_affixes(whole)[1]]):
            # One view that shows a key's parts settles it, though briefer views leave them out.
            if any(_is_composite(mention, rest[:length]) for mention in mentions.of(key)):
                continue
            for mention in (mention for mention in mentions.of(key) if mention.identifies):
                echoed = any(map(is_identity_field, fields_holding(cursor.exchange.answer.body, key)))
                # Several segments do not spell an id by chance.
                if echoed or mention.is_about(nouns) or (length > 1 and is_identity_field(mention.field)):
                    return mention.field, length
    return None


def _is_composite(mention: Mention, texts: tuple[str, ...]) -> bool:
    """Whether a key is put together from the entity's other fields, as "ann/notes" and "users/7" are."""
    if len(texts) < 2 or not mention.companion(texts[-1]):
        return False
    is_id = words(mention.field) == ("id",)
    return is_id or looks_generated(texts[-1]) or all(map(mention.companion, texts))
