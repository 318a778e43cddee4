from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Case, Example, Lesson
from tracetwin.core.parts import Effect, Expression, is_generated
from tracetwin.core.scene import Scene
from tracetwin.core.schema import SCOPE, Reference
from tracetwin.core.state import MEMBERSHIP, Row, Values
from tracetwin.rules.fields.constant import Constant
from tracetwin.rules.fields.unknown import Unknown
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, JsonObject, as_text, distinct, equal, is_empty, quoted
from tracetwin.values.text import is_word, stems

_SAMPLE = 50

Birth = tuple[Case, Row]  # a create, and one child that came with it


@dataclass(frozen=True)
class Spawn(Effect):
    """Creating an entity makes a child along with it, which the parent may name in a field.

    Example: a new pool's queues are listed, and hold `default`, whose id is the pool's `default_queue_id`.
    Near miss: another new pool's list was empty.
    """

    reference: Reference
    cells: dict[str, Expression]
    named_in: str | None  # the parent's cell that holds the child's id

    @classmethod
    def propose(cls, lesson: Lesson) -> Iterator[Effect]:
        if lesson.operation.kind != "create":
            return
        explained = set()
        for reference in sorted(lesson.schema.references_to(lesson.type.name), key=lambda r: not r.by_path):
            if reference.many or reference.type in explained:
                continue
            for births in zip(*_litters(lesson, reference), strict=True):
                explained.add(reference.type)
                yield cls(reference, _learn_cells(lesson, reference, births), _naming_cell(lesson, births))
            if reference.by_path and not lesson.drifts and _names_an_unseen_child(lesson, reference):
                # No read showed the child. It is there all the same, so its parent's list is not empty.
                cells = {cell for row in lesson.history.rows[reference.type] for cell in row.cells}
                unknown = sorted(cells - set(map(pointers.head, reference.pointers)))
                yield cls(reference, {cell: Unknown(pointers.child("", cell)) for cell in unknown}, None)

    def apply(self, scene: Scene) -> None:
        assert scene.row
        key = max(scene.state.next_key, scene.mint.key(scene.state))
        child = Row(self.reference.type, key, _link(self.reference, scene.row))
        about_child = replace(scene, before=None, row=child)
        for cell, expression in self.cells.items():
            if (value := expression.evaluate(about_child)) is not ABSENT:
                child.cells[cell] = value
        scene.store(child)
        if self.named_in:
            id = pointers.get(child.cells, scene.schema.types[child.type].address[-1])
            scene.row = scene.store(replace(scene.row, cells=scene.row.cells | {self.named_in: id}))

    def accounts_for(self) -> tuple[tuple[str, str], ...]:
        return ((self.reference.type, MEMBERSHIP),)

    def describe(self) -> str:
        named = f", and named in {quoted(self.named_in)}" if self.named_in else ""
        return f"one of the {self.reference.type} is made with it{named}"


def _link(reference: Reference, parent: Row) -> JsonObject:
    """The cells by which a child names its parent."""
    cells: JsonObject = {}
    for ours, theirs in zip(reference.pointers, reference.target_pointers, strict=True):
        cell, *inside = pointers.steps(ours)
        value = pointers.get(parent.cells, theirs)
        cells[cell] = as_text(value) if cell.startswith(SCOPE) else {inside[0]: value} if inside else value
    return cells


def _litters(lesson: Lesson, reference: Reference) -> list[list[Birth]]:
    """The children of each create that was seen to have some. Nothing, unless all creates agree."""
    history = lesson.history
    born = [
        each
        for each in lesson.drifts
        if (each.type, each.cell, each.new) == (reference.type, MEMBERSHIP, True)
    ]
    keys, readers = {each.key for each in born}, {history.tools[each.shown_by] for each in born}
    children: dict[Values, list[Row]] = {}
    for row in history.rows[reference.type]:
        for address in row.addresses(reference.pointers) if row.key in keys else ():
            children.setdefault(address, []).append(row)
    litters, childless = [], []
    for case in lesson.cases if born else ():
        assert case.after
        address = next(iter(case.after.addresses(reference.target_pointers)), None)
        if address in children:
            litters.append([(case, child) for child in children[address]])
        else:
            childless.append((case, address))
    if any(_would_have_been_seen(lesson, case, address, readers) for case, address in childless[:_SAMPLE]):
        return []
    accounted = {child.key for litter in litters for _, child in litter}
    return litters if accounted == keys and len({len(litter) for litter in litters}) == 1 else []


def _would_have_been_seen(lesson: Lesson, case: Case, address: Values, readers: set[str]) -> bool:
    """Whether a route that showed other parents' children was called for this one."""
    history = lesson.history
    for exchange in history.exchanges[case.exchange.ordinal :]:
        if history.tools[exchange.ordinal] in readers and exchange.answer.ok:
            named = {
                *history.parameters[exchange.ordinal].values(),
                *(value for _, value in exchange.call.query),
            }
            if not named or not named.isdisjoint(address or ()):
                return True
    return False


def _learn_cells(lesson: Lesson, reference: Reference, births: tuple[Birth, ...]) -> dict[str, Expression]:
    """Each cell is explained on a child that has only those before it."""
    type = lesson.schema.types[reference.type]
    scenes = []
    for case, child in births:
        assert case.after
        bare = Row(child.type, child.key, _link(reference, case.after))
        scenes.append(replace(case.scene, state=case.scene.state.put(case.after), before=None, row=bare))
    linking = {pointers.head(pointer) for pointer in reference.pointers}
    rules: dict[str, Expression] = {}
    for cell in (cell for cell in births[0][1].cells if cell not in linking):
        pointer = pointers.child("", cell)
        examples = [
            Example(scene, child.cells.get(cell, ABSENT), case.exchange.ordinal)
            for scene, (case, child) in zip(scenes, births, strict=True)
        ]
        rule = lesson.explain("create", pointer, examples, type) or Unknown(pointer)
        # A name such as "default" could be taken for a made-up id.
        fixed = is_word(examples[0].value) and len(distinct(each.value for each in examples)) == 1
        rules[cell] = Constant(examples[0].value) if fixed and is_generated(rule) else rule
        for example in examples:
            if example.scene.row and example.value is not ABSENT and example.value is not UNKNOWN:
                example.scene.row.cells[cell] = example.value
    return rules


def _names_an_unseen_child(lesson: Lesson, reference: Reference) -> bool:
    """Whether each new parent has an id for a child that it was not sent, such as `default_queue_id`."""
    return any(
        stems(cell) >= {"id", *stems(reference.type)}
        and is_generated(rule)
        and all(case.after and not is_empty(case.after.cells.get(cell)) for case in lesson.cases)
        for cell, rule in lesson.assignments.items()
    )


def _naming_cell(lesson: Lesson, births: tuple[Birth, ...]) -> str | None:
    type = lesson.schema.types[births[0][1].type]
    for cell in lesson.assignments:
        if not stems(cell).isdisjoint(stems(type.name)) and all(
            case.after and equal(case.after.cells.get(cell), pointers.get(child.cells, type.address[-1]))
            for case, child in births
        ):
            return cell
    return None
