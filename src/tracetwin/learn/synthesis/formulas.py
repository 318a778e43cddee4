"""Formulas: fields that follow from others on every entity shown, and are worked out when they are read."""

from dataclasses import replace
from itertools import filterfalse

from tracetwin.core.context import EvalContext
from tracetwin.core.evidence import Example, History
from tracetwin.core.parts import Expression, cells_read, parts_of
from tracetwin.core.schema import SCOPE, EntityType, Schema, is_field, shown_name
from tracetwin.core.state import Row
from tracetwin.language.functions.numbers import as_number, decimal_places
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.explain import EMBEDS, PROPOSERS, Explainer, Proposers, cheapest
from tracetwin.learn.synthesis.expressions.question import Question, entities_in
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, JsonObject, equal, frozen, kind


def learn_formulas(schema: Schema, explainer: Explainer, *, embeds: bool) -> Schema:
    """The schema with the formulas that fit all rows. Writes may set embeds, and no other formula."""
    rules = EMBEDS if embeds else PROPOSERS["formula"]
    history, types = explainer.history, {}
    shown = _examples(schema, history, embeds=embeds)
    for name, type in schema.types.items():
        examples, formulas = shown[name], dict(type.formulas)
        sources = set(examples) | {cell for row in history.rows[name] for cell in row.cells}
        numbers: set[str] = set()  # derived ones may be read again, as a total reads a subtotal
        for cell in sorted(examples, key=lambda cell: _dependents_first(cell, examples)):
            if cell in formulas or not (embeds or _may_be_derived(cell, type, schema, history)):
                continue
            independent = {number for number in numbers if not _rests_on(number, cell, formulas)}
            readable = frozenset((sources | independent) - {cell})
            question = explainer.question("formula", pointers.child("", cell), examples[cell], type, readable)
            formula = _formula(question, rules, examples[cell]) or _past_unread_writes(question, rules)
            if formula and _gives_back(formula, cell, question) and not _fixes_keys(formula, question):
                formulas[cell] = formula
                if not formula.stores:
                    sources.discard(cell)
                    numbers |= {cell} if as_number(question.telling.value) else set()
        types[name] = replace(type, formulas=formulas)
    # A link that only repeats another is no reference of its own.
    references = tuple(
        reference
        for reference in schema.references
        if not _repeats_a_link(types[reference.type].formulas.get(reference.cell))
    )
    return Schema(types, references)


def stored(schema: Schema, type: str, cells: JsonObject) -> JsonObject:
    """What a row keeps of the cells that were shown."""
    formulas = schema.types[type].formulas
    if not formulas:
        return cells
    for formula in formulas.values():
        cells = cells | formula.implied(cells)
    kept = ((cell, value, formulas.get(cell)) for cell, value in cells.items())
    return {
        cell: formula.stored(value) if formula else value
        for cell, value, formula in kept
        if not formula or formula.stores
    }


def _examples(schema: Schema, history: History, *, embeds: bool) -> dict[str, dict[str, list[Example]]]:
    """Of each type and cell, each sighting that shows something new."""
    examples: dict[str, dict[str, list[Example]]] = {name: {} for name in schema.types}
    referring = {(reference.type, reference.cell) for reference in schema.references}
    latest: dict[tuple[int, str], tuple[list[int], int, Json]] = {}
    for ordinal, sightings in sorted(history.sightings.items()):
        context = history.context(schema, ordinal, after=ordinal in history.targets)
        for sighting in sightings if ordinal not in history.overlapped else ():
            if (row := context.state.row(sighting.type, sighting.key)) is None:
                continue
            about, grounds = context.about(row), _grounds(context, row)
            for cell, value in sighting.cells.items():
                if embeds and (row.type, cell) not in referring:
                    continue
                # A number or an array may sum up other rows, so it is news after any write.
                moment = context.state.writes if _may_sum_up(value) else 0
                last = latest.get((row.key, cell))
                if not (last and last[0] == grounds and last[1] == moment and equal(last[2], value)):
                    latest[row.key, cell] = grounds, moment, value
                    examples[row.type].setdefault(cell, []).append(Example(about, value, ordinal))
    return examples


def _grounds(context: EvalContext, row: Row) -> list[int]:
    """Tells apart the versions of a row and of those that it refers to, on which its cells may rest."""
    references = context.schema.references_from(row.type)
    return [id(row), *(id(found) for reference in references for found in context.referents(reference, row))]


