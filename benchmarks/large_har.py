"""Memory and time for large recordings.

    python benchmarks/large_har.py [--megabytes 500] [--exchanges 20000] [--read-only]

Each figure comes from a fresh process that builds the twin of one generated HAR, or with --read-only just
reads and scrubs it. The exit status is 1 if the peak memory reaches the file's size, or if ten times the
exchanges take more than fifteen times as long.
"""

import argparse
import base64
import json
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import tracetwin
from tracetwin.capture import read_capture, scrub

MEGABYTE = 10**6
START = datetime(2026, 3, 2, 9, tzinfo=UTC)
SLOWDOWN_ALLOWED = 15

Entry = dict[str, Any]


def entry(method: str, path: str, status: int, content: Entry, sent: object = None) -> Entry:
    request: Entry = {
        "method": method,
        "url": f"https://app.example{path}",
        "headers": [{"name": "Authorization", "value": "Bearer q7Lm2Xv9Rt4Bn8Kp3Zw6Hd1s"}],
    }
    if sent is not None:
        request["postData"] = {"mimeType": "application/json", "text": json.dumps(sent)}
    return {"time": 20, "request": request, "response": {"status": status, "headers": [], "content": content}}


def api_calls(count: int) -> Iterator[Entry]:
    """Rounds of create, read, update, list and delete, beside twenty notes that stay."""

    def answered(method: str, path: str, body: object, sent: object = None) -> Entry:
        content = {"mimeType": "application/json", "text": json.dumps(body)}
        return entry(method, path, 201 if method == "POST" else 200, content, sent)

    notes = [{"id": number, "title": f"Note {number}", "done": False} for number in range(1, 21)]
    for number in range(21, 21 + count // 5):
        sent = {"title": f"Note {number}", "done": False}
        note, path = {"id": number, **sent}, f"/api/notes/{number}"
        yield answered("POST", "/api/notes", note, sent)
        yield answered("GET", path, note)
        yield answered("PATCH", path, note | {"done": True}, {"done": True})
        yield answered("GET", "/api/notes", [*notes, note | {"done": True}])
        yield answered("DELETE", path, {})


def mostly_assets(megabytes: int) -> Iterator[Entry]:
    """A thousand API calls among images, and scripts whose one emoji widens Python's strings fourfold."""
    image = base64.b64encode(random.Random(0).randbytes(MEGABYTE * 3 // 8)).decode()
    script = 'let face = "🙂";\n' + 'call("name");\n' * (MEGABYTE // 34)
    yield from api_calls(1000)
    for number in range(megabytes):
        yield entry(
            "GET", f"/{number}.png", 200, {"mimeType": "image/png", "encoding": "base64", "text": image}
        )
        yield entry("GET", f"/{number}.js", 200, {"mimeType": "text/javascript", "text": script})


def write_har(path: Path, entries: Iterable[Entry]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write('{"log": {"version": "1.2", "entries": [')
        for number, each in enumerate(entries):
            started = (START + timedelta(milliseconds=50 * number)).isoformat()
            file.write(
                "," * bool(number) + json.dumps({"startedDateTime": started, **each}, ensure_ascii=False)
            )
        file.write("]}}")


def work(path: Path, build: bool) -> tuple[float, float]:
    """CPU seconds, and the peak resident size in megabytes."""
    before = time.process_time()
    if build:
        tracetwin.build(path)
    else:
        scrub([read_capture(path)])
    unit = 1 if sys.platform == "darwin" else 1024
    return time.process_time() - before, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / MEGABYTE


def measure(label: str, entries: Iterable[Entry], build: bool) -> tuple[float, float, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.har")
        write_har(path, entries)
        size = path.stat().st_size / MEGABYTE
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            seconds, peak = process.submit(work, path, build).result()
    print(f"{label:<20}{size:>8.0f} MB file{seconds:>8.2f} s CPU{peak:>7.0f} MB peak", flush=True)
    return size, seconds, peak


def main() -> int:
    parser = argparse.ArgumentParser(description="Memory and time for large recordings.")
    parser.add_argument("--megabytes", type=int, default=500, help="size of the HAR of assets")
    parser.add_argument("--exchanges", type=int, default=20_000, help="API calls in the longer HAR")
    parser.add_argument(
        "--read-only", dest="build", action="store_false", help="read and scrub; learn nothing"
    )
    options = parser.parse_args()

    size, _, peak = measure("mostly assets", mostly_assets(options.megabytes), options.build)
    short, long = (
        measure(f"{count:,} exchanges", api_calls(count), options.build)[1]
        for count in (options.exchanges // 10, options.exchanges)
    )
    print(f"Peak memory is {peak / size:.0%} of the file's size.")
    print(f"Ten times the calls take {long / short:.1f} times as long.")
    return int(peak >= size or long > SLOWDOWN_ALLOWED * short)


if __name__ == "__main__":
    sys.exit(main())
