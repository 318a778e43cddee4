"""From the guards of format 1, which had a class for each constraint, to predicates.

As in `migrations.py`, a function is named for a class. A constraint of format 1 graded each violation, so it
becomes several: "known" where the call plainly broke it, "suspected" where it likely did, else "possible".
"""

import re
from dataclasses import replace

import msgspec

from tracetwin.core.operation import Reply
from tracetwin.core.parts import Expression, Part
from tracetwin.core.schema import Reference
from tracetwin.language.apply import applied
from tracetwin.language.guards.choice import named_query, same_body, sending, undisturbed, with_arguments
from tracetwin.language.guards.rejects import IF_MATCH, IF_NONE_MATCH, NOT_KNOWN, Constraint, Constraints
from tracetwin.language.predicates import HasDependents, Is, Names, Predicate, Subject, Taken, naming
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject

_TARGET = Subject("before")
_IS_NEW = (Is(_TARGET, "missing"),)


def _sent(member: str) -> Subject:
    return Subject("body", member)


def _read(source: Expression) -> Subject:
    argument = source.argument()
    assert argument
    return Subject("path" if argument.place == "path" else "body", argument.name, is_read=True)


def _plain(fault: Predicate, *beyond: Constraint, code: str = "value-not-accepted") -> Constraints:
    return Constraints((Constraint(fault, "known", code=code), *beyond))


def _required(member: str, **_: Json) -> Part:
    return _plain(Is(_sent(member), "missing"), code="member-missing")


def _filled(member: str) -> Part:
    return _plain(Is(_sent(member), "blank"))


def _not_of_type(member: str, wanted: str, unwanted: str) -> Part:
    converts = unwanted == "string" and wanted in ("number", "boolean")
    fault = Is(_sent(member), *(("not", "a number or a flag") if converts else ("of type", [unwanted])))
    return _plain(fault, code="wrong-type")


def _formatted(member: str, format: str) -> Part:
    return _plain(Is(_sent(member), "not", format))


def _in_one_case(member: str, upper: bool) -> Part:
    fault = Is(_sent(member), "not", "in upper case" if upper else "in lower case")
    return Constraints((Constraint(fault, "possible"),))


def _one_of(
    member: str,
    known: list[str],
    rejected: Json = None,
    others: str = "likely",
    each_of: bool = False,
    **_: Json,
) -> Part:
    subject = _sent(member + "/*" * each_of)
    if others == "plain":
        return _plain(Is(subject, "a word other than", known))
    unseen = Constraint(
        Is(subject, "a word other than", known), "possible" if others == "open" else "suspected"
    )
    return _plain(Is(subject, "one of", [rejected]), unseen) if rejected else Constraints((unseen,))


def _bounded(member: str, of_length: bool, accepted: int | float, rejected: int | float) -> Part:
    subject, is_low = _sent(member), rejected < accepted
    if of_length:
        test = "shorter than" if is_low else "longer than"
        plain = Is(subject, test, rejected + (1 if is_low else -1))
    else:
        test, plain = (
            "below" if is_low else "above",
            Is(subject, "at most" if is_low else "at least", rejected),
        )
    return _plain(plain, Constraint(Is(subject, test, accepted), "possible"))


def _spelled(member: str, accepted: str, rejected: str = "") -> Part:
    subject, usual = _sent(member) if member else Subject("path"), "".join(sorted(set("-_.") - set(rejected)))
    likely, possible = (
        Is(subject, "not", f"[A-Za-z0-9{re.escape(accepted + more)}]*") for more in (usual, "")
    )
    unseen = (Constraint(likely), Constraint(possible, "possible"))
    return _plain(Is(subject, "spelled with", rejected), *unseen) if rejected else Constraints(unseen)


def _distinct(member: str, stored: str, within: dict[str, str], any_case: bool = False, **_: Json) -> Part:
    exact, loose = (Taken(_sent(member), stored, within, flag) for flag in (any_case, True))
    return _plain(exact, Constraint(loose, "possible"))


def _refers(member: str, inner: str, target: str, by: str, scope: tuple[str, ...] = ()) -> Part:
    return _plain(Names(_sent(member + inner), target, by, {at: at for at in scope}))


def _current(place: Json, carrier: str, pointer: str, unborn: tuple[str, ...] = ()) -> Part:
    subject = Subject(place, carrier)
    of_nothing = Constraint(Is(subject, "none of", [*unborn, "*"]), "possible", given=_IS_NEW)
    stale = Is(subject, "other than", other=Subject("before", pointer))
    return _plain(stale, *([] if place == "body" else [of_nothing]), code="stale-lock")


def _vacant(id_member: str = "") -> Part:
    given = (Is(Subject("header", IF_NONE_MATCH), "one of", ["*"]),)
    fault = Taken(_sent(id_member)) if id_member else Is(_TARGET, "there")
    return Constraints((Constraint(fault, "known", given=given, code="stale-lock"),))


