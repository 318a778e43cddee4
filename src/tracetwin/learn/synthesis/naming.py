"""Which member of a body says what its entity is called."""

from collections.abc import Iterable

from tracetwin.values.text import words

NAMES = ("username", "title", "name", "slug")  # the later ones can be made from the earlier
# Beside one of these, a name is a courtesy: the entity is known by the other.
_IDENTITIES = frozenset({"id", "email", "login"})


def plain(member: str) -> str:
    return "".join(words(member))


def has_an_identity(members: Iterable[str]) -> bool:
    return not _IDENTITIES.isdisjoint(map(plain, members))


def foremost_name(members: Iterable[str]) -> str | None:
    """The one that an application is least likely to do without."""
    by_plain = {plain(member): member for member in members}
    if has_an_identity(by_plain):
        return None
    return next((by_plain[name] for name in NAMES if name in by_plain), None)
