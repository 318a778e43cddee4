"""Operations that read one entity or a document."""

from collections.abc import Iterator

from tracetwin.core.evidence import Case
from tracetwin.core.messages import Call, Exchange
from tracetwin.core.operation import Operation
from tracetwin.core.parts import Expression, Guard, parts_of
from tracetwin.language.effects import Assign
from tracetwin.language.guards.query import SameBody, SameQuery
from tracetwin.language.guards.untested import Undisturbed
from tracetwin.language.included import INCLUDE
from tracetwin.language.inputs import Constant
from tracetwin.learn.structure.forms import Form
from tracetwin.learn.synthesis.context import Context
from tracetwin.learn.synthesis.dependencies import untested_dependencies
from tracetwin.learn.synthesis.replies import Unexplained, learn_reply
from tracetwin.values.data import ABSENT
from tracetwin.values.text import Query, by_name


def learn_reads(context: Context, form: Form) -> Iterator[Operation]:
    type, address = context.type_of(form), context.one(form)
    guards: tuple[Guard, ...] = ()
    if (form.facet or type.id_field is None) and (types := untested_dependencies(context, form)):
        guards = (Undisturbed(types),)
    assert form.kind
    marks = context.observation.views[form.kind].marks.get(form)
    effects = (Assign({cell: Constant(value) for cell, value in marks.items()}),) if marks else ()
    showing = [each for each in form.exchanges if each.ordinal in context.history.sightings]
    for query, exchanges in by_query(
        form, showing, free=(INCLUDE,) if context.includes(form) and not form.projection else ()
    ).items():
        when: tuple[Guard, ...] = (query,)
        if (body := exchanges[0].call.body) is not ABSENT:
            when += (SameBody.like(body, form.bindings, form.route),)
        try:
            reply = learn_reply(context.explainer, type, _cases(context, exchanges), context.slots(form))
        except Unexplained:
            continue
        kind = "item" if type.id_field else "document"
        yield Operation(form.route.tool, kind, type.name, address, reply, when, guards, effects)


def by_query(
    form: Form, exchanges: list[Exchange], locks: tuple[str, ...] = (), free: tuple[str, ...] = ()
) -> dict[SameQuery, list[Exchange]]:
    """The calls by their query, apart from the parameters that name the entity or quote its revision."""
    arguments = filter(
        None, (part.argument() for part in parts_of(form.bindings) if isinstance(part, Expression))
    )
    free += tuple(argument.name for argument in arguments if argument.place == "query")
    groups: dict[SameQuery, list[Exchange]] = {}
    for exchange in exchanges:
        query = SameQuery(_pinned(exchange.call, (*free, *locks)), free, locks=locks)
        groups.setdefault(query, []).append(exchange)
    return groups


def _pinned(call: Call, free: tuple[str, ...]) -> Query:
    return by_name(pair for pair in call.query if pair[0] not in free)


def _cases(context: Context, exchanges: list[Exchange]) -> list[Case]:
    cases = []
    for exchange in exchanges:
        scene, sighting = context.scene(exchange), context.history.sightings[exchange.ordinal][0]
        scene.row = scene.state.row(sighting.type, sighting.key)
        scene.rows = [scene.row] if scene.row else []
        cases.append(Case(exchange, scene))
    return cases
