"""The kinds of constraint, and how much evidence it takes to believe in one."""

from enum import IntEnum
from typing import NamedTuple

from tracetwin.learn import lexicon


class Belief(IntEnum):
    """What the twin does with a call that breaks a constraint. The lower, the surer."""

    REJECT = 0  # with a 4xx
    INFER = 1  # 501, and the error with --infer
    DOUBT = 2  # 501
    OPEN = 3  # 501, and accepted with --infer
    NONE = 4


REJECT, INFER, DOUBT, OPEN, NONE = Belief


class Prior(NamedTuple):
    """The belief in a constraint that nothing recorded breaks, by the nearest rejection of its kind."""

    alone: Belief  # there is none
    same_kind: Belief
    same_name: Belief  # of a field of the same name, or for the same format
    same_field: Belief  # by some write of the same type
    # How much an error must say to be put down to it: 1 for a telling word, 2 for its name or its value.
    cost: int = 0
    is_general: bool = False  # whether applications treat all their types alike in this

    def at_most(self, belief: Belief) -> "Prior":
        alone, same_kind, same_name, same_field = (max(belief, own) for own in self[:4])
        return Prior(Belief(alone), Belief(same_kind), Belief(same_name), Belief(same_field), *self[4:])


# Nothing speaks for these but a rejection of the very call, or of the same field.
WRONG_STATUS = Prior(NONE, NONE, NONE, NONE)
THIS_CALL_ONLY = Prior(NONE, NONE, NONE, NONE, cost=1)
IF_SAID = Prior(NONE, NONE, NONE, NONE, cost=2)
IN_USE = Prior(NONE, NONE, NONE, REJECT, cost=-1)
ANY_VALUE = Prior(NONE, NONE, NONE, REJECT, cost=1)
BY_CHANCE = Prior(NONE, NONE, NONE, OPEN, cost=3)  # most calls hold some value that is the longest yet
# An application that checks one of these checks the others.
IF_ENFORCED = Prior(NONE, REJECT, REJECT, REJECT)
IF_NAMED = Prior(NONE, NONE, REJECT, REJECT)
LIFE_CYCLE = Prior(NONE, INFER, REJECT, REJECT)
USUAL = Prior(DOUBT, REJECT, REJECT, REJECT)
KEY = Prior(DOUBT, REJECT, REJECT, REJECT, is_general=True)  # a taken id, or one that names nothing
BY_NAME = Prior(DOUBT, DOUBT, REJECT, REJECT)
# A caller who quotes a revision asks to be turned down.
PROTOCOL = Prior(REJECT, REJECT, REJECT, REJECT, is_general=True)
# That one type's names are unique says little of another's, and a set may have words that no entity holds.
ONLY_TEXT = Prior(NONE, DOUBT, DOUBT, REJECT, cost=1)
CLOSED_SET = Prior(DOUBT, INFER, INFER, REJECT)
SUSPECTED = Prior(DOUBT, DOUBT, DOUBT, REJECT)
USED_UP = Prior(OPEN, OPEN, DOUBT, DOUBT)
IN_STORE = Prior(NONE, NONE, DOUBT, DOUBT, cost=1)  # a supply that the write was not seen to lower
POSSIBLE = Prior(OPEN, OPEN, OPEN, REJECT)
HUNCH = Prior(OPEN, OPEN, OPEN, OPEN, cost=9)  # no error is put down to it


class Kind(NamedTuple):
    name: str
    cues: frozenset[str]  # the words of an error that speak for it
    code: str = "value-not-accepted"  # of a refusal


# In the order in which applications tend to check them: the body first, and then the state.
KINDS = (
    REQUIRED := Kind("required", lexicon.REQUIRED_CUES, "member-missing"),
    TYPE := Kind("type", lexicon.TYPE_CUES, "wrong-type"),
    FILLED := Kind("filled", lexicon.BLANK_CUES),
    FORMAT := Kind("format", lexicon.FORMAT_CUES),
    CHOICE := Kind("choice", lexicon.CHOICE_CUES),
    REFERENCE := Kind("reference", lexicon.REFERENCE_CUES),
    BOUND := Kind("bound", lexicon.BOUND_CUES),
    CHARACTERS := Kind("characters", lexicon.CHARACTER_CUES),
    VACANCY := Kind("vacancy", lexicon.EXISTS_CUES, "stale-lock"),
    LOCK := Kind("lock", lexicon.STALE_CUES, "stale-lock"),
    REVISION := Kind("revision", lexicon.STALE_CUES, "stale-lock"),
    UNIQUE := Kind("unique", lexicon.DUPLICATE_CUES),
    SUPPLY := Kind("supply", lexicon.SUPPLY_CUES),
    STATE := Kind("state", lexicon.PHASE_CUES),
    DEPENDENTS := Kind("dependents", lexicon.DEPENDENT, "referenced-entity"),
)
