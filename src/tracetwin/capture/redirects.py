"""Redirects that only add or remove a trailing slash. They show a habit of the framework, and no route."""

from urllib.parse import urljoin, urlsplit

from tracetwin.capture.urls import origin_of
from tracetwin.core.messages import Answer, Call, SlashRedirect, may_write


def with_other_ending(path: str) -> str:
    return path.removesuffix("/") if path.endswith("/") else f"{path}/"


def slash_redirect(origin: str, call: Call, answer: Answer) -> SlashRedirect | None:
    # A form that is answered 302 or 303 has done its work.
    statuses = (301, 307, 308) if may_write(call.method) else (301, 302, 307, 308)
    if answer.status not in statuses or not (location := answer.headers.get("location")):
        return None
    try:
        url = urljoin(origin + call.path, location)
    except ValueError:
        return None
    if origin_of(url) != origin or urlsplit(url).path != with_other_ending(call.path):
        return None
    return SlashRedirect(call.method, not call.path.endswith("/"), answer.status, "://" in location[:8])
