"""Which writes are served from a folder of recordings, and why the rest are not.

    python benchmarks/census.py FOLDER [--glob PATTERN] [--verbose]

Each recording is learned twice: with the specified rules alone, and with all rules. Then its calls are put
to the second twin in their order, and each read that the state answers is compared with its recording. The
exit status is 1 if a target is missed.
"""

import argparse
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

from load import report

from tracetwin.capture import read_capture, scrub
from tracetwin.core.errors import TracetwinError
from tracetwin.core.evidence import History, RecordedMint
from tracetwin.core.messages import Capture
from tracetwin.core.verdict import Verdict
from tracetwin.engine.answering import Mode, respond
from tracetwin.gate.compare import compare
from tracetwin.learn import build
from tracetwin.rules.rulebook import FULL, SPECIFIED
from tracetwin.twin.model import Model
from tracetwin.values.data import quoted

Writes = dict[str, Verdict]


@dataclass
class Census:
    name: str
    specified: Writes
    full: Writes
    reads: int = 0  # that the state answered
    mismatches: list[str] = field(default_factory=list)
    early_mismatches: int = 0  # those before the first write

    @property
    def lost(self) -> list[Verdict]:
        """The writes that only the specified rules serve, each with the verdict of all rules."""
        served = (tool for tool, verdict in self.specified.items() if verdict.served)
        return [self.full[tool] for tool in served if not self.full[tool].served]

    def row(self) -> list[object]:
        reasons = Counter(each.reason for each in self.full.values() if not each.served)
        return [
            self.name,
            len(self.full),
            served(self.specified),
            served(self.full),
            len(self.lost),
            f"{self.reads - len(self.mismatches)} of {self.reads}",
            ", ".join(f"{reason} {count}" for reason, count in reasons.most_common()),
        ]


def served(writes: Writes) -> int:
    return sum(verdict.served for verdict in writes.values())


def without_target(writes: Writes) -> int:
    return sum(verdict.reason == "no-state-target" for verdict in writes.values())


def recorded_writes(model: Model) -> Writes:
    return {each.tool: each for each in model.verdicts if each.writes and each.ordinals}


def take_census(name: str, capture: Capture) -> Census:
    # A model does not keep the history that it was judged on, which holds the values that were generated.
    with patch.object(build, "replay", wraps=build.replay) as gate:
        model = build.learn([capture], FULL)
    history = next(each for each in gate.call_args.args if isinstance(each, History))
    census = Census(name, recorded_writes(build.learn([capture], SPECIFIED)), recorded_writes(model))
    play(model, history, census)
    return census


def play(model: Model, history: History, census: Census) -> None:
    """Served writes move the state on. After one that is refused, it is set to what later reads show."""
    state, first_write = model.initial, min(history.writes, default=len(history.exchanges))
    for exchange in history.exchanges:
        ordinal = exchange.ordinal
        after, answer = respond(model, state, exchange.call, RecordedMint(history, ordinal), Mode())
        if ordinal in history.targets:
            state = after if answer.ok and exchange.answer.ok else history.after[ordinal]
            continue
        if not model.verdict_of[history.tools[ordinal]].writes:
            state = after
            if answer.source == "state" and ordinal not in history.overlapped:
                census.reads += 1
                if found := next(compare(exchange.answer, answer), None):
                    values = (
                        f"{quoted(found.served)} for {found.pointer}, recorded as {quoted(found.recorded)}"
                    )
                    census.mismatches.append(f"exchange {ordinal}, {exchange.call}: {values}")
                    census.early_mismatches += ordinal < first_write


def print_table(censuses: list[Census]) -> None:
    head = ["Recording", "Writes", "Served: specified", "Served: all", "Lost", "Reads that match", "Withheld"]
    rows = [head, *([str(cell) for cell in census.row()] for census in censuses)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |")


def print_details(census: Census, verbose: bool) -> None:
    for verdict in census.lost:
        print(f"{census.name}: {verdict.tool} is lost, as {verdict.reason}. {verdict.explanation}")
    for mismatch in census.mismatches if verbose else census.mismatches[:1]:
        print(f"{census.name}: {mismatch}")
    for verdict in census.full.values() if verbose else ():
        if not verdict.served:
            print(f"{census.name}: {verdict.tool} is withheld, as {verdict.reason}. {verdict.explanation}")


def check_targets(censuses: list[Census]) -> bool:
    before, after = (sum(served(getattr(each, book)) for each in censuses) for book in ("specified", "full"))
    aimless = sum(without_target(each.full) for each in censuses)
    writes, lost = sum(len(each.full) for each in censuses), [v for each in censuses for v in each.lost]
    reads, wrong = sum(each.reads for each in censuses), sum(len(each.mismatches) for each in censuses)
    early = sum(each.early_mismatches for each in censuses)
    print(f"\n{aimless} of {writes} writes have no target.")
    return all(
        [
            report(f"served writes go from {before} to {after}", after >= before),
            report(f"{len(lost)} are lost, each for a stated cause", all(each.explanation for each in lost)),
            report(f"{early} reads differ from their recordings before the first write", early == 0),
            report(f"{wrong} of {reads} reads differ through the whole recordings", wrong == 0),
        ]
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--glob", default="**/*.har*", help="which files of the folder are recordings")
    parser.add_argument(
        "--verbose", action="store_true", help="explain each withheld write and each mismatch"
    )
    options = parser.parse_args()
    paths = sorted(options.folder.glob(options.glob))
    if not paths:
        parser.error(f"no file in {options.folder} matches {options.glob}")
    try:
        captures = {path: scrub([read_capture(str(path))])[0] for path in paths}
    except TracetwinError as error:
        parser.error(str(error))
    censuses = [take_census(str(path.relative_to(options.folder)), each) for path, each in captures.items()]
    print_table(censuses)
    print()
    for census in censuses:
        print_details(census, options.verbose)
    return 0 if check_targets(censuses) else 1


if __name__ == "__main__":
    sys.exit(main())
