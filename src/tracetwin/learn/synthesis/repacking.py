"""The expression that shows rows as a form's answers hold them."""

from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression
from tracetwin.core.schema import Schema
from tracetwin.language.doubts import Unknown
from tracetwin.language.inputs import Field
from tracetwin.language.structures import Object
from tracetwin.language.views import Keyed, Listed
from tracetwin.learn.structure.forms import Form
from tracetwin.learn.synthesis.explain import Explainer
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT

_MAX_ANSWERS = 12


def repacked(form: Form, view: Expression, schema: Schema, explainer: Explainer) -> Expression:
    assert form.kind and form.pointer is not None
    found = [pointers.get(each.answer.body, form.pointer) for each in form.exchanges]
    listed = Listed(
        _element(form, view, schema, explainer), None if None in found else ABSENT, omitted=ABSENT in found
    )
    return Keyed(_key(form, schema), listed) if form.packing.keyed else listed


def _element(form: Form, view: Expression, schema: Schema, explainer: Explainer) -> Expression:
    """The entity, within whatever else an element holds."""
    assert form.kind
    packing, type = form.packing, schema.types[form.kind.name]
    if packing.inside == "":
        return view
    if packing.id_at == "":
        return Field(pointers.child("", packing.id_name))
    examples = _elements(form, schema, explainer)

    def explained(at: str) -> Expression:
        if at == packing.inside:
            return view
        values = [Example(each.scene, pointers.get(each.value, at), each.ordinal) for each in examples]
        return explainer.explain("reply", at, values, type) or Unknown(at)

    if packing.inside is None:
        return explained("")
    names = dict.fromkeys(name for each in examples for name in each.value)
    return Object({name: explained(pointers.child("", name)) for name in names})


def _elements(form: Form, schema: Schema, explainer: Explainer) -> list[Example]:
    """The recorded elements, each with a scene that points at its row."""
    assert form.pointer is not None
    history, examples = explainer.history, []
    for exchange in form.exchanges[:_MAX_ANSWERS]:
        scene = history.scene(schema, exchange.ordinal)
        elements = form.packing.elements(pointers.get(exchange.answer.body, form.pointer))
        for sighting in history.sightings.get(exchange.ordinal, ()):
            if row := scene.state.row(sighting.type, sighting.key):
                examples.append(Example(scene.about(row), elements[sighting.position][1], exchange.ordinal))
    return examples


def _key(form: Form, schema: Schema) -> str:
    """The field that holds each element's key."""
    assert form.kind and form.pointer is not None
    names = [form.packing.id_name or schema.types[form.kind.name].id_field or ""]
    for exchange in filter(form.objects, form.exchanges):
        key = next(iter(pointers.get(exchange.answer.body, form.pointer)))
        names += [name for name, value in form.objects(exchange)[0].items() if str(value) == key]
        return pointers.child("", names[0] if names[0] in names[1:] else names[-1])
    return pointers.child("", names[0])
