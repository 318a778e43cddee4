"""What a write does beyond its own entity."""

from dataclasses import replace

from tracetwin.core.evidence import Drift, WriteEvidence
from tracetwin.core.parts import Effect
from tracetwin.language.doubts import members_sent
from tracetwin.language.effects import forget, only_if
from tracetwin.language.predicates import Is, Subject
from tracetwin.learn.synthesis.effects import children, deletes, references, related
from tracetwin.learn.synthesis.explain import guesses

_PROPOSERS = (
    references.folder_contents,
    related.touches,
    deletes.dependents,
    references.followed_renames,
    references.mirrors,
    children.spawns,
    related.other_changes,
)


def side_effects(evidence: WriteEvidence) -> list[Effect]:
    """The effects on other entities. Each is proposed for the changes that the earlier ones leave."""
    effects: list[Effect] = []
    drifts = evidence.drifts
    for propose in _PROPOSERS:
        for effect in guesses(propose(replace(evidence, drifts=drifts))):
            # The entities related to a deleted one must change while they still refer to it.
            comes_first = propose is related.other_changes and evidence.operation.kind == "delete"
            effects.insert(0 if comes_first else len(effects), effect)
            drifts = [drift for drift in drifts if (drift.type, drift.cell) not in effect.accounts_for()]
    return [*effects, *references.other_renames(evidence), *forgotten(evidence, drifts)]


def forgotten(evidence: WriteEvidence, drifts: list[Drift]) -> list[Effect]:
    """What nothing explains is unknown after a call, or after one like those that were seen to change it."""
    blamed: dict[tuple[str, str], set[int]] = {}
    for drift in drifts:
        blamed.setdefault((drift.type, drift.cell), set()).update(drift.suspects)
    sent = [(case.exchange.ordinal, set(members_sent(case.context))) for case in evidence.cases if blamed]
    effects: list[Effect] = []
    for place, ordinals in blamed.items():
        in_common = set.intersection(*(members for ordinal, members in sent if ordinal in ordinals))
        others = [members for ordinal, members in sent if ordinal not in ordinals]
        telling = sorted(in_common.difference(*others)) if others else []
        effects.append(only_if([Is(Subject("body", member), "there") for member in telling], forget(*place)))
    return effects
