"""The expression that shows rows as a variant's answers hold them."""

import re
from dataclasses import replace

from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression
from tracetwin.core.schema import Schema
from tracetwin.language.apply import applied
from tracetwin.language.cases import look_up
from tracetwin.language.doubts import Unknown
from tracetwin.language.functions.arrays import digest_of
from tracetwin.language.inputs import Field
from tracetwin.language.structures import Object
from tracetwin.language.views import Listed, keyed
from tracetwin.learn.structure.variants import Variant
from tracetwin.learn.synthesis.explain import Explainer
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT

_HASH = re.compile(r"[0-9a-f]{32,64}")
_MAX_ANSWERS = 12


def repacked(variant: Variant, view: Expression, schema: Schema, explainer: Explainer) -> Expression:
    assert variant.resource and variant.pointer is not None
    found = [pointers.get(exchange.answer.body, variant.pointer) for exchange in variant.exchanges]
    listed = Listed(
        _element(variant, view, schema, explainer), None if None in found else ABSENT, omitted=ABSENT in found
    )
    if children := variant.packing.children:
        return applied("flattened", listed, member=children.member)
    return (
        keyed(_key(variant, schema), listed, variant.packing.key_ending) if variant.packing.keyed else listed
    )


def revisions(variant: Variant, listed: Expression) -> dict[str, Expression]:
    """By pointer, the hashes in a list's envelope that go one to one with what it lists."""
    bodies = [exchange.answer.body for exchange in variant.exchanges]
    found: dict[str, Expression] = {}
    for name, value in bodies[0].items() if variant.pointer and isinstance(bodies[0], dict) else ():
        if _HASH.fullmatch(str(value)):
            at = pointers.child("", name)
            pairs = {
                (digest_of(pointers.get(body, variant.pointer or "")), str(pointers.get(body, at)))
                for body in bodies
            }
            recorded = dict(sorted(pairs))
            # A hash that is new in every answer is the id of the call, so some list must have come twice.
            if 1 < len(pairs) == len(recorded) == len(set(recorded.values())) < len(bodies):
                digest = applied("digest of JSON", listed)
                found[at] = look_up(
                    digest, [*recorded.items()], applied("shortened", digest, count=len(str(value)))
                )
    return found


def _element(variant: Variant, view: Expression, schema: Schema, explainer: Explainer) -> Expression:
    """The entity, within whatever else an element holds."""
    assert variant.resource
    packing, type = variant.packing, schema.types[variant.resource.name]
    if packing.inside == "":
        return view
    if packing.id_at == "" and not packing.link:
        return Field(pointers.child("", packing.id_name))
    examples = _elements(variant, schema, explainer)

    def explained(at: str) -> Expression:
        if at == packing.inside:
            return view
        values = [replace(example, value=pointers.get(example.value, at)) for example in examples]
        return explainer.explain("reply", at, values, type) or Unknown(at)

    if packing.inside is None:
        return explained("")
    names = dict.fromkeys(name for example in examples for name in example.value)
    return Object({name: explained(pointers.child("", name)) for name in names})


def _elements(variant: Variant, schema: Schema, explainer: Explainer) -> list[Example]:
    """The recorded elements, each with a context that points at its row."""
    assert variant.pointer is not None
    history, examples = explainer.history, []
    for exchange in variant.exchanges[:_MAX_ANSWERS]:
        context = history.context(schema, exchange.ordinal)
        elements = variant.packing.elements(pointers.get(exchange.answer.body, variant.pointer))
        for sighting in history.sightings.get(exchange.ordinal, ()):
            if row := context.state.row(sighting.type, sighting.key):
                examples.append(Example(context.about(row), elements[sighting.position][1], exchange.ordinal))
    return examples


def _key(variant: Variant, schema: Schema) -> str:
    """The field that holds each element's key."""
    assert variant.resource and variant.pointer is not None
    names = [variant.packing.id_name or schema.types[variant.resource.name].id_field or ""]
    for exchange in filter(variant.objects, variant.exchanges):
        key, _ = variant.packing.elements(pointers.get(exchange.answer.body, variant.pointer))[0]
        names += [name for name, value in variant.objects(exchange)[0].items() if str(value) == key]
        return pointers.child("", names[0] if names[0] in names[1:] else names[-1])
    return pointers.child("", names[0])
