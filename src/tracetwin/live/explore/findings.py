"""The differences of a run, grouped by cause and told in few words."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from tracetwin.core.messages import Answer, Refusal
from tracetwin.core.verdict import Difference
from tracetwin.gate.compare import first_unlike_element
from tracetwin.live.explore.drafts import is_graphql, starred
from tracetwin.live.explore.endpoints import is_accepted, signature
from tracetwin.live.explore.session import Result
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Blank, Json, quoted
from tracetwin.values.text import count

_SHOWN_CHARACTERS = 240
_SHOWN_DIFFERENCES = 4
_PARTICULARS = re.compile(r"""\w*\d\w*|'[^']*'|"[^"]*\"""")


@dataclass
class Finding:
    cause: str
    results: list[Result] = field(default_factory=list)

    @property
    def simplest(self) -> Result:
        return min(self.results, key=lambda result: (len(leading_to(result)), len(result.earlier)))


def causes_of(result: Result) -> list[str]:
    """What differences with one cause have in common. One that only follows from another has none."""
    step = result.step
    if step is None or step.result in ("agrees", "knock-on"):
        return []
    if step.answer.refusal:
        refusal = step.answer.refusal
        is_the_programs = bool(step.answer.provenance.get("overrides"))  # which gives reasons of its own
        return [f"refused: {_PARTICULARS.sub('', _reason(refusal)) if is_the_programs else refusal.code}"]
    if not result.accepted:
        return [signature(result.answer)]
    return [starred(step.differences[0].pointer) if step.differences else "unknown"]


def findings_in(results: Iterable[Result]) -> list[Finding]:
    """Wrong answers before refusals, wrong wording last, and the most frequent first."""
    found: dict[tuple[str, str], Finding] = {}
    for result in results:
        for cause in causes_of(result):
            # One wrong member is one finding, whichever routes show it.
            member = pointers.last_name(cause) if _is_in_a_member(result) else ""
            key = (result.endpoint.kind, member) if member else (result.endpoint.line, cause)
            found.setdefault(key, Finding(cause)).results.append(result)

    def order(finding: Finding) -> tuple[bool, bool, int]:
        first = finding.results[0]
        assert first.step
        is_wording = (
            min(first.answer.status, first.step.answer.status) >= 400 and not first.step.answer.refusal
        )
        return is_wording, finding.cause.startswith("refused"), -len(finding.results)

    return sorted(found.values(), key=order)


def _reason(refusal: Refusal) -> str:
    return refusal.message.partition(" The nearest")[0].partition(" With --infer")[0]


def _is_in_a_member(result: Result) -> bool:
    assert result.step
    first = next(iter(result.step.differences), None)
    has_both = first and not any(isinstance(side, Blank | list) for side in (first.recorded, first.served))
    return bool(
        result.accepted
        and first
        and has_both
        and first.pointer.startswith("/")
        and not result.endpoint.is_list
    )


def leading_to(result: Result) -> list[Result]:
    """The earlier writes that touched what a call names or shows, or what those writes named."""
    needed = {entity.key for entity in (*result.named, *result.shown)}
    found: list[Result] = []
    for write in reversed(result.earlier):
        touched = {entity.key for entity in (*write.named, *write.revealed)}
        if touched & needed:
            needed |= touched
            found.insert(0, write)
    return found


def report(
    findings: list[Finding], shorter: Mapping[Result, Result], most: int, prefix: str
) -> Iterator[str]:
    for finding in findings[:most]:
        result = finding.simplest
        writes = shorter[result].earlier if result in shorter else leading_to(result)
        result = shorter.get(result, result)
        assert result.step
        calls = count(len(finding.results), "call")
        yield f"{result.endpoint.line}: {calls}, such as #{prefix}{result.step.exchange.ordinal}"
        if len(writes) > 3:
            yield f"  after {count(len(writes) - 2, 'related write')}"
        yield from (f"  after {brief(write)}" for write in writes[-3 if len(writes) <= 3 else -2 :])
        yield f"  {brief(result)}"
        yield from (f"    {line}" for line in contrast(result))
    if len(findings) > most:
        yield f"And {len(findings) - most} more, which `check` lists for a folder."


def brief(result: Result) -> str:
    assert result.step
    call = result.step.exchange.call
    if is_graphql(result.endpoint.route):
        name, variables = result.endpoint.line.rpartition(" ")[2], pointers.get(call.body, "/variables")
        return f"{name} {shortened(variables)}".rstrip()
    return f"{str(call)[:_SHOWN_CHARACTERS]} {shortened(call.body)}".rstrip()


def contrast(result: Result, *, with_body: bool = True) -> Iterator[str]:
    """How the two answers differ. The scrubbed exchange is shown, so no secret is printed."""
    step = result.step
    assert step
    theirs, ours = step.exchange.answer, step.answer
    brief_answer = theirs if with_body else replace(theirs, body=ABSENT)
    if ours.refusal:
        yield f"app  {in_short(brief_answer)}"
        yield f"twin refuses: {_reason(ours.refusal)[:_SHOWN_CHARACTERS]}"
    elif theirs.status != ours.status or result.accepted != is_accepted(replace(step.exchange, answer=ours)):
        yield f"app  {in_short(brief_answer, 120 if result.accepted else _SHOWN_CHARACTERS)}"
        yield f"twin {in_short(ours, _SHOWN_CHARACTERS if result.accepted else 80)}"
    else:
        by_place = {starred(difference.pointer): difference for difference in reversed(step.differences)}
        differences = list(reversed(by_place.values()))
        yield from map(_told, differences[:_SHOWN_DIFFERENCES])
        if len(differences) > _SHOWN_DIFFERENCES:
            yield f"and {count(len(differences) - _SHOWN_DIFFERENCES, 'more place')}"


def in_short(answer: Answer, limit: int = _SHOWN_CHARACTERS) -> str:
    return f"{answer.status} {shortened(answer.body, limit)}".rstrip()


def _told(difference: Difference) -> str:
    theirs, ours, place = difference.recorded, difference.served, difference.pointer or "the body"
    if isinstance(theirs, list) and isinstance(ours, list) and len(quoted([theirs, ours], 200)) >= 200:
        first = first_unlike_element(difference, lambda _: True)
        lengths = f"{place}: app {count(len(theirs), 'element')}, twin {len(ours)}"
        return lengths if first is difference else f"{lengths}; first at {_told(first)}"
    return f"{place}: app {quoted(theirs, 160)}, twin {quoted(ours, 100)}"


def shortened(value: Json, limit: int = _SHOWN_CHARACTERS) -> str:
    if value is ABSENT:
        return ""
    return quoted(value if isinstance(value, Blank) else _without_blanks(value), limit)


def _without_blanks(value: Json) -> Json:
    """A secret is unknown in a scrubbed answer."""
    if isinstance(value, dict):
        return {name: _without_blanks(member) for name, member in value.items()}
    if isinstance(value, list):
        return list(map(_without_blanks, value))
    return "(a secret)" if isinstance(value, Blank) else value
