"""Which episode a request is for, and which part of the server answers it.

/...                       the default episode: its routes, /mcp, the card and /agentenv
/_twin/...                 its controls, and /_twin/episodes to create and list the others
/_twin/episode/KEY/...     an episode as its agent sees it: its routes and /mcp
/_twin/control/KEY/...     its controls, card, /agentenv and /mcp
"""

import hmac
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Protocol
from urllib.parse import urlsplit

from tracetwin.api import Twin
from tracetwin.capture.compression import decompressed
from tracetwin.core.errors import TracetwinError
from tracetwin.engine.episode import Episode
from tracetwin.engine.log import Entry
from tracetwin.serve.access import Access, preflight, share
from tracetwin.serve.application import answer_route
from tracetwin.serve.controls import Order, control, manage_episodes
from tracetwin.serve.data_plane import CARD_PATH, MCP_PATH, RPC_PATH, answer_rpc, card
from tracetwin.serve.links import Links
from tracetwin.serve.mcp import Mcp
from tracetwin.serve.registry import AGENT_PREFIX, CONTROL_PREFIX, Hosted, Registry
from tracetwin.serve.settings import Settings
from tracetwin.serve.wire import Later, Rejection, Request, Response, json_response, require_method
from tracetwin.values.data import UnusableJsonError
from tracetwin.values.limits import KIB, MAX_REQUEST_BYTES, MAX_STATE_BYTES, MAX_TARGET_BYTES, MIB

Watch = Callable[[int, Entry], None]  # is told of each call, with its episode's id


class Onward(Protocol):
    """Where calls to the application's routes may go when the twin cannot answer them."""

    def takes(self, episode: Episode, request: Request, entry: Entry) -> bool: ...

    def send(self, episode: Episode, request: Request, entry: Entry, path: str, base: str) -> Response: ...

    def mark(self, response: Response) -> None: ...


_RESERVED = "/_twin"
_EPISODES_PATH = "/_twin/episodes"
_NOT_THE_APPLICATIONS = (_RESERVED, RPC_PATH, CARD_PATH)
_BODILESS = (204, 205, 304)
_LARGE_BODY_BYTES = 64 * KIB  # a body of many small values takes about a millisecond for each KiB

# A state document of the largest size, in base64, and the message around it.
_MAX_DOCUMENT_REQUEST_BYTES = MAX_STATE_BYTES * 4 // 3 + MIB


