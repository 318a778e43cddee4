"""What a list takes beyond its own recordings: by its own syntax, by its siblings', or by convention."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

from tracetwin.core.operation import Reply
from tracetwin.core.parts import Expression, parts_of
from tracetwin.language.pages import OfPage
from tracetwin.language.queries.arguments import is_member
from tracetwin.language.queries.conventions import Conventions
from tracetwin.language.queries.cursor import Cursor
from tracetwin.language.queries.filter import WILDCARDS, Filter
from tracetwin.language.queries.flag import Flag
from tracetwin.language.queries.matching import RANGES, TEXT_TESTS, magnitude
from tracetwin.language.queries.naming import distance, is_title, plain_name
from tracetwin.language.queries.paging import Limit, Offset, PageNumber
from tracetwin.language.queries.reading import Parameter, Reading
from tracetwin.language.queries.search import SEARCH_NAMES, Search
from tracetwin.language.queries.selection import Selection
from tracetwin.language.queries.sort import Direction, Sort
from tracetwin.language.structures import Object
from tracetwin.language.views import Listed
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.draft import Draft
from tracetwin.learn.synthesis.lists.operations import cases_of, reproduces
from tracetwin.learn.synthesis.lists.parameters.filters import kind_held
from tracetwin.learn.synthesis.lists.parameters.flags import opposite
from tracetwin.learn.synthesis.lists.parameters.searches import is_usually_searched, text_fields
from tracetwin.learn.synthesis.lists.parameters.sorts import sortable
from tracetwin.learn.synthesis.lists.signs import mentions_pages, signs_of
from tracetwin.values import pointers
from tracetwin.values.data import Json, distinct, quoted

# With so many fields filtered by their own names, and no filter otherwise, a route takes any field.
_GENERIC_FIELDS = 3
_MAX_BORROWED = 12
_COMPANIONS: dict[str, dict[str, Reading]] = {
    "limit": {"offset": Offset(), "page": PageNumber()},
    "offset": {"limit": Limit()},
    "skip": {"limit": Limit()},
    "start": {"limit": Limit()},
    "page": {"per_page": Limit(), "limit": Limit()},
    "perpage": {"page": PageNumber()},
    "pagesize": {"page": PageNumber()},
}


@dataclass(frozen=True)
class _Syntax:
    """How a filter's name is made of its field's: `min_` before it, or `_id` after."""

    before: str
    after: str
    filter: Filter

    def parameters(self, draft: Draft, assumption: str | None) -> Iterator[Parameter]:
        for pointer, values in draft.fields.items():
            if pointers.tail(pointer) != pointers.tail(self.filter.pointer) or not _varies(values):
                continue
            ordered = all(magnitude(value) is not None for value in values if value is not None)
            operator, holds = self.filter.operator, kind_held(values)
            if (operator not in RANGES or ordered) and (operator not in TEXT_TESTS or holds == "string"):
                reading = replace(self.filter, pointer=pointer, holds=holds, tree=None, closed=False)
                yield Parameter(
                    self.before + pointers.head(pointer) + self.after, (reading,), None, assumption
                )


def widen(background: Background, drafts: list[Draft]) -> None:
    """Add parameters to each draft. Those that its own recordings gave come first, and so prevail."""
    recorded = {draft: draft.listing.parameters for draft in drafts}
    generic = _filters_any_field(drafts)
    for draft in (draft for draft in drafts if not draft.reply_follows_arguments):
        method = draft.variants[0].route.method
        siblings = [
            other for other in drafts if other is not draft and other.variants[0].route.method == method
        ]
        siblings = sorted(
            siblings, key=lambda sibling: (sibling.type is not draft.type, -len(recorded[sibling]))
        )
        siblings = siblings[:_MAX_BORROWED]
        draft.add(_opposites(draft))
        _share_order(draft, siblings)
        # A search that was never recorded is still plain text, whatever terms another list's may hold.
        unused = {name for sibling in siblings for name in sibling.listing.compound} - set(draft.names)
        lent = sorted(name for name in unused if plain_name(name) not in SEARCH_NAMES)
        draft.change(compound=tuple(dict.fromkeys([*draft.listing.compound, *lent])))
        _widen_sorts(draft, [sample for sibling in siblings for sample in recorded[sibling]])
        for syntax in _syntaxes(draft, draft):
            why = None if generic else f"{_unrecorded(draft)} It is spelled as the recorded filters are."
            _offer(draft, syntax.parameters(draft, why))
        for sibling in siblings:
            why = f"{_unrecorded(draft)} {sibling.variants[0].route.tool} takes one like it."
            _offer(draft, _borrowed(draft, sibling, recorded[sibling], why))
            _offer(
                draft,
                (
                    parameter
                    for syntax in _syntaxes(sibling, draft)
                    for parameter in syntax.parameters(draft, why)
                ),
            )
            if not any(sample.aspect == "window" for sample in recorded[draft]):
                _borrow_page_members(background, draft, sibling)
        _offer(draft, _companions(draft))
        _confirm_paging(draft, [(sibling, recorded[sibling]) for sibling in siblings])
        _share_page_size(draft, siblings)
        _widen_sorts(draft, [])
        draft.change(conventions=_conventions(draft))


def _share_order(draft: Draft, siblings: list[Draft]) -> None:
    """A list that never showed two rows stands as another list of its type does."""
    if all(len(sample.rows) < 2 for sample in draft.recorded):
        alike = (sibling for sibling in siblings if sibling.type is draft.type)
        if telling := [other for other in alike if any(sample.rows[1:] for sample in other.recorded)]:
            draft.change(ordering=telling[0].listing.ordering)


def _confirm_paging(draft: Draft, siblings: list[tuple[Draft, tuple[Parameter, ...]]]) -> None:
    """A paging parameter that worked on another list works here, if this one took it or is paged alike."""
    envelope = signs_of(draft.recorded[0]).keys() if mentions_pages(draft.recorded[0]) else None
    proved = {
        (parameter.name, repr(parameter.readings))
        for sibling, parameters in siblings
        for parameter in parameters
        if parameter.aspect == "window" and parameter.values is None and not parameter.assumption
        if parameter.name in draft.names or signs_of(sibling.recorded[0]).keys() == envelope
    }
    parameters = (
        replace(parameter, assumption=None)
        if (parameter.name, repr(parameter.readings)) in proved
        else parameter
        for parameter in draft.listing.parameters
    )
    draft.change(parameters=tuple(parameters))


def _share_page_size(draft: Draft, siblings: list[Draft]) -> None:
    """Lists in the same envelope are paged by the same code, so what fits a page of one fits one of each."""
    paging, envelope = draft.listing.paging, signs_of(draft.recorded[0]).keys()
    if paging.uncut and mentions_pages(draft.recorded[0]):
        alike = (
            sibling.listing.paging for sibling in siblings if signs_of(sibling.recorded[0]).keys() == envelope
        )
        sizes = [other.default_size or other.uncut or 0 for other in alike]
        draft.change(paging=replace(paging, uncut=max([paging.uncut, *sizes])))


def _companions(draft: Draft) -> Iterator[Parameter]:
    """Paging parameters that usually come with a recorded one, unless the list has another of their kind."""
    kinds = {type(parameter.readings[0]) for parameter in draft.taking("window")}
    kinds |= {Offset, PageNumber} if kinds - {Limit} else set()
    for parameter in draft.taking("window"):
        plain = plain_name(parameter.name)
        before, found, after = parameter.name.rpartition(plain)
        for name, reading in _COMPANIONS.get(plain, {}).items():
            if type(reading) not in kinds:
                yield Parameter(
                    before + name + after if found else name, (reading,), None, _unrecorded(draft)
                )


def _conventions(draft: Draft) -> Conventions:
    fields = {at: kind_held(values) for at, values in draft.fields.items() if _varies(values)}
    sort = _wider_sort(draft, Sort({}, (), {}, {}), [])
    return Conventions(draft.type.name, fields, _usual_search(draft), sort, tuple(_settled_names(draft)))


def _varies(values: list[Json]) -> bool:
    """A value that every known row holds, such as one namespace, may be a default that hides other rows."""
    return len(distinct(values)) > 1


def _usual_search(draft: Draft) -> Search | None:
    fields = tuple(filter(is_usually_searched, text_fields(draft.fields)))
    return Search(fields) if fields else None


def _opposites(draft: Draft) -> list[Parameter]:
    found = []
    for parameter in draft.listing.parameters:
        flag = parameter.readings[0]
        if isinstance(flag, Flag) and parameter.values and "".join(parameter.values[0][:1]).isalnum():
            text, other = opposite(flag, parameter.values[0][0])
            why = f"Only the opposite of {quoted(text)} was recorded."
            found.append(Parameter(parameter.name, (other,), ((text,),), why))
    return found


def _unrecorded(draft: Draft) -> str:
    return f"No recorded call of {quoted(draft.variants[0].route.template)} shows what this argument does."


def _offer(draft: Draft, parameters: Iterator[Parameter]) -> None:
    taken = {
        *_settled_names(draft),
        *(parameter.name for parameter in draft.listing.parameters if parameter.values is None),
    }
    fresh: dict[str, Parameter] = {}
    for parameter in parameters:
        if parameter.name not in taken:
            fresh.setdefault(parameter.name, parameter)
    draft.add(fresh.values())


def _settled_names(draft: Draft) -> list[str]:
    """No analogy overrules what a recording shows of a parameter. A wildcard alone shows nothing."""
    return [
        name
        for name in draft.names
        if not all(WILDCARDS.issuperset(sample.arguments[name]) for sample in draft.sending(name))
    ]


def _syntaxes(source: Draft, draft: Draft) -> list[_Syntax]:
    found = []
    for parameter in source.proved:
        reading = parameter.readings[0]
        if isinstance(reading, Filter) and not reading.through:
            before, field, after = parameter.name.rpartition(pointers.head(reading.pointer))
            if field and not before[-1:].isalnum() and not after[:1].isalnum():
                # A body may hold its filters under the name of what it lists.
                before = before.replace(f"/{source.type.name}/", f"/{draft.type.name}/")
                found.append(_Syntax(before, after, reading))
    return found


def _filters_any_field(drafts: list[Draft]) -> bool:
    """Whether the application is a store that filters by whatever field is named."""
    fields = set()
    for draft in drafts:
        filters = [parameter for parameter in draft.proved if isinstance(parameter.readings[0], Filter)]
        syntaxes = _syntaxes(draft, draft)
        bespoke = any(pointers.tail(syntax.filter.pointer) or is_member(syntax.before) for syntax in syntaxes)
        if bespoke or len(syntaxes) < len(filters) or draft.listing.default_filter[0]:
            return False
        fields |= {syntax.filter.pointer for syntax in syntaxes}
    return len(fields) >= _GENERIC_FIELDS


def _borrowed(
    draft: Draft, sibling: Draft, parameters: tuple[Parameter, ...], why: str
) -> Iterator[Parameter]:
    for parameter in parameters:
        if parameter.values is None and (reading := _adapted(draft, sibling, parameter.readings[0])):
            yield Parameter(parameter.name, (reading,), None, why)


def _adapted(draft: Draft, sibling: Draft, reading: Reading) -> Reading | None:
    """A sibling's reading, for this list's fields."""
    if isinstance(reading, Sort):
        return replace(
            reading, fields={word: at for word, at in reading.fields.items() if at in draft.fields}, likely={}
        )
    if isinstance(reading, Search):
        return reading if sibling.type is draft.type else _usual_search(draft)
    if isinstance(reading, Selection):
        return replace(reading, known=tuple(dict.fromkeys(map(pointers.head, draft.fields))))
    own_id, their_id = (pointers.child("", listed.type.id_field or "") for listed in (draft, sibling))
    if isinstance(reading, Cursor):
        fields = tuple(own_id if at == their_id else at for at in reading.fields)
        return replace(reading, fields=fields, recorded={}) if draft.fields.keys() >= set(fields) else None
    if isinstance(reading, Filter):
        pointer = (
            own_id if reading.pointer == their_id and reading.operator in TEXT_TESTS else reading.pointer
        )
        fits = pointer in draft.fields and sibling.variants[0].route.method == "GET"
        return replace(reading, pointer=pointer, through=None, tree=None) if fits else None
    if isinstance(reading, Direction):
        return reading if not reading.pointer or reading.pointer in draft.fields else None
    return reading if reading.aspect == "window" else None


def _widen_sorts(draft: Draft, elsewhere: list[Parameter]) -> None:
    parameters = []
    for parameter in draft.listing.parameters:
        if isinstance(sort := parameter.readings[0], Sort) and not sort.likely:
            alike = [other.readings[0] for other in elsewhere if other.name == parameter.name]
            parameter = replace(parameter, readings=(_wider_sort(draft, sort, alike),))
        parameters.append(parameter)
    draft.change(parameters=tuple(parameters))


def _wider_sort(draft: Draft, sort: Sort, alike: list[Reading]) -> Sort:
    shouts = any(syntax.endswith("_A") for syntax in sort.syntaxes)
    likely: dict[str, str] = {}
    for pointer in sortable(draft.fields):
        name = pointers.head(pointer)
        if pointer.count("/") == 1 or distance(name, pointer) == 2:
            for word in (name, re.sub(r"_at$|At$", "", name)):
                likely.setdefault(word.upper() if shouts else word, pointer)
    likely = {word: at for word, at in likely.items() if word not in sort.unexplained}
    sure = {
        word: at
        for other in alike
        if isinstance(other, Sort)
        for word, at in other.fields.items()
        if likely.get(word) == at
    }
    by_name = [word for word, at in sort.fields.items() if word == pointers.head(at)]
    if len(by_name) == len(sort.fields) > 1:
        for word, pointer in likely.items():
            values = [value for value in draft.fields[pointer] if value is not None]
            plain = is_title(pointer) or all(magnitude(value) is not None for value in values)
            sure |= {word: pointer} if plain and pointer == pointers.child("", word) else {}
    # One parser serves all lists of an application, and another list may have shown more of its syntax.
    spelled = [
        other.syntaxes
        for other in alike
        if isinstance(other, Sort) and {"", *other.syntaxes} >= set(sort.syntaxes)
    ]
    syntaxes = tuple(dict.fromkeys(chain(sort.syntaxes, *spelled)))
    return replace(sort, fields=sure | sort.fields, likely=likely, syntaxes=syntaxes)


def _borrow_page_members(background: Background, draft: Draft, sibling: Draft) -> None:
    """A list that was never paged describes its pages as its sibling does, if its own answers allow."""
    assert draft.reply and sibling.reply
    if not any(
        parameter.aspect == "window" and not parameter.assumption for parameter in sibling.listing.parameters
    ):
        return
    ours, theirs = draft.reply, sibling.reply
    headers = {name: expression for name, expression in theirs.headers.items() if _is_about_pages(expression)}
    reply: Reply = replace(ours, body=_grafted(ours.body, theirs.body), headers=ours.headers | headers)
    cases = [
        case
        for case in cases_of(background, draft, draft.variants[0])
        if case.exchange in draft.variants[0].exchanges[:20]
    ]
    if reply != ours and reproduces(reply, cases):
        draft.reply = reply


def _grafted(ours: Expression, theirs: Expression) -> Expression:
    if (own := ours.by_member()) is not None and (other := theirs.by_member()) is not None:
        shared = {name: _grafted(member, other[name]) for name, member in own.items() if name in other}
        extra = {name: member for name, member in other.items() if _is_about_pages(member)}
        return Object(own | extra | shared)
    return theirs if _is_about_pages(theirs) else ours


def _is_about_pages(expression: Expression) -> bool:
    parts = list(parts_of(expression))
    return any(isinstance(part, OfPage) for part in parts) and not any(
        isinstance(part, Listed) for part in parts
    )
