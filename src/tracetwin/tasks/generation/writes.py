"""Steps that write. Each is tried in a fork, and taken only if the twin serves it as was meant."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tracetwin.core.state import Row
from tracetwin.engine.episode import Episode
from tracetwin.tasks.changes import flatten, written_rows
from tracetwin.tasks.generation import wording
from tracetwin.tasks.generation.draft import Draft, Name, is_readable
from tracetwin.tasks.generation.filling import Filling
from tracetwin.tasks.generation.finding import paths_to
from tracetwin.tasks.generation.forms import Form, forms_of, path_arguments, recorded
from tracetwin.tasks.generation.inventing import is_naming
from tracetwin.tasks.generation.telling import Told, tell
from tracetwin.tasks.generation.wording import Setting
from tracetwin.tasks.playing import Played, attempt
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, is_scalar
from tracetwin.values.text import words

_REJECTIONS_TRIED = 8


class _Trial(NamedTuple):
    episode: Episode
    calls: list[Played]


class _Rejection(NamedTuple):
    member: str
    value: Json
    played: Played


def any_write(draft: Draft) -> bool:
    forms = forms_of(draft.twin)
    return bool(forms) and write(draft, draft.random.choice(forms))


def write(draft: Draft, form: Form) -> bool:
    if form.operation.kind == "create":
        return create(draft, form)
    if not form.key and draft.schema.types[form.operation.type].id_field:
        return change_by_value(draft, form)
    rows = draft.free_rows(form.operation.type)
    # A row that cites no exchange was written in the setup, and may take a write that no other does.
    if (
        (made := [row for row in rows if not row.ordinals])
        and not form.is_bulk
        and draft.random.random() < 0.3
    ):
        rows = made
    rows = draft.random.sample(rows, min(len(rows), draft.random.randint(2, 3) if form.is_bulk else 1))
    names = [draft.name(row) for row in rows]
    together = Name(
        wording.listed([name.text for name in names]),
        tuple(row for name in names for row in name.rows),
        tuple(lookup for name in names for lookup in name.lookups),
    )
    return bool(rows) and change(draft, form, rows, together)


def create(draft: Draft, form: Form, *, after_rejection: bool = False) -> bool:
    """Create an entity, or two in bulk. `after_rejection` asks first for one that the application rejects."""
    parent, place = _choose_parent(draft, form.operation.type)
    fillings = [Filling(draft, form, place) for _ in range(2 if form.is_bulk else 1)]
    for filling in fillings:
        for member in form.members:
            filling.choose(member)
    path, from_path = _path_for_new(fillings[0], list(flatten(place).values()))
    trial = _try(draft, form, [_arguments(form, path, [filling.values for filling in fillings])])
    if not trial:
        return False
    new_types = [row.type for old, row in written_rows(trial.calls[0]) if row and not old]
    rejection = _find_rejection(draft, fillings[0], path) if after_rejection else None
    if new_types.count(form.operation.type) != len(fillings) or (after_rejection and not rejection):
        return False

    if rejection:
        instead, _ = fillings[0].setting(rejection.member)
        fillings[0].values[rejection.member] = rejection.value
        draft.calls.append(rejection.played)
    clause, names = _ask_for_new(fillings, parent, from_path)
    draft.add(trial.episode, trial.calls, clause, names)
    if rejection:
        draft.clauses.append(wording.clause(draft.random, "rejection", settings=[instead]))
    _note(draft, form, trial)
    return True


def change(draft: Draft, form: Form, rows: Sequence[Row], name: Name) -> bool:
    """Delete some rows, or give them all the same new values."""
    filling = Filling(draft, form, rows[0].cells)
    variable = [member for member in form.members if _may_vary(filling, member, len(rows))]
    # Now and then all of them, for a replacement that does not take back what the entity shows.
    how_many = draft.random.choices((1, 2, len(variable)), (5, 4, 1))[0]
    for member in draft.random.sample(variable, min(len(variable), how_many)):
        filling.choose(member)
    outcomes = []
    # A partial update needs only the new values. A replacement needs the others too, as they are.
    for whole in (False, True):
        for member in form.members if whole else ():
            if any(filling.held(member, row) is ABSENT for row in rows):
                filling.values.setdefault(member, form.members[member])
        trial = _try_on(draft, form, rows, [_members(filling, row, whole) for row in rows])
        if trial and form.operation.kind == "delete":
            outcomes.append((trial, Told([], [], 0)))
        elif trial and (told := tell(filling, trial.episode, rows)):
            outcomes.append((trial, told))
        if outcomes and not outcomes[-1][1].side_effects:
            break
    if not outcomes:
        return False
    trial, told = min(outcomes, key=lambda outcome: outcome[1].side_effects)
    kind = "delete" if form.operation.kind == "delete" else "update"
    clause = wording.clause(draft.random, kind, name.text, told.settings)
    draft.add(trial.episode, trial.calls, clause, [name, *told.names])
    _note(draft, form, trial)
    return True


def change_by_value(draft: Draft, form: Form) -> bool:
    """A write that names no entity: it deletes what a search finds, or renames or drops a tag everywhere."""
    type, names = form.operation.type, [name for name in form.arguments if name != "body"]
    held = [
        (row, pointer, text)
        for row in draft.free_rows(type)
        for pointer, value in draft.values_of(row).items()
        if isinstance(value, list) or form.operation.kind == "delete"
        for text in (value if isinstance(value, list) else [value])
        if isinstance(text, str) and is_readable(text)
    ]
    if not held or not names or len(form.members) > 1:
        return False
    (row, pointer, text), name = draft.random.choice(held), draft.random.choice(names)
    parent = draft.parent_of(row)
    if parent and parent.key in draft.written:
        return False
    scope = [pointers.get(row.cells, at) for at in draft.schema.types[type].scope] if parent else []
    place = dict(zip(path_arguments(form.tool), scope, strict=False))
    if name in place:
        return False
    filling = Filling(draft, form, {})
    for member in form.members:
        filling.choose(member)
    trial = _try(draft, form, [_arguments(form, place | {name: text}, [filling.values])])
    written = [old for old, _ in written_rows(trial.calls[0]) if old] if trial else []
    if not trial or not written or any(row.key in draft.used for row in written):
        return False
    values = [wording.spelled(value) for value in (text, *filling.values.values())]
    every = Name(f"every {wording.noun(type)}").within(draft.name(parent) if parent else None)
    if form.operation.kind == "delete":
        kind, it = "delete", f"{every.text} that the {name} {values[0]} finds"
    else:
        kind = "rename" if filling.values else "drop"
        it = f"the {wording.field_name(pointer)} of {every.text}"
    clause = wording.clause(draft.random, kind, it, field=" with ".join(values))
    draft.add(trial.episode, trial.calls, clause, [every])
    _note(draft, form, trial)
    return True


def _note(draft: Draft, form: Form, trial: _Trial) -> None:
    keys = {row.key for played in trial.calls for pair in written_rows(played) for row in pair if row}
    draft.used |= keys
    draft.written |= keys
    draft.operations.append(form.operation)


def _choose_parent(draft: Draft, type: str) -> tuple[Row | None, JsonObject]:
    """The row whose path a new entity is to lie under, and the cells that say so."""
    reference = draft.parent_reference(type)
    if not reference or not (
        parents := draft.choose_referents(draft.episode._state.tables[reference.target])
    ):
        return None, {}
    place: JsonObject = {}
    for ours, theirs in zip(reference.pointers, reference.target_pointers, strict=True):
        place = pointers.put(place, ours, pointers.get(parents[0].cells, theirs))
    return parents[0], place


def _ask_for_new(
    fillings: list[Filling], parent: Row | None, from_path: list[Setting]
) -> tuple[wording.Clause, list[Name]]:
    draft, noun = fillings[0].draft, wording.noun(fillings[0].form.operation.type)
    it = Name(f"a new {noun}").within(draft.name(parent) if parent else None)
    clauses, names = [], [it]
    for filling in fillings:
        settings = list(from_path)
        for setting, mentioned in map(filling.setting, filling.to_say()):
            settings.append(setting)
            names += mentioned
        clauses.append(wording.clause(draft.random, "create", it.text, settings))
    return wording.Clause(", and ".join(each.text for each in clauses), clauses[0].wording), names


def _path_for_new(filling: Filling, scope: list[Json]) -> tuple[JsonObject, list[Setting]]:
    """The path's arguments, and what the instruction must say of those that no parent gives."""
    form, type = filling.form, filling.draft.schema.types[filling.form.operation.type]
    names = path_arguments(form.tool)
    path, settings = dict(zip(names, scope, strict=False)), []
    for name in names[len(path) :]:
        path[name] = form.arguments[name]
        is_id = name == names[-1] and len(names) > type.collection_template.count("{")
        if is_id:
            path[name] = filling.like("id", path[name], [], {})
        if path[name] not in filling.values.values():
            label = pointers.child("", (type.id_field or name) if is_id else name)
            settings.append(Setting(wording.field_name(label), wording.spelled(path[name])))
    return path, settings


