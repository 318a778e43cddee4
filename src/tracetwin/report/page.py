"""The page around the sections. It loads nothing, and its policy lets only its own script and style run."""

import base64
import hashlib
import re
from collections.abc import Mapping
from importlib.resources import files

from tracetwin.api import Twin
from tracetwin.report.entities import types_section
from tracetwin.report.markup import Markup, tag
from tracetwin.report.overview import omissions_section, overview
from tracetwin.report.review import Review
from tracetwin.report.routes import routes_section, to_do_section
from tracetwin.report.timeline import timeline_section
from tracetwin.twin.fidelity import Fidelity
from tracetwin.twin.model import Model

_CITATION = re.compile(r'href="#exchange-([0-9]{1,9})"')


def render_report(twin: Twin | Model, fidelity: Fidelity | None = None) -> str:
    review = Review(twin if isinstance(twin, Twin) else Twin(twin), fidelity)
    model = review.model
    sections = {
        "types": types_section(model),
        "next": to_do_section(review),
        "routes": routes_section(review),
    }
    cited = {int(ordinal) for content in sections.values() for ordinal in _CITATION.findall(content or "")}
    sections |= {"timeline": timeline_section(model, cited), "omissions": omissions_section(model)}
    return render_page(f"Twin of {model.origin}", overview(review), sections)


def render_page(title: str, top: Markup, sections: Mapping[str, Markup | None]) -> str:
    style, script = _asset("report.css"), _asset("report.js")
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("link", rel="icon", href="data:,"),
        tag("style", style),
    )
    body = tag(
        "body",
        _top_bar([id for id, content in sections.items() if content]),
        tag("main", tag("p", id="found", role="status"), top, sections.values()),
        tag("dialog", _close_button(), tag("div", id="peek"), aria_label="A recorded exchange"),
        tag("script", script),
    )
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _top_bar(section_ids: list[str]) -> Markup:
    return tag(
        "header",
        tag("a.brand", "tracetwin", href="#overview"),
        tag("nav", (tag("a", id.capitalize(), href=f"#{id}") for id in section_ids), aria_label="Sections"),
        tag("input", type="search", id="search", placeholder="Search (press /)", aria_label="Search"),
        tag("button", "◐", id="theme", type="button", aria_label="Switch between light and dark"),
    )


def _close_button() -> Markup:
    return tag("button", "Close", id="close", type="button")


def _asset(name: str) -> Markup:
    return Markup(files("tracetwin.report").joinpath(name).read_text(encoding="utf-8"))


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
