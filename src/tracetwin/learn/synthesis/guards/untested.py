"""The constraints that keep a call within what the recording tested. None of them rejects in words."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from tracetwin.core.context import Stop
from tracetwin.core.evidence import RecordedCall, WriteEvidence
from tracetwin.core.parts import members_read, parts_of, takes_from
from tracetwin.language.guards.rejects import IF_MATCH, IF_NONE_MATCH, NOT_KNOWN, Constraint
from tracetwin.language.predicates import Is, Subject, naming
from tracetwin.learn.synthesis.guards.candidates import passes
from tracetwin.learn.synthesis.guards.wording import mentions, quotes, remarks
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import UNKNOWN, Json, JsonObject, as_text, distinct, equal, is_scalar, quoted
from tracetwin.values.text import names_relate, stems, token_spans, words


def before_the_write(evidence: WriteEvidence) -> Iterator[Constraint]:
    if evidence.operation.kind == "create":
        yield from _unvaried_values(evidence)
    yield from _unchecked_conditions(evidence)
    # A POST to an array's own path may add to it or replace it. The two differ unless the array is empty.
    last_segment = evidence.route.template.rstrip("/").rpartition("/")[2]
    for cell, rule in evidence.assignments.items() if evidence.route.method == "POST" else ():
        is_array = any(case.after and isinstance(case.after.cells.get(cell), list) for case in evidence.cases)
        changes_links = any(part.changes_links for part in parts_of(rule))
        if is_array and stems(cell) == stems(last_segment) and not changes_links:
            yield Constraint(Is(Subject("before", pointers.child("", cell)), "set"))


def after_the_write(evidence: WriteEvidence) -> Iterator[Constraint]:
    yield from _quoted_values(evidence)
    if members_read([evidence.assignments.get(pointers.head(at)) for at in evidence.type.address]):
        yield Constraint(Is(Subject("after"), "one of", ["", " ", ".", ".."]), code="value-not-accepted")
    # The entity must not be left naming one that does not exist, however the call named that one.
    for reference in evidence.schema.references_from(evidence.type.name):
        rule = evidence.assignments.get(reference.cell)
        if rule and not reference.by_path and evidence.operation.kind != "delete":
            fault = replace(naming(reference, Subject("after", reference.pointers[-1])), only_if_sure=True)
            if takes_from(rule, "path"):
                yield Constraint(fault, status=404, code="missing-entity")
            else:
                yield Constraint(fault)


def _quoted_values(evidence: WriteEvidence) -> Iterator[Constraint]:
    """A member that no rule reads may repeat what the entity holds: its id, or a revision that is a lock."""
    operation = evidence.operation
    read = members_read((operation.address, operation.guards, operation.effects))
    is_open = any(effect.stores_any_member() for effect in operation.effects)
    sent = (at for case in evidence.cases for at, _ in pointers.walk(case.context.body, arrays=False))
    rows = [(case.context.before or case.after, case.after) for case in evidence.cases]
    cells = dict.fromkeys(cell for row, _ in rows if row for cell in row.cells)
    for member in dict.fromkeys(sent):
        if any(pointers.within(member, at) or pointers.within(at, member) for at in read):
            continue
        if cell := _quoted_cell(evidence, member, list(cells)):
            held = Subject(
                "before" if evidence.cases[0].context.before else "after", pointers.child("", cell)
            )
            fault = Is(Subject("body", member, is_read=True), "other than", other=held)
            if any(old and new and not equal(old.cells.get(cell), new.cells.get(cell)) for old, new in rows):
                yield Constraint(fault, status=409, code="stale-lock")
            elif not is_open or held.name in evidence.type.address:
                yield Constraint(fault, code="value-not-accepted")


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


def _unvaried_values(evidence: WriteEvidence) -> Iterator[Constraint]:
    """A value that never varied, and that a constant of a create seems to derive from, must not vary."""
    first, constants = evidence.cases[0].context, list(_constants(evidence))
    closed = {at for part in parts_of(evidence.assignments) for at in part.pins()}
    subjects = [Subject("path", name) for name in first.parameters]
    subjects += [
        Subject("body", at, True) for at, _ in pointers.leaves(first.body, arrays=False) if at not in closed
    ]
    for subject in subjects:
        value, *others = distinct(value for case in evidence.cases for value in subject.values(case.context))
        if not is_scalar(value) or isinstance(value, bool) or others:
            continue
        name = pointers.last_name(subject.member)
        if cell := next(
            (cell for cell, fixed in constants if _derives(evidence, cell, fixed, name, value)), None
        ):
            why = f"{quoted(cell)} may follow from {subject.describe()}, which never varied."
            yield Constraint(Is(subject, "none of", [value]), code="value-not-accepted", why=why)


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


def _unchecked_conditions(evidence: WriteEvidence) -> Iterator[Constraint]:
    """A write is not carried out regardless of a condition that no rule can check."""
    checked = {name for guard in evidence.operation.guards for name in guard.headers_read()}
    sent = {name for case in evidence.cases for name in case.exchange.call.headers}
    met_by_any = IF_MATCH if evidence.cases[0].context.before else IF_NONE_MATCH
    for name in (IF_MATCH, IF_NONE_MATCH, "if-unmodified-since"):
        if name not in checked:
            subject = Subject("header", name)
            fault = Is(subject, "none of", ["*"]) if name == met_by_any else Is(subject, "there")
            yield Constraint(fault, "possible" if name in sent else "suspected")


def unexplained_rejections(evidence: WriteEvidence) -> list[Constraint]:
    """A call like one that was rejected, for a reason that no constraint gives, is refused."""
    found: dict[str, Constraint] = {}
    rejections = (case for case in evidence.rejections if case.exchange.is_rejection)
    unexplained = [case for case in rejections if not _is_explained(evidence, case)]
    for case in (*unexplained, *(_bulk_rejections(evidence) if evidence.operation.bulk else ())):
        for constraint in islice((c for c in _accounts(case) if passes(c, evidence)), 1):
            found.setdefault(constraint.describe(), constraint)
    return list(found.values())


def _bulk_rejections(evidence: WriteEvidence) -> list[RecordedCall]:
    """Those in which nothing says which element was at fault."""
    single = {case.exchange.ordinal for case in evidence.rejections}
    exchanges = (evidence.history.exchanges[n] for n in evidence.route.ordinals if n not in single)
    rejected = (
        exchange for exchange in exchanges if exchange.is_rejection and exchange.call.body is not UNKNOWN
    )
    return [
        RecordedCall(exchange, evidence.history.context(evidence.schema, exchange.ordinal))
        for exchange in rejected
    ]


def _is_explained(evidence: WriteEvidence, case: RecordedCall) -> bool:
    try:
        evidence.operation.perform(replace(case.context, assumptions=[], touched=[]))
    except Stop as stop:
        return stop.answer.status != NOT_KNOWN
    return False


def _accounts(case: RecordedCall) -> Iterator[Constraint]:
    """The members that the error names, or else the call, or else the call on its target as it stood."""
    context = case.context
    said = "\n".join(remarks(case.exchange.answer.body, context.body))
    named = [
        Is(Subject("body", at), "one of", [value])
        for at, value in pointers.leaves(context.body, arrays=False)
        if at and (mentions(said, pointers.last_name(at)) or quotes(said, value))
    ]
    call = [Is(Subject("path", name), "one of", [value]) for name, value in context.parameters.items()]
    call.append(Is(Subject("body"), "one of", [context.call.body]))
    held = [
        Is(Subject("before", pointers.child("", cell)), "one of", [value])
        for cell, value in (context.before.cells if context.before else {}).items()
        if value is not UNKNOWN
    ]
    why = f"No rule explains why the application rejected exchange {case.exchange.ordinal}."
    for *given, fault in filter(None, (named, call, [*held, *call])):
        yield Constraint(fault, given=tuple(given), why=why)
