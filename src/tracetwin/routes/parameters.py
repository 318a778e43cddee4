"""Which of the texts at one position are values of a parameter.

The strongest evidence is a text's own: it looks generated, or its answer repeats it. Next comes a body that
gave it as an identity, unless it behaves unlike the texts already proved. Last, a text joins those if it was
used as they were. Where nothing is proved, texts that other routes proved will do. What remains is literal.
"""

from collections.abc import Hashable, Sequence

from tracetwin.routes.known_values import KnownValues
from tracetwin.routes.mentions import Mention, Mentions, nouns_of
from tracetwin.routes.positions import Position, Segment
from tracetwin.routes.shapes import is_listing, shape
from tracetwin.routes.spellings import (
    ends_in_operation,
    has_sections,
    is_identity_field,
    is_plural,
    is_scaffolding,
    looks_generated,
    may_name_operation,
    names_operation,
)
from tracetwin.routes.tables import find_tables

# Each text that is a value, with the fields that were seen to hold it.
Values = dict[str, list[str]]


def find_values(
    position: Position, candidates: Sequence[Segment], mentions: Mentions, elsewhere: Values
) -> Values:
    if _is_version(position, candidates):
        return {}
    tables = find_tables(candidates)
    candidates = [
        candidate
        for candidate in candidates
        if candidate.text not in tables and not _is_prefix(position, candidate)
    ]
    values = _repeated_alike(candidates)
    # Small numbers are mentioned everywhere, so an answer that repeats one says best what it is called.
    any_echo = any(candidate.echoes for candidate in candidates)
    for candidate in candidates:
        if _proves_itself(position, candidate, mentions):
            values[candidate.text] = (
                candidate.echoes if any_echo else _fields_that_gave(position, candidate, mentions)
            )
    known = KnownValues(candidates, values)
    for candidate in candidates:
        if candidate.text not in values and not names_operation(candidate.text):
            fields = _fields_that_gave(position, candidate, mentions)
            if fields and not known.contradict(candidate, fields):
                values[candidate.text] = fields
    if not values:
        values = {text: [] for text in _chosen_by_client(position, candidates)}
    if not values and position.follows_noun and not has_sections(position.noun):
        values = {text: [] for text in _answering_alike(candidates)}
    return _with_those_used_alike(candidates, values) or _proved_elsewhere(position, candidates, elsewhere)


def _with_those_used_alike(candidates: Sequence[Segment], values: Values) -> Values:
    if not values:
        return {}
    known = KnownValues(candidates, values)
    return values | {
        candidate.text: []
        for candidate in candidates
        if candidate.text not in values and known.admit(candidate)
    }


def _proved_elsewhere(position: Position, candidates: Sequence[Segment], elsewhere: Values) -> Values:
    """`/grants/ann` after `/users/ann`. Among literals, such a text is one too, and an entity's namesake."""
    if not (position.follows_noun or position.follows_parameter):
        return {}
    known = {
        candidate.text: elsewhere[candidate.text] for candidate in candidates if candidate.text in elsewhere
    }
    values = _with_those_used_alike(candidates, known)
    for candidate in candidates:
        if candidate.text in known:
            is_verb = position.follows_parameter and candidate.methods == {"POST"}
            is_prefix = not (candidate.methods or position.parameters or position.is_collection)
            if is_verb or is_prefix or candidate.is_collection or names_operation(candidate.text):
                return {}
        elif candidate.text not in values and not may_name_operation(candidate.text):
            return {}
    return values


def _is_version(position: Position, candidates: Sequence[Segment]) -> bool:
    """`/api/3/issues` and `/api/2024-01/orders`: a digit or a date that calls only pass through."""
    if position.parameters or position.follows_noun or len(candidates) > 2:
        return False
    return all(
        not candidate.methods
        and candidate.text[0].isdigit()
        and (len(candidate.text) == 1 or candidate.text[4:5] == "-")
        for candidate in candidates
    )


def _is_prefix(position: Position, candidate: Segment) -> bool:
    """`/shop/admin/users` and `/shop/office/v1/users` say where the API is, whatever its users are called."""
    if candidate.methods or position.parameters or position.is_collection or looks_generated(candidate.text):
        return False
    return candidate.text == "admin" or any(map(is_scaffolding, (candidate.text, *candidate.next_texts)))


def _proves_itself(position: Position, candidate: Segment, mentions: Mentions) -> bool:
    if looks_generated(candidate.text) or candidate.is_argument:
        return True
    if position.parameters and candidate.text.replace(".", "").isdecimal():
        return True  # this far into a path, `1.2` is the version of a thing and not of the API
    is_linked = any(mentions.is_linked(prefix, candidate.text) for prefix in candidate.prefixes)
    if is_linked and position.follows_noun and _may_be_entity(candidate):
        return True
    return _is_named_by_its_answer(position, candidate, mentions)


def _may_be_entity(candidate: Segment) -> bool:
    return bool(candidate.methods) and not candidate.is_collection and not names_operation(candidate.text)


def _chosen_by_client(position: Position, candidates: Sequence[Segment]) -> list[str]:
    """Texts under which the client made something in a collection. `/user/avatar` is in none."""
    if (
        not position.is_collection
        or not (position.noun or position.parameters)
        or has_sections(position.noun)
    ):
        return []
    return [candidate.text for candidate in candidates if candidate.was_made and _may_be_entity(candidate)]


