"""The questions about one collection's creates, updates and deletes.

Whatever a question makes is deleted when it ends.
"""

from contextlib import suppress

from tracetwin.core.messages import Call
from tracetwin.live.explore.bench import Bench
from tracetwin.live.explore.chart import Thing
from tracetwin.live.explore.inventing import SORTING_WORDS, mistyped
from tracetwin.live.explore.lab import DeclinedError
from tracetwin.live.explore.members import Member
from tracetwin.values.data import ABSENT, Json, JsonObject, distinct, equal
from tracetwin.values.ids import is_digits

_WORDS_TRIED = 8
_WORDS_REPEATED = 2


def write_twice(bench: Bench) -> None:
    things = [bench.make(), bench.make()]
    for form in list(bench.updating):
        with suppress(DeclinedError):
            for thing in things:
                bench.update(thing, bench.fresh(bench.updatable, thing), form)
                bench.read_list(thing)
    bench.delete(things[0], closely=True)
    things.append(bench.make())  # which shows whether an id is used again
    for thing in reversed(things[1:]):
        bench.delete(thing, closely=True)


def show_the_order(bench: Bench) -> None:
    """Where a list is sorted by a text, show how it treats case, accents, signs and numbers."""
    inventor = bench.site.inventor
    texts = [each for each in bench.usual if each.is_text and inventor.takes_any_word(each)]
    ids = [int(each.id) for each in bench.read_list() if is_digits(each.id)] if texts else []
    if not texts or (ids and ids in (sorted(ids), sorted(ids, reverse=True))):
        return
    # They differ in nothing else, since a text may only break the ties of another field.
    alike = bench.fresh(each for each in bench.usual if each.target or each.is_choice)
    for turn in range(len(SORTING_WORDS)):
        bench.create(bench.fresh(bench.usual) | alike | {e.name: inventor.to_sort(e, turn) for e in texts})
    bench.read_list()


def patch_each_member(bench: Bench) -> None:
    thing = bench.make()
    for member in bench.changeable:
        if member.recorded and not member.is_id:
            _patch(bench, thing, member)
    bench.delete(thing)
    for member in bench.usual:
        for word in member.samples[:_WORDS_TRIED] if member.is_choice else ():
            _try_create(bench, {member.name: word})


def leave_out_each_member(bench: Bench) -> None:
    needed = [each for each in bench.usual if not _try_create(bench, {each.name: ABSENT})]
    optional: JsonObject = {each.name: ABSENT for each in bench.usual if each not in needed}
    for turn in range(2 if optional else 0):
        if thing := bench.create(bench.fresh(bench.usual) | optional)[1]:
            if turn:
                _go_through_the_words(bench, thing)
            bench.delete(thing)
    if len(needed) > 1:
        _try_create(bench, dict.fromkeys((each.name for each in bench.usual), ABSENT))


def write_to_the_deleted(bench: Bench) -> None:
    thing, lab = bench.make(), bench.site.lab
    if not bench.delete(thing).ok or not bench.site.survey.reads_items(bench.collection):
        return
    calls = [Call("DELETE", thing.path(bench.collection.item))]
    calls += [form.call(thing.path(form.template), bench.fresh(bench.updatable)) for form in bench.updating]
    absences = [(thing, call) for call in calls]
    # Where ids are not numbers, a PUT may create an entity under a name of the client's choice.
    for form in () if is_digits(thing.id) or bench.collection.is_created_by_name else bench.updating:
        if form.example.method == "PUT":
            named = Thing(thing.type, thing.scope, f"named-{bench.site.inventor.mark()}", {})
            members = [each for each in bench.usual if not each.is_id]
            absences.append((named, form.call(named.path(form.template), bench.fresh(members))))
    for absent, call in absences:
        if lab.write_to_nothing(bench.collection, absent, call).ok and call.method != "DELETE":
            made = list(lab.own)[-1]
            bench.look(made, "create", closely=True)
            bench.delete(made, closely=True)


def send_duplicates(bench: Bench) -> None:
    first, second = bench.make(), bench.make()
    conditions = [
        {name: value for name, value in each.call.headers.items() if value == "*"}
        for each in (bench.site.chart.tried(bench.collection.create) if bench.collection.create else ())
    ]
    places = {each.name: first.sent[each.name] for each in bench.usual if each.target and not each.many}
    for member in bench.usual:
        if not member.is_text:
            continue
        same = {member.name: first.sent[member.name]}
        # A name may have to be unique only among those with the same parent.
        if _try_create(bench, places | same) and not member.is_id:
            continue
        _try_create(bench, {member.name: second.sent[member.name]})
        if member.is_id:
            # A precondition such as `If-None-Match: *` may decide what a duplicate does.
            for headers in distinct([{}, *conditions]) * 2:
                bench.create(bench.fresh(bench.usual) | same, headers)
        elif bench.updating:
            bench.update(second, places | same)
    _try_create(bench, first.sent)
    for thing in (second, first):
        bench.delete(thing)


