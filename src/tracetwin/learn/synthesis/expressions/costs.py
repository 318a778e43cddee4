"""What it costs to believe that a value comes from an input, where the two may match by chance.

Each distinct value that a reading gives is evidence. How much it needs depends on its size, on the names and
on the kind of input. What it lacks is added to its cost.
"""

from collections.abc import Iterable

from tracetwin.core.parts import Expression
from tracetwin.core.schema import FACET, is_field, shown_name
from tracetwin.language.doubts import Unique
from tracetwin.language.functions.numbers import as_number
from tracetwin.language.generated import Counter
from tracetwin.language.inputs import Stored
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import Cost, Evidence, Need
from tracetwin.learn.synthesis.expressions.inputs import Input, pointers_relate
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import UNKNOWN, Json, as_text, distinct, equal, is_empty, is_integer
from tracetwin.values.text import is_word, words

_SAME, _RELATED, _UNRELATED = range(3)


def shortfall(
    question: Question, expression: Expression, need: float, beyond: Expression | None = None
) -> float:
    """The cost of the evidence that a reading lacks. Held entities supply some, if nearly all agree with it.

    A value that the simpler reading `beyond` gives as well is no evidence.
    """

    def lack() -> float:
        new = (shown for shown in examples if not (beyond and equal(shown.outcome(beyond), shown.value)))
        return max(need - evidence(shown.value for shown in new), 0)

    examples = question.examples
    if need and lack() and need < Need.IMPLAUSIBLE and question.survives(expression):
        right, wrong = question.on_held(expression)
        if wrong * lexicon.RIGHT_FOR_EACH_WRONG <= len(right):
            examples = [*examples, *right]
    return lack() * lexicon.SHORTFALL if need else 0


def evidence(values: Iterable[Json]) -> float:
    return sum(_evidence_of(value) for value in distinct(values) if not is_empty(value))


def need_of(
    question: Question, source: Input, related: float = 0, unrelated: float = Need.UNRELATED
) -> float:
    """The evidence that an input needs. A function of it says what it asks with and without related names."""
    is_an_id = question.type and source.pointer in question.type.address[-1:]
    if is_an_id and source.origin == "row" and _stands_for_its_entity(question, source):
        return 0
    if source.origin == "path" and question.purpose != "reply":
        is_likely = _names_the_parent(question) or _siblings_agree(question)
        return max(related, Need.SAME_NAME if is_likely else Need.TWO_VALUES)
    naming = _naming(question, source)
    need = max(
        Need.OF_AN_INPUT[_kind(question, source)][naming], unrelated if naming == _UNRELATED else related
    )
    if question.type and question.pointer in question.type.address[-1:]:
        # Two sequences meet now and then, so a new id that some other number equals shows nothing.
        if source.origin == "parent" and (is_integer(source.value) or not question.varies):
            return Need.IMPLAUSIBLE
        is_the_next = question.purpose == "create" and question.survives(Counter(question.name))
        return Need.IMPLAUSIBLE if is_the_next else need
    return Need.IMPLAUSIBLE if _is_a_default(question, source) else need


def as_it_stood(question: Question, formula: Candidate, sources: Iterable[Input]) -> Candidate:
    """A field that rests on a parent's price, or a slug on a title, may follow it or keep its first value.

    Unless the recording shows which, it is in doubt once the two differ. A branch cannot hold that doubt.
    """
    cell = pointers.head(question.pointer) if question.purpose == "formula" else ""
    read_once = [source for source in sources if cell and _may_be_read_once(question, source)]
    if not is_field(cell) or all(_was_followed(question, source) for source in read_once):
        return formula
    if not question.within:
        return Candidate(Stored(cell, formula.expression, may_follow=True), formula.cost)
    is_an_amount = as_number(question.telling.value) and "a copy" not in question.within
    return formula._replace(cost=Cost.UNEXPLAINED) if is_an_amount else formula


def unless_taken(question: Question, derived: Candidate) -> Candidate:
    """Where all entities differ in a text that is made from another, the application may see to that."""
    held = question.held
    is_a_field = question.purpose == "create" and question.pointer.count("/") == 1 and not question.part
    is_unique = len(distinct(held)) == len(held) > lexicon.ENOUGH_VALUES and isinstance(held[0], str)
    if is_a_field and is_unique and lexicon.suggests(question.name, lexicon.UNIQUE_NAMES):
        return Candidate(Unique(derived.expression, question.pointer), derived.cost)
    return derived


