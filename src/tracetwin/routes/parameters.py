"""Which of the texts at one position are values of a parameter.

The strongest evidence is a text's own: it looks generated, or its answer repeats it. Next comes a body that
gave it as an identity, unless it behaves unlike the texts already proved. Last, a text joins those if it was
used as they were. Where nothing is proved, texts that other routes proved will do. What remains is literal.
"""

from collections.abc import Hashable, Sequence

from tracetwin.routes.habits import Habits
from tracetwin.routes.mentions import Mention, Mentions, nouns_of
from tracetwin.routes.positions import Position, Sibling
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
    position: Position, siblings: Sequence[Sibling], mentions: Mentions, elsewhere: Values
) -> Values:
    if _is_version(position, siblings):
        return {}
    tables = find_tables(siblings)
    siblings = [
        sibling for sibling in siblings if sibling.text not in tables and not _is_prefix(position, sibling)
    ]
    values = _repeated_alike(siblings)
    # Small numbers are mentioned everywhere, so an answer that repeats one says best what it is called.
    any_echo = any(sibling.echoes for sibling in siblings)
    for sibling in siblings:
        if _proves_itself(position, sibling, mentions):
            values[sibling.text] = sibling.echoes if any_echo else _givers(position, sibling, mentions)
    habits = Habits(siblings, values)
    for sibling in siblings:
        if sibling.text not in values and not names_operation(sibling.text):
            fields = _givers(position, sibling, mentions)
            if fields and not habits.contradict(sibling, fields):
                values[sibling.text] = fields
    if not values:
        values = {text: [] for text in _chosen_by_client(position, siblings)}
    if not values and position.follows_noun and not has_sections(position.noun):
        values = {text: [] for text in _answering_alike(siblings)}
    return _with_those_used_alike(siblings, values) or _proved_elsewhere(position, siblings, elsewhere)


def _with_those_used_alike(siblings: Sequence[Sibling], values: Values) -> Values:
    if not values:
        return {}
    habits = Habits(siblings, values)
    return values | {
        sibling.text: [] for sibling in siblings if sibling.text not in values and habits.admit(sibling)
    }


def _proved_elsewhere(position: Position, siblings: Sequence[Sibling], elsewhere: Values) -> Values:
    """`/grants/ann` after `/users/ann`. Among literals, such a text is one too, and an entity's namesake."""
    if not (position.follows_noun or position.follows_parameter):
        return {}
    known = {sibling.text: elsewhere[sibling.text] for sibling in siblings if sibling.text in elsewhere}
    values = _with_those_used_alike(siblings, known)
    for sibling in siblings:
        if sibling.text in known:
            is_verb = position.follows_parameter and sibling.methods == {"POST"}
            is_prefix = not (sibling.methods or position.parameters or position.is_collection)
            if is_verb or is_prefix or sibling.is_collection or names_operation(sibling.text):
                return {}
        elif sibling.text not in values and not may_name_operation(sibling.text):
            return {}
    return values


def _is_version(position: Position, siblings: Sequence[Sibling]) -> bool:
    """`/api/3/issues` and `/api/2024-01/orders`: a digit or a date that calls only pass through."""
    if position.parameters or position.follows_noun or len(siblings) > 2:
        return False
    return all(
        not sibling.methods
        and sibling.text[0].isdigit()
        and (len(sibling.text) == 1 or sibling.text[4:5] == "-")
        for sibling in siblings
    )


def _is_prefix(position: Position, sibling: Sibling) -> bool:
    """`/shop/admin/users` and `/shop/office/v1/users` say where the API is, whatever its users are called."""
    if sibling.methods or position.parameters or position.is_collection or looks_generated(sibling.text):
        return False
    return sibling.text == "admin" or any(map(is_scaffolding, (sibling.text, *sibling.next_texts)))


def _proves_itself(position: Position, sibling: Sibling, mentions: Mentions) -> bool:
    if looks_generated(sibling.text) or sibling.is_argument:
        return True
    if position.parameters and sibling.text.replace(".", "").isdecimal():
        return True  # this far into a path, `1.2` is the version of a thing and not of the API
    is_linked = any(mentions.is_linked(prefix, sibling.text) for prefix in sibling.prefixes)
    if is_linked and position.follows_noun and _may_be_entity(sibling):
        return True
    return _is_named_by_its_answer(position, sibling, mentions)


def _may_be_entity(sibling: Sibling) -> bool:
    return bool(sibling.methods) and not sibling.is_collection and not names_operation(sibling.text)


def _chosen_by_client(position: Position, siblings: Sequence[Sibling]) -> list[str]:
    """Texts under which the client made something in a collection. `/user/avatar` is in none."""
    if (
        not position.is_collection
        or not (position.noun or position.parameters)
        or has_sections(position.noun)
    ):
        return []
    return [sibling.text for sibling in siblings if sibling.was_made and _may_be_entity(sibling)]


def _repeated_alike(siblings: Sequence[Sibling]) -> Values:
    """Texts whose answers have one shape and repeat them in one field, whatever it is called."""
    groups: dict[Hashable, Values] = {}
    for sibling in siblings:
        for body in sibling.reads:
            for field in () if is_listing(body) else sibling.echoes:
                groups.setdefault((field, shape(body, 1)), {})[sibling.text] = sibling.echoes
    return {text: fields for group in groups.values() if len(group) > 1 for text, fields in group.items()}


