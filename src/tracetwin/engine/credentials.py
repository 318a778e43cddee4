"""Any credential is accepted. Headers and cookies never reach a call, so only the query needs care."""

from collections import Counter
from dataclasses import replace

from tracetwin.capture.scrubbing.names import Secrecy, is_opaque, secrecy
from tracetwin.core.messages import Call
from tracetwin.core.route import Route
from tracetwin.twin.model import Model


def with_recorded_credentials(model: Model, route: Route, call: Call) -> Call:
    """The call as the recorded client would have signed it."""
    names = [name for name in (*route.query, *(name for name, _ in call.query)) if secrecy(name)]
    for name in dict.fromkeys(names):
        queries = [dict(model.exchanges[ordinal].call.query) for ordinal in route.ordinals]
        recorded = Counter(query[name] for query in queries if name in query)
        sent = dict(call.query).get(name)
        if sent in recorded or not _is_credential(model, name, list(recorded)):
            continue
        query = tuple(pair for pair in call.query if pair[0] != name)
        if recorded and (sent is not None or recorded.total() == len(queries)):
            query += ((name, recorded.most_common(1)[0][0]),)
        call = replace(call, query=query)
    return call


def _is_credential(model: Model, name: str, recorded: list[str]) -> bool:
    """`token` or `key` may as well choose what is read, unless the client sent it to most routes."""
    if secrecy(name) is Secrecy.ALWAYS:
        return True
    carriers = sum(name in route.query for route in model.routes)
    everywhere = carriers > max(1, len(model.routes) // 2)
    return everywhere and (secrecy(name) is Secrecy.TOKEN or all(map(is_opaque, recorded)))
