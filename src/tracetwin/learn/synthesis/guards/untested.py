"""Proposing the guards that keep a call within what the recording tested."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.context import Stop
from tracetwin.core.evidence import RecordedCall, WriteEvidence
from tracetwin.core.parts import Expression, Guard, members_read, parts_of
from tracetwin.language.constraints.base import NOT_KNOWN
from tracetwin.language.constraints.state import IF_MATCH, IF_NONE_MATCH
from tracetwin.language.effects import Assign
from tracetwin.language.guards.rejects import Rejection, TurnedDown
from tracetwin.language.guards.untested import Matches, OwnAddress, Pinned, Unconditional
from tracetwin.language.inputs import PathValue, Sent
from tracetwin.learn.synthesis.guards.diagnosis import lasting_rejections
from tracetwin.learn.synthesis.guards.wording import mentions, quotes, remarks
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import UNKNOWN, Json, JsonObject, as_text, distinct, equal, is_scalar
from tracetwin.values.text import names_relate, token_spans, words

_CONDITIONS = (IF_MATCH, IF_NONE_MATCH, "if-unmodified-since")


def quoted_values(evidence: WriteEvidence) -> Iterator[Guard]:
    operation = evidence.operation
    read = members_read((operation.address, operation.guards, operation.effects))
    is_open = any(isinstance(effect, Assign) and effect.open_at is not None for effect in operation.effects)
    sent = dict.fromkeys(
        at for case in evidence.cases for at, _ in pointers.walk(case.context.body, arrays=False)
    )
    rows = [(case.context.before or case.after, case.after) for case in evidence.cases]
    cells = dict.fromkeys(cell for row, _ in rows if row for cell in row.cells)
    for member in sent:
        if any(pointers.within(member, at) or pointers.within(at, member) for at in read):
            continue
        if cell := _quoted_cell(evidence, member, list(cells)):
            moved = any(
                old and new and not equal(old.cells.get(cell), new.cells.get(cell)) for old, new in rows
            )
            if moved or not is_open or pointers.child("", cell) in evidence.type.address:
                yield Matches(Sent(member), pointers.child("", cell), moved)


def _quoted_cell(evidence: WriteEvidence, member: str, cells: list[str]) -> str | None:
    """The cell of a member's name. An id may be quoted under any name, as in `"pool": "exports"`."""
    name = pointers.last_name(member)
    alike = [cell for cell in cells if words(cell) == words(name)]
    if alike:
        return name if name in alike else alike[-1]
    sent = [pointers.get(case.context.body, member) for case in evidence.cases]
    is_telling = all(isinstance(value, str) for value in sent) or len(distinct(sent)) > 1
    return (
        evidence.type.id_field if is_telling and all(case.context.before for case in evidence.cases) else None
    )


def pinned_values(evidence: WriteEvidence) -> Iterator[Guard]:
    if evidence.operation.kind != "create":
        return
    first, constants = evidence.cases[0].context, list(_constants(evidence))
    inputs: list[tuple[Expression, str]] = [(PathValue(name), "") for name in first.parameters]
    inputs += [(Sent(at), pointers.last_name(at)) for at, _ in pointers.leaves(first.body, arrays=False)]
    closed = {at for part in parts_of(evidence.assignments) for at in part.pins()}
    for source, name in (pair for pair in inputs if closed.isdisjoint(pair[0].members_read())):
        value, *others = distinct(source.evaluate(case.context) for case in evidence.cases)
        if is_scalar(value) and not isinstance(value, bool) and not others:
            for cell, constant in constants:
                if _derives(evidence, cell, constant, name, value):
                    yield Pinned(source, value, cell)
                    break


def _constants(evidence: WriteEvidence) -> Iterator[tuple[str, Json]]:
    for cell, expression in evidence.assignments.items():
        for value in (value for part in parts_of(expression) for value in part.fixed()):
            yield from ((cell, leaf) for _, leaf in pointers.leaves(value) if is_scalar(leaf))


