"""What to record next, so that a withheld write can be served.

Advice converges: it asks only for what the recording lacks, and once that is there, it asks for a program.
"""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from tracetwin.core.evidence import History
from tracetwin.core.route import Route
from tracetwin.core.verdict import Verdict
from tracetwin.routes import line_of
from tracetwin.values.data import quoted

NEEDS_A_PROGRAM = "More recording will not help: only a program can serve it (see `tracetwin init`)."

# By reason, how many calls with reads after them are enough. A rule needs three, to tell it from chance.
_ENOUGH_CALLS = {"no-state-target": 1, "no-observation": 1, "incomplete-entities": 2, "unconfirmed": 2}
_ENOUGH_FOR_A_RULE = 3
_NEAREST_READS = 2


@dataclass(frozen=True)
class Adviser:
    routes: Sequence[Route]
    writing: Collection[str]  # the tools that write
    history: History

    def advise(self, verdict: Verdict, route: Route) -> Verdict:
        """The verdict with its `record_next`, or with the news that no recording would serve it."""
        if verdict.served or not verdict.writes:
            return verdict
        if steps := self._steps(verdict, route):
            return replace(verdict, record_next=steps)
        return replace(verdict, explanation=f"{verdict.explanation} {NEEDS_A_PROGRAM}")

    def successes(self, route: Route) -> list[int]:
        return [ordinal for ordinal in route.ordinals if self.history.exchanges[ordinal].succeeded]

    def reads_near(self, route: Route) -> list[Route]:
        """The reads whose paths lie just above or just below a write's, the longest path first."""
        path = route.template.rstrip("/")
        near = [
            other
            for other in self.routes
            if other.tool not in self.writing
            and abs(other.template.rstrip("/").count("/") - path.count("/")) <= 1
            and (path.startswith(other.template.rstrip("/")) or other.template.startswith(path + "/{"))
        ]
        return sorted(near, key=lambda read: -len(read.template))[:_NEAREST_READS]

    def _steps(self, verdict: Verdict, route: Route) -> tuple[str, ...]:
        call, near = line_of(route), self.reads_near(route)
        reads = " and ".join(map(line_of, near)) or "the reads that show its effect"
        if verdict.reason == "no-call" or not self.successes(route):
            return f"a {call} that succeeds", reads
        if verdict.reason == "body-unusable":
            return f"{call} with a JSON or form body, in a recording that keeps request bodies", reads
        read_back = sum(self._is_read_back(ordinal, near) for ordinal in self.successes(route))
        lacking = _ENOUGH_CALLS.get(verdict.reason or "", _ENOUGH_FOR_A_RULE) - read_back
        if verdict.reason == "unconfirmed" and self._never_updates_one_twice(route):
            return f"{call} twice, on an entity made some seconds before", f"{reads} after each"
        if lacking <= 0:
            return ()
        pointer = verdict.difference.pointer if verdict.difference else ""
        field = quoted(pointer) if pointer else "the answer"
        match verdict.reason:
            case "no-state-target" | "no-observation":
                return call, f"{reads} right after it"
            case "unconfirmed":
                return f"{call} twice", f"{reads} after each"
            case "incomplete-entities":
                return f"{call} on an entity whose {field} an earlier answer shows", f"{reads} after it"
        more = f"{lacking} more times" if lacking > 1 else "once more"
        bodies = (self.history.exchanges[ordinal].call.body for ordinal in route.ordinals)
        has_members = any(isinstance(body, dict | list) and body for body in bodies)
        how = "changing one member at a time" if has_members else "on other entities"
        return f"{call} {more}, {how}, to show what {field} follows", f"{reads} after each"

    def _never_updates_one_twice(self, route: Route) -> bool:
        """Only a second call on one entity tells setting from toggling. A rejected one tells it too."""
        targets = (self.history.targets.get(ordinal, ()) for ordinal in route.ordinals)
        updated = [(target.type, target.key) for target in chain(*targets) if target.kind == "update"]
        return len(self.successes(route)) == len(route.ordinals) and 0 < len(updated) == len(set(updated))

    def _is_read_back(self, write: int, near: list[Route]) -> bool:
        """Whether a nearby read, or with none near any read, comes between a write and the next."""
        history = self.history
        later = history.writes[bisect_right(history.writes, write) :]
        between = history.tools[write + 1 : later[0] if later else None]
        wanted = {read.tool for read in near}
        return any(tool in wanted if near else tool not in self.writing for tool in between)