def _evidence_of(value: Json) -> float:
    if isinstance(value, bool):
        return Evidence.FLAG
    if isinstance(value, int | float) and not read_clock(value):
        return Evidence.SMALL_NUMBER if abs(value) < lexicon.SMALL_NUMBER else Evidence.SHORT
    return Evidence.LONG if len(str(value)) >= lexicon.LONG_TEXT else Evidence.SHORT


def _kind(question: Question, source: Input) -> str:
    """The input's row in `Need.OF_AN_INPUT`."""
    if source.is_sent:
        return "sent"
    is_another_view = source.origin == "row" and _shown_cell(source.pointer) == _shown_cell(question.pointer)
    is_in_a_facet = source.origin == "row" and pointers.head(source.pointer).startswith(FACET)
    is_shown_again = is_in_a_facet and question.purpose == "reply"
    whose = "own" if source.is_own_field or is_another_view or is_shown_again else "another's"
    if read_clock(source.value):
        if question.purpose == "reply":
            return "time in an answer"
        return (
            "another's time in a formula"
            if question.purpose == "formula" and whose != "own"
            else f"{whose} time"
        )
    if not isinstance(source.value, int | float):
        return f"{whose} text"
    return f"{whose} id" if "id" in words(source.name) or question.reference else f"{whose} number"


def _naming(question: Question, source: Input) -> int:
    if not pointers_relate(question.pointer, source.pointer) or not _is_about_the_same(question, source):
        return _UNRELATED
    return _SAME if source.name.lower() == shown_name(question.name).lower() else _RELATED


def _is_about_the_same(question: Question, source: Input) -> bool:
    """`author.id` and the `id` of anything else share a name, and no more."""
    if source.is_sent or question.purpose == "reply" or question.pointer.count("/") < 2 or question.varies:
        return True
    cell = pointers.head(question.pointer)
    if source.reference:
        return any(
            (link.cell, link.target) == (cell, source.reference.target) for link in question.references
        )
    return cell.startswith(FACET) or shown_name(cell) == _shown_cell(source.pointer)


def _shown_cell(pointer: str) -> str:
    return shown_name(pointers.head(pointer)) if pointer else ""


def _is_a_default(question: Question, source: Input) -> bool:
    """A new issue is open, and so was its milestone. An optional reference cannot be why."""
    if (
        question.purpose != "create"
        or question.varies
        or not (is_empty(source.value) or is_word(source.value))
    ):
        return False
    links = [link.cell for link in question.references if link.cell in source.expression.cells_read()]
    return any(is_empty(row.cells.get(cell)) for row in question.rows for cell in links)


def _stands_for_its_entity(question: Question, id: Input) -> bool:
    """A write may answer with its entity's id under any name, and each child may repeat its parent's."""
    if question.purpose == "reply":
        contexts = [example.context for example in question.examples]
        # A 1 may as well count what the call wrote.
        is_telling = id.value != 1 and question.context.call.method != "GET"
        return is_telling and all(
            context.row and (not context.before or question.varies) for context in contexts
        )
    pairs = [
        (pointers.get(row.cells, id.pointer), value)
        for row in (question.rows if "/*/" in question.pointer else ())
        for value in pointers.gather(row.cells, question.pointer)
        if value is not UNKNOWN
    ]
    return len(distinct(own for own, _ in pairs)) > 1 and all(own == value for own, value in pairs)


def _names_the_parent(question: Question) -> bool:
    """Whether the value is a reference, and the call's path goes through the entity that it refers to."""
    example, reference = question.telling, question.reference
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


def _may_be_read_once(question: Question, source: Input) -> bool:
    if source.reference:
        return not lexicon.suggests(source.name, lexicon.LABEL)
    is_editable = question.type is not None and source.pointer not in question.type.address
    return is_editable and source.is_own_field and lexicon.suggests(question.name, lexicon.MADE_ONCE)


def _was_followed(question: Question, source: Input) -> bool:
    """Whether one entity saw the input change, and not by referring to another entity."""
    first: dict[tuple[int, ...], Json] = {}
    for example, value in zip(question.examples, question.outcomes(source.expression), strict=True):
        assert example.context.row
        rows = [example.context.row]
        if source.reference:
            rows += example.context.referents(source.reference, example.context.row)
        if not equal(first.setdefault(tuple(row.key for row in rows), value), value):
            return True
    return False
