"""The explorer's only way to the application. It knows its own entities, and writes to no others."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from tracetwin.core.messages import Answer, Call
from tracetwin.live.client import Client, Trip
from tracetwin.live.explore.chart import Collection, Scope, Thing
from tracetwin.live.explore.limits import Limits
from tracetwin.live.har import HarWriter
from tracetwin.routes import match_template
from tracetwin.values import pointers
from tracetwin.values.data import Json, as_text, dumps
from tracetwin.values.text import decode_segment

# Each made-up text holds this and a number, so that what the explorer created can be told from the rest.
MARK = "tt"

NO_SUCH_ROUTE = (404, 405, 501)

_CALLS_TO_TIDY_ONE = 2
_SECONDS_FOR_A_WRITE = 0.3
_MARKED = re.compile(rf"{MARK}[0-9]+\b", re.IGNORECASE)


class Question(NamedTuple):
    title: str
    ask: Callable[[], object]


class SpentError(Exception):
    """What is left of the calls is needed for tidying up."""


class DeclinedError(Exception):
    """A question needs a call that may not be sent, or an entity that could not be made."""


class Lab:
    def __init__(self, client: Client, limits: Limits, har: HarWriter | None) -> None:
        """With no file to write, it sends nothing."""
        self.limits, self.origin = limits, client.origin.url
        self.held: dict[str, dict[Scope, Thing]] = {}  # by type, what was there before: never written to
        self.own: dict[Thing, Collection] = {}  # what the explorer made, until it is gone
        self.disturbed: dict[str, Call] = {}  # by path, the write that puts a document back
        self.unaccounted: list[str] = []  # the creates that may have made something that was never found
        self.overwritten: dict[str, str] = {}  # by type, the path of an old entity that a create wrote to
        self.tidying = False
        self.counts_seconds = False  # whether some clock of the application has whole seconds
        self._client, self._har = client, har
        self._last_write = 0.0

    @property
    def calls(self) -> int:
        return self._client.calls

    def read(self, call: Call, worth_keeping: Callable[[Answer], bool] = lambda answer: True) -> Answer:
        """A guess that teaches nothing is kept out of the recording, and so out of the twin's tools."""
        trip = self._send(call)
        answer = trip.answer
        if worth_keeping(answer):
            self._keep(trip)
        return answer

    def create(
        self, collection: Collection, scope: Scope, call: Call, ids: Sequence[Json]
    ) -> tuple[Answer, list[Thing]]:
        """Send a create, and give the entities that its answer shows to be new.

        `ids` are those that the call chooses.
        """
        self._check_new(collection, call, ids)
        self._check(call, reserve=len(call.body) if isinstance(call.body, list) else 1)
        note = f"whatever {call.method} {call.path} made of {dumps(call.body)[:120]}"
        self.unaccounted.append(note)
        answer = self._write(call)
        shown = collection.things_in(answer.body, scope) if answer.ok else []
        named = [Thing(collection.name, scope, as_text(id), {}) for id in ids]
        repeats_own = any(map(self._is_own, [*shown, *named]))
        made = self.claim_marked(collection, shown, call.body)
        if made or repeats_own or 400 <= answer.status < 500 or answer.status in NO_SUCH_ROUTE:
            self.unaccounted.pop()
        return answer, made

    def create_by_name(self, collection: Collection, thing: Thing, template: str, call: Call) -> Answer:
        """Write to a path that ends in a made-up name. What is there afterwards is the explorer's."""
        if not marks_in(thing.id) or call.path != thing.path(template):
            raise DeclinedError(f"{call.method} {template} would write to what the explorer did not make.")
        self._check_new(collection, call, [thing.id])
        self._check(call, reserve=1)
        self.own[thing] = collection  # until the answer says otherwise
        answer = self._write(call)
        if 300 <= answer.status < 500:
            del self.own[thing]
        return answer

    def claim_marked(self, collection: Collection, things: Sequence[Thing], sent: Json) -> list[Thing]:
        """Take as own those that bear a mark that was sent. A 201 is no proof: a get-or-create gives one."""
        marks = marks_in(sent)
        for thing in (each for each in things if each.address in self.held.get(each.type, {})):
            if marks & marks_in([value for value in thing.fields.values() if isinstance(value, str)]):
                self.overwritten[thing.type] = thing.path(collection.item)
        return self._claim(collection, (each for each in things if marks & marks_in(each.fields)))

    def claim_listed(
        self, collection: Collection, things: Sequence[Thing], before: Sequence[Thing], after: Sequence[Thing]
    ) -> list[Thing]:
        """For a create with no text to mark: take those that its list shows after it, and did not before."""
        added = {each.address for each in after} - {each.address for each in before}
        return self._claim(collection, (each for each in things if each.address in added))

    def _claim(self, collection: Collection, things: Iterable[Thing]) -> list[Thing]:
        made = []
        for thing in things:
            # With an empty id, its path would be the collection's.
            if thing.id and thing.address not in self.held.get(thing.type, {}) and not self._is_own(thing):
                self.own[thing] = collection
                made.append(thing)
        return made

    def change(
        self, thing: Thing, template: str, call: Call, *, below: Thing | None = None, guess: bool = False
    ) -> Answer:
        """Write to an entity's path, or below it. A further id in the path must be of an own entity too."""
        values = list((match_template(template, call.path) or {"": ""}).values())
        last = below or thing
        if thing not in self.own or last not in self.own or values[-1] != last.id:
            raise DeclinedError(f"{call.method} {template} would write to what the explorer did not make.")
        return self._write(call, guess=guess)

    def change_many(self, things: Sequence[Thing], call: Call) -> Answer:
        """A bulk write, whose body names these entities and no others."""
        if not things or call.query or not all(thing in self.own for thing in things):
            raise DeclinedError(f"{call} would write to what the explorer did not make.")
        return self._write(call)

    def write_to_nothing(self, collection: Collection, absent: Thing, call: Call) -> Answer:
        """Write to a path just after a read found nothing there. That may create something."""
        look = Call("GET", absent.path(collection.item))
        if absent.address in self.held.get(absent.type, {}) or self.read(look).status not in (403, 404, 410):
            raise DeclinedError(f"{look.path} may not be empty.")
        self._check(call, reserve=1)
        thing = replace(absent)
        self.own[thing] = collection  # until the answer says otherwise
        answer = self._write(call)
        if 400 <= answer.status < 500 or call.method == "DELETE":
            del self.own[thing]
        return answer

    def write_document(self, call: Call, undo: Call) -> Answer:
        self._check(call, reserve=call.path not in self.disturbed)
        self.disturbed[call.path] = undo
        return self._write(call)

    def forget(self, gone: Thing) -> None:
        """An own entity was deleted, and with it whatever lay below its path."""
        path = gone.path(self.own.pop(gone).item).rstrip("/") + "/"
        self.own = {each: at for each, at in self.own.items() if not each.path(at.item).startswith(path)}

    def let_a_second_begin(self) -> None:
        """So that a clock of whole seconds shows whether the next write moved it."""
        time.sleep(max(0.0, min(1.05, int(self._last_write) + 1.05 - time.time())))

    def _check_new(self, collection: Collection, call: Call, ids: Sequence[Json]) -> None:
        """Many a create replaces the entity whose id it sends."""
        if path := self.overwritten.get(collection.name):
            raise DeclinedError(f"More creates of {collection.name}, since one of them changed {path}.")
        if not {thing.id for thing in self.held.get(collection.name, {}).values()}.isdisjoint(
            map(as_text, ids)
        ):
            raise DeclinedError(f"{call.method} {collection.create_template} with the id of an old entity.")

    def _is_own(self, thing: Thing) -> bool:
        return any((each.type, each.address) == (thing.type, thing.address) for each in self.own)

    def _write(self, call: Call, *, guess: bool = False) -> Answer:
        assert call.method != "GET"
        # A write that runs into the next second would stamp some clocks with one, and some with the other.
        if self.counts_seconds and (left := 1 - time.time() % 1) < _SECONDS_FOR_A_WRITE:
            time.sleep(left)
        trip = self._send(call)
        self._last_write = time.time()
        if trip.response.status not in (NO_SUCH_ROUTE if guess else (405,)):
            self._keep(trip)
        return trip.answer

    def _check(self, call: Call, reserve: int = 0) -> None:
        if self._har is None:
            raise DeclinedError("This is a dry run.")
        if call.method != "GET" and not self.limits.writes:
            raise DeclinedError(f"{call.method} {call.path} needs --allow-writes.")
        if self.limits.excludes(call.method, call.path):
            raise DeclinedError(f"{call.method} {call.path} is excluded.")
        if {".", ".."} & set(map(decode_segment, call.path.split("/"))):
            raise DeclinedError(f"{call.path} would lead to another path.")
        if self._spare(reserve) < 1:
            raise SpentError

    def _spare(self, reserve: int = 0) -> int:
        to_tidy = 0 if self.tidying else len(self.own) + len(self.disturbed) + reserve
        return self.limits.max_calls - self.calls - to_tidy * _CALLS_TO_TIDY_ONE

    def _send(self, call: Call) -> Trip:
        self._check(call)
        return self._client.send(call, retries=self._spare() - 1)

    def _keep(self, trip: Trip) -> None:
        assert self._har
        self._har.add(trip.request, trip.response, trip.started, trip.ended)


def marks_in(value: Json) -> set[str]:
    """A mark survives where its text is turned into a slug, or given another case."""
    texts = (leaf for _, leaf in pointers.leaves(value) if isinstance(leaf, str))
    return {mark.lower() for text in texts for mark in _MARKED.findall(text)}
