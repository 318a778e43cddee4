"""The rule for each cell that a write sets."""

from dataclasses import replace

from tracetwin.core.evidence import Example, Purpose, RecordedCall
from tracetwin.core.parts import Expression, cells_read
from tracetwin.core.schema import FACET, SCOPE, VARIANT, is_field, shown_name
from tracetwin.language.apply import applied
from tracetwin.language.cases import if_sent
from tracetwin.language.doubts import Unknown, members_sent
from tracetwin.language.inputs import Constant, Keep, Sent
from tracetwin.language.structures import Object
from tracetwin.learn.structure.payloads import is_id_name
from tracetwin.learn.structure.variants import Variant
from tracetwin.learn.synthesis.amending import explain_most
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.expressions.question import Question
from tracetwin.learn.synthesis.expressions.unknowns import unknown
from tracetwin.learn.synthesis.linking import unobserved_links, with_folder_rule
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, UNKNOWN, equal, is_integer
from tracetwin.values.text import words


def learn_assignments(
    background: Background, variant: Variant, kind: str, cases: list[RecordedCall]
) -> dict[str, Expression]:
    """In the order that they are evaluated: a cell may read only those before it."""
    assert variant.resource
    type, explainer = background.type_of(variant), background.explainer
    purpose: Purpose = "create" if kind == "create" else "update"
    cells = background.observation.views[variant.resource].all_cells
    stored = (cell for cell in cells if cell not in type.formulas or type.formulas[cell].stores)
    examples = {cell: _examples(background, cases, cell) for cell in stored if not cell.startswith(SCOPE)}
    sent = {
        pointers.last_name(at) for case in cases for at, _ in pointers.walk(case.context.body, arrays=False)
    }
    rules = _from_address(variant, examples) if kind == "create" else {}
    settled = {*rules, *(cell for cell in cells if cell.startswith(SCOPE))}
    keys = {type.id_field, *(reference.cell for reference in background.schema.references_from(type.name))}
    open_cells = [cell for cell in examples if cell not in rules]
    for cell in sorted(open_cells, key=lambda cell: _sources_first(cell, examples[cell], sent, keys)):
        pointer = pointers.child("", cell)
        question = explainer.question(purpose, pointer, examples[cell], type, frozenset(settled))
        if not question.examples or (cell in type.volatile and kind != "create"):
            rule = unobserved_links(background, variant, cell, cases) or _unobserved(kind, cell, sent, rules)
        else:
            found = _old_value(question) or explain_most(question, explainer.answer)
            rule = found or _not_its_doing(background, variant, question) or _unknown(question)
        if rule not in (Keep(pointer), Constant(ABSENT) if kind == "create" else None):
            rules[cell] = rule
        if rule.is_known:
            settled.add(cell)
            settled |= {name for name, formula in type.formulas.items() if _follows_from(formula, settled)}
    return with_folder_rule(variant.resource, rules)


def _old_value(question: Question) -> Expression | None:
    """An answer that differs from the next read may show a time as the call found it, before it moved."""
    cell = pointers.head(question.pointer)
    old = Keep(pointers.child("", shown_name(cell)))
    is_a_stale_time = VARIANT in cell and all(map(read_clock, question.values))
    return old if is_a_stale_time and question.survives(old) else None


def _follows_from(formula: Expression, settled: set[str]) -> bool:
    read = cells_read(formula)
    return not formula.stores and bool(read) and settled.issuperset(read)


def _examples(background: Background, cases: list[RecordedCall], cell: str) -> list[Example]:
    examples = []
    for case in cases:
        assert case.after
        value = background.history.outcomes[case.exchange.ordinal, case.after.key].get(cell, UNKNOWN)
        if value is not UNKNOWN:
            examples.append(Example(case.context, value, case.exchange.ordinal))
    return examples


def _from_address(variant: Variant, examples: dict[str, list[Example]]) -> dict[str, Expression]:
    """A new entity lies where its call says."""
    rules = {}
    for at, source in variant.bindings.items():
        cell, *inside = pointers.steps(at)
        shown = [pointers.get(example.value, pointers.tail(at)) for example in examples.get(cell, ())]
        rule = applied("as a whole number", source) if any(map(is_integer, shown)) else source
        if not inside and cell in examples:
            rules[cell] = rule
        elif shown and all(
            example.value == {inside[0]: id} for example, id in zip(examples[cell], shown, strict=True)
        ):
            rules[cell] = Object({inside[0]: rule})  # a link to its parent
    return rules


def _sources_first(
    cell: str, examples: list[Example], sent: set[str], keys: set[str | None]
) -> tuple[int, int]:
    def unchanged(example: Example) -> bool:
        before = example.context.before
        return before is not None and equal(before.cells.get(cell, ABSENT), example.value)

    if examples and all(map(unchanged, examples)):
        rank = 0
    elif not is_field(cell):
        rank = 4
    else:
        is_sent = any(words(name) in (words(cell), (*words(cell), "id")) for name in sent)
        # Children that are sent inside their parent may be given its id.
        is_sent &= not any(pointers.gather(example.value, "/*/id") for example in examples)
        rank = 1 if is_sent else 2 if cell in keys or is_id_name(cell) else 3
    return rank, max((len(str(example.value)) for example in examples), default=10**9)


def _unobserved(kind: str, cell: str, sent: set[str], rules: dict[str, Expression]) -> Expression:
    """No answer showed this cell after any call."""
    pointer = pointers.child("", cell)
    follows_a_change = cell.startswith(FACET) or shown_name(cell) in {*sent, *rules}
    return Unknown(pointer) if kind == "create" or (kind == "update" and follows_a_change) else Keep(pointer)


def _not_its_doing(background: Background, variant: Variant, question: Question) -> Expression | None:
    """The rule for a cell that nothing explains, where the write was not seen to be what changed it."""
    cell, keep = pointers.head(question.pointer), Keep(question.pointer)
    assert variant.resource
    if cell in background.type_of(variant).volatile:
        return Constant(question.values[0])
    olds = question.outcomes(keep)
    if variant.removes and all(old is UNKNOWN for old in olds):
        return keep
    shown = background.observation.views[variant.resource].shown.get(variant)
    if shown is None or cell in shown.members.values() or len(shown.members) < 2:
        return None
    # A change that its own answer does not show is someone else's, if most calls, and one like it, made none.
    outlines = [members_sent(example.context) for example in question.examples]
    kept = [outline for outline, *pair in zip(outlines, olds, question.values, strict=True) if equal(*pair)]
    return keep if len(kept) * 2 > len(outlines) and set(kept) == set(outlines) else None


def _unknown(question: Question) -> Expression:
    """A cell that only the member of its own name leaves unexplained is known after the other calls."""
    name = shown_name(pointers.head(question.pointer))
    members = (
        at for example in question.examples for at, _ in pointers.walk(example.context.body, arrays=False)
    )
    if member := next((at for at in members if pointers.last_name(at) == name), None):
        others = [example for example in question.examples if example.outcome(Sent(member)) is ABSENT]
        if others and (rule := question.answer(replace(question, examples=others))):
            return if_sent(member, unknown(question), rule)
    return unknown(question)
