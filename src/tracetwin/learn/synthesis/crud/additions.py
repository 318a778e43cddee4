"""A member that a write was never sent acts as in the type's other writes, or else is stored as sent."""

from collections.abc import Container, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple, cast

from tracetwin.core.evidence import WriteEvidence
from tracetwin.core.parts import Expression, cells_read, is_generated, members_read, parts_of
from tracetwin.core.schema import is_field
from tracetwin.language.apply import applied
from tracetwin.language.cases import Changed, if_sent, unless_empty, when
from tracetwin.language.doubts import Agreed, Unknown
from tracetwin.language.functions.numbers import decimal_places
from tracetwin.language.inputs import Constant, Keep, Sent
from tracetwin.language.structures import Object
from tracetwin.learn import lexicon
from tracetwin.learn.structure.payloads import is_id_name
from tracetwin.learn.synthesis.crud.habits import Habits, envelope_of
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, Blank, Json, distinct, equal, is_scalar, kind
from tracetwin.values.text import stems, words

Rules = dict[str, Expression]


class Addition(NamedTuple):
    rules: Rules  # for each cell that the member sets
    samples: list[Json]  # of its values
    is_sure: bool  # whether it needs no inference
    inside: str = ""  # the cell whose object it is one member of, if it sets no cell whole


def additions_to(write: WriteEvidence, habits: Habits) -> dict[str, Addition]:
    if not takes_fields(write):
        return {}
    sent = {at for case in write.cases for at, _ in pointers.walk(case.context.body, arrays=False)}
    additions: dict[str, Addition] = {}
    for member, addition in chain(
        _from_siblings(write, habits), _references(write), _from_fields(write, habits)
    ):
        is_new = member not in sent and not any(pointers.within(member, other) for other in additions)
        if is_new and _fits(write, member, addition.rules):
            additions[member] = addition
    return additions


def with_additions(write: WriteEvidence, own: Rules, additions: dict[str, Addition]) -> Rules:
    added = dict.fromkeys(cell for addition in additions.values() for cell in addition.rules)
    rules = {cell: _moved_by(added, cell, rule) for cell, rule in own.items()}
    for member, addition in additions.items():
        for cell, rule in addition.rules.items():
            unsent = Constant(ABSENT) if write.operation.kind == "create" else Keep(pointers.child("", cell))
            rules[cell] = if_sent(member, rule, rules.get(cell, unsent))
    for cell in dict.fromkeys(addition.inside for addition in additions.values() if addition.inside):
        members = [member for member, addition in additions.items() if addition.inside == cell]
        sent = Object({pointers.steps(member)[-1]: Sent(member) for member in members})
        rules[cell] = if_sent(pointers.parent(members[0]), applied("merged", rules[cell], sent), rules[cell])
    # A newly stored member goes first, since the write's own rules may read its cell.
    return dict(sorted(rules.items(), key=lambda item: item[0] in own or bool(cells_read(item[1]))))


def _moved_by(added: Iterable[str], cell: str, rule: Expression) -> Expression:
    """A stamp that moves only when some fields really change moves when an added one does."""
    pointer, parts, read = pointers.child("", cell), list(parts_of(rule)), cells_read(rule)
    others = tuple(pointers.child("", other) for other in added if other not in read)
    turns_on_the_body = members_read(rule) or any(part.presence() for part in parts)
    if not (others and read and Keep(pointer) in parts) or turns_on_the_body:
        return rule
    stamps = (cast(Expression, part) for part in parts if part.generated)
    return when(Changed(others), next(stamps, Unknown(pointer)), rule)


def takes_fields(write: WriteEvidence) -> bool:
    """Whether a write is a create or an edit. An action, or a route for one field, takes only its own."""
    if not any(members_read(rule) and is_field(cell) for cell, rule in write.assignments.items()):
        return False
    if write.operation.kind != "update":
        return True
    route = write.route
    last = " ".join(route.selector.values()) or route.template.rstrip("/").rpartition("/")[2]
    collection = write.type.collection_template.rstrip("/").rpartition("/")[2]
    if last.startswith("{"):
        return not write.operation.bulk  # or else the path names what the entities are linked to
    names_the_entity = stems(last) <= stems(f"{write.type.name} {collection}")
    # `PATCH /posts/detail?id=7` is sent to where the entity is read.
    gets = (exchange.call.path for exchange in write.history.exchanges if exchange.call.method == "GET")
    is_where_it_is_read = not route.parameters and (
        stems(last) <= lexicon.READING_WORDS or (route.method == "PATCH" and route.template in gets)
    )
    return names_the_entity or is_where_it_is_read or lexicon.suggests(last, lexicon.EDIT_VERBS)


