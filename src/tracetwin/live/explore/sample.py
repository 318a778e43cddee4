"""A fresh sample: random sequences that are judged and not stored, so no repair can be fitted to them."""

from contextlib import suppress
from datetime import UTC, datetime
from random import Random

from tracetwin.live.explore.binding import Binder
from tracetwin.live.explore.crawl import Crawler
from tracetwin.live.explore.runs import Run, conduct, tidy
from tracetwin.live.explore.session import Result, Session, SpentError
from tracetwin.live.explore.trials import Trials
from tracetwin.live.explore.walks import Walker
from tracetwin.live.explore.writing import Writer
from tracetwin.twin.fidelity import Fidelity, Outcome, Tally
from tracetwin.twin.sources import Progress
from tracetwin.values.text import count

_SEQUENCE = 20  # calls; about what one test or task makes
_MOST_IDLE_STEPS = 200


def take_sample(session: Session, progress: Progress, digest: str) -> tuple[Run, Fidelity | None]:
    writer, crawled = Writer(Binder(session, Random())), 0

    def sample() -> None:
        nonlocal crawled
        session.max_calls = session.limits.max_calls // 2
        with suppress(SpentError):
            Crawler(writer.binder).run()
        session.max_calls, crawled = session.limits.max_calls, len(session.results)
        walker, idle = Walker(Trials(writer)), 0
        while idle < _MOST_IDLE_STEPS:
            progress("Sampling", calls := session.client.calls, session.limits.max_calls)
            if len(session.sequence) >= _SEQUENCE and session.limits.reset and session.calls_left > 0:
                tidy(writer)
            walker.step()
            idle = idle + 1 if calls == session.client.calls else 0

    run = conduct(writer, sample)
    results = run.results[crawled:]
    if run.halted or not results:
        return run, None
    by_route: dict[str, list[Outcome]] = {}
    for result in sorted(results, key=lambda result: result.endpoint.line):
        by_route.setdefault(result.endpoint.line, []).append(outcome_of(result))
    routes = {line: Tally.of(outcomes) for line, outcomes in by_route.items()}
    today = datetime.now(UTC).date().isoformat()
    return run, Fidelity(
        digest, today, Tally.of(map(outcome_of, results)), _coverage(session, results), routes
    )


def outcome_of(result: Result) -> Outcome:
    """Two rejections are alike, whatever their words. A refusal with 501 is no rejection."""
    step = result.step
    assert step
    both_reject = result.answer.status >= 400 and 400 <= step.answer.status < 500
    if step.result == "agrees" or both_reject:
        return "faithful"
    blames_the_caller = step.answer.refusal is not None and step.answer.status < 500
    was_refused = any(write.step and write.step.answer.refusal for write in (*result.earlier, result))
    return "refused" if was_refused and not blames_the_caller else "misleading"


def _coverage(session: Session, results: list[Result]) -> str:
    known = {endpoint.line for endpoint in session.guide.usable()}
    reached = {result.endpoint.line for result in results}
    writes = sum(not result.endpoint.reads for result in results)
    rejected = sum(not result.accepted for result in results)
    aimed = "" if session.limits.reset or not writes else ", only to entities that it made"
    return (
        f"Known calls with other values, in random sequences, to {len(reached)} of the "
        f"{count(len(known), 'route')} that the recordings and transcripts show: "
        f"{count(len(results) - writes, 'read')} and {count(writes, 'write')}{aimed}. "
        f"The application rejected {rejected}. Other routes and rare conditions are not covered."
    )
