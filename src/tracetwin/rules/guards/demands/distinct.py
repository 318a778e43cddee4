from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tracetwin.core.evidence import Lesson
from tracetwin.core.scene import Scene
from tracetwin.core.state import Row
from tracetwin.rules.guards.demands.demand import NOT_KNOWN, Certainty, Demand, Offence
from tracetwin.rules.guards.demands.inputs import Input
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, is_empty, is_scalar, quoted
from tracetwin.values.text import is_word, stems, words

_NAMING_WORDS = frozenset(
    {"name", "slug", "email", "username", "login", "handle", "key", "code", "sku", "identifier", "isbn"}
)
# A taken slug may get a suffix, and a name may be shared. Nothing can be done with a taken one of these.
_ACCOUNT_WORDS = frozenset({"email", "username", "login"})
_ENDS = frozenset({"source", "destination", "target", "from", "to"})
# Past this many rows, a name in another case is looked up in its usual spellings and not searched for.
_MAX_ROWS_SEARCHED = 200


@dataclass(frozen=True)
class Distinct(Demand):
    """No two entities of a collection hold the same value, or none that also agree in some other fields.

    Example: a second `"name": "Fruit"` was answered `already exists with this parent`.
    Near miss: no two descriptions are the same either, but a description names nothing.
    """

    cues = frozenset({"exist", "already", "taken", "duplicate", "unique", "conflict", "use"})
    customary = True

    member: str
    stored: str
    within: dict[str, str] = field(
        default_factory=dict
    )  # other members that must agree, by where they are stored
    any_case: bool = False  # whether the recording shows that case makes no difference
    is_id: bool = False

    @classmethod
    def suspect(cls, lesson: Lesson, inputs: list[Input]) -> Iterator[Demand]:
        for each in inputs:
            is_id = each.stored in lesson.type.address[-1:]
            if is_id or (
                _is_a_name(lesson, each) and len(each.held) > 1 and each.stored not in lesson.type.scope
            ):
                yield from cls(each.member, each.stored, is_id=is_id)._fitted(lesson, inputs)
        if ends := _ends_of_a_link(lesson, inputs):
            yield cls(ends[0].member, ends[0].stored, {ends[1].stored: ends[1].member})

    @classmethod
    def blame(cls, lesson: Lesson, inputs: list[Input], rejected: Scene, said: str) -> Iterator[Demand]:
        for each in inputs:
            if not each.stored or not cls(each.member, each.stored).offence(rejected):
                continue
            named = {
                other.stored: other.member
                for other in _references(lesson, inputs)
                if other is not each and stems(other.name) - {"id"} <= stems(said)
            }
            for demand in cls(each.member, each.stored, named)._fitted(lesson, inputs):
                offence = demand.offence(rejected)
                yield replace(demand, any_case=offence is not None and offence.certainty is Certainty.OPEN)

    def _fitted(self, lesson: Lesson, inputs: list[Input]) -> Iterator["Distinct"]:
        """Itself if the entities bear it out, or else itself within the first reference that makes them."""
        others = (each for each in _references(lesson, inputs) if each.stored != self.stored)
        for within in (self.within, *(self.within | {each.stored: each.member} for each in others)):
            at = (*lesson.type.scope, *within, self.stored)
            if lesson.type.id_field and not _has_repeats(lesson, at):
                yield replace(self, within=within)
                return

    def offence(self, scene: Scene) -> Offence | None:
        value = pointers.get(scene.body, self.member)
        if scene.row is None or not is_scalar(value) or is_empty(value) or isinstance(value, bool):
            return None
        table = scene.state.tables[scene.row.type]
        message = f"Another of the {scene.row.type} has {quoted(value)} for {quoted(self.member)}."
        if holder := self._rival(scene, table.find((self.stored,), (as_text(value),))):
            return Offence(message, value, holder)
        if isinstance(value, str) and (holder := self._rival(scene, self._in_another_case(scene, value))):
            certainty = Certainty.PLAIN if self.any_case else Certainty.OPEN
            return Offence(f"{message[:-1]}, but for its case.", value, holder, certainty)
        return None

    def _in_another_case(self, scene: Scene, text: str) -> list[Row]:
        assert scene.row
        table, folded = scene.state.tables[scene.row.type], text.casefold()
        if len(table) <= _MAX_ROWS_SEARCHED:
            held = ((row, pointers.get(row.cells, self.stored)) for row in table)
            return [row for row, value in held if isinstance(value, str) and value.casefold() == folded]
        spellings = (text.lower(), text.upper(), text.title(), text.capitalize())
        return [row for spelling in spellings for row in table.find((self.stored,), (spelling,))]

    def _rival(self, scene: Scene, rows: list[Row]) -> Row | None:
        """The first of some rows that is in the same scope as the target, unless the target is among them."""
        assert scene.row
        if not rows or any(row.key == scene.row.key for row in rows):
            return None
        own, type = scene.row.cells, scene.schema.types[scene.row.type]
        scope = {at: value for at in type.scope if is_scalar(value := pointers.get(own, at))}
        for at, member in self.within.items():
            sent = pointers.get(scene.body, member)
            scope[at] = pointers.get(own, at) if sent is ABSENT else sent
        agreeing = (
            row for row in rows if all(_key(pointers.get(row.cells, at)) == _key(scope[at]) for at in scope)
        )
        return next(agreeing, None)

    def follows_from(self, other: Demand) -> bool:
        return self.name.lower() in _ACCOUNT_WORDS or super().follows_from(other)

    @property
    def usual_status(self) -> int:
        return 409 if self.is_id else NOT_KNOWN

    def describe(self) -> str:
        within = " and ".join(map(quoted, self.within.values()))
        return f"{quoted(self.member)} must not be taken" + (f" for the same {within}" if within else "")


