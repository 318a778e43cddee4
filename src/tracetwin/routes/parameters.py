"""Which of the texts at one position are values of a parameter.

Some are proved by what they are, or by what a body said of them. The rest join them if they were used in
the same way. What remains is literal.
"""

from collections import Counter
from collections.abc import Hashable, Sequence

from tracetwin.routes.mentions import Mention, Mentions, nouns_of
from tracetwin.routes.positions import Position, Sibling
from tracetwin.routes.shapes import is_listing, says_absent
from tracetwin.routes.spellings import (
    identity_rank,
    is_identity_field,
    is_scaffolding,
    looks_generated,
    names_operation,
)
from tracetwin.values.text import singular, words


def find_values(position: Position, siblings: Sequence[Sibling], mentions: Mentions) -> dict[str, str]:
    """The texts that are values, each with the field that gave it, if one did."""
    if _is_version(position, siblings):
        return {}
    values = _repeated_alike(siblings)
    for sibling in siblings:
        if (field := _proof(position, sibling, mentions)) is not None:
            values[sibling.text] = field
    if not values and position.follows_noun:
        values = dict.fromkeys(_answering_alike(siblings), "")
    if values:
        habits = _Habits([sibling for sibling in siblings if sibling.text in values])
        values |= {each.text: "" for each in siblings if each.text not in values and habits.admit(each)}
    return values


def _is_version(position: Position, siblings: Sequence[Sibling]) -> bool:
    """`/api/3/issues` and `/2024-01/orders`: a short number that every path passes through."""
    if position.noun or position.parameters or len(siblings) > 2:
        return False
    return all(
        not each.methods and each.text[0].isdigit() and (len(each.text) == 1 or each.text[4:5] == "-")
        for each in siblings
    )


def _proof(position: Position, sibling: Sibling, mentions: Mentions) -> str | None:
    """The field that shows a text to be a value: empty if it has no name, and None if nothing does."""
    given = sorted(_givers(position, sibling, mentions), key=identity_rank)
    echoes = sorted(sibling.echoes, key=identity_rank)
    if looks_generated(sibling.text):
        return next(iter(echoes or given), "")
    if echoes and _is_named_by_its_answer(position, sibling, mentions, echoes[0]):
        return echoes[0]
    if given and not names_operation(sibling.text):
        return given[0]
    return _first_of_pair(position, sibling, mentions)


def _is_named_by_its_answer(position: Position, sibling: Sibling, mentions: Mentions, field: str) -> bool:
    """`GET /users/ann` answers `{"login": "ann"}`."""
    if names_operation(sibling.text) and all(is_listing(each.answer.body) for each in sibling.own):
        return False
    if is_identity_field(field) and position.noun:
        return True
    # `/status` may well call itself "status", so here another exchange must agree.
    return not sibling.is_collection and any(
        mention.source[-1:] != (sibling.text,) and mention.field in ("", field) and not mention.nested
        for mention in mentions.of(sibling.text)
    )


def _givers(position: Position, sibling: Sibling, mentions: Mentions) -> list[str]:
    """The fields that gave this text as the identity of something that belongs at this position."""
    prefixes = {visit.before for visit in sibling.visits}
    nouns = nouns_of(position.literals[-2:]) if position.follows_noun else frozenset()
    fields = []
    for mention in mentions.of(sibling.text):
        if not (mention.identifies or nouns_of([mention.field]) & nouns):
            continue
        listed_here = mention.source in prefixes and not mention.nested
        if position.follows_parameter:
            belongs = (listed_here and bool(mention.field)) or _completes_pair(position, mention, prefixes)
        elif listed_here or mention.nouns & nouns:
            belongs = position.follows_noun
        else:
            belongs = _may_be_any_entity(position, sibling, mention)
        if belongs and (listed_here or not sibling.is_collection):
            fields.append(mention.field)
    return [] if _is_other_than_entity(sibling) else fields


def _is_other_than_entity(sibling: Sibling) -> bool:
    """`GET /reports/usage` answers a list, so it is not the report that happens to be named "usage"."""
    return bool(sibling.reads) and all(
        isinstance(body, dict) and not sibling.echoes and is_listing(body) and sibling.methods == {"GET"}
        for body in sibling.reads
    )