def _not_while(pointer: str, value: Json) -> Part:
    return _plain(Is(Subject("before", pointer), "one of", [value]))


def _local(demand: Constraints, under: dict[str, str]) -> Part:
    here = tuple(Is(Subject("path", name), "one of", [value]) for name, value in under.items())
    return Constraints(tuple(replace(inner, given=(*here, *inner.given)) for inner in demand.constraints))


def _rejects(rulings: list[JsonObject]) -> Part:
    constraints = []
    for ruling in rulings:
        reply, is_shown = msgspec.convert(ruling.get("reply"), Reply | None), ruling.get("shown", False)
        for inner in (inner for inner in ruling["demand"].constraints if inner.support != "possible"):
            status = ruling["status"] if is_shown or inner.support == "known" else NOT_KNOWN
            support = inner.support if is_shown else "suspected"
            constraints.append(replace(inner, support=support, status=status, reply=reply))
    return Constraints(tuple(constraints), answers=True)


def _doubts(suspected: list[Constraints], shown: tuple[Constraints, ...] = (), **_: Json) -> Part:
    inner = (constraint for guard in (*suspected, *shown) for constraint in guard.constraints)
    return Constraints(
        tuple(replace(c, support="suspected", code="in-doubt") if c.support == "known" else c for c in inner)
    )


def _turned_down(rejections: list[JsonObject], ordinals: list[int]) -> Part:
    constraints = []
    for rejection, ordinal in zip(rejections, ordinals, strict=True):
        values = {Subject("path", name): value for name, value in rejection["parameters"].items()}
        values |= {Subject("before", pointers.child("", cell)): v for cell, v in rejection["cells"].items()}
        values |= {_sent(at): value for at, value in rejection["sent"].items()}
        *given, fault = (Is(subject, "one of", [value]) for subject, value in values.items())
        why = f"No rule explains why the application rejected exchange {ordinal}."
        constraints.append(Constraint(fault, given=tuple(given), why=why))
    return Constraints(tuple(constraints))


def _matches(source: Expression, pointer: str, lock: bool) -> Part:
    status, code = (409, "stale-lock") if lock else (NOT_KNOWN, "value-not-accepted")
    old = Constraint(
        Is(_read(source), "other than", other=Subject("before", pointer)), status=status, code=code
    )
    new = replace(old, fault=Is(_read(source), "other than", other=Subject("after", pointer)), given=_IS_NEW)
    return Constraints((old, new), late=True)


def _pinned(source: Expression, value: Json, because: str) -> Part:
    why = f'"{because}" may follow from {source.describe()}, which never varied.'
    return Constraints(
        (Constraint(Is(_read(source), "none of", [value]), code="value-not-accepted", why=why),)
    )


def _own_address() -> Part:
    fault = Is(Subject("after"), "one of", ["", " ", ".", ".."])
    return Constraints((Constraint(fault, code="value-not-accepted"),), late=True)


def _unconditional(unchecked: list[str], usually_met: tuple[str, ...] = ()) -> Part:
    constraints = []
    for name in unchecked:
        subject, unmet = Subject("header", name), Is(_TARGET, "missing" if name == IF_MATCH else "there")
        other = Constraint(Is(subject, "none of", ["*"]), "possible" if name in usually_met else "suspected")
        constraints += [other, replace(other, fault=Is(subject, "there"), given=(unmet,))]
    return Constraints(tuple(constraints))


def _no_dangling(reference: Reference) -> Part:
    fault = naming(reference, Subject("after", reference.pointers[-1]))
    return Constraints((Constraint(replace(fault, only_if_sure=True)),), late=True)


def _only_while_empty(cell: str) -> Part:
    return Constraints((Constraint(Is(Subject("before", pointers.child("", cell)), "set")),))


def _restrict(reference: Reference, status: int, reply: Reply | None) -> Part:
    fault, status = HasDependents(_TARGET, reference), status if status < 500 else NOT_KNOWN
    return Constraints((Constraint(fault, "known", status, reply, code="referenced-entity"),), answers=True)


def _numeral(source: Expression) -> Part:
    return applied("as a whole number", source)


def _body_kind(kind: str) -> Part:
    return sending("", kind)


def _sends(member: str, kind: str, wanted: bool = True) -> Part:
    return sending(member, kind, wanted)


MIGRATIONS = (
    *(_body_kind, _sends, same_body, with_arguments, named_query, undisturbed),
    *(_required, _filled, _not_of_type, _formatted, _in_one_case, _one_of, _bounded, _spelled),
    *(_distinct, _refers, _current, _vacant, _not_while, _local, _rejects, _doubts, _turned_down),
    *(_matches, _pinned, _own_address, _unconditional, _no_dangling, _only_while_empty),
    *(_restrict, _numeral),
)
