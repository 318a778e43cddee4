"""Findings as text, for a person or a coding agent."""

from collections.abc import Iterator

from tracetwin.values.data import JsonObject
from tracetwin.values.text import count

_MAX_FINDINGS = 40
_MAX_EXAMPLES = 2
_MAX_LABELS = 8
_RESULTS = {
    "agrees": "agree",
    "differs": "differ",
    "refused": "refused",
    "knock-on": "differ after a missed write",
    "unchecked": "not checked",
}


def describe(report: JsonObject) -> Iterator[str]:
    """The lines for what `Findings.to_json` gives."""
    findings = report["findings"]
    for finding in findings[:_MAX_FINDINGS]:
        yield f"{finding['kind']}: {finding['summary']}"
        yield from _examples(finding["examples"])
    if len(findings) > _MAX_FINDINGS:
        yield f"And {count(len(findings) - _MAX_FINDINGS, 'more cause')}, which --json lists."
    for heading, routes in report["notes"].items():
        yield f"note: {heading}: {', '.join(routes)}"
    if not findings:
        yield "No handler crashed on varied calls, repeated a renamed text, or used outside state."
    yield totals(report)


def totals(report: JsonObject) -> str:
    counts = report["counts"]
    results = [
        f"{number:,} {_RESULTS[result]}" for result, number in counts.items() if number or result == "agrees"
    ]
    left = f"{count(len(report['findings']), 'cause')} to mend" if report["findings"] else "Nothing to mend"
    return f"{count(sum(counts.values()), 'exchange')}: {', '.join(results)}. {left}."


def _examples(examples: list[JsonObject]) -> Iterator[str]:
    """The first, and the first of another handler. The rest are only named."""
    by_handler: dict[object, JsonObject] = {}
    for example in examples:
        by_handler.setdefault(tuple(example["lines"][:1]), example)
    shown = list(by_handler.values())[:_MAX_EXAMPLES]
    for example in shown:
        label = f"#{example['exchange']} " if example["exchange"] else ""
        lines = f"  ({'; '.join(example['lines'])})" if example["lines"] else ""
        yield f"    {label}{example['call']}{lines}"
        if example["detail"]:
            yield f"        {example['detail']}"
    named = {example["exchange"] for example in shown}
    if rest := [
        label for label in dict.fromkeys(example["exchange"] for example in examples) if label not in named
    ]:
        more = f" and {len(rest) - _MAX_LABELS} more" if len(rest) > _MAX_LABELS else ""
        yield f"    also #{', #'.join(rest[:_MAX_LABELS])}{more}"
