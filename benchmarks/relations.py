"""Time an item read with an embed and a counter, on a small state and on a large one.

python benchmarks/relations.py
"""

import timeit
from dataclasses import replace

from tracetwin.api import Twin
from tracetwin.core.messages import Answer, Call, Capture, Exchange
from tracetwin.core.state import Row
from tracetwin.learn.build import learn
from tracetwin.twin.model import Model
from tracetwin.values.clocks import SECOND

SIZES = (100, 100_000)
CALLS = 2000


def small_model() -> Model:
    """Racks that embed their sites, which count them."""
    sites = [{"id": 1 + n, "name": f"Quay {'ABC'[n]}", "rack_count": 3 - n} for n in range(3)]
    racks = [{"id": 11 + n, "site": sites[at]} for n, at in enumerate((0, 0, 0, 1, 1, 2))]
    reads = {"/sites": sites, "/racks": racks}
    reads |= {f"{path}/{row['id']}": row for path, rows in reads.items() for row in rows}
    exchanges = tuple(
        Exchange(n, Call("GET", path), Answer(200, body, "application/json"), n * SECOND, n * SECOND)
        for n, (path, body) in enumerate(reads.items())
    )
    return learn([Capture("https://app.example", exchanges)])


def grown(model: Model, size: int) -> Model:
    """With more racks, all at the first site."""
    first = max(row.key for row in model.rows) + 1
    more = (Row("racks", first + n, {"id": 100 + n, "site": {"id": 1}}) for n in range(size))
    return replace(model, rows=(*model.rows, *more))


def microseconds(model: Model, size: int) -> float:
    episode = Twin(grown(model, size)).episode()
    assert episode.request("GET", "/racks/100").body["site"]["rack_count"] == size + 3
    runs = timeit.repeat(lambda: episode.request("GET", "/racks/100"), number=CALLS, repeat=5)
    return min(runs) / CALLS * 1e6


if __name__ == "__main__":
    model = small_model()
    for size in SIZES:
        print(f"{size:>7} racks: {microseconds(model, size):.0f} µs for each read")
