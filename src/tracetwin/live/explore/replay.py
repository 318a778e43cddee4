"""The recording's writes and rejections again, in their order, which takes entities through their states."""

from collections.abc import Callable, Iterator
from functools import partial

from tracetwin.live.explore.binding import Cast
from tracetwin.live.explore.deletes import creates_to_filter
from tracetwin.live.explore.drafts import starred
from tracetwin.live.explore.endpoints import Example
from tracetwin.live.explore.trials import Trials


def replay(trials: Trials) -> Iterator[Callable[[], None]]:
    """Each step, chosen once the one before it was taken. Reads are left out, unless they tell something."""
    session, guide, cast = trials.session, trials.session.guide, Cast()
    wanted = {entity.key for example in guide.examples for entity in example.named.values()}
    is_unclear = False  # what the last write changed, which the recording's own reads then show
    for example in guide.recorded:
        endpoint = example.endpoint
        if not endpoint.reads:
            is_unclear = not endpoint.is_edit and not (endpoint.targets and endpoint.ends_with_parameter)
        unseen = {entity.key for entity in example.revealed} - session.inventory.held.keys()
        is_telling = not endpoint.reads or is_unclear or unseen & wanted or not example.was_accepted
        has_own_question = endpoint.effect == "setting" or creates_to_filter(guide, example)
        if is_telling and (session.limits.reset or not has_own_question):
            yield partial(_play, trials, example, cast)


def _play(trials: Trials, example: Example, cast: Cast) -> None:
    session = trials.session
    # An earlier call may have referred to a seeded entity that this one may not change.
    for part in (example, *example.carried.values()):
        for slot, recorded in part.named.items():
            live = session.inventory.held.get(cast.get(recorded.key, recorded.key))
            if live and not session.may_name(part.endpoint, starred(slot), live):
                cast.pop(recorded.key, None)
    trials.play(example, cast, fresh=not session.limits.reset)
