"""Calls that carry other calls. The limits hold for those too, and their ids are bound like any others."""

from tracetwin.core.messages import Call
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT
from tracetwin.values.text import parse_query, words

_WRITES = ("POST", "PUT", "PATCH", "DELETE")
_PATH_NAMES = ("path", "url", "relative_url", "uri")


def may_carry_writes(call: Call) -> bool:
    """Whether the body may hold other calls, which could be aimed at anything."""
    leaves = pointers.leaves(call.body)
    return any(pointers.last_name(at) == "method" and value in _WRITES for at, value in leaves)


def is_batch(call: Call) -> bool:
    """A call by another name may store what it carries, as a webhook's settings do."""
    return words(call.path)[-1:] in (("batch",), ("bulk",)) and bool(carried_by(call))


def carried_by(batch: Call) -> dict[str, list[Call]]:
    """By the slot of its path, each call as it reads below the batch's own path, and then from the root."""
    if batch.method != "POST":
        return {}
    usual_method = pointers.get(batch.body, "/defaults/method")
    prefix = batch.path.rstrip("/").rpartition("/")[0]
    found = {}
    for at, element in pointers.walk(batch.body):
        if not (isinstance(element, dict) and at.count("/") <= 2 and at.rpartition("/")[2].isdecimal()):
            continue
        method = element.get("method", usual_method)
        name = next((name for name in _PATH_NAMES if isinstance(element.get(name), str)), None)
        if name and method in ("GET", *_WRITES) and "://" not in element[name]:
            path, _, query = f"/{element[name].lstrip('/')}".partition("?")
            found[f"/body{pointers.child(at, name)}"] = [
                Call(method, start + path, parse_query(query), element.get("body", ABSENT))
                for start in (prefix, "")
            ]
    return found
