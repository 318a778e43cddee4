"""Entities that a write makes along with its own, and that refer to that."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.evidence import Example, History, RecordedCall, WriteEvidence
from tracetwin.core.parts import Effect, Expression, is_generated
from tracetwin.core.schema import Reference
from tracetwin.core.state import MEMBERSHIP, Row, Table
from tracetwin.language.doubts import Unknown
from tracetwin.language.effects import Insert, link_to_parent, unknown_cells
from tracetwin.language.inputs import Constant
from tracetwin.learn import lexicon
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, distinct, is_empty
from tracetwin.values.text import is_word, stems

Birth = tuple[RecordedCall, Row]  # a write, and one child that came with it


def spawns(evidence: WriteEvidence) -> Iterator[Effect]:
    explained = set()
    references = (
        evidence.schema.references_to(evidence.type.name) if evidence.operation.kind != "delete" else []
    )
    for reference in sorted(references, key=lambda reference: not reference.by_path):
        if reference.many or reference.type in explained:
            continue
        for births in zip(*_children_by_call(evidence, reference), strict=True):
            explained.add(reference.type)
            yield Insert(reference, _learn_cells(evidence, reference, births))
        if reference.by_path and not evidence.drifts and _names_an_unseen_child(evidence, reference):
            # No read showed the child. It is there all the same, so its parent's list is not empty.
            cells = {cell for row in evidence.history.rows[reference.type] for cell in row.cells}
            unknown = sorted(cells - set(map(pointers.head, reference.pointers)))
            yield Insert(reference, unknown_cells(*unknown))


def _children_by_call(evidence: WriteEvidence, reference: Reference) -> list[list[Birth]]:
    """The children of each call that was seen to make some. Nothing, unless all calls agree."""
    history, place = evidence.history, (reference.type, MEMBERSHIP, True)
    born = {drift.key: drift for drift in evidence.drifts if (drift.type, drift.cell, drift.new) == place}
    readers = {history.tools[drift.shown_by] for drift in born.values()}
    children = Table(row for row in history.rows[reference.type] if row.key in born)
    made, childless = [], []
    for case in evidence.cases if born else ():
        assert case.after
        address = next(iter(case.after.addresses(reference.target_pointers)), None) or ()
        own = children.find(reference.pointers, address)
        if births := [(case, row) for row in own if case.exchange.ordinal in born[row.key].suspects]:
            made.append(births)
        else:
            childless.append((case, address))
    if any(_was_looked_for(history, *pair, readers) for pair in childless[: lexicon.SAMPLE]):
        return []
    return made if sum(map(len, made)) == len(born) and len({*map(len, made)}) == 1 else []


def _was_looked_for(
    history: History, case: RecordedCall, address: tuple[str, ...], readers: set[str]
) -> bool:
    """Whether a route that showed other targets' children was called for this one."""
    for exchange in history.exchanges[case.exchange.ordinal :]:
        if history.tools[exchange.ordinal] in readers and exchange.answer.ok:
            named = {*history.parameters[exchange.ordinal].values(), *dict(exchange.call.query).values()}
            if not named or not named.isdisjoint(address):
                return True
    return False


def _learn_cells(
    evidence: WriteEvidence, reference: Reference, births: tuple[Birth, ...]
) -> dict[str, Expression]:
    """Each cell is explained on a child that has only those before it."""
    type = evidence.schema.types[reference.type]
    contexts = []
    for case, child in births:
        assert case.after
        bare = Row(child.type, child.key, link_to_parent(reference, case.after))
        contexts.append(
            replace(case.context, state=case.context.state.put(case.after), before=None, row=bare)
        )
    linking = {pointers.head(pointer) for pointer in reference.pointers}
    rules: dict[str, Expression] = {}
    for cell in (cell for cell in births[0][1].cells if cell not in linking):
        pointer = pointers.child("", cell)
        examples = [
            Example(context, child.cells.get(cell, ABSENT), case.exchange.ordinal)
            for context, (case, child) in zip(contexts, births, strict=True)
        ]
        rule = evidence.explain("create", pointer, examples, type) or Unknown(pointer)
        # A name such as "default" could be taken for a made-up id.
        fixed = is_word(examples[0].value) and len(distinct(example.value for example in examples)) == 1
        rules[cell] = Constant(examples[0].value) if fixed and is_generated(rule) else rule
        for example in examples:
            if example.context.row and example.value is not ABSENT and example.value is not UNKNOWN:
                example.context.row.cells[cell] = example.value
    return rules


def _names_an_unseen_child(evidence: WriteEvidence, reference: Reference) -> bool:
    """Whether each new parent has an id for a child that it was not sent, such as `default_queue_id`."""
    return any(
        stems(cell) >= {"id", *stems(reference.type)}
        and is_generated(rule)
        and all(case.after and not is_empty(case.after.cells.get(cell)) for case in evidence.cases)
        for cell, rule in evidence.assignments.items()
    )
