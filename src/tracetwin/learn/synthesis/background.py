"""What every stage of learning operations starts from."""

from dataclasses import dataclass, replace
from functools import cached_property

from tracetwin.core.context import EvalContext
from tracetwin.core.evidence import History
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Expression
from tracetwin.core.route import Route
from tracetwin.core.schema import BESIDE, EntityType, Schema
from tracetwin.language.addresses.one import One
from tracetwin.language.addresses.several import Several
from tracetwin.language.apply import applied
from tracetwin.language.included import INCLUDE, Included
from tracetwin.language.inputs import Constant, Field
from tracetwin.language.selected_fields import SelectedFields
from tracetwin.language.views import Shown
from tracetwin.learn.history.observe import Observation
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.variants import Variant, shape_of
from tracetwin.learn.synthesis.explain import Explainer
from tracetwin.learn.synthesis.missing import MissingLearner
from tracetwin.learn.synthesis.repacking import repacked, revisions
from tracetwin.values import pointers
from tracetwin.values.text import stems

# Each parent repeats the path above it. An entity further out is missing only if these are too.
_MAX_PARENTS = 4


@dataclass
class Background:
    observation: Observation
    schema: Schema
    explainer: Explainer

    @property
    def layout(self) -> Layout:
        return self.observation.layout

    @property
    def history(self) -> History:
        return self.explainer.history

    def type_of(self, variant: Variant) -> EntityType:
        assert variant.resource
        return self.schema.types[variant.resource.name]

    def context(self, exchange: Exchange, *, after: bool = False) -> EvalContext:
        return self.history.context(self.schema, exchange.ordinal, after=after)

    def slots(self, variant: Variant) -> dict[str, Expression]:
        """The places in a variant's answers that show rows."""
        assert variant.resource
        views = self.observation.views[variant.resource]
        if variant.facet:
            return {variant.facet_at: Field(pointers.child("", variant.facet))}
        if variant.pointer is None or variant not in views.shown:
            return {}
        view = _view(self.layout, variant, views.shown[variant])
        included = {"/included": self._included} if self._included and self.includes(variant) else {}
        if variant.many:
            listed = repacked(variant, view, self.schema, self.explainer)
            return {variant.pointer: listed, **revisions(variant, listed), **included}
        if variant.packing.keyed:
            view = applied("with entry", Constant({}), Field(variant.resource.id_pointer), view)
        beside = {
            pointers.child("", name): Field(pointers.child("", BESIDE + name))
            for name in views.beside.get(variant, ())
        }
        return {variant.pointer: view, **beside, **included}

    def includes(self, variant: Variant) -> bool:
        """Whether a read takes JSON:API's `include`. An application that does so on one route does on all."""
        return not variant.writes and variant.pointer == "/data" and self._included is not None

    @cached_property
    def _included(self) -> Included | None:
        reads = [
            variant for variant in self.layout.variants if not variant.writes and variant.pointer == "/data"
        ]
        if not any(
            INCLUDE in dict(exchange.call.query) and "included" in exchange.answer.body
            for variant in reads
            for exchange in variant.exchanges
        ):
            return None
        views: dict[str, Expression] = {}
        for variant in sorted(reads, key=lambda variant: not variant.addressed):
            if (
                variant.resource
                and not variant.projection
                and variant in self.observation.views[variant.resource].shown
            ):
                views.setdefault(
                    variant.resource.name, self.observation.views[variant.resource].shown[variant]
                )
        return Included(views)

    def parents(self, route: Route, *, inclusive: bool = True) -> tuple[One, ...]:
        """The entities that a route's path runs through, each with its answer when it is missing."""
        shape = shape_of(route.template)
        parents: tuple[One, ...] = ()
        for prefix in (shape[:end] for end in range(1, len(shape) + inclusive)):
            if place := self.layout.named_by(prefix):
                parent = One(place.resource.name, place.bindings(route), parents)
                own_path = prefix if prefix in self.layout.places else None
                # Parents are looked up outermost first, so none needs to repeat those before it.
                parents += (replace(self._missing.complete(parent, route, own_path), parents=()),)
        return parents[-_MAX_PARENTS:]

    def taken(self, address: One, route: Route) -> Reply | None:
        return self._missing.taken(address, route)

    def several(self, address: Several, route: Route) -> Several:
        return self._missing.in_bulk(address, route)

    def one(self, variant: Variant) -> One:
        """The address of a variant that names one entity."""
        parents = self.parents(variant.route)
        address = One(self.type_of(variant).name, variant.bindings, parents)
        if parents and (parents[-1].type, parents[-1].bindings) == (address.type, address.bindings):
            return replace(parents[-1], parents=parents[:-1])
        return self._missing.complete(address, variant.route, None)

    @cached_property
    def _missing(self) -> MissingLearner:
        return MissingLearner(self.layout, self.schema, self.explainer)


def _view(layout: Layout, variant: Variant, shown: Shown) -> Expression:
    if "field" in variant.route.selector:
        below_the_field = pointers.tail(pointers.tail(variant.pointer or "")).removesuffix("/0")
        names = {
            resource.name: name
            for resource in layout.resources
            for name in sorted(layout.type_names)
            if resource.id_field and stems(name) == stems(resource.name)
        }
        return SelectedFields(below_the_field + (variant.packing.inside or ""), names)
    members = {name: cell for name, cell in shown.members.items() if name != variant.packing.id_name}
    return replace(shown, members=members)
