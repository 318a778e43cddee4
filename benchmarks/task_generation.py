"""Whether tasks come fast from a large state: 1,000 from 1,000 entities in a minute, and about linearly.

    python benchmarks/task_generation.py [--tasks 1000] [--entities 1000] [TWIN]

Ten times the entities may take fifteen times as long. Times are CPU seconds, and include growing the state.
The exit status is 1 if a target is missed.
"""

import argparse
import sys
import time
from pathlib import Path

from load import report

from tracetwin.api import build_or_load
from tracetwin.tasks import generate, grow

BLOG = Path(__file__).parent.parent / "examples" / "blog.har.gz"
GROWTH, ALLOWED = 10, 15
SECONDS_PER_TASK = 0.06


def seconds_for(path: Path, tasks: int, entities: int) -> float:
    twin = build_or_load(path)
    started = time.process_time()
    state = grow(twin, entities)
    grown = time.process_time()
    made = generate(twin, tasks, state=state)
    ended = time.process_time()
    size = len(state["entities"])
    print(f"{size:,} entities in {grown - started:.1f} s, then {len(made):,} tasks in {ended - grown:.1f} s")
    if size < entities or len(made) < tasks:
        sys.exit("The twin gave fewer than were asked for.")
    return ended - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twin", nargs="?", type=Path, default=BLOG)
    parser.add_argument("--tasks", type=int, default=1000)
    parser.add_argument("--entities", type=int, default=1000)
    options = parser.parse_args()
    small, large = (
        seconds_for(options.twin, options.tasks, options.entities * times) for times in (1, GROWTH)
    )
    limit = options.tasks * SECONDS_PER_TASK
    results = [
        report(f"{small:.1f} s, of at most {limit:.0f}", small <= limit),
        report(f"ten times the entities take {large / small:.1f} times as long", large <= ALLOWED * small),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