def _fits(write: WriteEvidence, member: str, rules: Rules) -> bool:
    if write.operation.kind == "create" and any(part.places_kept() for part in parts_of(rules)):
        return False
    for cell in rules:
        own = write.assignments.get(cell)
        overrules = members_read(own) and pointers.last_name(member) != cell
        if overrules or is_generated(own) or pointers.child("", cell) in write.type.address:
            return False
    return True


def _from_siblings(write: WriteEvidence, habits: Habits) -> Iterator[tuple[str, Addition]]:
    envelope, own = envelope_of(write), _by_member(write)
    siblings = [other for other in write.of_the_same_type if other is not write and takes_fields(other)]
    for sibling in sorted(siblings, key=lambda other: other.operation.kind != write.operation.kind):
        theirs, their_envelope = _by_member(sibling), envelope_of(sibling)
        # A bulk call that shares no member with the sibling is likelier an action, such as marking as read.
        is_alike = not write.operation.bulk or not theirs.keys().isdisjoint(own)
        for member, rules in theirs.items():
            name = pointers.last_name(member)
            samples = [
                value for case in sibling.cases for value in pointers.gather(case.context.body, member)
            ]
            is_sure = sibling.operation.kind == write.operation.kind or (
                is_alike and len(rules) == 1 and not _may_be_fixed(write, habits, *rules)
            )
            if their_envelope == envelope:
                yield member, Addition(rules, samples, is_sure)
            elif rules == {name: Sent(member)}:
                ours = pointers.child(envelope, name)
                yield ours, Addition({name: Sent(ours)}, samples, is_sure)


def _may_be_fixed(write: WriteEvidence, habits: Habits, cell: str) -> bool:
    """A create may start every entity in one state, and an edit may be unable to move one."""
    if write.operation.kind == "create":
        return lexicon.suggests(cell, lexicon.PHASE)
    links = [link.cell for link in write.schema.references_from(write.type.name) if not link.many]
    return (cell in links and not habits.moves_entities) or _last_word(cell) in lexicon.FIXED_AT_CREATION


def _references(write: WriteEvidence) -> Iterator[tuple[str, Addition]]:
    """A reference that no write was sent is spelled as one that was: `crewId` as `boatId`."""
    links = [
        link for link in write.schema.references_from(write.type.name) if not (link.many or link.by_path)
    ]
    models = (
        (link.cell, read[0])
        for sibling in write.of_the_same_type
        for link in links
        if len(read := members_read(sibling.assignments.get(link.cell))) == 1 and link.cell in read[0]
        if envelope_of(sibling) == envelope_of(write)
    )
    for model, id_member in islice(models, 1):
        for link in (link for link in links if not members_read(write.assignments.get(link.cell))):
            member, inside = link.cell.join(id_member.rsplit(model, 1)), pointers.tail(link.pointers[-1])
            held = [value for value in write.held(link.cell) if value]
            if inside and member.endswith(inside):  # the whole object is sent, as in JSON:API
                member, inside = member.removesuffix(inside), ""
            rule: Expression = Sent(member)
            if inside:
                rule = unless_empty(rule, Object({pointers.head(inside): rule}), Constant(None))
            if held:
                yield member, Addition({link.cell: rule}, [pointers.get(held[0], inside)], is_sure=False)


def _by_member(write: WriteEvidence) -> dict[str, Rules]:
    """The rules of a write that read one member each, at the depth at which its body holds the fields."""
    depth = envelope_of(write).count("/") + 1
    by_member: dict[str, Rules] = {}
    for cell, rule in write.assignments.items():
        members = {"/".join(at.split("/")[: depth + 1]) for at in members_read(rule)}
        if len(members) == 1 and (member := members.pop()).count("/") == depth:
            by_member.setdefault(member, {})[cell] = sides.then if (sides := rule.presence()) else rule
    return by_member


