"""Reads that show no entity of their own: a facet shows more of one, and a document has no id."""

from collections.abc import Collection
from dataclasses import replace

from tracetwin.core.schema import FACET
from tracetwin.learn.structure.aliases import named_by_argument
from tracetwin.learn.structure.arguments import is_id_value
from tracetwin.learn.structure.forms import Form, Kind
from tracetwin.learn.structure.kinds import name_kind
from tracetwin.learn.structure.layout import Layout, Place, prefixes, scope_cell
from tracetwin.learn.structure.lexicon import PAYLOAD_NAMES
from tracetwin.learn.structure.packing import PLAIN
from tracetwin.routes.selectors import action_name
from tracetwin.values import pointers
from tracetwin.values.data import equal


def with_facets_and_documents(layout: Layout) -> Layout:
    """The layout in which every form has a kind. Answers that are neither JSON nor a name are left out."""
    kinds = {kind.name: kind for kind in layout.kinds}
    forms = []
    for form in layout.forms:
        bodies = (exchange.answer.body for exchange in form.exchanges)
        if form.kind:
            forms.append(form)
        elif any(isinstance(body, dict | list) or is_id_value(body) for body in bodies):
            whole = replace(form, pointer=None, many=False, addressed=True, packing=PLAIN)
            forms.append(placed := _as_facet(layout, whole) or _as_document(_usual_calls(whole), kinds))
            assert placed.kind
            kinds[placed.kind.name] = placed.kind
    return replace(layout, kinds=tuple(kinds.values()), forms=tuple(forms))


def _as_facet(layout: Layout, form: Form) -> Form | None:
    """More of the entity that the path runs through, or that an argument names."""
    outer = prefixes(form.shape)
    if not outer and (named := named_by_argument(layout, form.route, form.exchanges)):
        return replace(form, kind=named[0], bindings=named[1], facet=_facet(form, form.shape[-1:]))
    if outer and (place := layout.named_by(outer[-1])):
        beside = outer[-1][-2:-1] if outer[-1] in layout.aliases else ()
        facet = _facet(form, (*beside, *form.shape[len(outer[-1]) :]))
        return replace(_usual_calls(form), kind=place.kind, bindings=place.bindings(form.route), facet=facet)
    return None


def _as_document(form: Form, taken: Collection[str]) -> Form:
    if all(isinstance(exchange.answer.body, dict) for exchange in form.exchanges):
        form = replace(form, pointer=_document_pointer(form))
    else:
        form = replace(form, facet=FACET + "body")
    template = form.route.template
    cells = tuple(scope_cell(form.shape, index) for index in range(len(prefixes(form.shape))))
    kind = Kind(name_kind(template, [form], taken), None, template, (form,), scope=cells)
    return replace(form, kind=kind, bindings=Place(kind, cells).bindings(form.route))


def _usual_calls(form: Form) -> Form:
    """The calls with the plainest arguments. Others may ask for something else, and are only replayed."""
    usual = min((e.call for e in form.exchanges), key=lambda call: len(call.query) + len(str(call.body)))
    alike = [e for e in form.exchanges if e.call.query == usual.query and equal(e.call.body, usual.body)]
    return replace(form, exchanges=alike, projection=usual.query)


def _facet(form: Form, segments: tuple[str, ...]) -> str:
    return FACET + ("_".join(filter(None, (*segments, action_name(form.route.selector)))) or "body")


def _document_pointer(form: Form) -> str:
    """The root, or its one object if that is named as a payload is."""
    bodies = [exchange.answer.body for exchange in form.exchanges]
    nested = {name for body in bodies for name, value in body.items() if isinstance(value, dict | list)}
    for name in nested if len(nested) == 1 else ():
        is_alone = all(len(body) == 1 for body in bodies)
        is_named = name in PAYLOAD_NAMES or (is_alone and name in form.shape[-1:])
        if is_named and all(isinstance(body.get(name), dict) for body in bodies):
            return pointers.child("", name)
    return ""
