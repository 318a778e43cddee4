"""Calls that quote the revision which they expect, as `?cas=60` and `If-Match` do."""

from collections.abc import Iterator

from tracetwin.core.evidence import History, WriteEvidence
from tracetwin.core.messages import Exchange
from tracetwin.core.state import Row
from tracetwin.language.guards.rejects import IF_MATCH, IF_NONE_MATCH
from tracetwin.language.predicates import Is, Predicate, Subject, Taken
from tracetwin.language.value_tests import TESTS
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.guards import priors
from tracetwin.learn.synthesis.guards.candidate import Candidate
from tracetwin.learn.synthesis.guards.members import Member
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, equal, is_scalar
from tracetwin.values.text import words

_Quote = tuple[Json, Row, Row | None]  # what a call quoted, and its target before and after
_TARGET = Subject("before")


def lock_parameters(history: History, exchanges: list[Exchange]) -> tuple[str, ...]:
    """Of one route's accepted calls. Another value of such a parameter does not make another operation."""
    calls = [
        (dict(exchange.call.query), rows) for exchange in exchanges if (rows := _target(history, exchange))
    ]
    locks = []
    for name in dict.fromkeys(name for query, _ in calls for name in query):
        # A lone `?force=1` agrees with a first revision by chance.
        varied = len({query[name] for query, _ in calls if name in query}) > 1
        cells = _locked_cells(name, [(query.get(name, ABSENT), *rows) for query, rows in calls])
        if cells and (varied or name in cells or lexicon.suggests(name, lexicon.LOCK)):
            locks.append(name)
    return tuple(locks)


def preconditions(evidence: WriteEvidence, members: list[Member]) -> Iterator[Candidate]:
    in_query = [name for guard in evidence.operation.when for name in guard.revision_parameters()]
    for subject in (Subject("header", IF_MATCH), *(Subject("query", name) for name in in_query)):
        writes, name = evidence.of_the_same_type, subject.name
        for cell in (_quoted_cells(subject, writes) or _quoted_cells(subject, [evidence]))[:1]:
            status = 412 if subject.place == "header" else 409
            yield Candidate(
                priors.REVISION, _stale(subject, cell), priors.PROTOCOL, (name,), name, status=status
            )
            exists, is_new = (Is(_TARGET, "there"),), (Is(_TARGET, "missing"),)
            yield Candidate(priors.LOCK, Is(subject, "missing"), priors.IF_NAMED, (name,), name, exists)
            creates = (case for write in writes for case in write.cases if not case.context.before)
            unborn = [
                value for case in creates for value in subject.values(case.context) if value is not ABSENT
            ]
            yield Candidate(
                priors.REVISION, Is(subject, "none of", unborn), priors.HUNCH, (cell, name), given=is_new
            )
    for member in members if evidence.rejections else ():
        for cell in _quoted_cells(member.subject, [evidence]):
            if words(cell) == words(member.name):
                fault = _stale(member.subject, cell)
                yield Candidate(priors.REVISION, fault, priors.ANY_VALUE, (member.name,), status=409)
    if _uses_if_none_match(evidence):
        ids = [member.subject for member in members if member.stored in evidence.type.address[-1:]]
        is_by_body = evidence.operation.kind == "create" and ids
        in_the_way: Predicate = Taken(ids[0]) if is_by_body else Is(_TARGET, "there")
        given = (Is(Subject("header", IF_NONE_MATCH), "one of", ["*"]),)
        yield Candidate(
            priors.VACANCY, in_the_way, priors.PROTOCOL, (IF_NONE_MATCH,), given=given, status=412
        )


def _stale(subject: Subject, cell: str) -> Is:
    return Is(subject, "other than", other=Subject("before", pointers.child("", cell)))


def _uses_if_none_match(evidence: WriteEvidence) -> bool:
    memo, history = (evidence.siblings or [evidence])[0].memo, evidence.history
    if IF_NONE_MATCH not in memo:
        calls = (exchange.call for exchange in history.exchanges if exchange.call.method != "GET")
        memo[IF_NONE_MATCH] = any(IF_NONE_MATCH in call.headers for call in calls)
    return bool(memo[IF_NONE_MATCH])


def _quoted_cells(subject: Subject, writes: list[WriteEvidence]) -> list[str]:
    quotes = [
        (sent, case.context.before, None if write.operation.kind == "delete" else case.after)
        for write in writes
        for case in write.cases
        for sent in subject.values(case.context)[:1]
        if case.context.before
    ]
    return _locked_cells(subject.name, quotes)


def _target(history: History, exchange: Exchange) -> tuple[Row, Row | None] | None:
    """The one entity that a call changed or removed, before and after."""
    ordinal = exchange.ordinal
    targets = history.targets.get(ordinal, [])
    if len(targets) != 1 or not (before := history.before[ordinal].row(targets[0].type, targets[0].key)):
        return None
    return before, history.after[ordinal].row(before.type, before.key)


def _locked_cells(name: str, quotes: list[_Quote]) -> list[str]:
    """The cells whose values each call quoted, and that one moved on."""
    quoting = [(sent, old) for sent, old, _ in quotes if sent not in (ABSENT, "*")]
    return [
        cell
        for cell, held in (quoting[0][1].cells.items() if quoting else ())
        if is_scalar(held)
        and not any(TESTS["other than"](sent, old.cells.get(cell, UNKNOWN)) for sent, old in quoting)
        and any(_moved(cell, old, new, name) for _, old, new in quotes)
    ]


def _moved(cell: str, old: Row, new: Row | None, quoted_as: str) -> bool:
    if new is None:  # a delete shows nothing of which cells move
        return cell == quoted_as or not lexicon.MOVED_BY_WRITES.isdisjoint(words(cell))
    before, after = old.cells.get(cell, ABSENT), new.cells.get(cell, ABSENT)
    return UNKNOWN not in (before, after) and not equal(before, after)
