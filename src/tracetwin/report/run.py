"""A run of rollouts as one page: its scores, its masks, and each transcript beside its diff."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from math import comb

from tracetwin.report.markup import Content, Markup, shortened, tag
from tracetwin.report.page import render_page
from tracetwin.report.pieces import facts, phrase, phrases, pretty, section, text_block
from tracetwin.tasks.rewards import Means
from tracetwin.tasks.rollouts import Rollout
from tracetwin.values.data import ABSENT, JsonObject, UnusableJsonError, loads
from tracetwin.values.text import count

# A browser must be able to open the page of a long run.
_MAX_TRANSCRIPTS = 1000
_MAX_K = 16
_COLOURS = {"passed": "state", "failed": "withheld", "masked": "recording"}
_STOPS = {
    "turn-limit": "It reached the limit of turns.",
    "length": "Its last reply was cut short.",
    "context": "It outgrew the model's context.",
}


def render_run(rollouts: Sequence[Rollout]) -> str:
    who = (rollouts[0].model or rollouts[0].policy) if rollouts else "no policy"
    sections = {
        "scores": _scores_section(rollouts),
        "masks": _masks_section(rollouts),
        "rollouts": _rollouts_section(rollouts),
    }
    return render_page(f"Run of {who}", _overview(who, rollouts), sections)


def pass_hat(rollouts: Iterable[Rollout]) -> dict[int, float]:
    """For each k, the chance that k attempts at a task all pass, over the tasks that have so many."""
    by_task: dict[str, list[bool]] = {}
    for rollout in rollouts:
        by_task.setdefault(rollout.task, []).append(_outcome(rollout) == "passed")
    chances = {}
    for k in range(1, min(max(map(len, by_task.values()), default=0), _MAX_K) + 1):
        shares = [
            comb(sum(passes), k) / comb(len(passes), k) for passes in by_task.values() if len(passes) >= k
        ]
        chances[k] = sum(shares) / len(shares)
    return chances


def _outcome(rollout: Rollout) -> str:
    return "masked" if rollout.mask else "passed" if rollout.graded == 1 else "failed"


def _means(rollouts: Sequence[Rollout]) -> Means:
    return Means.of([(rollout.graded, rollout.mask) for rollout in rollouts])


def _figure(mean: float | None) -> str:
    return "none" if mean is None else f"{mean:.3f}"


def _overview(who: str, rollouts: Sequence[Rollout]) -> Markup:
    totals = [count(len(rollouts), "rollout"), count(len({rollout.task for rollout in rollouts}), "task")]
    for name in ("prompt", "completion"):
        if tokens := sum(rollout.usage.get(f"{name}_tokens", 0) for rollout in rollouts):
            totals.append(count(tokens, f"{name} token"))
    means, tally = _means(rollouts), Counter(map(_outcome, rollouts))
    legend = [
        tag(f"button.{colour}", f"{tally[outcome]:,} {outcome}", data_search=f"is:{outcome}")
        for outcome, colour in _COLOURS.items()
    ]
    cards = [
        (
            means.with_masked_as_zero,
            " mean reward, with masked rollouts counted as 0",
            tag("div.legend", legend),
        ),
        (means.of_unmasked, " mean reward of the rollouts that are not masked", None),
    ]
    return tag(
        "section",
        tag("h1", tag("span.faint", "Run of "), who),
        tag("p.lead", " · ".join(totals)),
        tag(
            "div.columns",
            (
                tag("div.card", tag("p.score", tag("b", _figure(mean)), label), rest)
                for mean, label, rest in cards
            ),
        ),
        id="overview",
        data_group=True,
    )


def _scores_section(rollouts: Sequence[Rollout]) -> Markup:
    chances = [[f"pass^{k}", _bar(chance)] for k, chance in pass_hat(rollouts).items()]
    cards = [
        _by("Kind", lambda rollout: rollout.kind, rollouts),
        _by("Difficulty", lambda rollout: rollout.difficulty, rollouts),
        _table(["Attempts", "All pass"], chances),
    ]
    lead = "Masked rollouts count as 0. pass^k is the chance that k attempts at one task all pass."
    return section("scores", "Scores", lead, tag("div.columns.wide", cards))


def _by(title: str, label_of: Callable[[Rollout], str], rollouts: Sequence[Rollout]) -> Markup:
    groups: dict[str, list[Rollout]] = {}
    for rollout in rollouts:
        groups.setdefault(label_of(rollout) or "not given", []).append(rollout)
    rows: list[list[Content]] = [
        [
            shortened(label, 60),
            _bar(_means(group).with_masked_as_zero or 0),
            _figure(_means(group).of_unmasked),
            len(group),
            sum(rollout.mask for rollout in group),
        ]
        for label, group in sorted(groups.items())
    ]
    return _table([title, "Reward", "Unmasked", "Rollouts", "Masked"], rows)


def _bar(share: float) -> Markup:
    return tag("span.bar", tag("meter", value=round(share, 3), aria_hidden="true"), _figure(share))


def _table(headings: Sequence[str], rows: Iterable[Sequence[Content]]) -> Markup:
    head = tag("tr", (tag("th", heading) for heading in headings))
    body = (tag("tr", (tag("td", cell) for cell in row)) for row in rows)
    return tag("div.card.scrolls", tag("table", tag("thead", head), tag("tbody", body)))


def _masks_section(rollouts: Sequence[Rollout]) -> Markup | None:
    masked: Counter[tuple[str, str]] = Counter()
    examples: dict[tuple[str, str], str] = {}
    for rollout in rollouts:
        refusals = {
            (entry.refusal.code, entry.tool or ""): entry.refusal.message
            for entry in rollout.log
            if entry.unanswered and entry.refusal
        }
        masked.update(refusals.keys())
        examples = refusals | examples
    if not masked:
        return None
    rows: list[list[Content]] = [
        [tag("code", code), tag("code", tool) if tool else None, number, phrase(examples[code, tool])]
        for (code, tool), number in masked.most_common()
    ]
    lead = "The calls that the twin could not answer. Each kept to its tool's schema."
    return section(
        "masks", "Masks by cause", lead, _table(["Cause", "Tool", "Rollouts", "For example"], rows)
    )


def _rollouts_section(rollouts: Sequence[Rollout]) -> Markup:
    listed = sorted(
        rollouts, key=lambda rollout: (_outcome(rollout) == "passed", rollout.task, rollout.attempt)
    )
    lead = "Those that did not pass come first. Open one for its transcript, beside what it changed."
    if len(listed) > _MAX_TRANSCRIPTS:
        lead += f" The page holds {_MAX_TRANSCRIPTS:,} of {len(listed):,}, and the results file all."
    return section("rollouts", "Rollouts", lead, tag("div.rows", map(_rollout, listed[:_MAX_TRANSCRIPTS])))


def _rollout(rollout: Rollout) -> Markup:
    outcome = _outcome(rollout)
    summary = tag(
        "summary",
        tag("span.instruction", shortened(rollout.instruction or rollout.task, 160)),
        " ",
        tag("span.faint.aside", shortened(f"{rollout.kind} {rollout.difficulty}", 30)),
        " ",
        tag(f"span.badge.{_COLOURS[outcome]}", outcome),
    )
    grade: dict[str, Content] = {
        "Task": (tag("code", rollout.task), f" attempt {rollout.attempt}"),
        "Score": f"{rollout.graded:g}"
        + ("" if rollout.partial is None else f", partial credit {rollout.partial:.2f}"),
        "Ended": _STOPS.get(rollout.stop),
        "Missing": phrases(rollout.missing),
        "Extra": phrases(rollout.extra),
        "Unanswered": phrases(
            entry.refusal.message for entry in rollout.log if entry.unanswered and entry.refusal
        ),
    }
    inside = tag(
        "div.inside.beside",
        tag("div.transcript", map(_message, rollout.messages) if rollout.messages else _calls(rollout)),
        tag("div.changes", facts(grade), tag("h4", "Diff"), _diff(rollout.diff)),
    )
    return tag("details", summary, inside, data_find=f"is:{outcome}")


def _message(message: JsonObject) -> Content:
    role, content = str(message.get("role")), str(message.get("content") or "")
    calls = [call["function"] for call in message.get("tool_calls", ())]
    return (
        tag("h4", "Result" if role == "tool" else role.capitalize()),
        text_block(str(message["reasoning_content"]), "pre.faint")
        if "reasoning_content" in message
        else None,
        text_block(_indented(content) if role == "tool" else content, limit=600) if content else None,
        [text_block(f"{call['name']} {call['arguments']}", "pre.call") for call in calls],
    )


def _calls(rollout: Rollout) -> Content:
    """A policy of the user's own leaves no messages, only the log."""
    lines = [
        f"{entry.status} {entry.method} {entry.target or entry.tool} {pretty(entry.body or ABSENT)}"
        for entry in rollout.log
    ]
    reply = None if rollout.answer is None else (tag("h4", "Reply"), text_block(pretty(rollout.answer)))
    return (
        tag("h4", count(len(lines), "call")),
        [text_block(line.rstrip(), "pre.call") for line in lines],
        reply,
    )


def _indented(text: str) -> str:
    try:
        return pretty(loads(text))
    except UnusableJsonError:
        return text


def _diff(changes: Sequence[JsonObject] | None) -> Content:
    if not changes:
        return tag("p.faint", "Not kept by this file." if changes is None else "Nothing changed.")
    return [text_block(pretty(change), limit=1200) for change in changes]
