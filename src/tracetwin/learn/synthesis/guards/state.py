"""The candidates that depend on what the state holds."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Final

from tracetwin.core.evidence import WriteEvidence
from tracetwin.core.schema import is_field
from tracetwin.core.state import Row
from tracetwin.language.predicates import (
    HasDependents,
    Is,
    Names,
    Predicate,
    Subject,
    Taken,
    naming,
    unique_key,
)
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.guards import priors
from tracetwin.learn.synthesis.guards.candidate import Candidate, Proof
from tracetwin.learn.synthesis.guards.members import Member
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, distinct, is_empty, kind
from tracetwin.values.text import is_word, stems, words


def unique(evidence: WriteEvidence, members: list[Member]) -> Iterator[Candidate]:
    """A value is unique in its collection, or else within a reference, such as a parent."""
    referring = {reference.cell for reference in evidence.schema.references_from(evidence.type.name)}
    stored = [member for member in members if member.stored and evidence.type.id_field]
    links = [member for member in stored if pointers.head(member.stored) in (*referring, "parent")]
    for member in (member for member in stored if member.stored not in evidence.type.scope):
        prior = _uniqueness(evidence, member, members, links)
        for other in (None, *(links[links.index(member) + 1 :] if member in links else links)):
            within = {other.stored: other.pointer} if other else {}
            if _has_repeats(evidence, (*evidence.type.scope, *within, member.stored)):
                continue
            fault = Taken(member.subject, member.stored, within, stored_as=member.stored_as)
            names = (member.name, other.name) if other else (member.name,)
            if member in links and not other:  # that no two entities refer to the same one is mostly chance
                yield Candidate(priors.UNIQUE, fault, priors.BY_CHANCE, names)
                continue
            # A name that is taken within one parent says nothing of the same name in another.
            exact = Candidate(priors.UNIQUE, fault, prior, names, names, side=other.name if other else "")
            yield exact
            if member.texts:
                any_case = replace(fault, any_case=True)
                yield replace(exact, fault=any_case, prior=prior.at_most(priors.OPEN), like=None)
            prior = prior.at_most(priors.NONE)  # a narrower constraint adds nothing, unless an error names it


def _uniqueness(
    evidence: WriteEvidence, member: Member, members: list[Member], links: list[Member]
) -> priors.Prior:
    if member.stored == evidence.type.address[-1]:
        return priors.KEY
    if member in links:
        # An entity that only ties two things together, as a membership does, is not made twice.
        others = (other for other in members if other not in links and other.name.lower() != "description")
        is_bare = all(isinstance(v, bool | dict) or is_word(v) for other in others for v in other.sent)
        return priors.SUSPECTED if len(links) == 2 and is_bare else priors.ANY_VALUE
    # `name` and `tag_name` name a tag; its `author_name` does not, nor does the name of one with an email.
    *qualifiers, last = words(member.name) or ("",)
    is_own = set(qualifiers) <= stems(evidence.type.name) | {"user"} and len(member.held) > 1
    is_a_person = last == "name" and any("email" in words(other.name) for other in members)
    if not (is_own and member.texts and last in lexicon.UNIQUE_NAMES) or (is_a_person and not qualifiers):
        texts = [other for other in members if other.stored and other.texts and other not in links]
        texts = [other for other in texts if {"a colour", "a URL", "a date"}.isdisjoint(other.formats)]
        return priors.ONLY_TEXT if texts == [member] else priors.ANY_VALUE
    return priors.SUSPECTED if last in ("name", "email") else priors.BY_NAME


def _has_repeats(evidence: WriteEvidence, at: tuple[str, ...]) -> bool:
    """Whether two entities agree at some pointers, when a capture starts or when one ends."""
    history = evidence.history
    ends = (*(start - 1 for start in history.starts[1:]), -1)
    states = (*(history.before[start] for start in history.starts), *(history.after[end] for end in ends))
    for state in states:
        seen = set()
        for row in state.tables[evidence.type.name].rows.values():
            values = [pointers.get(row.cells, pointer) for pointer in at]
            if not is_empty(values[-1]) and UNKNOWN not in values:
                if (key := tuple(map(unique_key, values))) in seen:
                    return True
                seen.add(key)
    return False


def references(evidence: WriteEvidence, members: list[Member]) -> Iterator[tuple[Names, Candidate]]:
    for member in members:
        for fault, prior in islice(_ways_to_refer(evidence, member), 1):
            yield fault, Candidate(priors.REFERENCE, fault, prior, (member.name, fault.target))


def _ways_to_refer(evidence: WriteEvidence, member: Member) -> Iterator[tuple[Names, priors.Prior]]:
    """Those by which every accepted call named an entity, the likeliest first."""
    contexts = [case.context for write in evidence.of_the_same_type for case in write.cases]
    own, noun = evidence.type, stems(member.name) - {"id"}

    def is_used(fault: Names) -> bool:
        return any(map(fault.referents, contexts)) and not any(map(fault.match, contexts))

    for reference in evidence.schema.references_from(own.name):
        if reference.cell in member.cells:
            fault = naming(reference, member.subject)
            ways = (replace(fault, by=key) for key in (fault.by, *lexicon.REFERENCE_KEYS))
            yield from ((way, priors.KEY) for way in ways if is_used(way))
            if not any(member.sent) and noun == stems(reference.cell) - {"id"}:
                yield fault, priors.KEY  # it was only ever sent empty
    if noun == {"parent"} and own.id_field and not any(member.seen):
        yield Names(member.subject, own.name, own.address[-1]), priors.KEY
    # The `user_id` of an action is kept in no field, and a `payer_id` is named for no type.
    is_an_id = any("id" in words(name) for name in (member.name, *member.cells[:1]))
    for type in (type for type in evidence.schema.types.values() if type.id_field and type is not own):
        is_named = noun == stems(type.name)
        if is_named or (is_an_id and len(distinct(member.seen)) > 2 and set(type.scope) <= set(own.scope)):
            fault = Names(member.subject, type.name, type.address[-1], {at: at for at in type.scope})
            if is_used(fault):
                yield fault, priors.KEY if is_named else priors.IF_SAID


def states(evidence: WriteEvidence, links: list[Names]) -> Iterator[Candidate]:
    """A write may need its target in some state, or an entity that the call or the target names."""
    for rows, link in _involved(evidence, links):
        yield from _states(evidence, rows, link)


def supplies(evidence: WriteEvidence, members: list[Member], links: list[Names]) -> Iterator[Candidate]:
    """An amount may not exceed what one of those entities has, such as a balance, a stock or its seats."""
    referring = [link.subject for link in links]
    numbers = (member for member in members if _are_amounts(member.name, member.sent))
    amounts = [member for member in numbers if member.subject not in referring]
    for rows, link in _involved(evidence, links) if amounts else ():
        for cell in _amounts_of(evidence, rows[0]) if rows else ():
            is_used_up = _lowers(evidence, rows[0].type, cell)
            if not (is_used_up or (link and lexicon.suggests(cell, lexicon.SUPPLY_CUES))):
                continue
            prior, supply = priors.USED_UP if is_used_up else priors.IN_STORE, pointers.child("", cell)
            for member in (member for member in amounts if link or member.name != cell):
                fault = _of(link, Is(member.subject, "above", other=Subject("before", supply)))
                proof = None if is_used_up else partial(_if_a_shortage, fault)
                yield Candidate(priors.SUPPLY, fault, prior, (member.name, cell), cell, narrow=proof)


def _if_a_shortage(fault: Predicate, _: Json, said: str) -> Proof:
    """An amount above a fixed limit is mostly above the stock too, so the error must tell the two apart."""
    return Proof((fault,) if lexicon.suggests(said, lexicon.SUPPLY_CUES) else ())


def _amounts_of(evidence: WriteEvidence, row: Row) -> list[str]:
    cells = filter(is_field, {**row.cells, **evidence.schema.types[row.type].formulas})
    return [cell for cell in cells if _are_amounts(cell, [evidence.cases[0].context.field(row, cell)])]


def _are_amounts(name: str, values: list[Json]) -> bool:
    return bool(values) and "id" not in stems(name) and all(kind(value) == "number" for value in values)


def _lowers(evidence: WriteEvidence, type: str, cell: str) -> bool:
    """Whether a write was seen to lower a number that it was not sent."""
    changes = [
        (drift.old, drift.new) for drift in evidence.drifts if (drift.type, drift.cell) == (type, cell)
    ]
    for case in (
        evidence.cases if type == evidence.type.name and cell not in evidence.history.sent[type] else ()
    ):
        if case.context.before and case.after:
            changes.append((case.context.before.cells.get(cell), case.after.cells.get(cell)))
    return any(kind(old) == kind(new) == "number" and new < old for old, new in changes)


def _involved(evidence: WriteEvidence, links: list[Names]) -> Iterator[tuple[list[Row], Names | None]]:
    """The targets as the accepted calls found them, and then the entities that each link named."""
    type, cases = evidence.type.name, evidence.cases
    targets = [case.context.before for case in cases if case.context.before]
    yield targets, None
    held = (reference for reference in evidence.schema.references_from(type) if targets or reference.by_path)
    place: Final = "before" if targets else "after"
    for link in (*links, *(naming(reference, Subject(place, reference.pointers[-1])) for reference in held)):
        yield [row for case in cases for row in link.referents(case.context)], link


def _states(evidence: WriteEvidence, rows: list[Row], link: Names | None) -> Iterator[Candidate]:
    type = evidence.schema.types[link.target] if link else evidence.type
    referring = {reference.cell for reference in evidence.schema.references_from(type.name)}
    rows = list({id(row.cells): row for row in rows}.values())
    for at in dict.fromkeys(
        at for row in rows[: lexicon.FEW_ENTITIES] for at, _ in pointers.leaves(row.cells, arrays=False)
    ):
        if not at or at in type.address or not is_field(cell := pointers.head(at)):
            continue
        subject, accepted = Subject("before", at), distinct(pointers.get(row.cells, at) for row in rows)
        is_status, results = lexicon.suggests(cell, lexicon.PHASE), [] if link else _results(evidence, cell)
        name = " ".join(word for word in words(cell) if word not in lexicon.FLAG_VERB) or cell
        if (is_status or results) and all(is_word(value) or isinstance(value, bool) for value in accepted):
            proof = partial(_in_that_state, subject, link)
            if is_status and results:
                # That an action cannot be repeated does not show from which other states it can start.
                again, like = _of(link, Is(subject, "one of", results)), (type.name, at, "again")
                yield Candidate(priors.STATE, again, priors.LIFE_CYCLE, (name, type.name), like, side="again")
            for fault, prior in _wrong_states(evidence, subject, accepted, results if is_status else []):
                yield Candidate(
                    priors.STATE, _of(link, fault), prior, (name, type.name), (type.name, at), narrow=proof
                )
        elif UNKNOWN not in accepted and not any(map(is_empty, accepted)):
            yield Candidate(priors.STATE, _of(link, Is(subject, "empty")), priors.IF_SAID, (name,))
        elif UNKNOWN not in accepted and all(map(is_empty, accepted)) and cell not in referring:
            # What an entity refers to is seldom in the way by being there, but by the state that it is in.
            yield Candidate(priors.STATE, _of(link, Is(subject, "set")), priors.IF_SAID, (name,))


def _of(link: Names | None, fault: Predicate) -> Predicate:
    return replace(link, whose=fault) if link else fault


def _results(evidence: WriteEvidence, cell: str) -> list[Json]:
    """The values that an action gives a cell, whatever it is sent."""
    changed = [
        case.after.cells.get(cell)
        for case in evidence.cases
        if case.after
        and case.context.before
        and case.after.cells.get(cell) != case.context.before.cells.get(cell)
    ]
    sent = (value for case in evidence.cases for _, value in pointers.leaves(case.context.body))
    return [] if any(value in changed for value in sent) else distinct(changed)


def _wrong_states(
    evidence: WriteEvidence, subject: Subject, accepted: list[Json], results: list[Json]
) -> Iterator[tuple[Is, priors.Prior]]:
    """A step in a life cycle starts from one state. An action that ends it, such as a cancel, from many."""
    is_an_end = lexicon.suggests(evidence.route.tool, lexicon.ENDING) or evidence.operation.kind == "delete"
    is_a_step = results and not is_an_end
    yield Is(subject, "none of", accepted), priors.LIFE_CYCLE if is_a_step else priors.WRONG_STATUS
    if results and is_an_end and evidence.operation.kind != "delete":
        final = _final_states(evidence, pointers.head(subject.name))
        yield Is(subject, "one of", distinct([*results, *final])), priors.LIFE_CYCLE


def _final_states(evidence: WriteEvidence, cell: str) -> list[Json]:
    """Those that some action reaches and none leaves, if the actions account for all that entities are in."""
    actions = [action for action in evidence.of_the_same_type if _results(action, cell)]
    left = [
        case.context.before.cells.get(cell)
        for action in actions
        for case in action.cases
        if case.context.before
    ]
    reached = [state for action in actions for state in _results(action, cell)]
    is_whole = all(state in left or state in reached for state in evidence.held(cell))
    return [state for state in reached if is_whole and state not in left]


def _in_that_state(subject: Subject, link: Names | None, value: Json, _: str) -> Proof:
    return Proof((_of(link, Is(subject, "one of", [value])),))


def dependents(evidence: WriteEvidence) -> Iterator[Candidate]:
    """One protected reference says little of another, so only a rejection speaks for these."""
    for reference in evidence.schema.references_to(evidence.type.name):
        fault = HasDependents(Subject("before"), reference)
        yield Candidate(priors.DEPENDENTS, fault, priors.IN_USE, (reference.type,), reference)
