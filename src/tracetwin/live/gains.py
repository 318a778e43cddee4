"""What a twin gained by more evidence, and what it lost."""

from collections import Counter
from collections.abc import Sequence

from tracetwin.core.parts import parts_of
from tracetwin.live.compare import Shadow
from tracetwin.live.explore.session import Result
from tracetwin.routes import line_of
from tracetwin.twin.model import Model
from tracetwin.values.text import count


def gains(before: Model, after: Model) -> list[tuple[str, int, int]]:
    old, new = _measures(before), _measures(after)
    return [(what, old[what], new[what]) for what in old]


def lost_routes(before: Model, after: Model) -> dict[str, str]:
    """The routes that are no longer served, and why. Names may change, so calls tell which is which."""
    lost = {}
    for route in before.routes:
        calls = [before.exchanges[ordinal].call for ordinal in route.ordinals]
        matches = [match[0].tool for call in calls if (match := after.router.match(call))]
        if calls and _is_served(before, route.tool) and not any(_is_served(after, tool) for tool in matches):
            why = after.verdict_of[matches[0]].explanation if matches else ""
            lost[line_of(route)] = why
    return lost


def weakened_routes(results: Sequence[Result], after: Shadow) -> dict[str, str]:
    """Those of whose calls in the run fewer are answered rightly now. A served route may refuse more."""
    calls, right_before, right_after = Counter[str](), Counter[str](), Counter[str]()
    for result in results:
        assert result.step
        if result.follows_reset:
            after.restart()
        step = after.play(result.step.exchange, result.step.exchange)
        if step.result != "knock-on":  # which is another route's loss
            line = result.endpoint.line
            calls[line] += 1
            right_before[line] += result.step.result == "agrees" and result.accepted
            right_after[line] += step.result == "agrees" and result.accepted
    return {
        line: f"Right for {right_after[line]} of {count(total, 'call')}, and before for {right_before[line]}."
        for line, total in calls.items()
        if right_after[line] < right_before[line]
    }


def _is_served(model: Model, tool: str) -> bool:
    return model.verdict_of[tool].served and bool(model.operations_of[tool])


def _measures(model: Model) -> dict[str, int]:
    served = [verdict for verdict in model.verdicts if _is_served(model, verdict.tool)]
    withheld = [verdict for verdict in model.verdicts if verdict.ordinals and not verdict.served]
    operations = [operation for operation in model.operations if not operation.assumption]
    return {
        "entities known": len(model.rows),
        "reads answered from the state": sum(not verdict.writes for verdict in served),
        "query parameters understood": sum(len(operation.address.query_schema()) for operation in operations),
        "writes served": sum(verdict.writes for verdict in served),
        "writes withheld": sum(verdict.writes for verdict in withheld),
        "rejections learned": sum(getattr(part, "answers", False) for part in parts_of(operations)),
    }
