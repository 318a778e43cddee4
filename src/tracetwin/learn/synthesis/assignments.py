"""The rule for each cell that a write sets."""

from tracetwin.core.evidence import Example, Purpose, RecordedCall
from tracetwin.core.parts import Expression, cells_read
from tracetwin.core.schema import FACET, SCOPE, EntityType, is_field, shown_name
from tracetwin.language.apply import applied
from tracetwin.language.doubts import Unknown
from tracetwin.language.inputs import Constant, Keep
from tracetwin.learn.structure.payloads import is_id_name
from tracetwin.learn.structure.variants import Variant
from tracetwin.learn.synthesis.amending import explain_most
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.expressions.unknowns import unknown
from tracetwin.learn.synthesis.linking import unobserved_links
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, equal, is_integer
from tracetwin.values.text import words


def learn_assignments(
    background: Background, variant: Variant, kind: str, cases: list[RecordedCall]
) -> dict[str, Expression]:
    """In the order that they are evaluated: a cell may read only those before it."""
    assert variant.resource
    type, explainer = background.type_of(variant), background.explainer
    purpose: Purpose = "create" if kind == "create" else "update"
    cells = [
        cell
        for cell in background.observation.cells[variant.resource]
        if not cell.startswith(SCOPE) and (cell not in type.formulas or type.formulas[cell].stores)
    ]
    examples = {cell: _examples(background, cases, cell) for cell in cells}
    sent = {
        pointers.last_name(at) for case in cases for at, _ in pointers.walk(case.context.body, arrays=False)
    }
    rules = _from_address(variant, examples) if kind == "create" else {}
    settled = {
        *rules,
        *(cell for cell in background.observation.cells[variant.resource] if cell.startswith(SCOPE)),
    }
    for cell in sorted(cells, key=lambda cell: _sources_first(type, cell, examples[cell], sent)):
        pointer = pointers.child("", cell)
        question = explainer.question(purpose, pointer, examples[cell], type, frozenset(settled))
        if cell in rules:
            continue
        rule: Expression | None
        if not question.examples or (cell in type.volatile and kind != "create"):
            rule = unobserved_links(background, variant, cell, cases) or _unobserved(kind, cell, sent, rules)
        elif not (rule := explain_most(question, explainer.answer)):
            rule = _unexplained(background, variant, cell, question.examples)
            rule = rule or unknown(question)
        if rule not in (Keep(pointer), Constant(ABSENT) if kind == "create" else None):
            rules[cell] = rule
        if rule and rule.is_known:
            settled.add(cell)
            settled |= {name for name, formula in type.formulas.items() if _follows_from(formula, settled)}
    return rules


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
    bound = {pointers.head(at): source for at, source in variant.bindings.items() if at.count("/") == 1}
    return {
        cell: applied("as a whole number", source)
        if any(is_integer(each.value) for each in examples[cell])
        else source
        for cell, source in bound.items()
        if cell in examples
    }


def _sources_first(type: EntityType, cell: str, examples: list[Example], sent: set[str]) -> tuple[int, int]:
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
        rank = 1 if is_sent else 2 if cell == type.id_field or is_id_name(cell) else 3
    return rank, max((len(str(each.value)) for each in examples), default=10**9)


def _unobserved(kind: str, cell: str, sent: set[str], rules: dict[str, Expression]) -> Expression:
    """No answer showed this cell after any call."""
    pointer = pointers.child("", cell)
    follows_a_change = cell.startswith(FACET) or shown_name(cell) in {*sent, *rules}
    return Unknown(pointer) if kind == "create" or (kind == "update" and follows_a_change) else Keep(pointer)


def _unexplained(
    background: Background, variant: Variant, cell: str, examples: list[Example]
) -> Expression | None:
    """A change that the write's own answer does not show is someone else's, if calls like it made none."""
    pointer = pointers.child("", cell)
    assert variant.resource
    if cell in background.type_of(variant).volatile:
        return Constant(examples[0].value)
    shown = background.observation.views[variant.resource].shown.get(variant)
    if shown is None or cell in shown.members.values() or len(shown.members) < 2:
        return None
    kept = [each for each in examples if equal(each.outcome(Keep(pointer)), each.value)]
    outlines = [sorted(at for at, _ in pointers.leaves(each.context.body, arrays=False)) for each in examples]
    like_kept = [
        outline
        for each, outline in zip(examples, outlines, strict=True)
        if any(each is other for other in kept)
    ]
    return (
        Keep(pointer)
        if len(kept) * 2 > len(examples) and all(outline in like_kept for outline in outlines)
        else None
    )
