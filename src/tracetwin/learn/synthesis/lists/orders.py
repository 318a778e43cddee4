"""The usual order of a list, and the orders that its arguments ask for."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from tracetwin.core.context import Stop
from tracetwin.language.order.order import COLLATIONS, Order, Pin, is_in_order
from tracetwin.language.order.ordering import Ordering, TieBreak
from tracetwin.language.queries.matching import magnitude
from tracetwin.language.queries.naming import CHANGE_WORDS, CREATION_WORDS, distance, has_word, is_title
from tracetwin.language.queries.reading import Parameter
from tracetwin.language.queries.sort import Sort, sort_keys
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.lists.draft import Draft, Sample
from tracetwin.learn.synthesis.lists.parameters.sorts import directions, sortable, sorts
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import UNKNOWN, Json, as_text, is_scalar
from tracetwin.values.ids import is_uuid

# Four values fall into one of the two orders by chance once in twelve times.
_TELLING_LENGTH = 4
_USUAL_COLLATIONS = 4
_MAX_RIVALS = 12


def learn_order(draft: Draft) -> None:
    taken = {parameter.name for parameter in draft.listing.parameters}
    names = [name for name in draft.sort_names if name not in taken]
    unsorted = [sample for sample in draft.distinct if sample.arguments.keys().isdisjoint(names)]
    explained = [sample for sample in unsorted if draft.explains(sample)]
    unfiltered = [sample for sample in explained if not draft.sent(sample, "rows")]
    # A search may rank what it finds. It is then dropped, and the plain list is kept.
    usual = _usual_orders(draft, explained) or (_usual_orders(draft, unfiltered) if unfiltered else ())
    usual = usual or _by_last_write(draft, explained) or _with_one_pinned(draft, explained)
    for name in names:
        for _, direction in draft.guesses(name, draft.sending(name), [directions]):
            draft.add([Parameter(name, (direction,))])
    if not unsorted and (directed := [sample for sample in draft.distinct if _only_directs(draft, sample)]):
        falling = draft.request(directed[0], "order").falling
        alike = [sample for sample in directed if draft.request(sample, "order").falling == falling]
        usual = tuple(order for order in _usual_orders(draft, alike) if order.falls == falling)
    draft.change(ordering=Ordering(usual))
    for name in names:
        if name not in (parameter.name for parameter in draft.listing.parameters) and (
            sort := _sort(draft, name)
        ):
            draft.add([Parameter(name, (sort,))])
    _learn_tie_breaks(draft, usual)
    _note_recorded_order(draft, explained)


def _note_recorded_order(draft: Draft, samples: list[Sample]) -> None:
    """An order that no field explains costs only the places of the rows that are written."""
    assert draft.listing.ordering
    unwritten = [[row.key for row in sample.rows if row.ordinals] for sample in samples]
    if all(keys == sorted(keys) for keys in unwritten):
        queries = {sample.exchange.call.query for sample in samples if len(sample.rows) > 2}
        ordering = replace(draft.listing.ordering, as_first_listed=True, filters_keep_order=len(queries) > 1)
        draft.change(ordering=ordering)


def _by_last_write(draft: Draft, samples: list[Sample]) -> tuple[Order, ...]:
    orders = (Order(newest_first=first, by_last_write=True) for first in (False, True))
    return tuple(order for order in orders if _fits(order, samples))[:1]


def _only_directs(draft: Draft, sample: Sample) -> bool:
    """Whether a call gives a direction, and no field to sort by."""
    return draft.explains(sample) and draft.request(sample, "order").falling is not None


def _usual_orders(draft: Draft, samples: list[Sample]) -> tuple[Order, ...]:
    """The orders that fit and that something speaks for, the likeliest first."""
    arrival = [order for order in (Order(), Order(newest_first=True)) if _fits(order, samples)][:1]
    varied = (
        at for at in sortable(draft.fields) if len(set(draft.fields[at])) > 1 or has_word(at, CHANGE_WORDS)
    )
    by_field = {at: orders for at in varied if (orders := _by_field(draft, at, samples))}
    known = {at: orders for at, orders in by_field.items() if _is_known(at, samples)}
    # A field that only some entities show explains their order by chance, if another explains that of all.
    by_field = known if any(_has_run(at, samples, _TELLING_LENGTH) for at in known) else by_field
    by_age = [at for at in by_field if _follows_arrival(draft, at)]
    if by_age:
        newest_first = by_field[by_age[0]][0].keys[0][1]
        # Rows that no one list showed together got their keys by guess, and their ages know better.
        first, oldest = samples[0], by_field[by_age[0]][0]
        rows = [*first.rows, *first.unlisted]
        arrival = [
            order
            for order in arrival
            if order.newest_first == newest_first
            and oldest.fits(first.context, order.sort(first.context, rows), but_for_ties=True)
        ]
    telling = [at for at in by_field if at not in by_age and _is_telling(draft, at, by_field[at][0], samples)]
    chosen = [order for at in [*by_age[:2], *telling] for order in by_field[at]]
    if not by_age:
        chosen = chosen or _as_a_tree(draft, samples)
        if any(_follows_arrival(draft, at) and _has_run(at, samples, 2) for at in draft.fields):
            # The list is not in order of age, so even a short run of titles is the best lead.
            chosen = chosen or [order for at in filter(is_title, by_field) for order in by_field[at]]
        by_lot = any(all(map(_is_random_id, draft.fields[at])) for at in telling)
        if by_lot or (chosen and not _shows_arrivals(samples)):
            arrival = []  # the first rows got their keys from these very lists, so it fits by chance
    if not chosen and not arrival:
        likeliest = sorted(by_field, key=lambda at: (not is_title(at), not has_word(at, CHANGE_WORDS)))
        chosen = [order for at in likeliest[:3] for order in by_field[at]]
    by_hand = [order for at in by_field if has_word(at, lexicon.ONLY_FOR_SORTING) for order in by_field[at]]
    placing = [order for order in by_hand if order in chosen]  # such a field is there to be sorted by
    return tuple(dict.fromkeys([*placing, *arrival, *chosen]))[:_MAX_RIVALS]


def _with_one_pinned(draft: Draft, samples: list[Sample]) -> tuple[Order, ...]:
    """A built-in entity, such as "Inbox" or "root", may keep to one end while the rest are sorted."""
    id = pointers.child("", draft.type.id_field or "")
    fullest = max(samples, key=lambda sample: len(sample.rows), default=None)
    if not fullest or len(fullest.rows) <= _TELLING_LENGTH or not _shows_arrivals(samples):
        return ()
    for row, last in ((fullest.rows[0], False), (fullest.rows[-1], True)):
        rest = [replace(sample, rows=[r for r in sample.rows if r.key != row.key]) for sample in samples]
        pin = Pin(id, as_text(fullest.context.value(row, id)), last)
        orders = [replace(order, pin=pin) for order in _usual_orders(draft, rest)]
        if (
            row.key in fullest.context.state.tables[row.type].root.rows
            and orders
            and _fits(orders[0], samples)
        ):
            return tuple(orders)
    return ()


def _as_a_tree(draft: Draft, samples: list[Sample]) -> list[Order]:
    upward = [
        reference
        for reference in draft.schema.references_from(draft.type.name)
        if reference.target == reference.type
    ]
    fields = sortable(draft.fields) if upward else []
    titles = [at for at in fields if is_title(at) and _has_run(at, samples, 3)]
    places = [at for at in fields if has_word(at, lexicon.PLACE) and at.count("/") == 1]
    ages = [at for at in fields if _follows_arrival(draft, at)]
    guesses = (
        Order(((at, False),), collation=collation, tree=reference)
        for reference, at in product(upward, [*titles[:1], *places[:1], *ages[:1]])
        for collation in COLLATIONS[: _USUAL_COLLATIONS if _holds_text(draft, at) else 1]
        if at in titles or not _by_field(draft, at, samples)
    )
    return [order for order in guesses if _fits(order, samples)]


def _by_field(draft: Draft, pointer: str, samples: list[Sample]) -> list[Order]:
    """The orders by one field that fit: with the likely ways to break ties, and each usual collation."""
    id = pointers.child("", draft.type.id_field or "")
    for falling in (False, True):
        if not all(is_in_order(sample.context, sample.rows, pointer, falling) for sample in samples):
            continue
        if not _has_run(pointer, samples, 2):
            return []
        fitting = partial(_with_ties, draft, (pointer, falling), samples)
        by_arrival = fitting([Order((), falling), Order((), not falling)])
        by_id = fitting([Order(((id, falling),)), Order(((id, not falling),))])
        # The first rows got their keys from these very lists, so arrival fits their ties whatever broke them.
        is_serial = id != pointer and id in draft.fields and _follows_arrival(draft, id)
        if not by_id:
            found = [*by_arrival, *fitting(_second_keys(draft, pointer))]
        else:
            found = by_id if is_serial else by_arrival or by_id
        if found:
            # Where a rank falls, equals stand oldest first about as often as newest first.
            is_rank = falling and pointer != id and not _is_time(draft, pointer)
            oldest_first = Order(((id, False),) if is_serial else ())
            return [*found, *(fitting([oldest_first]) if is_rank else ())]
    return []


def _second_keys(draft: Draft, pointer: str) -> list[Order]:
    others = [at for at in sortable(draft.fields) if at != pointer]
    titles = [Order(((at, False),)) for at in others if is_title(at)]
    changes = [at for at in others if has_word(at, CHANGE_WORDS) and at.count("/") == 1]
    return [*titles[:1], *(Order(((at, True),), newest_first=True) for at in changes[:1])]


def _with_ties(draft: Draft, key: tuple[str, bool], samples: list[Sample], ties: list[Order]) -> list[Order]:
    """The order by a key and the first of some ties that fits, in each collation that does."""
    for tie, nulls_high in product(ties, (False, True)):
        order = replace(tie, keys=(key, *tie.keys), nulls_high=nulls_high)
        is_text = any(_holds_text(draft, at) for at, _ in order.keys)
        guesses = [replace(order, collation=collation) for collation in COLLATIONS[: None if is_text else 1]]
        if fitting := [order for order in guesses if _fits(order, samples)]:
            return [
                order for order in fitting if order.collation in COLLATIONS[:_USUAL_COLLATIONS]
            ] or fitting[:1]
    return []


def _is_random_id(value: Json) -> bool:
    """Such ids stand in order only if they were sorted, whatever place a created entity happened to take."""
    return is_uuid(value) and str(value)[14] == "4"


def _is_time(draft: Draft, pointer: str) -> bool:
    return _follows_arrival(draft, pointer) or all(
        read_clock(value) for value in draft.fields[pointer] if value
    )


def _holds_text(draft: Draft, pointer: str) -> bool:
    return any(isinstance(value, str) and magnitude(value) is None for value in draft.fields.get(pointer, ()))


def _follows_arrival(draft: Draft, pointer: str) -> bool:
    values = [value for value in draft.fields[pointer] if value is not None]
    if pointer.count("/") > 1 or any(magnitude(value) is None for value in values):
        return False
    return pointers.head(pointer) in (draft.type.id_field, "id") or has_word(pointer, CREATION_WORDS)


def _is_telling(draft: Draft, pointer: str, order: Order, samples: list[Sample]) -> bool:
    """Whether the lists would hardly stand in this order, unless they were sorted so."""
    values = [value for value in draft.fields[pointer] if value is not None]
    if has_word(pointer, CHANGE_WORDS) and all(map(read_clock, values)):
        return order.keys[0][1] and pointer.count("/") == 1
    numbered = len({re.sub(r"[0-9]+", "", value) for value in values if isinstance(value, str)}) == 1
    likely = (
        is_title(pointer) or pointers.head(pointer) == draft.type.id_field or has_word(pointer, lexicon.PLACE)
    )
    by_chance = not likely and any(
        _follows_arrival(draft, at) and _by_field(draft, at, samples) for at in draft.fields
    )
    is_clock = all(map(read_clock, values))
    return (
        not numbered
        and not by_chance
        and (likely or is_clock)
        and _has_run(pointer, samples, _TELLING_LENGTH)
    )


def _is_known(pointer: str, samples: list[Sample]) -> bool:
    return all(
        sample.context.value(row, pointer) is not UNKNOWN for sample in samples for row in sample.rows[:50]
    )


def _has_run(pointer: str, samples: list[Sample], length: int) -> bool:
    """Whether one list shows so many different values."""
    runs = ((sample.context.value(row, pointer) for row in sample.rows[:50]) for sample in samples)
    return any(len(set(filter(is_scalar, run))) >= length for run in runs)


def _shows_arrivals(samples: list[Sample]) -> bool:
    """Whether a list shows where a created row goes."""
    return any(
        len(sample.rows) > 1 and row.key not in samples[0].context.state.tables[row.type].root.rows
        for sample in samples
        for row in sample.rows
    )


def _fits(order: Order, samples: list[Sample]) -> bool:
    return all(order.fits(sample.context, sample.rows) for sample in samples)


def _sort(draft: Draft, name: str) -> Sort | None:
    by_word: dict[str, list[Sample]] = {}
    sending = [sample for sample in draft.distinct if name in sample.arguments]
    for sample in sending:
        for key in sort_keys(sample.arguments[name])[:1]:
            by_word.setdefault(key.word, []).append(sample)
    fields: dict[str, str] = {}
    bare: dict[str, bool] = {}
    for word, samples in by_word.items():
        for _, guess in draft.guesses(name, samples, [sorts]):
            assert isinstance(guess, Sort)
            said = [_direction_sent(draft, name, sample) for sample in samples]
            falls = [guess.bare[word] if falling is None else falling for falling in said]
            pointer = guess.fields[word]
            if all(is_in_order(s.context, s.rows, pointer, f) for s, f in zip(samples, falls, strict=True)):
                fields[word] = pointer
                bare |= guess.bare if None in said else {}
                break
    sent = [sort_keys(sample.arguments[name]) for sample in sending]
    for key in [key for keys in sent for key in keys[1:] if key.word not in by_word]:
        if named := [at for at in sortable(draft.fields) if distance(key.word, at) == 0]:
            fields[key.word] = named[0]
    syntaxes = tuple(dict.fromkeys(key.syntax for keys in sent for key in keys))
    several, unexplained = any(len(keys) > 1 for keys in sent), tuple(w for w in by_word if w not in fields)
    return Sort(fields, syntaxes, bare, {}, several, unexplained) if fields else None


def _direction_sent(draft: Draft, name: str, sample: Sample) -> bool | None:
    own = sort_keys(sample.arguments[name])[0].falling
    try:
        request = draft.request(sample, "order")
    except Stop:  # the sort that is known so far lacks this key
        return own
    said = request.falling if own is None else own
    return not said if request.reverse else said


def _learn_tie_breaks(draft: Draft, usual: tuple[Order, ...]) -> None:
    requests = {}
    for sample in draft.distinct:
        if draft.explains(sample) and draft.sent(sample, "order"):
            try:
                requests[sample] = draft.listing.request(
                    context := sample.fresh_context(), draft.listing.read(context)
                )
            except Stop:
                continue

    def misfits(tie_break: TieBreak, *, but_for_ties: bool) -> Iterator[Sample]:
        ordering = Ordering(usual, (tie_break,))
        for sample, request in requests.items():
            if request.keys:
                order = ordering.orders(request.keys, request.falling, reverse=request.reverse)[0]
                if not order.fits(sample.context, sample.rows, but_for_ties=but_for_ties):
                    yield sample

    # A sort that no collation explains says nothing about the others. It is pruned later.
    bare = [
        TieBreak(Order((), False, collation, high)) for collation, high in product(COLLATIONS, (False, True))
    ]
    for sample in min((list(misfits(tie_break, but_for_ties=True)) for tie_break in bare), key=len):
        del requests[sample]
    loose_ties = all(any(misfits(tie_break, but_for_ties=False)) for tie_break in _tie_breaks(draft, usual))

    def fits(tie_break: TieBreak) -> bool:
        return not any(misfits(tie_break, but_for_ties=loose_ties))

    first = next(filter(fits, bare if loose_ties else _tie_breaks(draft, usual)))
    rivals = [
        *(
            replace(
                tie_break,
                ties=replace(
                    tie_break.ties, collation=first.ties.collation, nulls_high=first.ties.nulls_high
                ),
            )
            for tie_break in _ties(draft, usual)
        ),
        *(
            replace(first, ties=replace(first.ties, collation=collation))
            for collation in COLLATIONS[:_USUAL_COLLATIONS]
        ),
        replace(first, ties=replace(first.ties, nulls_high=not first.ties.nulls_high)),
    ]
    tie_breaks = tuple(dict.fromkeys([first, *filter(fits, rivals)]))
    turns_usual = any(request.falling is not None and not request.keys for request in requests.values())
    draft.change(ordering=Ordering(usual, tie_breaks, turns_usual, loose_ties))


def _ties(draft: Draft, usual: tuple[Order, ...]) -> list[TieBreak]:
    ages = [Order(((at, False),)) for at in draft.fields if _follows_arrival(draft, at)]
    oldest_first = ages[0] if ages else Order()
    return [*map(TieBreak, usual[:1]), TieBreak(oldest_first), TieBreak(oldest_first, mirrored=True)]


def _tie_breaks(draft: Draft, usual: tuple[Order, ...]) -> Iterator[TieBreak]:
    for collation, nulls_high, tie_break in product(COLLATIONS, (False, True), _ties(draft, usual)):
        yield replace(tie_break, ties=replace(tie_break.ties, collation=collation, nulls_high=nulls_high))
