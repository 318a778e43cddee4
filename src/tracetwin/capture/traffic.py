"""Telling an API's calls from the rest of a browser's traffic, by standard headers and media types alone."""

import re

from tracetwin.capture.bodies import media_type

PAGES = "pages"
ASSETS = "assets"

_MEDIA = re.compile(r"(image|font|audio|video)/.*|text/css|application/(wasm|pdf|manifest\+json|.*font.*)")
_SCRIPT = re.compile(r".*/(x-)?(java|ecma)script")
_PAGE = re.compile(r"text/html|application/xhtml\+xml")
_ASSET_PATH = re.compile(
    r"\.([cm]?js|css|map|png|jpe?g|gif|svg|ico|webp|avif|woff2?|[ot]tf|eot|mp[34]|webm|wasm)\Z", re.I
)
_JSON_ASSET_PATH = re.compile(r"\.(([cm]?js|css)\.map|webmanifest)\Z", re.I)


def is_plain_asset(path: str, content_type: str) -> bool:
    """Whether a read is an asset whatever its body holds, so that the body need not be decoded."""
    return bool(_MEDIA.fullmatch(media_type(content_type)) or _JSON_ASSET_PATH.search(path))


def is_navigation(request_headers: dict[str, str]) -> bool:
    if destination := request_headers.get("sec-fetch-dest"):
        return destination in ("document", "frame", "iframe")
    return request_headers.get("accept", "").startswith("text/html,application/xhtml")


def page_or_asset(path: str, request_headers: dict[str, str], status: int, content_type: str) -> str | None:
    """What a read that was not answered with JSON is, unless it is an API call all the same."""
    if is_navigation(request_headers):
        return PAGES
    if request_headers.get("sec-fetch-dest", "empty") != "empty" or _ASSET_PATH.search(path):
        return ASSETS
    if status >= 400 or status in (301, 302, 303, 307, 308):
        return None  # many APIs leave their errors and redirects to the framework's HTML
    if _PAGE.fullmatch(media_type(content_type)):
        return PAGES
    return ASSETS if _SCRIPT.fullmatch(media_type(content_type)) else None
