"""What every stage of learning operations starts from."""

from dataclasses import dataclass, replace
from functools import cached_property

from tracetwin.core.evidence import History
from tracetwin.core.messages import Exchange
from tracetwin.core.parts import Expression
from tracetwin.core.route import Route
from tracetwin.core.scene import Scene
from tracetwin.core.schema import BESIDE, EntityType, Schema
from tracetwin.language.addresses.one import One
from tracetwin.language.addresses.several import Several
from tracetwin.language.included import INCLUDE, Included
from tracetwin.language.inputs import Field
from tracetwin.language.selected_fields import SelectedFields
from tracetwin.language.views import Shown
from tracetwin.learn.history.observe import Observation
from tracetwin.learn.structure.forms import Form, shape_of
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.synthesis.explain import Explainer
from tracetwin.learn.synthesis.missing import MissingLearner
from tracetwin.learn.synthesis.repacking import repacked
from tracetwin.values import pointers


@dataclass
class Context:
    observation: Observation
    schema: Schema
    explainer: Explainer

    @property
    def layout(self) -> Layout:
        return self.observation.layout

    @property
    def history(self) -> History:
        return self.explainer.history

    def type_of(self, form: Form) -> EntityType:
        assert form.kind
        return self.schema.types[form.kind.name]

    def scene(self, exchange: Exchange, *, after: bool = False) -> Scene:
        return self.history.scene(self.schema, exchange.ordinal, after=after)

    def slots(self, form: Form) -> dict[str, Expression]:
        """The places in a form's answers that show rows."""
        assert form.kind
        views = self.observation.views[form.kind]
        if form.facet:
            return {form.links_at or "": Field(pointers.child("", form.facet))}
        if form.pointer is None or form not in views.shown:
            return {}
        view = _view(form, views.shown[form])
        included = {"/included": self._included} if self._included and self.includes(form) else {}
        if form.many:
            return {form.pointer: repacked(form, view, self.schema, self.explainer), **included}
        beside = {
            pointers.child("", name): Field(pointers.child("", BESIDE + name))
            for name in views.beside.get(form, ())
        }
        return {form.pointer: view, **beside, **included}

    def includes(self, form: Form) -> bool:
        """Whether a read takes JSON:API's `include`. An application that does so on one route does on all."""
        return not form.writes and form.pointer == "/data" and self._included is not None

    @cached_property
    def _included(self) -> Included | None:
        reads = [form for form in self.layout.forms if not form.writes and form.pointer == "/data"]
        if not any(
            INCLUDE in dict(exchange.call.query) and "included" in exchange.answer.body
            for form in reads
            for exchange in form.exchanges
        ):
            return None
        views: dict[str, Expression] = {}
        for form in sorted(reads, key=lambda form: not form.addressed):
            if form.kind and not form.projection and form in self.observation.views[form.kind].shown:
                views.setdefault(form.kind.name, self.observation.views[form.kind].shown[form])
        return Included(views)

    def parents(self, route: Route, *, inclusive: bool = True) -> tuple[One, ...]:
        """The entities that a route's path runs through, each with its answer when it is missing."""
        shape = shape_of(route.template)
        parents: tuple[One, ...] = ()
        for prefix in (shape[:end] for end in range(1, len(shape) + inclusive)):
            if place := self.layout.named_by(prefix):
                parent = One(place.kind.name, place.bindings(route), parents)
                own_path = prefix if prefix in self.layout.places else None
                # Parents are looked up outermost first, so none needs to repeat those before it.
                parents += (replace(self._missing.complete(parent, route, own_path), parents=()),)
        return parents

    def several(self, address: Several, route: Route) -> Several:
        return self._missing.in_bulk(address, route)

    def one(self, form: Form) -> One:
        """The address of a form that names one entity."""
        parents = self.parents(form.route)
        address = One(self.type_of(form).name, form.bindings, parents)
        if parents and (parents[-1].type, parents[-1].bindings) == (address.type, address.bindings):
            return replace(parents[-1], parents=parents[:-1])
        return self._missing.complete(address, form.route, None)

    @cached_property
    def _missing(self) -> MissingLearner:
        return MissingLearner(self.layout, self.schema, self.explainer)


def _view(form: Form, shown: Shown) -> Expression:
    if "field" in form.route.selector:
        below_the_field = pointers.tail(pointers.tail(form.pointer or "")).removesuffix("/0")
        return SelectedFields(below_the_field + (form.packing.inside or ""))
    members = {name: cell for name, cell in shown.members.items() if name != form.packing.id_name}
    return replace(shown, members=members)