def _formula(question: Question, rules: Proposers, examples: list[Example]) -> Expression | None:
    """Guessed from the question's sample. If it fails on the other examples, it is guessed again from all.

    The history of a long recording slips now and then, which a number or an array over other rows shows.
    """
    known = [example for example in examples if example.value is not UNKNOWN]
    is_over_rows = len(known) >= lexicon.EXAMPLES_FOR_A_SLIP and _may_sum_up(question.telling.value)
    slips = len(known) // lexicon.EXAMPLES_FOR_A_SLIP if is_over_rows else 0
    formula = cheapest(question, rules)
    if formula is None and slips:
        formula = cheapest(replace(question, examples=known[: lexicon.EXAMPLES_FOR_A_SLIP]), rules)
    elif formula is None or len(known) == len(question.examples):
        return formula
    misses = [example for example in known if formula and not equal(example.outcome(formula), example.value)]
    # A formula that `stores` is learned for the rows as they stand, so it has no such excuse.
    if formula is None or len(misses) <= (0 if formula.stores else slips):
        return formula
    return cheapest(replace(question, examples=known), rules)


def _may_sum_up(value: Json) -> bool:
    return kind(value) in ("number", "array") or decimal_places(value) > 0


def _past_unread_writes(question: Question, rules: Proposers) -> Expression | None:
    """After a write that was not read back, the history may not know what a row refers to. A twin will."""
    if not question.examples or question.type is None:
        return None
    first = question.history.before[0].tables
    references = question.examples[0].context.schema.references_to(question.type.name)
    known = [
        reference for reference in references if not first[reference.type].has_unknown(reference.pointers)
    ]

    def is_clear(example: Example) -> bool:
        return not any(
            example.context.state.tables[reference.type].has_unknown(reference.pointers)
            for reference in known
        )

    unclear = list(filterfalse(is_clear, question.examples))
    clear = replace(question, examples=list(filter(is_clear, question.examples)))
    formula = cheapest(clear, rules) if unclear else None
    return formula if formula and all(example.outcome(formula) is UNKNOWN for example in unclear) else None


def _repeats_a_link(formula: Expression | None) -> bool:
    return formula is not None and not formula.stores and bool(cells_read(formula))


def _fixes_keys(formula: Expression, question: Question) -> bool:
    """A map with one count for all its keys is keyed by data, so one entity's keys are not another's."""
    counts = [part for part in parts_of(formula) if part.rows_read()]
    has_a_map = (
        len(counts) > 1 and counts.count(counts[0]) == len(counts) and isinstance(question.values[0], dict)
    )
    is_shown_once = len(entities_in(question.examples)) == 1
    return has_a_map and is_shown_once and bool(question.type and question.type.id_field)


def _gives_back(formula: Expression, cell: str, question: Question) -> bool:
    """Whether a formula that `stores` still fits once the rows keep only what it asks them to."""

    def thinned(example: Example) -> Example:
        row = example.context.row
        assert row
        cells = row.cells | {cell: formula.stored(example.value)}
        return replace(example, context=example.context.about(replace(row, cells=cells)))

    return not formula.stores or replace(question, examples=[*map(thinned, question.examples)]).survives(
        formula
    )


def _dependents_first(cell: str, shown: dict[str, list[Example]]) -> tuple[float, ...]:
    """Of cells that could each explain the other, the odder and the longer is the derived one.

    Of numbers, it is the one that changes most often, as it does with each of the others; else the last.
    """
    examples = shown[cell]
    if not any(as_number(example.value) for example in examples):
        return is_field(cell), 0, -max(len(str(example.value)) for example in examples[:20])
    versions = {
        (example.context.row and example.context.row.key, frozen(example.value)) for example in examples
    }
    changes = len(versions) - len(entities_in(examples))
    return is_field(cell), 1, -changes, not lexicon.suggests(cell, lexicon.DERIVED), -list(shown).index(cell)


def _rests_on(cell: str, other: str, formulas: dict[str, Expression]) -> bool:
    read = cells_read(formulas[cell]) if cell in formulas and not formulas[cell].stores else []
    return any(source == other or _rests_on(source, other, formulas) for source in read if source != cell)


def _may_be_derived(cell: str, type: EntityType, schema: Schema, history: History) -> bool:
    keys = [
        *type.address,
        *(at for reference in schema.references_to(type.name) for at in reference.target_pointers),
    ]
    if cell.startswith(SCOPE) or cell in type.volatile or cell in map(pointers.head, keys):
        return False
    if any(reference.cell == cell for reference in schema.references_from(type.name)):
        return False
    return not (is_field(cell) and shown_name(cell) in history.sent[type.name])
