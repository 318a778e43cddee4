"""Finding out which entity a create made. Where there is no reset, only that may be changed or deleted."""

from tracetwin.live.explore.drafts import Draft
from tracetwin.live.explore.endpoints import Endpoint, parents_in
from tracetwin.live.explore.entities import Sighting
from tracetwin.live.explore.reading import Reader
from tracetwin.live.explore.safety import holds_one_of
from tracetwin.live.explore.session import Keep, Result, Session


def create_and_claim(
    session: Session, reader: Reader, endpoint: Endpoint, draft: Draft, keep: Keep | None = None
) -> Result:
    """The entity holds a made-up text of the call's. Or its list gained it, or it refers to an own one."""
    ownership = session.ownership
    ownership.check(session.inventory, endpoint, draft)
    texts = ownership.new_texts(endpoint, draft)
    list_before = None if texts else reader.list_around(endpoint, draft)
    known = {key for key in session.inventory.held if not (texts and ownership.owns(key))}
    result = session.send(endpoint, draft, keep=keep)
    if not result.accepted or any(entity.key in ownership.made for entity in result.shown):
        return result

    read = reader.item(result.shown[0]) if result.shown and texts else None
    if not (read and read.accepted):
        read = reader.list_around(endpoint, draft)
    shown = read.shown if read else []
    if texts:
        found = [entity for entity in shown if holds_one_of(entity, texts)]
    else:
        answered = {entity.key for entity in result.shown}
        found = [entity for entity in shown if list_before and entity.key not in known]
        found = [entity for entity in found if entity.key in answered or not answered]
    found = found or [entity for entity in result.shown[:1] if ownership.owns(entity.key)]

    written_over = [old for old in (*found, *result.shown) if old.key in known and holds_one_of(old, texts)]
    if len(found) == 1 and found[0].key not in known:
        ownership.made[found[0].key] = None
        result.sightings = result.sightings or [Sighting(found[0], "", True, True, True)]
    elif written_over:
        ownership.note_overwrite(endpoint, written_over[0])
    elif not any(ownership.owns(parent.key) for parent in parents_in(session.inventory, endpoint, draft)):
        ownership.note_doubt(endpoint, result.revealed)  # what lies below its own goes with that
    return result
