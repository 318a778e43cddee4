"""The small things that several parts of the page show."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence

from tracetwin.core.messages import Exchange
from tracetwin.core.verdict import Verdict
from tracetwin.report.markup import Content, Markup, shortened, tag
from tracetwin.twin.model import Model
from tracetwin.twin.summary import with_shown_names
from tracetwin.values.data import ABSENT, Json

TIER_LABELS = {
    "state": "from the state",
    "inferred": "with --infer",
    "recording": "from the recording",
    "withheld": "withheld",
}

# A browser must be able to open the report of the largest recording. So it lists the first exchanges, and
# later ones only as far as some place cites them among its first.
ALWAYS_LISTED = 1000
_MAX_LINKED = 30
_NAMED_EXCHANGE = re.compile(r"\b[Ee]xchange ([0-9]{1,9})\b")
# A quotation that was cut short ends in an ellipsis.
_QUOTED = re.compile(r'("(?:[^"\\]|\\.)*?(?:"|…(?![^ .,])))')


def section(id: str, title: str, lead: str, *content: Content) -> Markup:
    return tag("section", tag("h2", title), tag("p.lead", lead), *content, id=id, data_group=True)


def badge(tier: str) -> Markup:
    return tag(f"span.badge.{tier}", TIER_LABELS[tier])


def request_line(method: str, target: str) -> Markup:
    return tag("span.line", tag("b.method", method), " ", tag("span.target", shortened(target, 300)))


def citations(ordinals: Sequence[int], shown: int = 12) -> list[Content]:
    """Links to some exchanges. All but the first few are behind a button."""
    links: list[Content] = [
        tag("a.cite", ordinal, href=f"#exchange-{ordinal}", aria_label=f"Exchange {ordinal}")
        if position < _MAX_LINKED or ordinal < ALWAYS_LISTED
        else f" {ordinal}"
        for position, ordinal in enumerate(ordinals)
    ]
    rest = links[shown:]
    return [*links[:shown], folded(f"and {len(rest):,} more", rest)] if len(rest) > 1 else links


def link_to(exchange: Exchange) -> Markup:
    return tag(
        "span.link", citations([exchange.ordinal]), request_line(exchange.call.method, exchange.call.target)
    )


def witness_of(model: Model, verdict: Verdict) -> Exchange | None:
    """The exchange that contradicts a route, or else the one that its explanation names."""
    if verdict.contradicted_by is not None:
        return model.exchanges[verdict.contradicted_by]
    named = _NAMED_EXCHANGE.search(_QUOTED.sub("", verdict.explanation))
    return model.exchanges[int(named[1])] if named and int(named[1]) < len(model.exchanges) else None


def phrase(text: str) -> list[Content]:
    """A description of a rule or a verdict, with the recorded text that it quotes set apart."""
    pieces = _QUOTED.split(with_shown_names(text))
    return [tag("code", piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def facts(rows: Mapping[str, Content]) -> Markup | None:
    """Named values, without those that are empty."""
    pairs = [(tag("dt", name), tag("dd", value)) for name, value in rows.items() if value]
    return tag("dl.facts", pairs) if pairs else None


def phrases(texts: Iterable[str]) -> Markup | None:
    items = [tag("li", phrase(text)) for text in texts]
    return tag("ul.phrases", items) if items else None


def text_block(text: str, selector: str = "pre", *, limit: int = 6000) -> Markup:
    """Its first part, and the rest behind a button."""
    rest = text[limit:]
    return tag(selector, text[:limit], folded(f"… {len(rest):,} more characters", rest) if rest else None)


def folded(label: str, content: Content) -> Content:
    return tag("button.more", label, type="button"), tag("span", content, hidden=True)


def pretty(value: Json) -> str:
    if value is ABSENT:
        return ""
    return json.dumps(value, ensure_ascii=False, indent=2, default=lambda blank: f"({blank.value})")
