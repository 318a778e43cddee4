"""Growing a state to many entities, through the twin's own writes."""

from collections import Counter
from collections.abc import Callable
from random import Random

from tracetwin.api import Twin
from tracetwin.core.state import State
from tracetwin.engine.documents import to_document
from tracetwin.engine.episode import Episode
from tracetwin.tasks.changes import context_of
from tracetwin.tasks.combined import episodes_of, twins_of
from tracetwin.tasks.finding import Finder
from tracetwin.tasks.generation.draft import Draft
from tracetwin.tasks.generation.forms import forms_of
from tracetwin.tasks.generation.writes import any_form, perform
from tracetwin.tasks.ordinary import reads_of, unanswered
from tracetwin.tasks.playing import episode_from
from tracetwin.tasks.tier import GivenOverrides, on_tier
from tracetwin.values.data import JsonObject

_PATIENCE = 6  # rounds in a row that add nothing, after which a type grows no more
_ROUND_SHARE = 40  # a round writes so small a part of the state that few are needed, and few are lost
_CHANGED_SHARE = 0.25  # of the rounds, so that entities are not all as new


def grow(
    twin: Twin,
    entities: int,
    seed: int = 0,
    progress: Callable[[int], None] | None = None,
    *,
    infer: bool = False,
    overrides: GivenOverrides = None,
    state: JsonObject | None = None,
) -> JsonObject:
    """A state document with about so many entities, in each twin. It has fewer if the twin takes no more."""
    twin = on_tier(twin, infer, overrides)
    # No task has a negative seed, so none generates an id that is taken.
    episodes, twins = episodes_of(episode_from(twin, state, -1 - abs(seed))), twins_of(twin)
    documents = {
        name: to_document(twins[name]._model, _grown(twins[name], episode, entities, Random(seed), progress))
        for name, episode in episodes.items()
    }
    return documents.get("") or {"twins": documents}


def entities_in(twin: Twin, state: State) -> int:
    types = twin._model.schema.types.values()
    return sum(len(state.tables[type.name]) for type in types if type.id_field and not type.bookkeeping)


def _grown(
    twin: Twin, episode: Episode, entities: int, random: Random, progress: Callable[[int], None] | None
) -> State:
    """Round by round. One after which a plain read is no longer answered is undone."""
    schema, failures = twin._model.schema, Counter[str]()
    types = list(dict.fromkeys(form.type for form in forms_of(twin) if form.kind == "create"))
    known_gaps = _unanswered_tools(twin, episode._state)
    while (size := entities_in(twin, episode._state)) < entities:
        if not (alive := [type for type in types if failures[type] < _PATIENCE]):
            break
        # There are more comments than posts, and more posts than blogs.
        weights = [
            1 + 2 * len(schema.references_from(type)) / (1 + len(schema.references_to(type)))
            for type in alive
        ]
        [type] = random.choices(alive, weights)
        kind = "update" if random.random() < _CHANGED_SHARE else "create"
        draft = Draft(twin, episode, random)
        for _ in range(min(entities - size, 2 + size // _ROUND_SHARE)):
            form = any_form(draft, [kind], type)
            if form and (trial := perform(draft, form)):
                draft.episode = trial.episode
        state = draft.episode._state
        is_sound = state.unknown == episode._state.unknown and _unanswered_tools(twin, state) <= known_gaps
        if is_sound:
            episode = draft.episode
            episode._begin(state)
        if kind == "create":
            failures[type] = 0 if is_sound and entities_in(twin, state) > size else failures[type] + 1
        if progress:
            progress(size)
    return episode._state


def _unanswered_tools(twin: Twin, state: State) -> set[str]:
    """The reads that are refused for the oldest or the newest entity of some type."""
    finder, context = Finder(twin, state), context_of(twin._model.schema, state)
    rows = [
        table.rows[pick(table.rows)] for table in state.tables.values() if len(table) for pick in (min, max)
    ]
    return {call.tool for row in rows for call in reads_of(twin, context, row) if unanswered(finder, call)}
