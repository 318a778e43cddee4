"""A twin as it is served with `--infer` or overrides, so that a task is played as its agent will play it."""

import copy
from os import PathLike
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

from tracetwin.api import Twin
from tracetwin.engine.episode import Episode
from tracetwin.program.applying import Program
from tracetwin.program.overrides import Overrides
from tracetwin.tasks.combined import CombinedTwin, episodes_of

GivenOverrides: TypeAlias = Overrides | str | PathLike[str] | None

_TIERS: WeakKeyDictionary[Twin, dict[tuple[bool, Overrides | None], "Tier"]] = WeakKeyDictionary()


class Tier(Twin):
    """Its model has the overrides' routes and types, but not their fields: what is stored is graded."""

    def __init__(self, twin: Twin, infer: bool, overrides: Overrides | None) -> None:
        # A copy shares the twin's caches, and does not keep it alive as a key of `_TIERS`.
        self.plain, self.infer, self.overrides = copy.copy(twin), infer, overrides
        super().__init__(twin._with(overrides).stored if overrides else twin._model)
        self._folder = twin._folder

    def episode(self, **options: Any) -> Episode:
        options = {"infer": self.infer, "overrides": self.overrides, **options}
        return self.plain.episode(**options)


def on_tier(twin: Twin, infer: bool = False, overrides: GivenOverrides = None) -> Twin:
    if not infer and overrides is None:
        return twin
    if isinstance(twin, CombinedTwin):
        twin.episode(overrides=overrides)  # which turns any down
        return CombinedTwin({name: on_tier(part, infer) for name, part in twin.twins.items()})
    loaded = overrides if overrides is None or isinstance(overrides, Overrides) else Overrides.load(overrides)
    if isinstance(twin, Tier):
        same = (twin.infer, twin.overrides) == (infer, loaded)
        return twin if same else on_tier(twin.plain, infer, loaded)
    tiers = _TIERS.setdefault(twin, {})
    if (infer, loaded) not in tiers:
        tiers[infer, loaded] = Tier(twin, infer, loaded)
    return tiers[infer, loaded]


def on_tier_of(twin: Twin, episode: Episode) -> Twin:
    if isinstance(twin, CombinedTwin):
        return on_tier(twin, any(part._mode.infer for part in episodes_of(episode).values()))
    program = episode._mode.overrides
    return on_tier(twin, episode._mode.infer, program.extra if isinstance(program, Program) else None)
