"""Routes that were never recorded, and that the application's other routes make likely."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tracetwin.core.operation import Operation, Reply
from tracetwin.core.parts import Expression, Part, cells_read, is_generated, members_read, parts_of
from tracetwin.core.route import Route
from tracetwin.core.schema import EntityType
from tracetwin.core.verdict import Verdict
from tracetwin.language.addresses.one import One
from tracetwin.language.cases import if_sent
from tracetwin.language.effects import Assign, Remove
from tracetwin.language.guards.members import Member, Members
from tracetwin.language.inputs import Keep, Sent
from tracetwin.language.structures import Object
from tracetwin.language.views import Shown
from tracetwin.learn.structure.layout import Place
from tracetwin.learn.structure.variants import PARAMETER, shape_of
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.crud.additions import settable_fields
from tracetwin.routes import name_tool, parameters_of
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import UNKNOWN, kind
from tracetwin.values.text import singular

Implied = tuple[Route, Operation, Verdict]


def implied_operations(background: Background, served: Sequence[Operation]) -> list[Implied]:
    """For each listed type, the item read, edit and delete that it lacks and that a sibling type has."""
    implied: list[Implied] = []
    recorded = {(route.method, shape_of(route.template)) for route in background.layout.routes}
    tools = {route.tool for route in background.layout.routes}
    views = _views(background, served)
    for type in background.schema.types.values():
        if not (found := _item_path(background, type)) or not views.get(type.name):
            continue
        template, place = found
        for method, model, like in _models(background, served, type):
            if (method, shape_of(template)) in recorded:
                continue
            route = Route(name_tool(method, template, tools), method, template, parameters_of(template))
            parents = background.parents(route, inclusive=False)
            address = One(type.name, place.bindings(route), parents)
            why = f"This route was never recorded. Its model is {like.method} {like.template}."
            if operation := _carried_over(background, type, model, views, address):
                recorded.add((method, shape_of(template)))
                tools.add(route.tool)
                verdict = Verdict(
                    route.tool, operation.writes, operation.kind, False, type.name, True, "no-call", why
                )
                verdict = replace(verdict, record_next=(f"{method} {template}",))
                implied.append((route, replace(operation, tool=route.tool, assumption=why), verdict))
    return implied


def _item_path(background: Background, type: EntityType) -> tuple[str, Place] | None:
    """A recorded path that names one entity of the type, or else its collection's with the id after it."""
    layout = background.layout
    if type.id_field is None:
        return None
    for route in layout.routes:
        place = layout.places.get(shape_of(route.template))
        if place and place.resource.name == type.name and place.pointers[-1] == type.address[-1]:
            return route.template, place
    collection = layout.collections.get(shape_of(type.collection_template))
    usual = any(shape[:-1] in layout.collections for shape in layout.places)
    if collection is None or not usual or (*shape_of(type.collection_template), PARAMETER) in layout.places:
        return None
    base, slash = type.collection_template.rstrip("/"), "/" * type.collection_template.endswith("/")
    name = "item_id" if "id" in parameters_of(base) else "id"
    return f"{base}/{{{name}}}{slash}", Place(collection.resource, (*collection.pointers, type.address[-1]))


def _views(background: Background, served: Sequence[Operation]) -> dict[str, list[Shown]]:
    """By type, how the operations that are served show one entity. The widest of the reads' comes first."""
    parts: dict[str, list[Part]] = {}
    for operation in served:
        parts.setdefault(operation.tool, []).extend(parts_of(operation.reply))
    views: dict[str, list[Shown]] = {}
    for resource, known in background.observation.views.items():
        ranked = sorted(known.shown.items(), key=lambda pair: (pair[0].writes, -len(pair[1].members)))
        views[resource.name] = [view for variant, view in ranked if view in parts.get(variant.route.tool, ())]
    return views


def _models(
    background: Background, served: Sequence[Operation], type: EntityType
) -> Iterator[tuple[str, Operation, Route]]:
    """The operations at the item paths of other types, the nearest path first."""
    routes = {route.tool: route for route in background.layout.routes}
    ours = shape_of(type.collection_template)
    models = [
        (routes[operation.tool].method, operation, routes[operation.tool])
        for operation in served
        if operation.type != type.name
        and shape_of(routes[operation.tool].template) in background.layout.places
        if operation.kind in ("item", "delete")
        or (operation.kind == "update" and routes[operation.tool].method in ("PATCH", "POST"))
    ]
    return iter(sorted(models, key=lambda model: -len(set(ours) & set(shape_of(model[2].template)))))


def _carried_over(
    background: Background, type: EntityType, model: Operation, views: dict[str, list[Shown]], address: One
) -> Operation | None:
    """The model's status, query and envelope, around this type's entity."""
    body = _around(
        model.reply.body, views[model.type], views[type.name][0], {singular(model.type): singular(type.name)}
    )
    if body is None or len(model.when) != 1:
        return None
    reply = Reply(model.reply.status, model.reply.content_type, body, ordinal=model.reply.ordinal)
    operation = Operation(model.tool, model.kind, type.name, address, reply, model.when)
    if model.kind == "delete":
        referenced = background.schema.references_to(type.name)
        return None if referenced else replace(operation, effects=(Remove(),))
    return _editing(background, type, model, operation) if model.kind == "update" else operation


def _around(body: Expression, theirs: list[Shown], view: Shown, renames: dict[str, str]) -> Expression | None:
    if (members := body.by_member()) and len(members) == 1:
        ((name, inside),) = members.items()
        inner = _around(inside, theirs, view, renames) if name in (*renames, "data", "result") else None
        return Object({renames.get(name, name): inner}) if inner else None
    if shown := next((shown for shown in theirs if shown == body), None):
        return view if len(shown.members) > 3 or len(shown.members) * 2 > len(view.members) else None
    return body if body.constant() is not UNKNOWN and not isinstance(body.constant(), str) else None


def _editing(
    background: Background, type: EntityType, model: Operation, operation: Operation
) -> Operation | None:
    """An edit stores the plain fields that it is sent, and moves the clocks that the model's moves."""
    moved = {cell: rule for effect in model.effects for cell, rule in effect.assignments().items()}
    if any(member.count("/") != 1 for member in members_read(moved)):
        return None
    links = [reference.cell for reference in background.schema.references_from(type.name)]
    rows = [row.cells for row in background.history.rows[type.name]]
    generated = [cell for cell, rule in moved.items() if is_generated(rule) and not cells_read(rule)]
    cells = {cell: moved[cell] for cell in generated if any(read_clock(row.get(cell)) for row in rows)}
    members = {}
    for cell, held in settable_fields(rows, {*type.formulas, *links, *generated, type.id_field}).items():
        if kinds := tuple(dict.fromkeys(map(kind, held))):
            pointer = pointers.child("", cell)
            cells[cell], members[cell] = if_sent(pointer, Sent(pointer), Keep(pointer)), Member(kinds)
    accepted = Members(Member(("object",), members=members), needs_one=True)
    return replace(operation, guards=(accepted,), effects=(Assign(cells),)) if members else None