def send_the_unheard_of(bench: Bench) -> None:
    thing, inventor = bench.make(), bench.site.inventor
    recorded = [each for each in bench.changeable if each.recorded and not each.is_id]
    odd: list[tuple[Member, Json]] = []
    for member in recorded:
        if member.target or member.is_choice or member.many:
            odd += [(member, inventor.unknown(member)) for _ in range(2)]
        elif member.is_text and bench.site.inventor.has_a_format(member):
            odd.append((member, f"not that! {inventor.mark()}"))
        elif not member.is_text:
            odd.append((member, mistyped(member)))
    odd += [(member, "") for member in recorded if member.is_text and member in bench.usual][:2]
    taken: list[Member] = []
    for member, value in odd:
        if member in taken and value:
            continue  # a second value shows how a rejection is worded, and there was none
        if member in bench.usual and _try_create(bench, {member.name: value}):
            taken.append(member)
        if bench.updating and (member in bench.updatable or member not in bench.usual):
            bench.update(thing, {member.name: value})
            if equal(bench.held_by(thing, member), value):
                bench.update(thing, bench.fresh([member], thing))
    bench.delete(thing)
    for member in (each for each in bench.usual if each.is_id and each.is_text):
        for _ in range(2):
            if _try_create(bench, {member.name: f"not that! {inventor.mark()}"}):
                break


def try_unsent_members(bench: Bench) -> None:
    """Those that an update takes go into creates too. Last come members that no entity has."""
    thing = bench.make()
    unsent = [each for each in bench.changeable if each not in bench.usual and not each.is_id]
    settable = [each for each in unsent if each.recorded]
    untried = [each for each in unsent if not each.recorded and bench.updating]
    untried = [
        each for each in untried if not each.is_choice or each.samples[1:]
    ]  # or no other word is known
    # Each text is its own, so several can be sent at once and still be told apart.
    if (texts := [each for each in untried if each.is_text]) and _patch_together(bench, thing, texts):
        settable += [each for each in texts if equal(bench.held_by(thing, each), thing.sent[each.name])]
        untried = [each for each in untried if each not in texts]
    settable += [each for each in untried if _patch(bench, thing, each)]
    for _ in range(2 if settable else 0):
        if not _try_create(bench, bench.fresh(settable)):
            for member in settable:
                _try_create(bench, bench.fresh([member]))
            break
    for name, value in (("remark", "Of no use"), ("spare", 12)):
        _try_create(bench, {name: value})
        if bench.updating:
            bench.update(thing, {name: value})
        if name not in thing.fields:
            break  # a second shows that any member is stored, and this one was not
    bench.delete(thing)


def replace_in_part(bench: Bench) -> None:
    for form in [each for each in bench.updating if each.example.method == "PUT"]:
        thing = bench.make()
        members = [each for each in bench.usual if not each.is_id]
        for member in members:
            bench.update(thing, bench.fresh(members, thing) | {member.name: ABSENT}, form)
        bench.delete(thing)


def vary(bench: Bench, names: list[str]) -> None:
    """Send further values for some members, or for all the usual ones."""
    members = [bench.members[name] for name in names if name in bench.members] or bench.usual
    thing = bench.make()
    for _ in range(2):
        _try_create(bench, bench.fresh(members))
        for member in members if bench.updating else ():
            if not member.is_id:
                bench.update(thing, bench.fresh([member], thing))
    bench.delete(thing, closely=True)


def _try_create(bench: Bench, given: JsonObject) -> bool:
    answer, thing = bench.create(bench.fresh(bench.usual) | given)
    if thing:
        bench.delete(thing)
    return answer.ok


def _go_through_the_words(bench: Bench, thing: Thing) -> None:
    """What a word does to a bare entity cannot be mistaken for a copy of something that it refers to."""
    for member in bench.changeable if bench.updating else ():
        if member.is_choice and member.recorded:
            was = bench.held_by(thing, member)
            others = [each for each in member.samples if each != was][:_WORDS_REPEATED]
            for word in [*others, was] if others and was in member.samples else ():
                bench.update(thing, {member.name: word})


def _patch_together(bench: Bench, thing: Thing, members: list[Member]) -> bool:
    return all(bench.update(thing, bench.fresh(members, thing)).ok for _ in range(2))


def _patch(bench: Bench, thing: Thing, member: Member) -> bool:
    """Give a member other values, and say whether the first took effect."""
    was = bench.held_by(thing, member)
    bench.update(thing, bench.fresh([member], thing))
    if equal(bench.held_by(thing, member), was) and was is not ABSENT and not member.is_choice:
        return False
    if member.is_choice:
        further = [each for each in member.samples[:_WORDS_TRIED] if each != was]
        values = [*(each for each in further if each != bench.held_by(thing, member)), was]
    elif member.target or member.many:
        values = [[] if member.many else None, bench.fresh([member], thing)[member.name]]
    else:
        values = [was if isinstance(was, bool) else bench.fresh([member], thing)[member.name]]
    for value in values:
        if value is not ABSENT:
            bench.update(thing, {member.name: value})
    return True
