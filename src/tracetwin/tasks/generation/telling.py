"""Saying what an update did."""

from collections.abc import Sequence
from typing import NamedTuple

from tracetwin.core.state import Row
from tracetwin.engine.episode import Episode
from tracetwin.tasks.changes import differences, flatten, incidentals_of, own_cells, scene_of
from tracetwin.tasks.generation import wording
from tracetwin.tasks.generation.draft import Name
from tracetwin.tasks.generation.filling import Filling
from tracetwin.tasks.generation.wording import Setting
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, equal, is_scalar

_MAX_SIDE_EFFECTS = 3


class Told(NamedTuple):
    """What an instruction must say of an update."""

    settings: list[Setting]
    names: list[Name]
    side_effects: int  # the settings that no member asked for


def tell(filling: Filling, episode: Episode, rows: Sequence[Row]) -> Told | None:
    """Say what the calls did, and not what they sent: an action sends nothing, and a call may append."""
    told = [_tell_one(filling, episode, row) for row in rows]
    first = told[0]
    fits = first.settings and first.side_effects <= _MAX_SIDE_EFFECTS
    return first if fits and all(each.settings == first.settings for each in told) else None


def _tell_one(filling: Filling, episode: Episode, row: Row) -> Told:
    draft, form = filling.draft, filling.form
    after = scene_of(draft.schema, episode._state)
    new = after.state.row(row.type, row.key) or row
    fields, removed = differences(flatten(own_cells(draft.scene, row)), flatten(own_cells(after, new)))
    settings: dict[Setting, bool] = {}
    names: list[Name] = []
    spoken: set[str] = set()
    for pointer in (*fields, *removed):
        value = fields.get(pointer, ABSENT)
        members = [
            m for m in filling.values if any(pointers.within(pointer, at) for at in form.cells_fed_by(m))
        ]
        as_sent = any(equal(value, filling.values[member]) for member in members)
        is_incidental = incidentals_of(draft.twin).cover(row.type, pointer)
        follows_by_itself = not as_sent if is_incidental else form.derives(pointer) and not members
        references = [
            each for each in draft.schema.references_from(row.type) if each.cell == pointers.head(pointer)
        ]
        if references:
            setting, mentioned = filling.reference_setting(references[0], after.referents(references[0], new))
            names += mentioned
        elif follows_by_itself:
            continue
        elif members and (as_sent or not (isinstance(value, list) and all(map(is_scalar, value)))):
            setting, _ = filling.setting(members[0])
        else:
            setting = Setting(
                wording.field_name(pointer), None if value is ABSENT else wording.spelled(value)
            )
        spoken.update(members)
        settings[setting] = settings.get(setting, False) or bool(members)
    # A value that changes nothing is still sent, and the agent cannot know that it does not matter.
    for member in filling.to_say(new) if settings else ():
        if member not in filling.referents and member not in spoken:
            settings.setdefault(filling.setting(member)[0], True)
    return Told(list(settings), names, sum(not asked for asked in settings.values()))
