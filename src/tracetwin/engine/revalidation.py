"""Reads that ask whether the client's copy is still current."""

import re
from dataclasses import replace

from tracetwin.core.messages import Answer, Call
from tracetwin.twin.model import Model
from tracetwin.values.data import ABSENT

_ENTITY_TAG = re.compile(r'"[^"]*"')


def revalidated(model: Model, call: Call, answer: Answer, *, infer: bool) -> Answer:
    """A 304 in place of an answer whose entity tag the call sent, where the application gives one."""
    sent, tag = call.headers.get("if-none-match"), answer.headers.get("etag")
    if not (sent and tag and call.method in ("GET", "HEAD") and answer.status == 200):
        return answer
    # Weak and strong tags compare alike here (RFC 9110, 13.1.2).
    if tag.removeprefix("W/") not in (_ENTITY_TAG.findall(sent) or [sent]):
        return answer
    match = model.router.match(call)
    is_shown = match is not None and match[0].tool in model.revalidating
    if not (is_shown or infer):
        return answer
    source = answer.source if is_shown else "inferred"
    return replace(answer, status=304, body=ABSENT, content_type="", headers={"etag": tag}, source=source)
