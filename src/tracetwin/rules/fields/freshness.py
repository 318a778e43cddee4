"""What the rules for random values share."""

from collections.abc import Callable

from tracetwin.core.evidence import Question
from tracetwin.core.scene import Scene, refuse
from tracetwin.values import pointers

_MAX_DRAWS = 10_000


def are_fresh(question: Question) -> bool:
    """Whether each example's value is one that no earlier exchange showed."""
    first_shown = question.history.first_shown
    return len(set(question.values)) == len(question.values) and all(
        first_shown.get(example.value, example.ordinal) >= example.ordinal for example in question.examples
    )


def draw_unused(scene: Scene, draw: Callable[[], str]) -> str:
    """Loading a state restarts the draws, so one may give an id that the state already holds."""
    if scene.row is None:
        return draw()
    table = scene.state.tables[scene.row.type]
    id_field = scene.schema.types[scene.row.type].id_field
    for _ in range(_MAX_DRAWS):
        value = draw()
        if id_field is None or not table.count((pointers.child("", id_field),), (value,)):
            return value
    refuse("resource_constraint", "No unused id of the recorded shape is left.")
