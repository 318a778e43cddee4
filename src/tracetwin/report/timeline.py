"""The recording: a chart with one lane for each type, and the exchanges in their order."""

from collections.abc import Collection

from tracetwin.core.messages import Exchange
from tracetwin.core.verdict import Verdict
from tracetwin.report.markup import Content, Markup, shortened, tag
from tracetwin.report.pieces import ALWAYS_LISTED, badge, pretty, request_line, section, text_block
from tracetwin.twin.model import Model
from tracetwin.twin.summary import tier_of
from tracetwin.values.clocks import Spelling
from tracetwin.values.data import UNKNOWN, Json

# Characters of all bodies together, so that a browser can open the report of the largest recording.
_BODY_BUDGET = 40_000_000
_MIN_BODY = 6000

_WIDTH, _LABEL_WIDTH, _LANE_HEIGHT = 1040, 170, 22
_CLOCK = Spelling("iso", 3, " ", " UTC")


def timeline_section(model: Model, cited: Collection[int]) -> Markup:
    verdict_at = {
        ordinal: model.verdict_of[route.tool] for route in model.routes for ordinal in route.ordinals
    }
    first = model.exchanges[:ALWAYS_LISTED]
    listed = [*first, *(exchange for exchange in model.exchanges[len(first) :] if exchange.ordinal in cited)]
    lead = "The recording, in order. Dots are reads, and bars are writes."
    if len(listed) < len(model.exchanges):
        lead += f" It lists the first {len(first):,} of {len(model.exchanges):,}, and those cited."
    room = max(_MIN_BODY, _BODY_BUDGET // (2 * len(listed) or 1))
    rows = (_exchange(model, exchange, verdict_at.get(exchange.ordinal), room) for exchange in listed)
    return section("timeline", "Timeline", lead, _chart(model, listed, verdict_at), tag("div.rows", rows))


def _chart(model: Model, listed: list[Exchange], verdict_at: dict[int, Verdict]) -> Markup:
    lanes: dict[str | None, int] = {}
    marks = []
    step = (_WIDTH - _LABEL_WIDTH) / max(len(listed), 1)
    for position, exchange in enumerate(listed):
        if verdict := verdict_at.get(exchange.ordinal):
            y = _middle_of(lanes.setdefault(verdict.type, len(lanes)))
            x = round(_LABEL_WIDTH + (position + 0.5) * step)
            marks.append(_mark(exchange, tier_of(model, verdict), x, y, writes=verdict.writes))
    labels = [
        (
            tag("text", shortened(type or "of no type", 22), x=0, y=_middle_of(lane) + 4),
            tag("path", d=f"M{_LABEL_WIDTH} {_middle_of(lane)}H{_WIDTH}"),
        )
        for type, lane in lanes.items()
    ]
    chart = tag("svg.lanes", labels, marks, viewBox=f"0 0 {_WIDTH} {len(lanes) * _LANE_HEIGHT}")
    return tag("div.card.picture", chart, aria_hidden="true")


def _middle_of(lane: int) -> int:
    return lane * _LANE_HEIGHT + _LANE_HEIGHT // 2


def _mark(exchange: Exchange, tier: str, x: int, y: int, *, writes: bool) -> Markup:
    shape = (
        tag("rect", x=x - 2, y=y - 9, width=4, height=18, rx=2) if writes else tag("circle", cx=x, cy=y, r=3)
    )
    title = tag("title", shortened(f"{exchange.ordinal}: {exchange.call}", 200))
    return tag(f"a.{tier}", title, shape, href=f"#exchange-{exchange.ordinal}", tabindex=-1)


def _exchange(model: Model, exchange: Exchange, verdict: Verdict | None, room: int) -> Markup:
    call, answer = exchange.call, exchange.answer
    writes = verdict is not None and verdict.writes
    summary = tag(
        "summary",
        tag("span.ordinal", exchange.ordinal),
        " ",
        request_line(call.method, call.target),
        " ",
        badge(tier_of(model, verdict)) if verdict and writes else None,
        tag("span.status" if answer.ok else "span.status.failed", answer.status or "none"),
    )
    inside = tag(
        "div.inside",
        tag(
            "p.faint",
            _CLOCK.spell(exchange.started),
            (" · ", tag("a", verdict.tool, href=f"#route-{verdict.tool}")) if verdict else None,
        ),
        _message("Sent", call.headers, call.body, room),
        _message("Answer", answer.headers, answer.body, room),
    )
    return tag(
        "details.write" if writes else "details.read",
        summary,
        inside,
        id=f"exchange-{exchange.ordinal}",
        data_find=f"is:exchange is:{'write' if writes else 'read'}",
        data_method=call.method,
    )


def _message(title: str, headers: dict[str, str], body: Json, room: int) -> Content:
    text = "(not kept by the recording)" if body is UNKNOWN else body if type(body) is str else pretty(body)
    if not (text or headers):
        return None
    head = "".join(f"{name}: {value}\n" for name, value in headers.items())
    cut = (
        tag("p.faint", f"{len(text) - room:,} more characters did not fit the page.")
        if len(text) > room
        else None
    )
    return (
        tag("h4", title),
        text_block(head, "pre.faint") if head else None,
        text_block(text[:room]) if text else None,
        cut,
    )
