"""Formulas: fields that follow from others on every entity shown, and are worked out when they are read."""

from dataclasses import replace

from tracetwin.core.evidence import Example, History
from tracetwin.core.parts import Expression
from tracetwin.core.schema import FACET, SCOPE, EntityType, Schema, is_field, shown_name
from tracetwin.learn.explain import Explainer, first_survivor
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, JsonObject, frozen


def learn_formulas(
    schema: Schema, explainer: Explainer, rules: tuple[type[Expression], ...], *, embeds: bool
) -> Schema:
    """The schema with the formulas that some rules find. Writes may set embeds, and no other formula."""
    types = {}
    shown = _examples(schema, explainer.history) if rules else {}
    for name, type in schema.types.items():
        examples, formulas = shown.get(name, {}), dict(type.formulas)
        sources = set(examples) | {cell for row in explainer.history.rows[name] for cell in row.cells}
        for cell in sorted(examples, key=lambda cell: _dependents_first(cell, examples[cell])):
            if cell not in formulas and (embeds or _may_be_derived(cell, type, schema, explainer.history)):
                pointer = pointers.child("", cell)
                question = explainer.question(
                    "formula", pointer, examples[cell], type, frozenset(sources - {cell})
                )
                if (formula := first_survivor(question, rules)) and _holds(formula, examples[cell]):
                    formulas[cell] = formula
                    sources -= set() if formula.stores else {cell}
        types[name] = replace(type, formulas=formulas)
    return replace(schema, types=types)


def stored(schema: Schema, type: str, cells: JsonObject) -> JsonObject:
    """What a row keeps of the cells that were shown."""
    formulas = schema.types[type].formulas
    if not formulas:
        return cells
    kept = ((cell, value, formulas.get(cell)) for cell, value in cells.items())
    return {
        cell: formula.stored(value) if formula else value
        for cell, value, formula in kept
        if not formula or formula.stores
    }


def _examples(schema: Schema, history: History) -> dict[str, dict[str, list[Example]]]:
    """Of each type and cell, each sighting that shows something new."""
    examples: dict[str, dict[str, list[Example]]] = {name: {} for name in schema.types}
    seen = set()
    for ordinal, sightings in sorted(history.sightings.items()):
        scene = history.scene(schema, ordinal, after=ordinal in history.targets)
        for sighting in sightings if ordinal not in history.overlapped else ():
            if row := scene.state.row(sighting.type, sighting.key):
                about = scene.about(row)
                for cell, value in sighting.cells.items():
                    # A number may count other rows, so it is news after any write.
                    moment = (
                        scene.state.writes
                        if isinstance(value, int | list) and not isinstance(value, bool)
                        else 0
                    )
                    if (news := (id(row), cell, frozen(value), moment)) not in seen:
                        seen.add(news)
                        examples[sighting.type].setdefault(cell, []).append(Example(about, value, ordinal))
    return examples


def _holds(formula: Expression, examples: list[Example]) -> bool:
    return all(
        (outcome := each.outcome(formula)) is UNKNOWN or frozen(outcome) == frozen(each.value)
        for each in examples
    )


def _dependents_first(cell: str, examples: list[Example]) -> tuple[bool, int]:
    """Of two cells that could each explain the other, the odder and the longer is the derived one."""
    longest = max(len(str(each.value)) for each in examples[:20])
    return is_field(cell), -longest


def _may_be_derived(cell: str, type: EntityType, schema: Schema, history: History) -> bool:
    keys = [*type.address, *(at for each in schema.references_to(type.name) for at in each.target_pointers)]
    if cell.startswith(SCOPE) or cell in type.volatile or cell in map(pointers.head, keys):
        return False
    if any(reference.cell == cell for reference in schema.references_from(type.name)) and not _is_reverse(
        cell, type, schema
    ):
        return False
    return cell.startswith(FACET) or not is_field(cell) or shown_name(cell) not in history.sent[type.name]


def _is_reverse(cell: str, type: EntityType, schema: Schema) -> bool:
    """Whether a cell lists entities that themselves refer back."""
    ours = [each for each in schema.references_from(type.name) if each.cell == cell and each.many]
    return any(
        back.type == each.target and not back.many
        for each in ours
        for back in schema.references_to(type.name)
    )