def _find_rejection(draft: Draft, filling: Filling, path: JsonObject) -> _Rejection | None:
    """A member, and a value for it that the application itself turns down: a rejected one, or a duplicate."""
    form = filling.form
    rejected = [each.get("body") for each in recorded(draft.twin._model, form.tool, accepted=False)]
    candidates = [
        (member, value)
        for member in filling.to_say()
        if member not in filling.referents
        for value in (
            *(pointers.get(body, member) for body in rejected),
            *(filling.seen(member) if is_naming(pointers.last_name(member)) else ()),
        )
        if is_readable(value)
    ]
    for member, value in draft.random.sample(candidates, min(len(candidates), _REJECTIONS_TRIED)):
        arguments = _arguments(form, path, [filling.values | {member: value}])
        played = attempt(draft.episode.fork(), form.tool.name, arguments)
        if not form.is_bulk and not played.answer.refusal and 400 <= played.answer.status < 500:
            return _Rejection(member, value, played)
    return None


def _may_vary(filling: Filling, member: str, row_count: int) -> bool:
    """Not what names the entity, nor what has no effect, nor a name that several rows would then share."""
    form = filling.form
    fed, address = form.cells_fed_by(member), filling.draft.schema.types[form.operation.type].address
    if not fed or fed[0] in address:
        return False
    return row_count == 1 or not is_naming(pointers.last_name(member))


