"""How a collection's writes are called: as recorded, or as the application's other writes suggest."""

from dataclasses import dataclass, replace

from tracetwin.core.messages import Call
from tracetwin.core.route import Route
from tracetwin.live.explore.chart import Chart, Collection
from tracetwin.live.explore.members import payload_pointer
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject

_JSON = {"content-type": "application/json"}


@dataclass(frozen=True)
class Form:
    """How one write is called."""

    example: Call
    template: str
    at: str  # where its body carries the members
    implied: bool = False
    is_whole: bool = False  # whether it must send the members that stay as they are, too

    def call(self, path: str, members: JsonObject) -> Call:
        # A recorded precondition names a version that is long gone.
        headers = {n: v for n, v in self.example.headers.items() if not n.startswith("if-") or v == "*"}
        if self.example.body is ABSENT and not members:
            return replace(self.example, path=path, headers=headers)
        body = pointers.put(_envelope(self.example.body, self.at), self.at, members)
        return replace(self.example, path=path, body=body, headers=_JSON | headers)


def find_forms(chart: Chart, collection: Collection, fields: set[str]) -> tuple[Form, list[Form]]:
    """How to create, and the ways to update, the likeliest first. `fields` are those that entities show."""
    create = _recorded_form(chart, collection.create, fields) if collection.create else None
    at_item = (
        _recorded_form(chart, each, fields) for each in chart.at_item(collection) if each.method != "DELETE"
    )
    updates = {form.example.method: form for form in at_item if form}
    if collection.create and collection.is_created_by_name and not create:  # it takes no body
        return Form(chart.accepted(collection.create)[0].call, collection.create.template, ""), []
    # What no write of this type shows, the application's other writes may.
    others = (
        _recorded_form(chart, each.create, fields) for each in chart.collections.values() if each.create
    )
    model = next(filter(None, [create, *updates.values(), *others]), Form(Call("POST", "/", body={}), "", ""))

    def implied(method: str, template: str) -> Form:
        return Form(
            Call(method, template, body=model.example.body),
            template,
            model.at,
            implied=True,
            is_whole=method == "PUT",
        )

    creating = create or implied("POST", collection.type.collection_template)
    updating = sorted(updates.values(), key=lambda form: form.example.method != "PATCH")
    methods = [each for each in ("PATCH", "PUT") if each not in updates]
    return creating, [*updating, *(implied(method, collection.item) for method in methods)]


def _recorded_form(chart: Chart, route: Route, fields: set[str]) -> Form | None:
    calls = [each.call for each in chart.accepted(route) if isinstance(each.call.body, dict)]
    at = payload_pointer([call.body for call in calls], fields)
    calls = [call for call in calls if isinstance(pointers.get(call.body, at), dict)]
    if not calls:
        return None
    # Where no member is common to all the recorded PUTs, each changes only what it sends.
    always_sent = set.intersection(*(set(pointers.get(call.body, at)) for call in calls))
    return Form(calls[0], route.template, at, is_whole=route.method == "PUT" and bool(always_sent))


def _envelope(body: Json, at: str) -> Json:
    """A body with nothing in it but the way to a pointer."""
    if not at:
        return {}
    step = pointers.head(at)
    inner = _envelope(pointers.get(body, pointers.child("", step)), pointers.tail(at))
    return [inner] if isinstance(body, list) else {step: inner}
