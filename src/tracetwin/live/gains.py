"""What a twin gained by more evidence, and what it lost."""

from tracetwin.core.parts import parts_of
from tracetwin.routes import line_of
from tracetwin.twin.model import Model


def gains(before: Model, after: Model) -> list[tuple[str, int, int]]:
    old, new = _measures(before), _measures(after)
    return [(what, old[what], new[what]) for what in old]


def lost_routes(before: Model, after: Model) -> list[str]:
    """The routes that were served and no longer are. Names may change, so calls tell which is which."""
    lost = []
    for route in before.routes:
        calls = [before.exchanges[ordinal].call for ordinal in route.ordinals]
        matches = [match[0].tool for call in calls if (match := after.router.match(call))]
        if calls and _is_served(before, route.tool) and not any(_is_served(after, tool) for tool in matches):
            why = after.verdict_of[matches[0]].explanation if matches else ""
            lost.append(f"{line_of(route)}: {why}".removesuffix(": "))
    return lost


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