def _may_be_any_entity(position: Position, sibling: Sibling, mention: Mention) -> bool:
    """`/users/ann/repos`, where "ann" was only ever seen as an owner's login."""
    if not position.follows_noun or not mention.field or is_scaffolding(sibling.text):
        return False
    if sibling.reads or "POST" in sibling.methods:
        return False  # it was addressed itself, and its answer did not bear the name out
    plural = any(singular(word) != word for word in words(position.noun)[-1:])
    return plural or not sibling.text.replace("_", "").isalpha() or "login" in words(mention.field)


def _completes_pair(position: Position, mention: Mention, prefixes: set[tuple[str, ...]]) -> bool:
    """The second half of `/repos/ann/notes`: a repository's name, beside its owner's."""
    if not mention.nouns & nouns_of([position.noun]) or mention.field.lower() in position.parameters:
        return False
    return any(mention.accompanies(prefix[-1]) not in (None, mention.field) for prefix in prefixes)


def _first_of_pair(position: Position, sibling: Sibling, mentions: Mentions) -> str | None:
    """The first half of `/repos/ann/notes`: held by the entity that the next segment names."""
    if not position.follows_noun or sibling.has_ids_below:
        return None
    nouns = nouns_of([position.noun])
    for text in sibling.next_texts:
        for mention in mentions.of(text):
            related = mention.identifies and mention.nouns & nouns and text != sibling.text
            if related and (field := mention.accompanies(sibling.text)):
                return field
    return None


def _repeated_alike(siblings: Sequence[Sibling]) -> dict[str, str]:
    """Texts that their answers repeat in one same field, whatever it is called."""
    echoing = [each for each in siblings if each.echoes and not all(map(is_listing, each.reads or [[]]))]
    counts = Counter(field for each in echoing for field in each.echoes)
    return {each.text: field for each in echoing for field in each.echoes if counts[field] > 1}


def _answering_alike(siblings: Sequence[Sibling]) -> list[str]:
    """Texts whose reads have one shape. Lists do not count: any two empty ones look alike."""
    groups: dict[Hashable, list[str]] = {}
    for sibling in siblings:
        if sibling.is_collection or names_operation(sibling.text) or any(map(is_listing, sibling.reads)):
            continue
        for (method, rest), shapes in sibling.behaviour.items():
            for shape in shapes:
                if method == "GET" and _is_telling(shape):
                    groups.setdefault((rest, shape), []).append(sibling.text)
    alike = {text for texts in groups.values() if len(texts) > 1 for text in texts}
    return [sibling.text for sibling in siblings if sibling.text in alike]


def _is_telling(shape: Hashable) -> bool:
    if isinstance(shape, tuple):
        return _is_telling(shape[1])
    return isinstance(shape, frozenset) and (len(shape) > 1 or any(inner for _, inner in shape))


class _Habits:
    """How the proved values of a position were used and answered."""

    def __init__(self, proved: Sequence[Sibling]) -> None:
        self.methods = {method for each in proved for method in each.methods}
        self.next_texts = {text for each in proved for text in each.next_texts}
        self.has_ids_below = any(each.has_ids_below for each in proved)
        self.are_generated = all(looks_generated(each.text) for each in proved)
        self.are_echoed = any(each.echoes for each in proved)
        self.behaviour: dict[Hashable, set[Hashable]] = {}
        for each in proved:
            for use, shapes in each.behaviour.items():
                self.behaviour.setdefault(use, set()).update(shapes)

    def admit(self, sibling: Sibling) -> bool:
        if sibling.has_ids_below and not self.has_ids_below:
            return False  # `/issues/comments/7` beside `/issues/7`
        if not sibling.successes:
            return self._admit_failure(sibling)
        if self.are_generated or names_operation(sibling.text) or (sibling.reads and self.are_echoed):
            return False
        if "POST" in sibling.methods and "POST" not in self.methods:
            return False
        shared = [use for use in sibling.behaviour if use in self.behaviour]
        if shared:
            return all(sibling.behaviour[use] & self.behaviour[use] for use in shared)
        return "DELETE" in sibling.methods or not self.next_texts.isdisjoint(sibling.next_texts)

    def _admit_failure(self, sibling: Sibling) -> bool:
        used_alike = sibling.methods <= self.methods
        if any(says_absent(visit.exchange.answer) for visit in sibling.visits):
            return used_alike or "POST" not in sibling.methods
        return used_alike and not self.are_generated and not names_operation(sibling.text)
