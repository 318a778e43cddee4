"""The sets of rows that a value may sum up."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from tracetwin.core.schema import Reference, is_field
from tracetwin.language.inputs import Constant
from tracetwin.language.links import tree_references
from tracetwin.language.rows import Referrers
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import Need
from tracetwin.learn.synthesis.expressions.question import Question
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, is_empty
from tracetwin.values.text import is_word, stems

_MAX_STATES = 3


Selection = tuple[Referrers, ...]


def selections(question: Question) -> Iterator[Selection]:
    """The sets of rows that a value may be about, the simplest first."""
    context = question.context
    schema, row = context.schema, context.row
    if row and schema.types[row.type].id_field:
        plain = list(map(Referrers, schema.references_to(row.type)))
    elif context.page and question.type:
        plain = [all_of(question.type.name)]
    else:
        plain = [all_of(type.name) for type in schema.types.values() if type.id_field and row]
    yield from zip(plain)
    referring = tuple(rows for rows in plain if rows.reference.pointers)
    if len({rows.reference.type for rows in referring}) == len(referring) > 1:
        yield referring
    for tree in tree_references(schema, row.type) if row else ():
        yield from ((replace(rows, below=tree),) for rows in referring)
    for size in range(1, lexicon.MOST_STATES - 1 if question.varies else 2):
        for rows in plain:
            for pointer, states in _states(question, rows.reference.type).items():
                # A few of the states, or all but one.
                is_likely = size == 1 or size + 1 == len(states) or size <= min(_MAX_STATES, len(states) - 1)
                for chosen in combinations(states, size) if is_likely else ():
                    yield tuple(replace(rows, where=((pointer, Constant(state)),)) for state in chosen)


def all_of(type: str) -> Referrers:
    return Referrers(Reference.to_all(type))


def _states(question: Question, type: str) -> dict[str, list[str]]:
    """By pointer, the values that each flag or status of a type took."""

    def work_out() -> dict[str, list[str]]:
        keys = {row.key for row in history.rows[type]}
        versions = [row.cells for row in history.rows[type]]
        versions += [cells for (_, key), cells in history.outcomes.items() if key in keys]
        cells = dict.fromkeys(cell for version in versions for cell in version)
        links = {reference.cell for reference in question.context.schema.references_from(type)}
        places = [pointers.child("", cell) for cell in cells if is_field(cell) and cell not in links]
        places = [at for place in places for at in (place, f"{place}/value")]
        return {
            at: states
            for at in places
            if (states := _few_words([pointers.get(cells, at) for cells in versions]))
        }

    history = question.history
    return question.remembered(("states", type), work_out)


def _few_words(values: list[Json]) -> list[str]:
    values = [value for value in values if value is False or not (value is UNKNOWN or is_empty(value))]
    if values and all(isinstance(value, bool) for value in values):
        return ["true", "false"]
    states = list(dict.fromkeys(values)) if all(map(is_word, values)) else []
    return states if len(states) < min(len(values), lexicon.MOST_STATES) else []


def has_several_states(selection: Selection) -> bool:
    return bool(selection[1:] and selection[0].where)


def size_of_selection(selection: Selection) -> float:
    return sum(Need.DISTANT for rows in selection if rows.where)


def nouns_of(rows: Referrers) -> frozenset[str]:
    """The words that a name for their number would use."""
    is_a_tree = rows.reference.type == rows.reference.target
    return stems(rows.reference.type) | (lexicon.CHILD if is_a_tree else frozenset())


def naming_score(name: frozenset[str], selection: Selection) -> int:
    """How well a name says what is counted: 2 for the type, 1 for the state, and 1 off if it omits that."""
    rows = selection[0]
    for_type = 2 if (len(selection) == 1 or rows.where) and not name.isdisjoint(nouns_of(rows)) else 0
    if not rows.where:
        return for_type
    # As `open_issues` names "open", and `unread` a flag `read` that is off.
    state, flag = rows.where[0][1].constant(), stems(rows.where[0][0]) - lexicon.FLAG_VERB
    negated = {prefix + word for prefix in lexicon.NEGATIONS for word in flag}
    spellings = flag if state == "true" else negated if state == "false" else stems(state)
    return for_type + (-1 if name.isdisjoint(spellings) or selection[1:] else 1)
