"""One question to the application: an example on entities that suit it, perhaps changed, and read back."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from tracetwin.live.explore.binding import Cast
from tracetwin.live.explore.casting import Casting
from tracetwin.live.explore.drafts import Draft, setting
from tracetwin.live.explore.endpoints import Endpoint, Example, signature
from tracetwin.live.explore.entities import Entity
from tracetwin.live.explore.readback import CloseReadBack, ReadBack
from tracetwin.live.explore.safety import DeclinedError
from tracetwin.live.explore.session import Keep, Result
from tracetwin.live.explore.writing import Writer
from tracetwin.values import pointers
from tracetwin.values.data import Json

Alter = Callable[[Draft], Draft]

_LIKE_FAILURES = 3
_MOST_ATTEMPTS = 6


class Question(NamedTuple):
    rank: float
    endpoint: Endpoint
    title: str
    ask: Callable[[], object]
    family: str = ""  # what it shares with questions about other members, such as "null"


def unchanged(draft: Draft) -> Draft:
    return draft


class Trials:
    def __init__(self, writer: Writer) -> None:
        self.writer, self.session = writer, writer.session
        self.binder, self.reader = writer.binder, writer.reader
        self.read_back = CloseReadBack(writer) if writer.session.teaches else ReadBack(writer)
        self.given_up: dict[Example, str] = {}  # with the last rejection
        self._casting = Casting(writer)
        self._played: set[Example] = set()  # and accepted
        self._unknown_route: set[str] = set()  # how guessed routes were rejected

    def establish(self, example: Example, keep: Keep | None = None) -> Result | None:
        """Find entities for which the example is accepted. Gives up after three like failures."""
        failures: Counter[str] = Counter()
        is_recorded_write = example.exchange is not None and not example.endpoint.reads
        for attempt in range(_MOST_ATTEMPTS):
            cast: Cast = {}
            is_made = attempt in (1, 2) and is_recorded_write
            if is_made and example.subject:
                self.writer.make(example, example.subject, cast)
            else:
                cast = self._casting.choose(example, is_retry=attempt > 0)
            if keep or example.endpoint.reads:
                result = self.send(example, cast, keep=keep, closely=True)
            else:
                result = self.play(example, cast)
            if result.accepted:
                self._casting.note_accepted(example, cast)
                if is_made and self.session.limits.reset:
                    self._casting.needs_history.add(example)
                return result
            rejection = signature(result.answer)
            failures[rejection] += 1
            is_unknown = result.answer.status in (404, 405, 501) or rejection in self._unknown_route
            is_hopeless = not example.named or (not example.exchange and is_unknown)
            if is_hopeless or failures[rejection] >= _LIKE_FAILURES:
                break
        if not example.exchange:
            self._unknown_route.add(rejection)
        self.given_up[example] = rejection
        return None

    def is_established(self, example: Example) -> bool:
        """A plain create, edit or delete that worked once. An action may need a history too."""
        return example in self._played and (example.endpoint.is_edit or example.endpoint.effect == "delete")

    def play(self, example: Example, cast: Cast, *, fresh: bool = True) -> Result:
        """The example with nothing changed, for a cast that gains what it reveals."""
        self.writer.draft(example, cast)
        self.read_back.before(example, cast)
        result = self.writer.play(example, cast, fresh=fresh)
        self.read_back.after(result, closely=True)
        if result.accepted:
            self._played.add(example)
        return result

    def send(
        self,
        example: Example,
        cast: Cast,
        alter: Alter = unchanged,
        *,
        keep: Keep | None = None,
        closely: bool = False,
    ) -> Result:
        draft = alter(self.writer.draft(example, cast))
        self.read_back.before(example, cast)
        result = self.writer.send(example, draft, keep)
        self.read_back.after(result, closely=closely)
        return result

    def attempt(self, example: Example, alter: Alter = unchanged, *, keep: Keep | None = None) -> Result:
        """The example, changed, for entities with which it would otherwise be accepted."""
        if example in self.given_up:
            raise DeclinedError
        return self.send(example, self._casting.choose(example), alter, keep=keep)

    def attempt_on(self, example: Example, slot: str, entity: Entity, alter: Alter = unchanged) -> Result:
        """The example with this entity at a slot, and a read of all that is related."""
        closely = example.endpoint.effect != "create" or slot == example.subject
        return self.send(example, {example.named[slot].key: entity.key}, alter, closely=closely)

    def repeat(self, example: Example) -> None:
        """The same call twice, which also tells whether each later one needs other entities."""
        first = self.attempt(example)

        def again(taken: dict[str, Json]) -> Result:
            draft = setting(taken)(self.binder.with_new_texts(example, first.draft))
            result = self.writer.send(example, draft)
            self.read_back.after(result, closely=bool(taken))
            return result

        if first.accepted and again({}).accepted:
            self._casting.repeatable.add(example.endpoint)
            for slot in example.naming_slots[:2] if example.endpoint.effect == "create" else ():
                again({slot: pointers.get(first.draft, slot)})  # an id or a name that is taken

    def undo(self, example: Example, odd: Result) -> None:
        """An odd value does not stay: it may break the application's lists, or mislead the learner."""
        session, endpoint = self.session, example.endpoint
        held = session.inventory.held
        entity = next((held[subject.key] for subject in odd.subjects if subject.key in held), None)
        if not (entity and endpoint.is_edit):
            return
        if session.teaches:
            self.reader.item(entity)
        # A create may answer with an entity that was there already, or show only its parent.
        is_new = any(entity.key == made.key for write in session.writes for made in write.revealed)
        if is_new and (entity.key.kind == endpoint.kind or endpoint.effect != "create"):
            self.writer.delete(entity)
        if entity.key in held and example.edits_or_deletes and example.subject_kind == entity.key.kind:
            self.writer.send(example, self.binder.about(example, entity))

    def plain_read(self, example: Example) -> Result:
        """The example's answer as things stand, where it shows the most."""
        session, endpoint = self.session, example.endpoint
        changes = [write for write in session.writes if write.endpoint.kind == endpoint.kind]
        if changes:
            current = [result for result in session.sequence if changes[-1] in result.earlier]
        else:
            current = [*(result for result in session.results if not result.earlier), *session.sequence]
        alike = [
            result
            for result in current
            if result.endpoint is endpoint
            and all(result.draft.get(part) == example.draft.get(part) for part in ("query", "body"))
        ]
        return max(alike, key=lambda result: len(result.shown)) if alike else self.attempt(example)