def _key(value: Json) -> str:
    return "" if is_empty(value) else as_text(value)


def _is_a_name(lesson: Lesson, input: Input) -> bool:
    """`name` and `tag_name` name a tag; its `author_name` does not."""
    *qualifiers, last = words(input.name) or ("",)
    own = stems(lesson.type.name) | {"user"}
    return bool(input.texts) and last in _NAMING_WORDS and set(qualifiers) <= own


def _ends_of_a_link(lesson: Lesson, inputs: list[Input]) -> list[Input]:
    """The two members of an entity that only ties two things together, as a membership or a grant does."""
    references = _references(lesson, inputs)
    named = [each for each in inputs if each.stored and words(each.name)[1:] == ("name",)]
    ends = references if len(references) == 2 else [each for each in named if _ENDS & stems(each.name)]
    others = (
        each for each in inputs if all(each is not end for end in ends) and each.name.lower() != "description"
    )
    is_bare = all(isinstance(value, bool | dict) or is_word(value) for each in others for value in each.sent)
    if len(ends) != 2 or not is_bare or not lesson.type.id_field:
        return []
    return [] if _has_repeats(lesson, (*lesson.type.scope, *(each.stored for each in ends))) else ends


def _references(lesson: Lesson, inputs: list[Input]) -> list[Input]:
    referring = {each.cell for each in lesson.schema.references_from(lesson.type.name)} | {"parent"}
    return [each for each in inputs if each.stored and pointers.head(each.stored) in referring]


def _has_repeats(lesson: Lesson, at: tuple[str, ...]) -> bool:
    """Whether two entities agree at some pointers, when a capture starts or when one ends."""
    history = lesson.history
    ends = (*(start - 1 for start in history.starts[1:]), -1)
    for state in (
        *(history.before[start] for start in history.starts),
        *(history.after[end] for end in ends),
    ):
        rows = [[pointers.get(row.cells, each) for each in at] for row in state.tables[lesson.type.name]]
        keys = [tuple(map(_key, row)) for row in rows if not is_empty(row[-1]) and UNKNOWN not in row]
        if len(set(keys)) < len(keys):
            return True
    return False
