"""The types and their references, drawn in SVG."""

from collections.abc import Iterator, Mapping

from tracetwin.core.schema import EntityType, Reference, shown_name
from tracetwin.core.verdict import Verdict
from tracetwin.report.layout import Layout, Place, lay_out
from tracetwin.report.markup import Markup, shortened, tag
from tracetwin.report.pieces import TIER_LABELS
from tracetwin.twin.model import Model
from tracetwin.twin.summary import TIERS, is_handled, tier_of, type_of
from tracetwin.values.text import count, stems

_BOX_WIDTH, _COLUMN_GAP, _MARGIN = 208, 64, 4
_HEAD_HEIGHT, _ROW_HEIGHT, _PADDING = 58, 20, 12
_MIN_COLUMNS = 4
_MAX_FITTED_WIDTH = 1400  # a wider diagram scrolls, for shrinking would make it unreadable
_ACTIONS = ("create", "read", "update", "delete")


def diagram(model: Model, anchors: Mapping[str, str]) -> Markup:
    schema = model.schema
    references = {name: schema.references_from(name) for name in schema.types}
    heights = {name: _height(len(outgoing)) for name, outgoing in references.items()}
    edges = [(reference.type, reference.target) for reference in schema.references]
    layout = lay_out(heights, edges, min_columns=_MIN_COLUMNS)
    lines = [
        _line(reference, row, layout, anchors)
        for outgoing in references.values()
        for row, reference in enumerate(outgoing)
        if reference.target != reference.type
    ]
    boxes = [
        _box(model, type, references[name], layout.boxes[name], anchors[name])
        for name, type in schema.types.items()
    ]
    gaps = [place for passage in layout.passages.values() for place in passage]
    bottoms = [place.top + heights[name] for name, place in layout.boxes.items()] + [gap.top for gap in gaps]
    width = max(map(_left, layout.boxes.values())) + _BOX_WIDTH + 2 * _MARGIN
    view = f"{-_MARGIN} {-_MARGIN} {width} {max(bottoms) + 2 * _MARGIN}"
    selector = "svg.diagram.fitted" if width <= _MAX_FITTED_WIDTH else "svg.diagram"
    return tag(selector, _arrowhead(), lines, boxes, viewBox=view, width=width, aria_label="Types")


def size_label(model: Model, type: EntityType) -> str:
    size = len(model.initial.tables[type.name])
    return count(size, "document") if type.id_field is None else count(size, "entity", "entities")


def _height(rows: int) -> int:
    return _HEAD_HEIGHT + (rows * _ROW_HEIGHT + 8 if rows else 0)


def _left(place: Place) -> int:
    return place.column * (_BOX_WIDTH + _COLUMN_GAP)


def _middle_of(row: int) -> int:
    return _HEAD_HEIGHT + 4 + row * _ROW_HEIGHT + _ROW_HEIGHT // 2


def _box(model: Model, type: EntityType, references: list[Reference], place: Place, anchor: str) -> Markup:
    return tag(
        "a.box",
        tag("title", type.collection_template),
        tag("rect.frame", width=_BOX_WIDTH, height=_height(len(references)), rx=8),
        tag("text.name", shortened(type.name, 22), x=_PADDING, y=23),
        tag("text.size", size_label(model, type), x=_PADDING, y=44),
        _action_marks(model, type),
        tag("path.rule", d=f"M0 {_HEAD_HEIGHT}H{_BOX_WIDTH}") if references else None,
        (
            tag("text.field", _field_label(reference), x=_PADDING, y=_middle_of(row) + 4)
            for row, reference in enumerate(references)
        ),
        href=f"#{anchor}",
        transform=f"translate({_left(place)} {place.top})",
        aria_label=type.name,
    )


def _field_label(reference: Reference) -> str:
    if reference.by_path:
        return shortened(f"under {reference.target}", 26)
    marks = ("[]" if reference.many else "") + (" ↺" if reference.target == reference.type else "")
    return shortened(shown_name(reference.cell), 22) + marks


def _action_marks(model: Model, type: EntityType) -> Iterator[Markup]:
    """A letter for each action, in the colour of the best-served route that does it."""
    tiers: dict[str, list[str]] = {action: [] for action in _ACTIONS}
    for verdict in model.verdicts:
        if type_of(model, verdict) == type.name:
            tiers.get(_action_of(model, verdict, type), []).append(tier_of(model, verdict))
    for position, action in enumerate(_ACTIONS):
        tier = min(tiers[action], key=TIERS.index, default="unrecorded")
        x = _BOX_WIDTH - _PADDING - 20 * (len(_ACTIONS) - position) + 2
        yield tag(
            f"g.action.{tier}",
            tag("title", f"{action}: {TIER_LABELS.get(tier, 'not recorded')}"),
            tag("rect", x=x, y=31, width=18, height=18, rx=4),
            tag("text", action[0].upper(), x=x + 9, y=44),
        )


def _action_of(model: Model, verdict: Verdict, type: EntityType) -> str:
    if not verdict.writes:
        return "read"
    if not is_handled(model, verdict):
        return verdict.effect.replace("document", "update")
    route = model.route_of[verdict.tool]
    if route.method == "POST" and stems(route.template.rstrip("/").rpartition("/")[2]) == stems(type.name):
        return "create"
    return "delete" if route.method == "DELETE" else "update"


def _line(reference: Reference, row: int, layout: Layout, anchors: Mapping[str, str]) -> Markup:
    source, target = layout.boxes[reference.type], layout.boxes[reference.target]
    rightwards = target.column > source.column
    near_side, far_side = (0, _BOX_WIDTH) if rightwards else (_BOX_WIDTH, 0)
    x, y = _left(source) + far_side, source.top + _middle_of(row)
    path = f"M{x} {y}"
    for gap in layout.passages[reference.type, reference.target]:
        path += _curve(x, y, _left(gap) + near_side, gap.top)
        x, y = _left(gap) + far_side, gap.top
        path += f"H{x}"
    # The arrowhead needs a straight run to sit on.
    end = _left(target) + near_side
    path += _curve(x, y, end + (-8 if rightwards else 8), target.top + 18) + f"H{end}"
    return tag(
        "path.edge.nesting" if reference.by_path else "path.edge",
        d=path,
        marker_end="url(#arrow)",
        data_ends=f"#{anchors[reference.type]} #{anchors[reference.target]}",
    )


def _curve(x: int, y: int, end_x: int, end_y: int) -> str:
    middle = (x + end_x) // 2
    return f"C{middle} {y} {middle} {end_y} {end_x} {end_y}"


def _arrowhead() -> Markup:
    shape = tag("path", d="M0 0L8 4L0 8z")
    return tag(
        "marker",
        shape,
        id="arrow",
        refX=8,
        refY=4,
        markerWidth=8,
        markerHeight=8,
        markerUnits="userSpaceOnUse",
        orient="auto",
    )