class Site:
    """`start` makes an episode, as `Twin.episode` does."""

    def __init__(
        self,
        start: Callable[..., Episode],
        settings: Settings | None = None,
        watch: Watch | None = None,
        onward: Onward | None = None,
    ) -> None:
        self.settings = settings = settings or Settings()
        self.default = Hosted(0, start())
        self.registry = Registry(settings.max_episodes, settings.idle_seconds)
        self.mcp = Mcp(settings.name, self.default.episode._tools)
        self._twin = Twin(self.default.episode._model)
        self._start, self._watch, self._onward = start, watch, onward
        public = urlsplit(settings.public_url or "")
        self._access = Access([*settings.allowed_hosts, public.hostname or ""], settings.allowed_origins)

    @classmethod
    def of(cls, episode: Episode, settings: Settings | None = None, watch: Watch | None = None) -> "Site":
        """A site for one episode that already exists."""
        return cls(lambda **_: episode, replace(settings or Settings(), max_episodes=0), watch)

    def body_limit(self, path: str) -> int:
        for_operator = path.startswith(_RESERVED) and not path.startswith(AGENT_PREFIX)
        return _MAX_DOCUMENT_REQUEST_BYTES if for_operator or path == RPC_PATH else MAX_REQUEST_BYTES

    def handle(self, request: Request) -> Response | Later:
        try:
            self._access.check(request)
        except Rejection as rejection:
            return _finished(request, rejection.response(), None)
        origin = request.headers.get("origin")
        try:
            if request.body and "content-encoding" in request.headers:
                self._decompress(request)
            self._check_form(request)
            outcome = (origin and preflight(request)) or self._route(request)
        except (Rejection, TracetwinError) as error:
            outcome = _rejected(error)
        if isinstance(outcome, Response):
            return _finished(request, outcome, origin)
        return lambda: _finished(request, _waited_for(outcome), origin)

    def _check_form(self, request: Request) -> None:
        if len(request.path) + len(request.query) > MAX_TARGET_BYTES:
            raise Rejection(414, "url-too-long", f"A URL may take at most {MAX_TARGET_BYTES // KIB} KiB.")
        if len(request.body) > MAX_REQUEST_BYTES and len(request.body) > self.body_limit(request.path):
            message = f"A request to this path may carry at most {self.body_limit(request.path) // MIB} MiB."
            raise Rejection(413, "request-too-large", message)

    def _decompress(self, request: Request) -> None:
        encoding, limit = request.headers.pop("content-encoding"), self.body_limit(request.path)
        try:
            if len(request.body) <= limit:
                request.body = decompressed(encoding, request.body, limit)
        except UnusableJsonError as error:
            raise Rejection(415, "encoded-body", f"The body cannot be read: {error}.") from None

    def _route(self, request: Request) -> Response | Later:
        path = request.path
        if not path.startswith(_NOT_THE_APPLICATIONS):
            return self._for_agent(request, self.default, path)
        if path.startswith((AGENT_PREFIX, CONTROL_PREFIX)):
            prefix = "/".join(path.split("/", 4)[:4])
            hosted, rest = self.registry.find(prefix), path.removeprefix(prefix)
            if prefix == hosted.control_prefix:
                return self._for_operator(request, hosted, rest)
            if rest in (RPC_PATH, CARD_PATH) or _is_reserved(rest):
                raise Rejection(404, "no-control", "An agent's URL has no controls.")
            return self._for_agent(request, hosted, rest or "/")
        if path == _EPISODES_PATH:
            self._require_token(request)
            return _now_or_later(
                request, partial(manage_episodes, self._order(request, self.default), self._start)
            )
        if path == CARD_PATH:
            return self._for_operator(request, self.default, path)
        if path == RPC_PATH or _is_reserved(path):
            rest = path.removeprefix(_RESERVED)
            is_open = self.settings.loopback or self.settings.open_data_plane
            if not is_open or rest.rstrip("/") == "/fork":  # a fork is a new episode
                self._require_token(request)
            return self._for_operator(request, self.default, rest)
        return self._for_agent(request, self.default, path)

    def _for_agent(self, request: Request, hosted: Hosted, path: str) -> Response | Later:
        episode = hosted.episode
        links = Links(episode._model.origin, self._origin(request), hosted.agent_prefix)
        if path == MCP_PATH:
            require_method(request, "POST")
        if len(request.body) <= _LARGE_BODY_BYTES:
            return self._delivered(hosted, request, path, *self._call(request, path, links, episode))

        def aside() -> Response:
            answered = episode._aside(partial(self._call, request, path, links))
            outcome = self._delivered(hosted, request, path, *answered)
            return outcome if isinstance(outcome, Response) else outcome()

        return aside

    def _call(
        self, request: Request, path: str, links: Links, episode: Episode
    ) -> tuple[Response, list[Entry]]:
        """The response, and what it added to the log if anybody asks."""
        logged = episode._log.length
        if path == MCP_PATH:
            response = self.mcp.handle(episode, request.body, request.headers, links)
        else:
            response = answer_route(episode, request, path, links)
        return response, episode._log.entries(logged) if self._watch or self._onward else []

    def _delivered(
        self, hosted: Hosted, request: Request, path: str, response: Response, entries: list[Entry]
    ) -> Response | Later:
        if self._watch:
            for entry in entries:
                self._watch(hosted.id, entry)
        if self._onward:
            # A tool call carries no credentials for the application.
            if path != MCP_PATH and entries and self._onward.takes(hosted.episode, request, entries[-1]):
                base = self._origin(request) + hosted.agent_prefix
                return partial(self._onward.send, hosted.episode, request, entries[-1], path, base)
            self._onward.mark(response)
        return response

    def _for_operator(self, request: Request, hosted: Hosted, path: str) -> Response | Later:
        if path == MCP_PATH:  # the card promises it beside the data plane
            return self._for_agent(request, hosted, path)
        if path == CARD_PATH:
            require_method(request, "GET")
            return json_response(card(self.settings.name))
        if path == RPC_PATH:
            require_method(request, "POST")
            return partial(answer_rpc, hosted.episode, request.body, self.settings)
        return _now_or_later(request, partial(control, self._order(request, hosted), path.rstrip("/")))

    def _order(self, request: Request, hosted: Hosted) -> Order:
        return Order(request, self._origin(request), self.registry, hosted, self._twin)

    def _origin(self, request: Request) -> str:
        return self.settings.public_url or f"{request.scheme}://{request.headers['host']}"

    def _require_token(self, request: Request) -> None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(token.strip().encode(), self.settings.control_token.encode())
        if scheme.lower() != "bearer" or not matches:
            message = "Send the control token that `serve` printed, as `Authorization: Bearer TOKEN`."
            if request.path == RPC_PATH:
                message += " Off loopback, only --open-data-plane opens the data plane to all."
            raise Rejection(401, "control-token-needed", message, {"www-authenticate": "Bearer"})


def _is_reserved(path: str) -> bool:
    return path == _RESERVED or path.startswith(f"{_RESERVED}/")


def _now_or_later(request: Request, work: Later) -> Response | Later:
    return work if len(request.body) > _LARGE_BODY_BYTES else work()


def _rejected(error: Rejection | TracetwinError) -> Response:
    return (error if isinstance(error, Rejection) else Rejection(400, "bad-request", str(error))).response()


def _waited_for(later: Later) -> Response:
    try:
        return later()
    except (Rejection, TracetwinError) as error:
        return _rejected(error)


def _finished(request: Request, response: Response, origin: str | None) -> Response:
    response.headers["cache-control"] = "no-store"  # or a browser shows what a write or a reset has changed
    if origin:
        share(response, origin)
    if response.status not in (204, 304):
        response.headers["content-length"] = str(0 if response.status in _BODILESS else len(response.body))
    if request.method == "HEAD" or response.status in _BODILESS:
        response.body = b""
    return response
