"""What to record next, so that a withheld write can be served."""

from collections.abc import Collection, Sequence

from tracetwin.core.route import Route
from tracetwin.core.verdict import Verdict
from tracetwin.routes import line_of
from tracetwin.values.data import quoted


def record_next(
    verdict: Verdict, route: Route, routes: Sequence[Route], writing: Collection[str]
) -> tuple[str, ...]:
    if verdict.served or not verdict.writes:
        return ()
    call = line_of(route)
    reads = " and ".join(reads_near(route, routes, writing)) or "the reads that show its effect"
    field = (
        quoted(verdict.difference.pointer)
        if verdict.difference and verdict.difference.pointer
        else "the answer"
    )
    steps = {
        "no-state-target": (reads, call, "those reads again"),
        "no-call": (f"a {call} that succeeds", reads),
        "body-unusable": (
            f"{call} with a JSON or form body, in a recording that keeps request bodies",
            reads,
        ),
        "no-observation": (reads, call, "those reads again"),
        "unconfirmed": (
            f"{call} on an entity made some seconds before",
            reads,
            "the same call again",
            "those reads again",
        ),
        "incomplete-entities": (f"a read that shows all the fields that {call} answers with",),
    }
    vary = (
        f"{call} twice more, changing one member at a time, to show what {field} follows",
        f"{reads} after each",
    )
    return steps.get(verdict.reason or "", vary)


def reads_near(route: Route, routes: Sequence[Route], writing: Collection[str]) -> list[str]:
    """The reads whose paths lie just above or just below a write's."""
    path = route.template.rstrip("/")
    near = [
        other
        for other in routes
        if other.tool not in writing
        and abs(other.template.rstrip("/").count("/") - path.count("/")) <= 1
        and (path.startswith(other.template.rstrip("/")) or other.template.startswith(path + "/{"))
    ]
    return [line_of(other) for other in sorted(near, key=lambda each: -len(each.template))[:2]]
