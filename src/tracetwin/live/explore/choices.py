"""The words that a member takes, as Django REST framework lists them in answer to OPTIONS."""

from contextlib import suppress
from dataclasses import replace

from tracetwin.live.explore.drafts import starred
from tracetwin.live.explore.endpoints import Endpoint
from tracetwin.live.explore.safety import DeclinedError
from tracetwin.live.explore.session import Session
from tracetwin.values import pointers
from tracetwin.values.data import Json


def ask_for_choices(session: Session) -> None:
    """Only where paths end in a slash, as that framework's do, and while answers describe creates."""
    for create in session.guide.usable("create"):
        if create.route.method == "POST" and create.route.template.endswith("/"):
            draft = {"path": create.plainest.draft["path"], "query": {}, "headers": {}}
            with suppress(DeclinedError):
                answer = session.send_aside(replace(create.route, method="OPTIONS"), draft)
                if not isinstance(members := pointers.get(answer.body, "/actions/POST"), dict):
                    return
                for write in session.guide.usable("create", "change"):
                    if write.kind == create.kind:
                        _suggest(write, members)


def _suggest(write: Endpoint, members: dict[str, Json]) -> None:
    for slot in {starred(slot) for example in write.examples for slot in example.slots}:
        words = pointers.gather(members.get(pointers.last_name(slot)), "/choices/*/value")
        if words and slot not in write.references:
            write.suggested.setdefault(slot, {"enum": words})