def _derives(evidence: WriteEvidence, cell: str, constant: Json, member: str, sent: Json) -> bool:
    if read_clock(constant) and read_clock(sent):
        # The same instant beside another date, on an older entity, shows that it does not follow.
        rows = (row.cells for row in evidence.history.before[0].tables[evidence.type.name])
        return not any(
            equal(row.get(cell), constant) and not equal(row.get(member, sent), sent) for row in rows
        )
    if not isinstance(constant, str) or not constant:
        return False
    if not member:
        return bool(token_spans(constant, as_text(sent)))
    if isinstance(sent, str) and len(sent) > 2 and token_spans(constant.lower(), sent.lower()):
        return True
    return names_relate(cell, member) and any(
        constant in cells.values() for cells in _named_by(evidence, sent)
    )


def _named_by(evidence: WriteEvidence, id: Json) -> Iterator[JsonObject]:
    """The entities that have an id, apart from those that the create itself made."""
    made = {case.after.key for case in evidence.cases if case.after}
    for type in evidence.schema.types.values():
        for row in evidence.history.rows[type.name] if type.id_field else ():
            held = row.cells.get(type.id_field or "")
            if is_scalar(held) and as_text(held) == as_text(id) and row.key not in made:
                yield row.cells


def chosen_ids(evidence: WriteEvidence) -> Iterator[Guard]:
    if members_read([evidence.assignments.get(pointers.head(at)) for at in evidence.type.address]):
        yield OwnAddress()


def unchecked_conditions(evidence: WriteEvidence) -> Iterator[Guard]:
    checked = {name for guard in evidence.operation.guards for name in guard.headers_read()}
    sent = {name for case in evidence.cases for name in case.exchange.call.headers}
    if unchecked := tuple(name for name in _CONDITIONS if name not in checked):
        yield Unconditional(unchecked, tuple(name for name in unchecked if name in sent))


def unexplained_rejections(evidence: WriteEvidence) -> Iterator[Guard]:
    found: dict[str, tuple[Rejection, int]] = {}
    for case in _bulk_rejections(evidence) if evidence.operation.bulk else lasting_rejections(evidence):
        if not _is_explained(evidence, case) and (rejection := _widest(evidence, case)):
            found.setdefault(repr(rejection), (rejection, case.exchange.ordinal))
    if found:
        yield TurnedDown(
            tuple(rejection for rejection, _ in found.values()),
            tuple(ordinal for _, ordinal in found.values()),
        )


def _bulk_rejections(evidence: WriteEvidence) -> list[RecordedCall]:
    exchanges = (evidence.history.exchanges[ordinal] for ordinal in evidence.route.ordinals)
    rejected = (
        exchange for exchange in exchanges if exchange.is_rejection and exchange.call.body is not UNKNOWN
    )
    return [
        RecordedCall(exchange, evidence.history.context(evidence.schema, exchange.ordinal))
        for exchange in rejected
    ]


def _is_explained(evidence: WriteEvidence, case: RecordedCall) -> bool:
    if evidence.operation.bulk:
        return False  # nothing says which of its elements was at fault
    try:
        evidence.operation.perform(replace(case.context, assumptions=[], touched=[]))
    except Stop as stop:
        return stop.answer.status != NOT_KNOWN
    return False


def _widest(evidence: WriteEvidence, case: RecordedCall) -> Rejection | None:
    """The members that the error names, or else the call, or else the call on its target as it stood."""
    context = case.context
    said = "\n".join(remarks(case.exchange.answer.body, context.body))
    named = {
        at: value
        for at, value in pointers.leaves(context.body, arrays=False)
        if at and (mentions(said, pointers.last_name(at)) or quotes(said, value))
    }
    cells = context.before.cells if context.before else {}
    call = Rejection({"": context.body}, context.parameters)
    accounts = [call, replace(call, cells={cell: v for cell, v in cells.items() if v is not UNKNOWN})]
    for account in [Rejection(named), *accounts] if named else accounts:
        if not any(account.covers(accepted.context) for accepted in evidence.cases):
            return account
    return None