def _from_fields(write: WriteEvidence, habits: Habits) -> Iterator[tuple[str, Addition]]:
    envelope, is_a_habit = envelope_of(write), habits.stores_as_sent(write.type.name)
    assigned = [pair for sibling in write.of_the_same_type for pair in sibling.assignments.items()]
    generated = {cell for cell, rule in assigned if is_generated(rule) or rule.was_seen_to_change}
    doubted, rows = _set_by_the_application(write), [row.cells for row in write.history.rows[write.type.name]]
    for cell, held in settable_fields(rows, write.type.formulas).items():
        if cell in generated:
            continue
        member = pointers.child(envelope, cell)
        rule: Expression = Sent(member)
        if write.operation.kind != "create" and write.route.method != "PUT" and "object" in map(kind, held):
            rule = Agreed((rule, applied("merged", Keep(pointers.child("", cell)), rule)))
        is_sure = is_a_habit and cell not in doubted and _looks_plain(write, habits, cell, held)
        yield member, Addition({cell: rule}, held, is_sure)
        read = members_read(write.assignments.get(cell))
        if read and all(at.startswith(f"{member}/") for at in read):  # an object that was sent in part
            for name, inner in settable_fields(held, ()).items():
                is_sure = is_a_habit and _looks_plain(write, habits, name, inner)
                yield pointers.child(member, name), Addition({}, inner, is_sure, inside=cell)


def settable_fields(objects: list[Json], others: Container[str | None]) -> dict[str, list[Json]]:
    """The values of each field that a caller might set: not stamps, nor objects with ids."""
    fields: dict[str, list[Json]] = {}
    for cells in objects[: lexicon.SAMPLE]:
        for cell, value in cells.items() if isinstance(cells, dict) else ():
            if is_field(cell) and cell not in others and not is_id_name(cell):
                fields.setdefault(cell, []).extend([] if isinstance(value, Blank) else [value])

    def is_the_applications(cell: str, value: Json) -> bool:
        is_a_stamp = read_clock(value) and lexicon.has_word_starting(cell, lexicon.CREATION + lexicon.CHANGE)
        return is_a_stamp or any(is_id_name(pointers.last_name(at)) for at, _ in pointers.leaves(value))

    return {
        cell: held
        for cell, held in fields.items()
        if not any(is_the_applications(cell, value) for value in held)
    }


def _set_by_the_application(write: WriteEvidence) -> set[str]:
    """The cells that hold links, that changed without being sent, or that look like a tally."""
    cells = {reference.cell for reference in write.schema.references_from(write.type.name)}
    cells.update(write.type.volatile)
    cells.update(drift.cell for drift in write.history.drifts if drift.type == write.type.name)
    for sibling in write.of_the_same_type:
        for cell, rule in sibling.assignments.items() if sibling.operation.kind != "create" else ():
            if cell not in map(pointers.last_name, members_read(rule)):
                cells.add(cell)
        # A number that starts at 0 and is another on most entities, as `views` is, grows by itself.
        for cell, rule in sibling.assignments.items() if sibling.operation.kind == "create" else ():
            if equal(rule.constant(), 0) and len(distinct(write.held(cell))) > lexicon.ENOUGH_VALUES:
                cells.add(cell)
    return cells


def _looks_plain(write: WriteEvidence, habits: Habits, cell: str, held: list[Json]) -> bool:
    """Whether neither its name nor its values suggest that a field is read-only or normalised."""
    last_word = _last_word(cell)
    if last_word in lexicon.READ_ONLY or any(map(_may_be_normalised, held)):
        return False
    if write.type.id_field and last_word in lexicon.PHASE | lexicon.FIXED_AT_CREATION:
        return False
    # The form in which an unset field is sent is not known, if the application takes ids for objects.
    is_shown = any(value or is_scalar(value) for value in held)
    return is_shown or not habits.expands_values or last_word in lexicon.PROSE | lexicon.TITLE


def _may_be_normalised(value: Json) -> bool:
    """A time, a URL or a decimal in text may be stored in another spelling than it is sent in."""
    leaves = (leaf for _, leaf in pointers.leaves(value))
    return any(read_clock(leaf) or decimal_places(leaf) or "://" in str(leaf) for leaf in leaves)


def _last_word(name: str) -> str:
    return "".join(words(name)[-1:])
