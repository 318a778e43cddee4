"""Keeping credentials out of a HAR while it is being recorded."""

import base64
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit, urlunsplit

from tracetwin.capture.bodies import decode_body, decode_text, encode_body, guard_header
from tracetwin.capture.contents import declared_type
from tracetwin.capture.cookies import session_cookies, split_cookies
from tracetwin.capture.forms import nest
from tracetwin.capture.headers import answer_headers, call_headers, joined
from tracetwin.capture.members import number_at, object_at, pairs_at, text_at
from tracetwin.capture.scrubbing.credentials import UnscrubbedCapture, credentials_of
from tracetwin.capture.scrubbing.names import is_credential_header
from tracetwin.capture.scrubbing.scrubber import Scrubber
from tracetwin.core.messages import Answer, Call, Exchange
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, clone
from tracetwin.values.text import format_query, parse_query


class CredentialStripper:
    """Strips the entries of one recording, in order, so that a secret has one stand-in in all of them."""

    def __init__(self, *, add: Sequence[str] = (), keep: Sequence[str] = ()) -> None:
        self._scrubber = Scrubber(add=add, keep=keep)

    def strip(self, entry: JsonObject) -> JsonObject:
        """A copy without credential headers and cookies, and with stand-ins in its URL and bodies."""
        return self.strip_and_read(entry)[0]

    def strip_and_read(self, entry: JsonObject) -> tuple[JsonObject, Exchange]:
        """The stripped entry, and the exchange that it holds."""
        stripped: JsonObject = clone(entry)
        request, response = object_at(stripped, "request"), object_at(stripped, "response")
        posted, content = object_at(request, "postData"), object_at(response, "content")
        sent_headers = joined(pairs_at(request, "headers"))
        sent_type = declared_type(posted, sent_headers)
        headers = joined(pairs_at(response, "headers"))
        content_type, meant = declared_type(content, headers), answer_headers(headers.items())
        url = urlsplit(text_at(request, "url"))

        call = Call(
            text_at(request, "method"),
            url.path,
            parse_query(url.query),
            _body(posted, sent_type),
            call_headers(sent_headers.items()),
        )
        headers = meant | session_cookies(call, pairs_at(response, "headers"))
        answer = Answer(
            int(number_at(response, "status")), _body(content, content_type), content_type, headers
        )
        exchanges = (Exchange(0, call, answer, 0, 0),)
        [scrubbed] = self._scrubber.scrub(
            [UnscrubbedCapture("", exchanges, credentials=tuple(credentials_of(entry)))]
        )
        [new] = scrubbed.exchanges

        query = url.query if new.call.query == call.query else format_query(new.call.query)
        request["url"] = urlunsplit((url.scheme, url.netloc.rpartition("@")[2], new.call.path, query, ""))
        request["queryString"] = [{"name": name, "value": value} for name, value in new.call.query]
        self._store(posted, sent_type, call.body, new.call.body)
        self._store(content, content_type, answer.body, new.answer.body)
        if text_at(response, "redirectURL"):
            response["redirectURL"] = self._scrubber.text(response["redirectURL"])
        for side in (request, response):
            side["cookies"] = []
            side["headers"] = [
                {"name": name, "value": self._scrubber.header(name.lower(), value)}
                for name, value in pairs_at(side, "headers")
                # A token that an answer hands out stays, as a stand-in, for the login that needs it.
                if not is_credential_header(name) or (side is response and name.lower() in meant)
            ]
        cookies = split_cookies(new.answer.headers.get("set-cookie", ""))
        response["headers"] += [{"name": "Set-Cookie", "value": cookie} for cookie in cookies]
        return stripped, new

    def _store(self, content: JsonObject, content_type: str, old: Json, new: Json) -> None:
        if old is UNKNOWN and content.get("encoding") == "base64":
            with suppress(ValueError):
                raw = self._scrubber.binary(base64.b64decode(content["text"]))
                content["text"] = base64.b64encode(raw).decode()
        elif old is UNKNOWN:
            content["text"] = self._scrubber.text(content["text"])
        elif new != old:
            raw = encode_body(content_type, new, guard_header(text_at(content, "text")))
            content.pop("params", None)
            content.pop("encoding", None)
            try:
                content["text"] = raw.decode()
            except UnicodeDecodeError:
                content.update(text=base64.b64encode(raw).decode(), encoding="base64")
            if "size" in content:
                content["size"] = len(raw)


def _body(content: JsonObject, content_type: str) -> Json:
    text = text_at(content, "text")
    try:
        if content.get("encoding") == "base64":
            return decode_body(content_type, base64.b64decode(text))
        if not text and (fields := pairs_at(content, "params")):
            return nest(fields)
        return decode_text(content_type, text)
    except ValueError:
        return UNKNOWN if text else ABSENT