def _repeated_alike(candidates: Sequence[Segment]) -> Values:
    """Texts whose answers have one shape and repeat them in one field, whatever it is called."""
    groups: dict[Hashable, Values] = {}
    for candidate in candidates:
        for body in candidate.reads:
            for field in () if is_listing(body) else candidate.echoes:
                groups.setdefault((field, shape(body, 1)), {})[candidate.text] = candidate.echoes
    return {text: fields for group in groups.values() if len(group) > 1 for text, fields in group.items()}


def _is_named_by_its_answer(position: Position, candidate: Segment, mentions: Mentions) -> bool:
    """`GET /users/ann` answers `{"login": "ann"}`."""
    if not candidate.echoes:
        return False
    if candidate.is_collection and any(map(is_listing, candidate.reads)):
        return False  # a list whose only entity happens to bear its name
    if candidate.answers_lists and names_operation(candidate.text):
        return False
    if (position.noun or position.parameters) and any(map(is_identity_field, candidate.echoes)):
        return True
    # `/status` may well call itself "status", so here another exchange must agree.
    return any(
        mention.source[-1:] != (candidate.text,)
        and mention.field in ("", *candidate.echoes)
        and not mention.nested
        for mention in mentions.of(candidate.text)
    )


def _fields_that_gave(position: Position, candidate: Segment, mentions: Mentions) -> list[str]:
    """The fields that gave this text as the identity of something that belongs at this position."""
    if field := _first_of_pair(position, candidate, mentions):
        return [field]
    fields = (
        mention.field for mention in mentions.of(candidate.text) if _belongs(position, candidate, mention)
    )
    return list(dict.fromkeys(fields))


def _belongs(position: Position, candidate: Segment, mention: Mention) -> bool:
    nouns = nouns_of(*position.literals)
    if not (mention.identifies or nouns_of(mention.field) & nouns):
        return False
    if position.follows_parameter:
        return _completes_pair(position, candidate, mention)
    listed_here = mention.source in candidate.prefixes and not mention.nested
    if not position.follows_noun or (candidate.is_collection and not listed_here):
        return False
    return listed_here or mention.is_about(nouns) or _may_be_any_entity(position, candidate, mention)


def _may_be_any_entity(position: Position, candidate: Segment, mention: Mention) -> bool:
    """`/users/ann/repos`, where "ann" was only ever seen as an owner's login."""
    if not mention.field or is_scaffolding(candidate.text):
        return False
    if candidate.reads or "POST" in candidate.methods:
        return False  # it was addressed itself, and its answer did not bear the name out
    return (
        is_plural(position.noun)
        or not candidate.text.replace("_", "").isalpha()
        or mention.field in ("login", "username")
    )


def _first_of_pair(position: Position, candidate: Segment, mentions: Mentions) -> str | None:
    """The first half of `/repos/ann/notes`: held by the entity that the next segment names."""
    if not position.follows_noun or candidate.has_ids_below or looks_generated(candidate.text):
        return None
    for text in candidate.next_texts:
        for mention in mentions.of(text):
            related = mention.identifies and mention.is_about(nouns_of(position.noun))
            if related and (field := mention.companion(candidate.text)):
                return field
    return None


def _completes_pair(position: Position, candidate: Segment, mention: Mention) -> bool:
    """The second half of `/repos/ann/notes`. Most words after a parameter are verbs or collections."""
    if not mention.field or candidate.is_collection:
        return False
    if mention.source in candidate.prefixes and not mention.nested:
        return mention.listed  # `/things/7` naming itself "archive" says nothing of `/things/7/archive`
    if mention.field.lower() in position.parameters or not mention.is_about(nouns_of(position.noun)):
        return False
    # An entity that the first half names by itself, as an id does, needs no second half.
    companions = (mention.companion(prefix[-1]) for prefix in candidate.prefixes)
    return any(name and name.lower() not in ("id", "uuid", "slug", "key") for name in companions)


def _answering_alike(candidates: Sequence[Segment]) -> list[str]:
    """Texts whose reads have one shape. Their own lists do not count: many kinds of list look alike."""
    groups: dict[Hashable, list[Segment]] = {}
    for candidate in candidates:
        is_verb = may_name_operation(candidate.text) or ends_in_operation(candidate.text)
        if is_verb or candidate.is_collection or any(map(is_listing, candidate.reads)):
            continue
        for (method, rest), shapes in candidate.behaviour.items():
            if method == "GET" and not any(map(names_operation, rest[:1])):
                # A store of plain values shows little in its answers, but its keys are put and deleted.
                is_stored = not rest and not candidate.methods.isdisjoint({"PUT", "DELETE"})
                for outline in shapes if is_stored else filter(_is_telling, shapes):
                    groups.setdefault((rest, outline), []).append(candidate)
    alike: set[str] = set()
    for first, *others in groups.values():
        if agreeing := [other.text for other in others if not _ever_differ(first, other)]:
            alike.update([first.text, *agreeing])
    return [candidate.text for candidate in candidates if candidate.text in alike]


def _ever_differ(one: Segment, other: Segment) -> bool:
    """Whether the same read, made through each, tells of different kinds of thing."""
    for use in one.behaviour.keys() & other.behaviour.keys():
        mine, theirs = (set(filter(_is_telling, candidate.behaviour[use])) for candidate in (one, other))
        if use[0] == "GET" and mine and theirs and mine.isdisjoint(theirs):
            return True
    return False


def _is_telling(form: Hashable) -> bool:
    """Whether a shape is rich enough that two routes would not share it by chance."""
    if isinstance(form, tuple):
        return _is_telling(form[1])
    return isinstance(form, frozenset) and (len(form) > 1 or any(inner for _, inner in form))
