"""The questions about documents, which are put back as they were."""

from dataclasses import replace

from tracetwin.capture.scrubbing.names import secrecy
from tracetwin.core.messages import Call
from tracetwin.core.route import Route
from tracetwin.live.explore.lab import DeclinedError, Lab
from tracetwin.live.explore.members import Member
from tracetwin.live.explore.site import Site
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import Json, equal, is_scalar
from tracetwin.values.text import is_word, words

_UNSENT_TRIED = 10
# Changing one of these could lock the explorer out, or send mail to someone.
_RISKY_WORDS = frozenset({"id", "login", "username", "user", "email", "enabled", "active", "admin", "url"})


def change_a_document(site: Site, route: Route) -> None:
    """Change each field that can be put back, by itself and then together with another."""
    lab, calls = site.lab, [each.call for each in site.chart.accepted(route)]
    look = Call("GET", calls[0].path)
    original = lab.read(look).body
    sent: dict[str, list[Json]] = {}
    for call in calls:
        for at, value in pointers.leaves(call.body, arrays=False):
            if is_scalar(value) and is_scalar(pointers.get(original, at)) and not secrecy(at):
                sent.setdefault(at, []).append(value)
    if not sent:
        raise DeclinedError(f"{route.method} {route.template} could not be undone from what a read shows.")
    parents = {pointers.parent(at) for at in sent}
    unsent = [
        at
        for at, value in pointers.leaves(original, arrays=False)
        if at not in sent and pointers.parent(at) in parents and _is_harmless(at, value)
    ]
    base = original if route.method == "PUT" else {}
    undo = replace(calls[0], body=base, headers={"content-type": calls[0].headers.get("content-type", "")})
    changes = [[at] for at in [*sent, *unsent[:_UNSENT_TRIED]]] + [list(sent)] * 2
    current = original
    for places in changes:
        body = base
        for at in places:
            value = _another(
                site, at, [*sent.get(at, []), pointers.get(original, at)], pointers.get(current, at)
            )
            body = pointers.put(body, at, value)
            undo = replace(undo, body=pointers.put(undo.body, at, pointers.get(original, at)))
        lab.write_document(replace(undo, body=body), undo)
        current = lab.read(look).body
    put_back(lab, look.path)


def put_back(lab: Lab, path: str) -> None:
    undo = lab.disturbed[path]
    lab.write_document(undo, undo)
    shown = lab.read(Call("GET", path)).body
    kept = ((at, value) for at, value in pointers.leaves(undo.body) if not read_clock(value))
    if all(equal(pointers.get(shown, at), value) for at, value in kept):
        del lab.disturbed[path]


def _is_harmless(at: str, value: Json) -> bool:
    if secrecy(at) or read_clock(value) or _RISKY_WORDS & set(words(at)):
        return False
    # A single word is likely one of a few, and the others are not known.
    return isinstance(value, bool) or (isinstance(value, str) and (not value or " " in value))


def _another(site: Site, at: str, samples: list[Json], current: Json) -> Json:
    member = Member(pointers.last_name(at), samples, is_choice=all(map(is_word, samples)))
    return site.inventor.fresh(member, other_than=current)