def _is_named_by_its_answer(position: Position, sibling: Sibling, mentions: Mentions) -> bool:
    """`GET /users/ann` answers `{"login": "ann"}`."""
    if not sibling.echoes:
        return False
    if sibling.is_collection and any(map(is_listing, sibling.reads)):
        return False  # a list whose only entity happens to bear its name
    if sibling.answers_lists and names_operation(sibling.text):
        return False
    if (position.noun or position.parameters) and any(map(is_identity_field, sibling.echoes)):
        return True
    # `/status` may well call itself "status", so here another exchange must agree.
    return any(
        mention.source[-1:] != (sibling.text,)
        and mention.field in ("", *sibling.echoes)
        and not mention.nested
        for mention in mentions.of(sibling.text)
    )


def _givers(position: Position, sibling: Sibling, mentions: Mentions) -> list[str]:
    """The fields that gave this text as the identity of something that belongs at this position."""
    if field := _first_of_pair(position, sibling, mentions):
        return [field]
    fields = (mention.field for mention in mentions.of(sibling.text) if _belongs(position, sibling, mention))
    return list(dict.fromkeys(fields))


def _belongs(position: Position, sibling: Sibling, mention: Mention) -> bool:
    nouns = nouns_of(*position.literals)
    if not (mention.identifies or nouns_of(mention.field) & nouns):
        return False
    if position.follows_parameter:
        return _completes_pair(position, sibling, mention)
    listed_here = mention.source in sibling.prefixes and not mention.nested
    if not position.follows_noun or (sibling.is_collection and not listed_here):
        return False
    return listed_here or mention.is_about(nouns) or _may_be_any_entity(position, sibling, mention)


def _may_be_any_entity(position: Position, sibling: Sibling, mention: Mention) -> bool:
    """`/users/ann/repos`, where "ann" was only ever seen as an owner's login."""
    if not mention.field or is_scaffolding(sibling.text):
        return False
    if sibling.reads or "POST" in sibling.methods:
        return False  # it was addressed itself, and its answer did not bear the name out
    return (
        is_plural(position.noun)
        or not sibling.text.replace("_", "").isalpha()
        or mention.field in ("login", "username")
    )


def _first_of_pair(position: Position, sibling: Sibling, mentions: Mentions) -> str | None:
    """The first half of `/repos/ann/notes`: held by the entity that the next segment names."""
    if not position.follows_noun or sibling.has_ids_below or looks_generated(sibling.text):
        return None
    for text in sibling.next_texts:
        for mention in mentions.of(text):
            related = mention.identifies and mention.is_about(nouns_of(position.noun))
            if related and (field := mention.companion(sibling.text)):
                return field
    return None


def _completes_pair(position: Position, sibling: Sibling, mention: Mention) -> bool:
    """The second half of `/repos/ann/notes`. Most words after a parameter are verbs or collections."""
    if not mention.field or sibling.is_collection:
        return False
    if mention.source in sibling.prefixes and not mention.nested:
        return mention.listed  # `/things/7` naming itself "archive" says nothing of `/things/7/archive`
    if mention.field.lower() in position.parameters or not mention.is_about(nouns_of(position.noun)):
        return False
    # An entity that the first half names by itself, as an id does, needs no second half.
    companions = (mention.companion(prefix[-1]) for prefix in sibling.prefixes)
    return any(name and name.lower() not in ("id", "uuid", "slug", "key") for name in companions)


def _answering_alike(siblings: Sequence[Sibling]) -> list[str]:
    """Texts whose reads have one shape. Their own lists do not count: many kinds of list look alike."""
    groups: dict[Hashable, list[Sibling]] = {}
    for sibling in siblings:
        is_verb = may_name_operation(sibling.text) or ends_in_operation(sibling.text)
        if is_verb or sibling.is_collection or any(map(is_listing, sibling.reads)):
            continue
        for (method, rest), shapes in sibling.behaviour.items():
            if method == "GET" and not any(map(names_operation, rest[:1])):
                # A store of plain values shows little in its answers, but its keys are put and deleted.
                is_stored = not rest and not sibling.methods.isdisjoint({"PUT", "DELETE"})
                for outline in shapes if is_stored else filter(_is_telling, shapes):
                    groups.setdefault((rest, outline), []).append(sibling)
    alike: set[str] = set()
    for first, *others in groups.values():
        if agreeing := [other.text for other in others if not _ever_differ(first, other)]:
            alike.update([first.text, *agreeing])
    return [sibling.text for sibling in siblings if sibling.text in alike]


def _ever_differ(one: Sibling, other: Sibling) -> bool:
    """Whether the same read, made through each, tells of different kinds of thing."""
    for use in one.behaviour.keys() & other.behaviour.keys():
        mine, theirs = (set(filter(_is_telling, sibling.behaviour[use])) for sibling in (one, other))
        if use[0] == "GET" and mine and theirs and mine.isdisjoint(theirs):
            return True
    return False


def _is_telling(form: Hashable) -> bool:
    """Whether a shape is rich enough that two routes would not share it by chance."""
    if isinstance(form, tuple):
        return _is_telling(form[1])
    return isinstance(form, frozenset) and (len(form) > 1 or any(inner for _, inner in form))
