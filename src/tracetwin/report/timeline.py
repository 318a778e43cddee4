"""The recording: a chart with one lane for each type, and the exchanges in their order."""

from collections.abc import Iterator

from tracetwin.core.messages import Exchange
from tracetwin.core.verdict import Verdict
from tracetwin.report.markup import Content, Markup, shortened, tag
from tracetwin.report.pieces import MAX_CITED, badge, pretty, request_line, section, witness_of
from tracetwin.twin.model import Model
from tracetwin.twin.summary import tier_of
from tracetwin.values.clocks import Spelling
from tracetwin.values.data import UNKNOWN, Json

# A browser must be able to open the report of the largest recording.
_MAX_UNCITED = 1000
_MAX_BODY = 6000

_WIDTH, _LABEL_WIDTH, _LANE_HEIGHT = 1040, 170, 22
_CLOCK = Spelling("iso", 3, " ", " UTC")


def timeline_section(model: Model) -> Markup:
    verdict_at = {n: model.verdict_of[route.tool] for route in model.routes for n in route.ordinals}
    cited = set(_cited(model))
    listed = [each for each in model.exchanges if each.ordinal < _MAX_UNCITED or each.ordinal in cited]
    lead = "The recording, in order. Dots are reads, and bars are writes."
    if len(listed) < len(model.exchanges):
        lead += f" It lists the first {_MAX_UNCITED:,} of {len(model.exchanges):,}, and those cited."
    rows = (_exchange(model, each, verdict_at.get(each.ordinal)) for each in listed)
    return section("timeline", "Timeline", lead, _chart(model, listed, verdict_at), tag("div.rows", rows))


def _cited(model: Model) -> Iterator[int]:
    for verdict in model.verdicts:
        yield from verdict.ordinals[:MAX_CITED]
        yield from verdict.checked_record_ordinals[:MAX_CITED]
        if witness := witness_of(model, verdict):
            yield witness.ordinal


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


def _exchange(model: Model, exchange: Exchange, verdict: Verdict | None) -> Markup:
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
        _message("Sent", call.headers, call.body),
        _message("Answer", answer.headers, answer.body),
    )
    return tag(
        "details.write" if writes else "details.read",
        summary,
        inside,
        id=f"exchange-{exchange.ordinal}",
        data_find=f"is:exchange is:{'write' if writes else 'read'}",
    )


def _message(title: str, headers: dict[str, str], body: Json) -> Content:
    text = "(not kept by the recording)" if body is UNKNOWN else body if type(body) is str else pretty(body)
    if not (text or headers):
        return None
    head = "".join(f"{name}: {value}\n" for name, value in headers.items())
    cut = len(text) - _MAX_BODY
    ending = tag("span.faint", f"\n… and {cut:,} more characters") if cut > 0 else None
    return tag("h4", title), tag(
        "pre", tag("span.faint", shortened(head, _MAX_BODY)), text[:_MAX_BODY], ending
    )
