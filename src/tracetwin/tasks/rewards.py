"""From a grade to a reward. An episode is masked if the twin could not answer one of its calls."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from tracetwin.api import Twin
from tracetwin.core.errors import TracetwinError
from tracetwin.engine.episode import Episode
from tracetwin.tasks.grading import grade
from tracetwin.tasks.task import Task
from tracetwin.values.data import Json, JsonObject, quoted


class Mask(StrEnum):
    """What a masked episode earns."""

    KEEP = "keep"  # its score
    ZERO = "zero"
    DROP = "drop"  # no reward at all, so that it is left out

    @classmethod
    def named(cls, name: str) -> "Mask":
        if name not in list(cls):
            raise TracetwinError(f"A mask means {', '.join(cls)}, and not {quoted(name)}.")
        return cls(name)

    def reward(self, score: float, is_masked: bool) -> float | None:
        if not is_masked or self is Mask.KEEP:
            return score
        return 0.0 if self is Mask.ZERO else None


class Means(NamedTuple):
    """The first flatters a policy that strays where it is about to fail, so they are shown together."""

    of_unmasked: float | None
    with_masked_as_zero: float | None

    @classmethod
    def of(cls, outcomes: Sequence[tuple[float, bool]]) -> "Means":
        """Takes each episode's score, and whether it is masked."""
        scores = [score for score, is_masked in outcomes if not is_masked]
        return cls(
            sum(scores) / len(scores) if scores else None, sum(scores) / len(outcomes) if outcomes else None
        )


def judge(twin: Twin, task: Task, episode: Episode, reply: Json, mask: Mask = Mask.KEEP) -> JsonObject:
    """The grade, with the mask and the reward."""
    graded, is_masked = grade(twin, task, episode, reply), episode.unanswered > 0
    return {"reward": mask.reward(graded.score, is_masked), "mask": is_masked} | graded.to_json()
