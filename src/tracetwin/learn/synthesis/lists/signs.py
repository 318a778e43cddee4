"""What the rest of an answer says of its list: the total, the size of a page, and whether more follows."""

from tracetwin.language.pages import page_links
from tracetwin.language.queries.naming import plain_name
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.lists.draft import Sample
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, is_integer
from tracetwin.values.ids import is_digits
from tracetwin.values.text import Query, parse_query, words


def signs_of(sample: Sample) -> dict[str, Json]:
    """The envelope's values by pointer, and the headers by name."""
    answer, pointer = sample.exchange.answer, sample.variant.pointer
    envelope = pointers.put(answer.body, pointer, ABSENT) if pointer else {}
    return {at: value for at, value in pointers.leaves(envelope, arrays=False) if at} | answer.headers


def total_place(samples: list[Sample]) -> str | None:
    """Where answers give the number of entities on all pages, if that ever differs from the number shown."""
    counts: dict[str, list[tuple[int, int]]] = {}
    for sample in samples:
        for place, value in signs_of(sample).items():
            said = words(pointers.last_name(place) or place)
            named = not lexicon.LIST_TOTAL.isdisjoint(said) and lexicon.NOT_A_LIST_TOTAL.isdisjoint(said)
            if (named or place == "content-range") and (number := number_in(value)) is not None:
                counts.setdefault(place, []).append((number, len(sample.rows)))
    possible = {place: pairs for place, pairs in counts.items() if all(n >= shown for n, shown in pairs)}

    def rank(place: str) -> tuple[bool, int]:
        excess = [number - shown for number, shown in possible[place]]
        return not any(excess), sum(excess)

    return min(possible, key=rank, default=None)


def number_in(value: Json) -> int | None:
    if isinstance(value, str) and is_digits(digits := value.rpartition("/")[2]):
        return int(digits)
    return value if is_integer(value) else None


def says_more(sample: Sample) -> bool | None:
    """Whether the answer says that another page follows; None if it has no way to."""
    verdicts = []
    for place, value in signs_of(sample).items():
        said = set(words(place))
        if place == "link":
            verdicts += [True] if 'rel="next"' in value else []
        elif isinstance(value, bool):
            if said & {"more", "next", "truncated"} or "last" in said:
                return value != ("last" in said)
        elif said & {"next", "nexttoken", "nextlink"}:
            verdicts.append(bool(value))
    return any(verdicts) if verdicts else None


def next_query(sample: Sample) -> Query:
    """The query of the address that the answer gives for the next page."""
    for place, value in signs_of(sample).items():
        if isinstance(value, str) and (place == "link" or "next" in words(place)):
            address = page_links(value).get("next", "") if place == "link" else value
            if query := parse_query(address.partition("?")[2]):
                return query
    return ()


def stated_size(sample: Sample) -> int | None:
    """The size of a page, if the answer gives it."""
    for place, value in signs_of(sample).items():
        name, size = plain_name(place.removeprefix("x-")), number_in(value)
        if name in lexicon.LIMIT_NAMES - {"size"} and size and size >= len(sample.rows):
            return size
    return None


def mentions_pages(sample: Sample) -> bool:
    return any({"next", "pages", "totalpages", "more"} & set(words(place)) for place in signs_of(sample))
