"""How reads and builds grow with the size of a collection.

    python benchmarks/queries.py [--entities 100000]

The recording is made here: books that embed their author, and authors that count their books.
The exit status is 1 if a target is missed.
"""

import argparse
import math
import random
import sys
import time
import timeit
from dataclasses import replace

from load import report

from tracetwin import Twin
from tracetwin.core.messages import Answer, Call, Capture, Exchange
from tracetwin.core.state import Row
from tracetwin.learn.build import learn
from tracetwin.values.clocks import SECOND
from tracetwin.values.data import Json, JsonObject
from tracetwin.values.text import parse_query

SMALL = 100
AUTHORS = 6
GENRES = ("craft", "nature", "science")
PAGE = "/books?genre=nature&sort=-pages&limit=10&offset=5"
SLACK = 1.5  # for caches, which a large collection outgrows


def library(size: int) -> tuple[list[JsonObject], list[JsonObject]]:
    chance = random.Random(size)
    authors = [{"id": 11 + n, "name": f"Author {'FBDACE'[n]}", "book_count": 0} for n in range(AUTHORS)]
    owners = chance.choices(authors, weights=range(1, AUTHORS + 1), k=size)
    for author in owners:
        author["book_count"] += 1
    lengths = chance.sample(range(10 * size), size)
    books = [
        {"id": 101 + n, "genre": chance.choice(GENRES), "pages": lengths[n], "author": owners[n]}
        for n in range(size)
    ]
    return authors, books


def recording(size: int) -> Capture:
    authors, books = library(size)
    by_length = sorted(books, key=lambda book: -book["pages"])

    def page(rows: list[JsonObject], start: int = 0, end: int | None = None) -> JsonObject:
        return {"total": len(rows), "results": rows[start:end]}

    answers: dict[str, Json] = {
        "/authors": authors,
        **{f"/authors/{author['id']}": author for author in authors[:2]},
        "/books?limit=-1": page(books),
        **{f"/books/{book['id']}": book for book in books[:2]},
        "/books?genre=craft&limit=-1": page([book for book in books if book["genre"] == "craft"]),
        "/books?sort=-pages&limit=4&offset=4": page(by_length, 4, 8),
    }
    exchanges = []
    for ordinal, (target, body) in enumerate(answers.items()):
        path, _, query = target.partition("?")
        call, started = Call("GET", path, parse_query(query)), (1_800_000_000 + ordinal) * SECOND
        exchanges.append(Exchange(ordinal, call, Answer(200, body, "application/json"), started, started + 1))
    return Capture("https://library.example", tuple(exchanges))


def grown(size: int) -> Twin:
    """The twin of a small recording, with its first book copied up to a size."""
    model = learn([recording(SMALL)])
    first = next(row for row in model.rows if row.type == "books")
    chance = random.Random(size)
    lengths = chance.sample(range(10 * SMALL, 10 * SMALL + 10 * size), size)
    copies = [
        Row(
            "books",
            len(model.rows) + n,
            first.cells | {"id": 101 + n, "genre": GENRES[n % 3], "pages": lengths[n]},
        )
        for n in range(SMALL, size)
    ]
    return Twin(replace(model, rows=(*model.rows, *copies)))


def cost(twin: Twin, target: str) -> float:
    answer = twin.episode().request("GET", target)  # builds the indexes, which episodes share
    if answer.source != "state":
        sys.exit(f"{target} is not answered from the state: {answer.body}")
    # One episode would repeat its first answer, and work nothing out.
    timer = timeit.Timer(lambda: twin.episode().request("GET", target), timer=time.process_time)
    number, _ = timer.autorange()
    return min(timer.repeat(3, number)) / number


def build_cost(size: int) -> float:
    capture = recording(size)
    return min(timeit.Timer(lambda: learn([capture]), timer=time.process_time).repeat(2, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--entities", type=int, default=100_000)
    large = parser.parse_args().entities
    middle = max(large // 10, SMALL)
    twins = {size: grown(size) for size in (SMALL, middle, large)}
    formulas = [cell for type in twins[SMALL]._model.schema.types.values() for cell in type.formulas]
    if not {"author", "book_count"} <= set(formulas):
        sys.exit("The twin did not learn the embed and the counter that are to be timed.")

    few, many = (cost(twins[size], "/books/101") for size in (SMALL, large))
    text = f"an item: {few * 1e6:.0f} µs among {SMALL}, {many * 1e6:.0f} µs among {large:,} (at most 3 times)"
    met = [report(text, many <= 3 * few)]

    few, many = (cost(twins[size], PAGE) for size in (middle, large))
    allowed = SLACK * large * math.log(large) / (middle * math.log(middle))
    text = (
        f"a filtered, sorted page: {few * 1e3:.1f} ms among {middle:,}, {many * 1e3:.1f} ms among {large:,}"
    )
    met.append(report(f"{text} (at most {allowed:.0f} times)", many <= allowed * few))

    few, many = build_cost(1_000), build_cost(4_000)
    text = f"a build: {few:.2f} s for 1,000 entities, {many:.2f} s for 4,000 (at most {4 * SLACK:.0f} times)"
    met.append(report(text, many <= 4 * SLACK * few))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
