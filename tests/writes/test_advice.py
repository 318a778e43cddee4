"""Advice asks only for what the recording lacks, and then for a program."""

from dialogues import LONG_AGO, notes, served


def verdict_on(app, line):
    return app.twin().verdict(line)


def test_following_the_advice_serves_a_write_that_was_never_read_back(twin_from):
    app = notes()
    app.update(11, {"title": "Oil it again"}, look=False)
    assert "GET /notes/{id}" in verdict_on(app, "PATCH /notes/11").record_next[-1]
    app.update(12, {"title": "Count them again"})
    served(twin_from(app).patch("/notes/13", {"title": "Wax"}))


def test_advice_on_an_unexplained_field_counts_down_and_ends_with_a_program():
    app, asked = notes(size=(130, 877, 402)), []
    for id, title, size in ((11, "Oil it again", 512), (12, "Count", 35), (13, "Splice two lines", 291)):
        app.update(id, {"title": title}, size=size)
        verdict = verdict_on(app, "PATCH /notes/11")
        asked.append(verdict.record_next[:1])
    assert "2 more times" in asked[0][0] and "once more" in asked[1][0] and asked[2] == ()
    assert "only a program" in verdict.explanation


def test_the_innermost_unexplained_field_is_named():
    app = notes(stats=[{"unit": "kB", "size": size} for size in (130, 877, 402)])
    app.update(11, {"title": "Oil it again"}, stats={"unit": "kB", "size": 512})
    assert '"/stats/size"' in verdict_on(app, "PATCH /notes/11").record_next[0]


def test_no_read_is_asked_for_that_already_follows_the_write():
    app = notes()
    app.add("POST /notes/reindex", {"full": True}, {"queued": True})
    assert verdict_on(app, "POST /notes/reindex").record_next[-1] == "GET /notes right after it"
    app.list()
    verdict = verdict_on(app, "POST /notes/reindex")
    assert verdict.record_next == () and "only a program" in verdict.explanation


def test_the_innermost_unexplained_field_of_a_new_entity_is_named():
    app = notes(stats=[{"unit": "kB", "disk": {"size": size}} for size in (130, 877, 402)])
    for id, title, size in ((14, "Tar", 512), (15, "Wax it", 35)):
        app.create({"title": title}, id=id, stats={"unit": "kB", "disk": {"size": size}})
    assert '"/stats/disk/size"' in verdict_on(app, "POST /notes").record_next[0]


def test_the_member_that_no_rule_explains_is_named_and_not_its_neighbours(twin_from):
    def audit(when, checksum):
        return {"at": when, "by": "api", "sums": {"kind": "crc", "value": checksum}}

    app = notes(audit=[*map(audit, LONG_AGO, (130, 877, 402))])
    for id, title, checksum in ((14, "Tar", 512), (15, "Rig", 66)):
        app.create({"title": title}, id=id, audit=audit(app.now, checksum))
    assert twin_from(app).verdict("POST /notes").difference.pointer == "/audit/sums/value"


def test_an_action_that_may_be_a_toggle_is_asked_for_twice_on_one_entity(twin_from):
    app = notes(pinned=(False, False, False))
    app.act(11, "pin", pinned=True)
    app.act(12, "pin", pinned=True)
    assert "twice, on an entity" in verdict_on(app, "POST /notes/11/pin").record_next[0]
    app.act(12, "pin", pinned=True)
    assert served(twin_from(app).post("/notes/13/pin"))["pinned"] is True


def test_a_call_with_no_body_is_not_asked_to_change_its_members():
    app = notes(size=(130, 877, 402))
    app.act(11, "pack", size=57)
    app.act(12, "pack", size=512)
    assert "on other entities" in verdict_on(app, "POST /notes/11/pack").record_next[0]
