"""Questions about one member or parameter at a time, and then about two faults at once."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

from tracetwin.live.explore import lessons
from tracetwin.live.explore.drafts import Draft, put, setting, starred
from tracetwin.live.explore.endpoints import Endpoint, Example, all_named_by, signature
from tracetwin.live.explore.entities import id_member
from tracetwin.live.explore.session import Result
from tracetwin.live.explore.thresholds import Thresholds
from tracetwin.live.explore.trials import Question, Trials
from tracetwin.live.explore.unsent import container_of, unsent_members
from tracetwin.live.explore.variations import AWKWARD, FAULTY, MISSING, ORDINARY, Change, Variations, words_in
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, as_text, is_integer, is_scalar
from tracetwin.values.text import is_word

_MOST_SLOTS = 25  # of one endpoint; a large document has hundreds
_PAIRS_OF_FAULTS = 4
_MOST_LISTED = 8
# Answers of 500 or more: to one kind of change, and to all. Fewer than make the client stop.
_LIKE_CRASHES, _MOST_CRASHES = 2, 12
_WRONG_LESSONS = 3  # accepted wrong values of one kind, which show that the application does not check it


class Members:
    def __init__(self, trials: Trials, add: Callable[[Question], None]) -> None:
        """`add` takes the questions that an answer raises."""
        self._trials, self._session, self._add = trials, trials.session, add
        self._planned: dict[Endpoint, set[str]] = {}
        self._faults: dict[Example, dict[str, Change]] = {}  # one for each rejection, by its signature
        self._listed: dict[tuple[Endpoint, str], set[str]] = {}  # the words that a rejection allows
        self._crashes: Counter[str] = Counter()
        self._taken_wrong: Counter[str] = Counter()  # accepted writes, by the wrong value that they sent
        self._thresholds = Thresholds(trials)

    @property
    def variations(self) -> Variations:
        return Variations(self._session.guide, self._session.inventory)

    def questions(self, endpoint: Endpoint) -> Iterator[Question]:
        for example in endpoint.plainest_first:
            yield from self.about(example)
        if not endpoint.reads and not self._session.teaches:
            yield Question(AWKWARD + 0.5, endpoint, "two faults", partial(self._two_faults, endpoint))

    def unsent(self, endpoint: Endpoint) -> Iterator[Question]:
        teaches = self._session.teaches
        if teaches and not lessons.is_worth_varying(endpoint):
            return
        for slot, value, rank in unsent_members(self.variations, endpoint):
            if not teaches or lessons.is_worth_adding(slot, value):
                yield Question(
                    rank, endpoint, f"with {slot}", partial(self.try_unsent, endpoint, slot, value)
                )

    def about(self, example: Example) -> Iterator[Question]:
        """The questions about each slot of an example that no other example of its endpoint has."""
        planned = self._planned.setdefault(example.endpoint, set())
        for slot, value in example.slots.items():
            if (
                starred(slot) not in planned
                and len(planned) < _MOST_SLOTS
                and not self._is_frame(example, slot)
            ):
                planned.add(starred(slot))
                yield from self._about_slot(example, slot, value)

    def _about_slot(self, example: Example, slot: str, value: Json) -> Iterator[Question]:
        endpoint, teaches = example.endpoint, self._session.teaches
        changes = self.variations.of(example, slot, value)
        if teaches and slot in _repeats_of_the_path(example):
            # With one id in the path and another in the body, no learner can tell what was written.
            changes = [change for change in changes if change.value is ABSENT]
        changes = [change for change in changes if not teaches or lessons.is_worth_asking(example, change)]
        for index, change in enumerate(changes):
            rank = self._rank(example, change, sum(other.rank == change.rank for other in changes[:index]))
            family = change.label if change.rank > ORDINARY else ""
            yield Question(
                rank, endpoint, f"{slot} {change.label}", partial(self._vary, example, change), family
            )

        alone = _alone(example, slot)
        is_update = endpoint.is_edit and endpoint.effect == "change"
        is_filter = endpoint.is_list and not (teaches and lessons.arranges(slot))
        is_name = endpoint.effect == "create" and slot in example.naming_slots
        is_telling = is_update or (is_scalar(value) and (is_filter or is_name))
        if is_telling and alone(example.draft) != example.draft:
            yield Question(
                MISSING, endpoint, f"{slot} by itself", partial(self._trials.attempt, example, alone)
            )

        is_amount = Thresholds.can_sweep(value) and starred(slot) not in endpoint.references
        if is_amount and not (endpoint.is_list or teaches):
            yield Question(
                MISSING + 0.6, endpoint, f"{slot} swept", partial(self._thresholds.sweep, example, slot)
            )

    def _rank(self, example: Example, change: Change, earlier: int) -> float:
        """Each member's first change of a rank comes before any member's second. `earlier` counts those."""
        endpoint = example.endpoint
        rank = change.rank + self._familiarity(endpoint, change.slot)
        if change.rank == ORDINARY and not is_word(as_text(change.value).lstrip("-")):
            rank += min(3, earlier) + (0 if endpoint.reads else 0.8)  # one more number or text tells little
        else:
            rank += min(1.4, earlier * (0.35 if endpoint.reads else 0.25))
        if change.slot == example.subject:
            rank += 1.2 * (change.value in (None, ABSENT))  # no caller means that
        return rank

    def try_unsent(self, endpoint: Endpoint, slot: str, value: Json, beside: Example | None = None) -> bool:
        """Send a member that no example has. If it has an effect, it is asked about like the others."""
        example = beside or endpoint.plainest
        plain = self._trials.plain_read(example) if endpoint.reads else None

        def alter(draft: Draft) -> Draft:
            return put(plain.draft if plain else draft, slot, self._unlike_held(endpoint, draft, slot, value))

        def has_effect(result: Result) -> bool:
            if not result.accepted:
                return False
            if not plain:
                return self._was_stored(result, slot)
            keys, plain_keys = ([entity.key for entity in read.shown] for read in (result, plain))
            return bool(keys) and keys != plain_keys

        is_known = starred(slot) in endpoint.suggested or not self._session.teaches
        keep = None if is_known or not plain else has_effect
        result = self._trials.attempt(example, alter, keep=keep)
        works = has_effect(result) or (result.accepted and starred(slot) in endpoint.suggested)
        if works:
            known = [held for held in self._session.inventory.held.values() if held not in result.revealed]
            for question in self.about(self._session.guide.suggest(endpoint, result.draft, known)):
                self._add(question._replace(rank=question.rank + (0.3 if plain else 0.7)))
        return works

    def _unlike_held(self, endpoint: Endpoint, draft: Draft, slot: str, value: Json) -> Json:
        """An edit shows nothing by sending what its entity holds already."""
        named = all_named_by(self._session.inventory, endpoint, draft) if endpoint.effect == "change" else []
        held = [
            entity.fields.get(pointers.last_name(slot))
            for entity in named
            if entity.key.kind == endpoint.kind
        ]
        if not is_scalar(value) or value not in held:
            return value
        others = [not value] if isinstance(value, bool) else self.variations.column(endpoint, slot)
        return next(
            (other for other in others if other not in held), value + 1 if is_integer(value) else value
        )

    def _was_stored(self, write: Result, slot: str) -> bool:
        """Or may have been, where no answer shows the member."""
        name, sent = pointers.last_name(slot), pointers.get(write.draft, slot)
        subjects = write.subjects if self._session.teaches else write.shown  # which were read back
        entity = self._session.inventory.held.get(subjects[0].key) if subjects else None
        if not entity or name not in entity.fields:
            return True
        shown = entity.fields[name]
        is_unchanged = any(old.key == entity.key and old.fields.get(name) == shown for old in write.named)
        return not is_unchanged and (shown == sent or as_text(sent) in repr(shown))

    def _vary(self, example: Example, planned: Change) -> None:
        slot = planned.slot

        def alter(draft: Draft) -> Draft:
            """Texts are new for each call, so the change is worked out again from the one that is there."""
            held = pointers.get(draft, slot)
            changes = self.variations.of(example, slot, held) if slot in example.made_up else ()
            change = next((change for change in changes if change.label == planned.label), planned)
            for repeat in _repeats_of_the_path(example) if slot == example.subject else ():
                draft = put(draft, repeat, change.value)
            return change.applied(draft)

        if self._is_pointless(example, planned):
            return
        session = self._session
        keep = (
            partial(lessons.is_worth_keeping, planned) if session.teaches and example.endpoint.reads else None
        )
        result = self._trials.attempt(example, alter, keep=keep)
        if result.answer.status >= 500 and result.answer.status != 501:
            self._crashes[planned.label] += 1
            self._trials.reader.list_around(example.endpoint, result.draft)  # is it still well?
        elif not result.accepted:
            self._follow_up(example, planned, result)
        elif planned.rank > ORDINARY and (session.teaches or not session.limits.reset):
            self._taken_wrong[planned.label] += _is_wrong(example, planned)
            self._trials.undo(example, result)

    def _is_pointless(self, example: Example, change: Change) -> bool:
        """Whether such changes crash the application, teach nothing, or send a word that was not listed."""
        is_unchecked = _is_wrong(example, change) and self._taken_wrong[change.label] >= _WRONG_LESSONS
        if is_unchecked and self._session.teaches:
            return True
        if change.rank > ORDINARY:
            return self._crashes[change.label] >= _LIKE_CRASHES or self._crashes.total() >= _MOST_CRASHES
        listed = self._listed.get((example.endpoint, change.slot))
        return listed is not None and listed.isdisjoint(re.findall(r"\w[\w-]*", change.label))

    def _follow_up(self, example: Example, planned: Change, result: Result) -> None:
        """A rejection may show that there is a limit to find, or list the words that are taken."""
        slot = planned.slot
        self._faults.setdefault(example, {}).setdefault(signature(result.answer), planned)
        endpoint = example.endpoint
        if not self._session.teaches and planned.label in ("huge", "long", "0", "in ten years"):
            find = partial(self._thresholds.bisect, example, planned, result)
            self._add(Question(FAULTY + 0.6, endpoint, f"{slot} up to {planned.label}", find))
        if planned.label == "an unknown word":
            known = [as_text(value) for value in self.variations.column(endpoint, slot)]
            known.append(as_text(pointers.get(example.draft, slot)).lstrip("-"))
            if listed_words := words_in(result.answer.body, known):
                self._listed[endpoint, slot] = {word.lstrip("-") for word in listed_words}
            for word in [word for word in listed_words if word not in known][:_MOST_LISTED]:
                change = Change(slot, word, word, ORDINARY)
                self._add(Question(MISSING, endpoint, f"{slot} {word}", partial(self._vary, example, change)))

    def _two_faults(self, endpoint: Endpoint) -> None:
        """Which of two faults is named shows the order of the checks."""
        for example in endpoint.examples:
            faults = {change.slot: change for change in self._faults.get(example, {}).values()}
            for first, second in list(pairwise(faults.values()))[:_PAIRS_OF_FAULTS]:
                outer, inner = sorted((first.slot, second.slot))
                if not pointers.within(inner, outer):
                    both = setting({first.slot: first.value, second.slot: second.value})
                    self._trials.attempt(example, both)

    def _is_frame(self, example: Example, slot: str) -> bool:
        """Whether a slot only wraps the members, or says again what the path says."""
        inner = container_of(self.variations, example)
        is_above = slot.startswith("/path/") and slot != example.subject
        is_linkage = pointers.last_name(slot) == "type" and pointers.parent(slot) + "/id" in example.named
        return is_above or is_linkage or pointers.within(inner, slot) or pointers.last_name(slot) == "data"

    def _familiarity(self, endpoint: Endpoint, slot: str) -> float:
        """A member that an earlier endpoint has too is likely to be checked in the same way."""
        name = pointers.last_name(slot)
        alike = [
            other
            for other, slots in self._planned.items()
            if other is not endpoint
            and (other.kind == endpoint.kind or endpoint.is_list)
            and other.reads == endpoint.reads
            and any(pointers.last_name(planned) == name for planned in slots)
        ]
        return min(1.0, 0.5 * len(alike))


def _is_wrong(example: Example, change: Change) -> bool:
    return (
        change.label in lessons.WRONG_VALUES and not example.endpoint.reads and change.slot != example.subject
    )


def _repeats_of_the_path(example: Example) -> list[str]:
    """The slots of a body that hold the id with which the path ends."""
    if not example.endpoint.ends_with_parameter:
        return []
    id = as_text(list(example.draft["path"].values())[-1])
    return [
        slot
        for slot, value in example.slots.items()
        if slot.startswith("/body/") and as_text(value) == id and _may_hold_an_id(slot, example.endpoint)
    ]


def _may_hold_an_id(slot: str, endpoint: Endpoint) -> bool:
    name = pointers.last_name(slot)
    return "*" not in starred(slot) and id_member({name: name}, endpoint.noun) is not None


def _alone(example: Example, slot: str) -> Callable[[Draft], Draft]:
    """Leaves out the members beside a slot, but for those that name what the call is about."""
    needed = {slot, *(other for other in example.named if starred(other) in example.endpoint.targets)}
    beside = [
        other
        for other in example.slots
        if pointers.parent(other) == pointers.parent(slot) != "/path"
        and not other.rpartition("/")[2].isdecimal()
        and not any(pointers.within(kept, other) for kept in needed)
    ]
    return setting(dict.fromkeys(beside, ABSENT))
