"""The same application in other house styles, and the same recording with the flaws of real ones."""

import random
import re
from dataclasses import replace

from dialogues import some_uuid

from tracetwin.values.data import Blank

_ITEM = re.compile(r"(?P<collection>.*/[a-z_-]+)/(?P<id>\d+)(?P<slash>/?)")
_VERBS = {"POST": "create", "PUT": "replace", "PATCH": "update", "DELETE": "delete"}


def _answering(exchange, change):
    answer = exchange.answer
    if not answer.ok or isinstance(answer.body, Blank):
        return exchange
    return replace(exchange, answer=replace(answer, body=change(answer.body)))


def _calling(exchange, **changes):
    return replace(exchange, call=replace(exchange.call, **changes))


def envelope(exchange):
    return _answering(exchange, lambda body: {"code": 0, "msg": "ok", "data": body})


def envelope_with_id(exchange):
    return _answering(exchange, lambda body: {"id": some_uuid(exchange.started), "data": body})


def verbs_in_paths(exchange):
    verb = _VERBS.get(exchange.call.method)
    return (
        _calling(exchange, method="POST", path=f"{exchange.call.path.rstrip('/')}/{verb}")
        if verb
        else exchange
    )


def id_in_query(exchange):
    headers = {name: value for name, value in exchange.answer.headers.items() if name != "location"}
    exchange = replace(exchange, answer=replace(exchange.answer, headers=headers))
    if not (item := _ITEM.fullmatch(exchange.call.path)):
        return exchange
    path = f"{item['collection']}/detail{item['slash']}"
    return _calling(exchange, path=path, query=(("id", item["id"]), *exchange.call.query))


def quiet_updates(exchange):
    return (
        _answering(exchange, lambda _: {"ok": True}) if exchange.call.method in ("PUT", "PATCH") else exchange
    )


def duplicates(exchanges):
    twice = random.Random(1).sample(range(len(exchanges)), len(exchanges) // 10)
    return [exchange for place, exchange in enumerate(exchanges) for _ in range(1 + (place in twice))]


def stray_slashes(exchanges):
    stray = random.Random(1).sample(range(len(exchanges)), len(exchanges) // 10)
    respelled = list(exchanges)
    for place in stray:
        path = exchanges[place].call.path
        respelled[place] = _calling(exchanges[place], path=path[:-1] if path.endswith("/") else f"{path}/")
    return respelled


STYLES = (envelope, envelope_with_id, verbs_in_paths, id_in_query, quiet_updates)
FLAWS = (duplicates, stray_slashes)
