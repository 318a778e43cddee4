"""Whether a build grows only as its recording does: in the number of types, of fields, and of levels.

    python benchmarks/build_growth.py

Ten times the types, the types that refer to each other, or the fields may take fifteen times the CPU time.
Collections nested 14 deep may give a twin of six times the recording's size. The exit status is 1 if a
target is missed.
"""

import itertools
import random
import sys
import time
from collections.abc import Callable

from load import report

from tracetwin.capture import encode_capture
from tracetwin.core.messages import Answer, Call, Capture, Exchange
from tracetwin.learn.build import learn
from tracetwin.twin.file import encode_model
from tracetwin.values.clocks import SECOND
from tracetwin.values.data import ABSENT, Json, JsonObject, clone

GROWTH, ALLOWED = 10, 15
DEPTH, ALLOWED_SIZE = 14, 6
REPEATS = 3
START = 1_772_442_000
NOUNS = ["".join(letters) for letters in itertools.product("bdgkmprv", "aeiou", "lnrt", "aeio", "dkmn")]
random.Random(1).shuffle(NOUNS)


class Recorder:
    def __init__(self) -> None:
        self.exchanges: list[Exchange] = []
        self.chance = random.Random(2)

    def add(self, line: str, status: int, answer: Json = ABSENT, sent: Json = ABSENT) -> None:
        method, path = line.split()
        started = (START + 2 * len(self.exchanges)) * SECOND
        call = Call(
            method, path, (), clone(sent), {} if sent is ABSENT else {"content-type": "application/json"}
        )
        answered = Answer(status, clone(answer), "" if answer is ABSENT else "application/json")
        self.exchanges.append(Exchange(len(self.exchanges), call, answered, started, started + SECOND // 100))

    def text(self) -> str:
        return " ".join(self.chance.sample(NOUNS, 2))

    def collection(self, path: str, rows: int = 5, links: tuple[str, ...] = (), fields: int = 0) -> None:
        """List a collection, and then create in it, edit and delete, reading back each write."""
        chance = self.chance
        kinds: list[Callable[[], Json]] = [
            self.text,
            lambda: chance.randrange(1000),
            lambda: chance.random() < 0.5,
        ]

        def sent() -> JsonObject:
            return {"title": self.text(), "rank": chance.randrange(100)} | {
                n: chance.randint(1, 5) for n in links
            }

        def stored(id: int, body: JsonObject) -> JsonObject:
            return {"id": id, **body} | {NOUNS[n]: kinds[n % len(kinds)]() for n in range(fields)}

        held = [stored(id, sent()) for id in range(1, rows + 1)]
        self.add(f"GET {path}", 200, held)
        for row in held[:2]:
            self.add(f"GET {path}/{row['id']}", 200, row)
        for id in (rows + 1, rows + 2):
            held.append(row := stored(id, body := sent()))
            self.add(f"POST {path}", 201, row, body)
            self.add(f"GET {path}/{id}", 200, row)
            row["title"] = self.text()
            self.add(f"PATCH {path}/{id}", 200, row, {"title": row["title"]})
            self.add(f"GET {path}/{id}", 200, row)
        self.add(f"GET {path}", 200, held)
        self.add(f"DELETE {path}/{held.pop()['id']}", 204)
        self.add(f"GET {path}/{rows + 2}", 404, {"error": "not found"})
        self.add(f"GET {path}", 200, held)


def record(axis: str, size: int) -> Capture:
    recorder = Recorder()
    if axis == "fields":
        recorder.collection("/items", rows=20, fields=size)
    for place in range(0 if axis == "fields" else size):
        above = "".join(f"/{noun}s/1" for noun in NOUNS[:place]) if axis == "levels" else ""
        links = (f"{NOUNS[place - 1]}_id",) if axis == "chained types" and place else ()
        recorder.collection(f"{above}/{NOUNS[place]}s", links=links)
    return Capture("https://shed.example", tuple(recorder.exchanges))


def seconds_to_learn(capture: Capture) -> float:
    times = []
    for _ in range(REPEATS):
        started = time.process_time()
        learn([capture])
        times.append(time.process_time() - started)
    return min(times)


def main() -> int:
    met = []
    for axis, size in (("types", 10), ("chained types", 10), ("fields", 30)):
        small, large = (seconds_to_learn(record(axis, count)) for count in (size, size * GROWTH))
        what = f"{size} to {size * GROWTH} {axis}: {small:.2f} s to {large:.2f} s, {large / small:.1f} times"
        met.append(report(what, large <= ALLOWED * small))
    capture = record("levels", DEPTH)
    recording, twin = len(encode_capture(capture)), len(encode_model(learn([capture])))
    what = f"{DEPTH} levels: a twin of {twin // 1000} kB from a recording of {recording // 1000} kB"
    met.append(report(what, twin <= ALLOWED_SIZE * recording))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
