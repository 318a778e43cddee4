"""Shrinking a difference: its call again from the seed, after as few of the earlier writes as will do."""

from collections.abc import Sequence

from tracetwin.live.explore.drafts import Draft, put, slots_of, starred
from tracetwin.live.explore.entities import Entity, Key
from tracetwin.live.explore.findings import causes_of, findings_in, leading_to
from tracetwin.live.explore.session import Result, Session
from tracetwin.values.data import as_text

_MOST_FINDINGS = 8
_MOST_WRITES = 6  # more are too dear to try without each


def shrink(session: Session, shorter: dict[Result, Result]) -> None:
    """Fills `shorter` with each difference that it could shrink, and the result after the fewest writes."""
    long_ones = [f.simplest for f in findings_in(session.results) if not f.cause.startswith("refused")]
    for result in [result for result in long_ones if result.earlier and leading_to(result)][:_MOST_FINDINGS]:
        writes = leading_to(result)
        if len(writes) > _MOST_WRITES:
            continue
        for left_out in reversed(writes):
            fewer = [write for write in writes if write is not left_out]
            if not _needs(left_out, [*fewer, result]) and (again := _repeat(session, fewer, result)):
                writes, shorter[result] = fewer, again
        if (
            result not in shorter
            and len(writes) < len(result.earlier)
            and (again := _repeat(session, writes, result))
        ):
            shorter[result] = again


def _needs(write: Result, later: Sequence[Result]) -> bool:
    made = {entity.key for entity in write.revealed}
    return any(entity.key in made for result in later for entity in result.named)


def _repeat(session: Session, writes: Sequence[Result], last: Result) -> Result | None:
    """The last call's result after these writes alone, if it differs as it did."""
    session.restart()
    renamed: dict[Key, Entity] = {}
    for earlier in writes:
        again = session.send(earlier.endpoint, _translated(earlier, renamed))
        renamed |= {old.key: new for old, new in zip(earlier.revealed, again.revealed, strict=False)}
    again = session.send(last.endpoint, _translated(last, renamed))
    return again if causes_of(again) == causes_of(last) else None


def _translated(result: Result, renamed: dict[Key, Entity]) -> Draft:
    draft = result.draft
    for slot, value in slots_of(result.endpoint.route, result.draft):
        reference = result.endpoint.references.get(starred(slot))
        for old in result.named if reference else ():
            assert reference
            if old.key in renamed and (old.key.kind, as_text(old.value(reference.member))) == (
                reference.kind,
                as_text(value),
            ):
                new = renamed[old.key].value(reference.member)
                draft = put(draft, slot, as_text(new) if isinstance(value, str) else new)
    return draft