def _members(filling: Filling, row: Row, whole: bool) -> JsonObject:
    form = filling.form
    members = {member: pointers.get(row.cells, at) for member, at in form.id_members.items()}
    kept = {member: filling.held(member, row) for member in form.members} if whole else {}
    return members | kept | filling.values


def _arguments(form: Form, path: JsonObject, targets: list[JsonObject]) -> JsonObject:
    body = form.body(targets)
    others = {name: value for name, value in form.arguments.items() if name != "body"}
    return others | path | ({} if body is ABSENT else {"body": body})


def _try_on(draft: Draft, form: Form, rows: Sequence[Row], targets: list[JsonObject]) -> _Trial | None:
    """Try each way to address the rows, until one writes them and no other row of their type."""
    groups = [targets] if form.is_bulk else [[members] for members in targets]
    for ways in zip(*(_addresses(draft, form, row) for row in rows[: len(groups)]), strict=False):
        calls = [_arguments(form, way, group) for way, group in zip(ways, groups, strict=True)]
        calls = [{name: value for name, value in each.items() if value is not None} for each in calls]
        if trial := _try(draft, form, calls):
            written = (old for played in trial.calls for old, _ in written_rows(played) if old)
            if {row.key for row in written if row.type == rows[0].type} == {row.key for row in rows}:
                return trial
    return None


def _addresses(draft: Draft, form: Form, row: Row) -> Iterator[JsonObject]:
    """With the query's own parameters as recorded, and then without them, as a lock value must be."""
    type, in_path = draft.schema.types[row.type], path_arguments(form.tool)
    query = [name for name in form.arguments if name not in (*in_path, "body")]
    by_words = {words(pointers.head(at)): pointers.get(row.cells, at) for at in type.address}
    naming = {name: by_words[words(name)] for name in query if is_scalar(by_words.get(words(name)))}
    for address in dict.fromkeys([tuple(form.key), type.address]):
        for path in paths_to(form.tool, row, address):
            yield path | naming
            if len(naming) < len(query):
                yield dict.fromkeys(query) | path | naming


def _try(draft: Draft, form: Form, calls: list[JsonObject]) -> _Trial | None:
    episode = draft.episode.fork()
    played = [attempt(episode, form.tool.name, arguments) for arguments in calls]
    served = all(each.answer.provenance.get("view") == form.operation.kind for each in played)
    return _Trial(episode, played) if served else None
