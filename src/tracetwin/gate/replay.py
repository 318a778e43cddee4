"""The one judge: it plays a capture to the operations, and edits none of them.

The state is kept in step with the history, so each read tests only the operations that it depends on.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from tracetwin.core.evidence import History
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Operation
from tracetwin.core.schema import Schema
from tracetwin.gate.findings import Finding
from tracetwin.gate.playback import Playback, Written
from tracetwin.gate.reads import check_read
from tracetwin.gate.writes import check_write

_MAX_ROUNDS = 5


def replay(
    schema: Schema,
    operations: Sequence[Operation],
    history: History,
    amended: Callable[[Finding], Operation | None],
) -> list[Finding]:
    """What the capture shows of each operation.

    Writes that take the same calls are rivals, and the first is played. One that fails gives way to the next,
    and what `amended` proposes in its place joins them last.
    """
    failed: list[Finding] = []
    groups = _rivals(operations)
    for rounds_left in reversed(range(_MAX_ROUNDS)):
        playback = Playback(schema, [rivals[0] for rivals in groups], history)
        for exchange in history.exchanges:
            _play(playback, exchange)
        beaten = []
        for rivals in groups if rounds_left else ():
            finding = playback.findings[id(rivals[0])]
            if successors := _successors(finding, rivals[1:], amended):
                rivals[:] = successors
                beaten.append(finding)
        if not beaten:
            break
        failed += [replace(finding, is_beaten=True) for finding in beaten]
    return [*failed, *playback.findings.values()]


def _successors(
    finding: Finding, rivals: list[Operation], amended: Callable[[Finding], Operation | None]
) -> list[Operation]:
    if not (finding.operation.writes and finding.failed):
        return []
    amendment = [operation for operation in [amended(finding)] if operation]
    # One that is nearly always right gives way only to its own amendment.
    if finding.calls and not finding.objections:
        return amendment and [*amendment, *rivals]
    return [*rivals, *amendment]


def _rivals(operations: Sequence[Operation]) -> list[list[Operation]]:
    groups: dict[object, list[Operation]] = {}
    for operation in operations:
        takes = (operation.tool, repr(operation.when)) if operation.writes else id(operation)
        groups.setdefault(takes, []).append(operation)
    return list(groups.values())


def _play(playback: Playback, exchange: Exchange) -> None:
    history, ordinal = playback.history, exchange.ordinal
    if ordinal in history.starts:
        playback.start_at(ordinal)
    aimed_at = {target.key for target in history.targets.get(ordinal, ())}
    for key in aimed_at:
        playback.side_effects.withdraw(key)
    if ordinal not in history.targets and ordinal not in history.overlapped:
        for sighting in playback.shown_by(ordinal):
            playback.side_effects.check(sighting, history.before[ordinal].row(sighting.type, sighting.key))
    written: Written = set()
    if operations := playback.by_tool.get(history.tools[ordinal]):
        if not operations[0].writes:
            check_read(playback, exchange)
        elif exchange.succeeded:
            written = check_write(playback, exchange)
    for type, key in history.changed.get(ordinal, ()):
        if (type, key) not in written:
            playback.follow_history(ordinal, type, key, whole=key in aimed_at)
