"""Children that a create makes along with their parent."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.evidence import Example, RecordedCall, WriteEvidence
from tracetwin.core.parts import Effect, Expression, is_generated
from tracetwin.core.schema import Reference
from tracetwin.core.state import MEMBERSHIP, Row, Values
from tracetwin.language.doubts import Unknown
from tracetwin.language.effects import Spawn, link_to_parent
from tracetwin.language.inputs import Constant
from tracetwin.learn import lexicon
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, distinct, equal, is_empty
from tracetwin.values.text import is_word, stems

Birth = tuple[RecordedCall, Row]  # a create, and one child that came with it


def spawns(evidence: WriteEvidence) -> Iterator[Effect]:
    if evidence.operation.kind != "create":
        return
    explained = set()
    for reference in sorted(evidence.schema.references_to(evidence.type.name), key=lambda r: not r.by_path):
        if reference.many or reference.type in explained:
            continue
        for births in zip(*_litters(evidence, reference), strict=True):
            explained.add(reference.type)
            yield Spawn(reference, _learn_cells(evidence, reference, births), _naming_cell(evidence, births))
        if reference.by_path and not evidence.drifts and _names_an_unseen_child(evidence, reference):
            # No read showed the child. It is there all the same, so its parent's list is not empty.
            cells = {cell for row in evidence.history.rows[reference.type] for cell in row.cells}
            unknown = sorted(cells - set(map(pointers.head, reference.pointers)))
            yield Spawn(reference, {cell: Unknown(pointers.child("", cell)) for cell in unknown}, None)


def _litters(evidence: WriteEvidence, reference: Reference) -> list[list[Birth]]:
    """The children of each create that was seen to have some. Nothing, unless all creates agree."""
    history = evidence.history
    born = [
        drift
        for drift in evidence.drifts
        if (drift.type, drift.cell, drift.new) == (reference.type, MEMBERSHIP, True)
    ]
    keys, readers = {drift.key for drift in born}, {history.tools[drift.shown_by] for drift in born}
    children: dict[Values, list[Row]] = {}
    for row in history.rows[reference.type]:
        for address in row.addresses(reference.pointers) if row.key in keys else ():
            children.setdefault(address, []).append(row)
    litters, childless = [], []
    for case in evidence.cases if born else ():
        assert case.after
        address = next(iter(case.after.addresses(reference.target_pointers)), None)
        if address in children:
            litters.append([(case, child) for child in children[address]])
        else:
            childless.append((case, address))
    if any(
        _would_have_been_seen(evidence, case, address, readers)
        for case, address in childless[: lexicon.SAMPLE]
    ):
        return []
    accounted = {child.key for litter in litters for _, child in litter}
    return litters if accounted == keys and len({len(litter) for litter in litters}) == 1 else []


def _would_have_been_seen(
    evidence: WriteEvidence, case: RecordedCall, address: Values, readers: set[str]
) -> bool:
    """Whether a route that showed other parents' children was called for this one."""
    history = evidence.history
    for exchange in history.exchanges[case.exchange.ordinal :]:
        if history.tools[exchange.ordinal] in readers and exchange.answer.ok:
            named = {
                *history.parameters[exchange.ordinal].values(),
                *(value for _, value in exchange.call.query),
            }
            if not named or not named.isdisjoint(address or ()):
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


def _naming_cell(evidence: WriteEvidence, births: tuple[Birth, ...]) -> str | None:
    type = evidence.schema.types[births[0][1].type]
    for cell in evidence.assignments:
        if not stems(cell).isdisjoint(stems(type.name)) and all(
            case.after and equal(case.after.cells.get(cell), pointers.get(child.cells, type.address[-1]))
            for case, child in births
        ):
            return cell
    return None
