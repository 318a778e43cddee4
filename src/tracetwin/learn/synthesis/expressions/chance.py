"""What it costs to believe that a value comes from a source, where the two may match by chance.

Each distinct value that a reading gives is evidence. How much it needs depends on the names and on the kind
of source. What it lacks is added to its cost.
"""

from tracetwin.core.parts import Expression
from tracetwin.core.schema import FACET, Reference, shown_name
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import Evidence, Need
from tracetwin.learn.synthesis.expressions.question import Question
from tracetwin.learn.synthesis.expressions.sources import Source, pointers_relate
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import UNKNOWN, Json, as_text, distinct, is_empty, is_integer
from tracetwin.values.text import is_word, words


def shortfall(
    question: Question, expression: Expression, need: float, values: list[Json] | None = None
) -> float:
    """The cost of the evidence that a reading lacks. Held entities supply some, if they all agree with it."""
    values = question.values if values is None else values
    if evidence(values) < need < Need.IMPLAUSIBLE and question.survives(expression):
        right, wrong = question.on_held(expression)
        values = values if wrong else [*values, *right]
    return max(need - evidence(values), 0) * lexicon.SHORTFALL


def evidence(values: list[Json]) -> float:
    return sum(_evidence_of(value) for value in distinct(values) if not is_empty(value))


def need_of(
    question: Question, source: Source, related: float = 0, unrelated: float = Need.UNRELATED
) -> float:
    """The evidence that a source needs. A function says what it asks with and without related names."""
    if question.purpose == "reply" and _is_the_written_id(question, source):
        return 0
    if source.origin == "path" and question.purpose != "reply":
        is_likely = _names_the_parent(question) or _siblings_agree(question)
        return Need.SAME_NAME if is_likely else Need.TWO_VALUES
    if _is_the_parents_id_in_a_child(question, source):
        return 0
    if _is_a_known_coincidence(question, source):
        return Need.IMPLAUSIBLE
    if source.origin == "parent" and source.pointer == question.pointer and _reference_at(question):
        return Need.SAME_NAME  # a comment is in the project of its task
    is_stored_number = not source.is_sent and isinstance(source.value, int | float)
    is_stored_clock = not source.is_sent and read_clock(source.value)
    if not (pointers_relate(question.pointer, source.pointer) and _is_about_the_same(question, source)):
        if is_stored_clock:
            return unrelated if question.purpose == "reply" else Need.IMPLAUSIBLE
        if is_stored_number and "id" in words(source.name):
            return Need.IMPLAUSIBLE  # any two sequences run side by side
        return unrelated + Need.STORED_NUMBER * is_stored_number
    is_own = source.is_sent or (source.origin in ("row", "original") and source.pointer.count("/") == 1)
    if is_own and source.name.lower() == shown_name(question.name).lower():
        return related
    if is_stored_number and source.origin == "parent" and "id" not in words(question.name):
        return max(
            related, Need.TWO_VALUES
        )  # a parent's small number, or its flag, matches a default by chance
    if source.is_sent or source.name == shown_name(question.name):
        return max(related, Need.SAME_NAME)
    if is_stored_clock and not related:
        return Need.IMPLAUSIBLE
    if is_stored_number:
        return max(related, Need.TWO_VALUES if question.name == "id" else Need.UNRELATED + Need.STORED_NUMBER)
    return max(related, Need.RELATED_NAME)


def _evidence_of(value: Json) -> float:
    if isinstance(value, bool):
        return Evidence.FLAG
    if isinstance(value, int | float) and not read_clock(value):
        return Evidence.SMALL_NUMBER if abs(value) < lexicon.SMALL_NUMBER else Evidence.SHORT
    return Evidence.LONG if len(str(value)) >= lexicon.LONG_TEXT else Evidence.SHORT


def _is_a_known_coincidence(question: Question, source: Source) -> bool:
    is_embedded = not source.is_sent and source.pointer.count("/") > 1 and question.purpose != "reply"
    is_anothers = source.origin == "parent" or is_embedded
    # A parent that was written in the same second has the same time.
    if is_anothers and question.purpose != "formula" and read_clock(source.value):
        return True
    # Two sequences meet now and then, so a new entity with an id that its parent holds shows nothing.
    if source.origin == "parent" and question.type and question.pointer in question.type.address[-1:]:
        return is_integer(source.value) or not question.varies
    return question.purpose == "create" and _may_be_a_default(question, source)


def _is_about_the_same(question: Question, source: Source) -> bool:
    """`author.id` and the `id` of anything else share a name, and no more."""
    if source.is_sent or question.purpose == "reply" or question.pointer.count("/") < 2 or question.varies:
        return True
    cell = pointers.head(question.pointer)
    if source.reference:
        target = source.reference.target
        return any((reference.cell, reference.target) == (cell, target) for reference in question.references)
    return cell.startswith(FACET) or shown_name(cell) == shown_name(pointers.head(source.pointer))


def _may_be_a_default(question: Question, source: Source) -> bool:
    """A new issue is open, and so was its milestone. An optional reference cannot be why."""
    if question.varies or not (is_empty(source.value) or is_word(source.value)):
        return False
    links = {reference.cell for reference in question.references if not reference.by_path}
    through = links & set(source.expression.cells_read())
    return any(is_empty(row.cells.get(cell)) for row in question.rows for cell in through)


def _is_the_written_id(question: Question, source: Source) -> bool:
    """A write may answer with its entity's id under any name. A 1 may as well count what it wrote."""
    contexts = [example.context for example in question.examples]
    is_own_id = source.origin == "row" and question.type and source.pointer in question.type.address[-1:]
    if not is_own_id or source.value == 1 or question.context.call.method == "GET":
        return False
    return all(context.row and (not context.before or question.varies) for context in contexts)


def _is_the_parents_id_in_a_child(question: Question, source: Source) -> bool:
    """Whether every held entity's children repeat its id at this place, and some two of those ids differ."""
    is_own_id = source.origin == "row" and question.type and source.pointer in question.type.address[-1:]
    if not is_own_id or "/*/" not in question.pointer:
        return False
    pairs = [
        (pointers.get(row.cells, source.pointer), value)
        for row in question.rows
        for value in pointers.gather(row.cells, question.pointer)
        if value is not UNKNOWN
    ]
    return len(distinct(id for id, _ in pairs)) > 1 and all(id == value for id, value in pairs)


def _reference_at(question: Question) -> Reference | None:
    """The reference whose id the question is about."""
    return next(
        (reference for reference in question.references if reference.pointers[-1] == question.pointer), None
    )


def _names_the_parent(question: Question) -> bool:
    """Whether the value is a reference, and the call's path goes through the entity that it refers to."""
    example, reference = question.telling, _reference_at(question)
    if reference is None:
        return False
    collection = example.context.schema.types[reference.target].collection_template.rstrip("/")
    last_step = collection.rpartition("/")[2].partition(".")[0]
    return f"/{last_step}/{as_text(example.value)}/" in example.context.call.path


def _siblings_agree(question: Question) -> bool:
    """Whether the rows already held in the same collection have the same value."""
    example = question.telling
    if not (question.type and (row := example.context.row)):
        return True
    scope = question.type.scope
    siblings = (other for other in question.rows if other.addresses(scope) == row.addresses(scope))
    values = (pointers.get(other.cells, question.pointer) for other in siblings)
    return all(value is UNKNOWN or value == example.value for value in values)
