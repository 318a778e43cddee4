"""The types: their diagram, and for each its fields, references and formulas."""

from dataclasses import replace

from tracetwin.core.parts import parts_of
from tracetwin.core.schema import EntityType, Schema, is_field, shown_name
from tracetwin.report.diagram import diagram, size_label
from tracetwin.report.markup import Content, Markup, shortened, tag
from tracetwin.report.pieces import citations, facts, folded, phrases, section
from tracetwin.twin.model import Model
from tracetwin.twin.summary import application_types
from tracetwin.values.data import quoted

_MAX_FIELDS = 120


def types_section(model: Model) -> Markup | None:
    if not (types := application_types(model)):
        return None
    references = [link for link in model.schema.references if link.type in types and link.target in types]
    rows = tuple(row for row in model.rows if row.type in types)
    model = replace(model, schema=Schema(types, tuple(references)), rows=rows)
    anchors = {name: f"type-{number}" for number, name in enumerate(model.schema.types)}
    entities_first = sorted(model.schema.types.values(), key=lambda type: type.id_field is None)
    return section(
        "types",
        "Types and relations",
        "An arrow leads from a field to the type that it names. C, R, U and D: create, read, update, delete.",
        tag("div.card.picture", diagram(model, anchors)),
        tag("div.rows", (_type(model, type, anchors[type.name]) for type in entities_first)),
    )


def _type(model: Model, type: EntityType, anchor: str) -> Markup:
    cells = dict.fromkeys(cell for row in model.rows if row.type == type.name for cell in row.cells)
    fields = [cell for cell in cells | dict.fromkeys(type.formulas) if is_field(cell)]
    reads = [verdict for verdict in model.verdicts if verdict.type == type.name and not verdict.writes]
    checks = sorted({n for read in reads if read.served for n in read.checked_record_ordinals})
    doubts = (part.doubt() for part in parts_of(type.formulas))
    names = [(tag("code", shortened(field, 60)), " ") for field in fields]
    rest = names[_MAX_FIELDS:]
    rows: dict[str, Content] = {
        "Identity": tag("code", type.id_field) if type.id_field else None,
        "Fields": [*names[:_MAX_FIELDS], *([folded(f"and {len(rest):,} more", rest)] if rest else [])],
        "Refers to": phrases(
            f"{reference.target}, by {'its path' if reference.by_path else quoted(reference.pointers[-1])}"
            for reference in model.schema.references_from(type.name)
        ),
        "Worked out": phrases(
            f"{quoted(shown_name(cell))} is {formula.describe()}" for cell, formula in type.formulas.items()
        ),
        "Left open": phrases(dict.fromkeys(filter(None, doubts))),
        "Volatile": [(tag("code", shown_name(cell)), " ") for cell in type.volatile],
        "Confirmed by": citations(checks),
    }
    summary = tag(
        "summary",
        tag("span.line", tag("b.name", type.name), " ", tag("span.target.faint", type.collection_template)),
        " ",
        tag("span.faint", size_label(model, type)),
    )
    return tag("details", summary, tag("div.inside", facts(rows)), id=anchor, data_find="is:type")
