"""HTML that is safe by construction: every string is escaped, unless `tag` made it."""

from collections.abc import Iterable
from html import escape
from typing import TypeAlias

from tracetwin.values.text import printable


class Markup(str):
    """Text that is HTML already."""


Content: TypeAlias = "str | int | Iterable[Content] | None"

_VOID = frozenset({"input", "link", "meta"})


def tag(selector: str, /, *content: Content, **attributes: str | float | bool | None) -> Markup:
    """An element, such as `tag("a.chip", "text", href="#top", aria_label="Top")`."""
    name, *classes = selector.split(".")
    spelled = "".join(
        f' {key.replace("_", "-")}="{"" if value is True else escape(printable(str(value)))}"'
        for key, value in ({"class": " ".join(classes) or None} | attributes).items()
        if value is not None and value is not False
    )
    return Markup(f"<{name}{spelled}>" + ("" if name in _VOID else f"{_html(content)}</{name}>"))


def _html(content: Content) -> str:
    if isinstance(content, Markup):
        return content
    if isinstance(content, str | int):
        # A character that turns the writing direction could make recorded text read as something else.
        return escape("\n".join(map(printable, str(content).split("\n"))), quote=False)
    return "".join(map(_html, content or ()))


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
