"""Whatever is asked, a run starts at the seed, ends by tidying up, and says what it left."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from tracetwin.core.errors import TracetwinError
from tracetwin.live.explore.drafts import call_of
from tracetwin.live.explore.entities import Entity
from tracetwin.live.explore.safety import DeclinedError, describe
from tracetwin.live.explore.session import Result, SpentError
from tracetwin.live.explore.settings import how_to_undo, put_back
from tracetwin.live.explore.writing import Writer

INTERRUPTED = "Interrupted."


@dataclass
class Run:
    results: list[Result] = field(default_factory=list)
    calls: int = 0
    halted: str | None = None  # why it ended early
    is_spent: bool = False
    left_behind: list[str] = field(default_factory=list)


def conduct(writer: Writer, work: Callable[[], None]) -> Run:
    session, run = writer.session, Run(writer.session.results)
    first = session.client.calls
    try:
        session.restart()
        work()
    except SpentError:
        run.is_spent = True
    except TracetwinError as error:  # the application's, or a file that cannot be written
        run.halted = str(error)
    except KeyboardInterrupt:
        run.halted = INTERRUPTED
    finally:
        if run.halted in (None, INTERRUPTED):
            try:
                tidy(writer)
            except TracetwinError as error:
                run.halted = str(error)
            except KeyboardInterrupt:
                run.halted = INTERRUPTED
    if not run.halted and (location := session.client.only_redirected_to):
        run.halted = (
            f"Every call was answered with a redirect, the first to {location}, and none is followed. "
            "Give --url the origin that answers, or a credential with --header."
        )
    run.calls, run.left_behind = session.client.calls - first, list(_left_behind(writer))
    return run


def tidy(writer: Writer) -> None:
    """Put the seed back; or else delete the newest first, since it may refer to the older."""
    session = writer.session
    if session.limits.reset:
        session.restart()
        return
    session.is_tidying = True
    try:
        left = [entity for entity in session.own if entity.key not in session.ownership.stuck]
        if (kept := _delete_each(writer, left)) and len(kept) < len(left):
            _delete_each(writer, kept)  # an older one may have held on to a newer
        for endpoint in list(session.disturbed):
            put_back(session, endpoint)
    except SpentError:
        pass  # what is left is listed
    finally:
        session.is_tidying = False


def _delete_each(writer: Writer, entities: list[Entity]) -> list[Entity]:
    """Gives those that are still there."""
    held, stuck = writer.session.inventory.held, writer.session.ownership.stuck
    for entity in reversed(entities):
        stuck.discard(entity.key)
        if entity.key in held:
            with suppress(DeclinedError):
                writer.delete(entity)
        if entity.key in held:
            stuck.add(entity.key)
    return [entity for entity in entities if entity.key in held]


def _left_behind(writer: Writer) -> Iterator[str]:
    session = writer.session
    if session.limits.reset:
        if session.writes:
            yield "all that the last sequence wrote, until the reset command is run"
        return
    for entity in session.own:
        why = ", which a read still shows after a delete" if entity.key in session.inventory.deleted else ""
        yield _address(writer, entity) + why
    yield from (how_to_undo(endpoint, undo) for endpoint, undo in session.disturbed.items())
    yield from dict.fromkeys(session.ownership.doubtful)


def _address(writer: Writer, entity: Entity) -> str:
    for example in writer.reader.item_reads(entity.key.kind):
        if example.endpoint.route.method == "GET" and len(example.named) == 1:
            return call_of(example.endpoint.route, writer.binder.about(example, entity)).target
    return describe(entity.key)
