"""Rules that make one text, time or word from another."""

from dialogues import ORIGIN, notes, refusal, served

EMAILS = ("ann@mail.example", "bo@mail.example", "cy@mail.example")


def creating(*pairs, **columns):
    """Notes are made with each pair's sent members, and stored with its changes."""
    app = notes(**columns)
    for id, (sent, stored) in enumerate(pairs, 14):
        app.create({"title": f"Paint mast {id * 3}"} | sent, id=id, **stored)
    return app


def made(twin, **sent):
    return twin.post("/notes", {"title": "Tar"} | sent)


def test_a_text_is_trimmed_and_lowered(twin_from):
    twin = twin_from(creating(({"email": " Ivo@Mail.example"}, {"email": "ivo@mail.example"}), email=EMAILS))
    assert served(made(twin, email="ZED@Sea.example "))["email"] == "zed@sea.example"


def test_lowering_a_part_is_no_transform(twin_from):
    twin = twin_from(creating(({"email": "IvoB@Mail.example"}, {"email": "IvoB@mail.example"}), email=EMAILS))
    assert refusal(made(twin, email="Zed@Sea.example"))


def test_digits_become_a_number_and_other_text_is_not_guessed(twin_from):
    twin = twin_from(creating(({"likes": "42"}, {"likes": 42}), likes=[2, 7, 5]))
    assert served(made(twin, likes="9"))["likes"] == 9
    assert refusal(made(twin, likes="many"))


def test_fixed_characters_are_taken_off(twin_from):
    twin = twin_from(
        creating(({"colour": "#C2E0C6"}, {"colour": "C2E0C6"}), colour=["ff0000", "00ff00", "0000ff"])
    )
    assert served(made(twin, colour="#123abc"))["colour"] == "123abc"
    assert refusal(made(twin, colour="123abc")) == "in-doubt"


def test_a_text_that_was_cut_short_is_not_unwrapped(twin_from):
    sent, stored = {"lead": "A long tale of the sea"}, {"lead": "A long tale"}
    twin = twin_from(creating((sent, stored), lead=["Oil first", "Count twice", "Splice well"]))
    assert refusal(made(twin, lead="Another tale of the sea"))


DUE = ["2031-01-05T00:00:00Z", "2031-02-05T00:00:00Z", "2031-03-05T00:00:00Z"]


def test_a_date_is_stored_as_an_instant(twin_from):
    twin = twin_from(creating(({"due": "2031-07-14"}, {"due": "2031-07-14T00:00:00Z"}), due=DUE))
    assert served(made(twin, due="2032-02-29"))["due"] == "2032-02-29T00:00:00Z"
    assert refusal(made(twin, due="soon"))


def test_the_end_of_the_day_is_not_its_start(twin_from):
    twin = twin_from(creating(({"due": "2031-07-14"}, {"due": "2031-07-14T23:59:59Z"}), due=DUE))
    answer = made(twin, due="2032-02-29")
    assert served(answer)["due"] == "2032-02-29T23:59:59Z"


def test_a_text_is_built_around_a_sent_one(twin_from):
    def link(name):
        return f"{ORIGIN}/wiki/{name}"

    names = ["winch", "flares", "lines"]
    twin = twin_from(
        creating(({"page": "masts"}, {"link": link("masts")}), page=names, link=[*map(link, names)])
    )
    assert served(made(twin, page="hulls"))["link"] == link("hulls")
    assert refusal(made(twin, page="hulls & keels")) == "in-doubt"


def test_a_number_that_others_share_is_no_slot(twin_from):
    twin = twin_from(creating(({}, {"plan": "tier 14"}), plan=["tier 14", "tier 14", "tier 2"]))
    made(twin)
    assert served(made(twin))["plan"] == "tier 14"


def test_a_copy_that_may_be_a_slug_is_in_doubt(twin_from):
    twin = twin_from(
        creating(
            ({"title": "rigging"}, {"slug": "rigging"}),
            ({"title": "caulking"}, {"slug": "caulking"}),
            slug="abc",
        )
    )
    assert served(made(twin, title="tar"))["slug"] == "tar"
    assert refusal(made(twin, title="Hot Tar")) == "in-doubt"


def test_a_small_number_that_matches_once_is_no_copy(twin_from):
    twin = twin_from(creating(({"pages": 2}, {"priority": 2}), pages=[9, 30, 14], priority=[2, 2, 1]))
    assert served(made(twin, pages=50))["priority"] == 2


def test_a_value_that_no_two_entities_share_is_no_constant(twin_from):
    assert refusal(made(twin_from(creating(({}, {"size": 512}), size=[130, 877, 402]))))


def status(word):
    return {"value": word, "label": word.title()}


def test_a_word_is_stored_as_the_object_that_entities_show_for_it(twin_from):
    held = [status("active"), status("active"), status("planned")]
    twin = twin_from(creating(({"status": "planned"}, {"status": status("planned")}), status=held))
    assert served(made(twin, status="active"))["status"] == status("active")
    answer = made(twin, status="flooded")
    assert refusal(answer) == "in-doubt"


def test_an_object_that_each_entity_has_for_itself_is_built_from_the_call(twin_from):
    def body(text):
        return {"raw": text, "format": "plain"}

    twin = twin_from(
        creating(
            ({"body": "Two coats"}, {"body": body("Two coats")}), body=[*map(body, ["Drip", "Tally", "Knot"])]
        )
    )
    assert served(made(twin, body="One coat"))["body"] == body("One coat")


def test_a_sent_word_decides_another_field(twin_from):
    twin = twin_from(
        creating(
            ({"kind": "bug"}, {"icon": "beetle"}),
            ({"kind": "idea"}, {"icon": "bulb"}),
            kind=["bug", "idea", "bug"],
            icon=["beetle", "bulb", "beetle"],
        )
    )
    assert [served(made(twin, kind=kind))["icon"] for kind in ("idea", "bug")] == ["bulb", "beetle"]
    assert refusal(made(twin, kind="chore"))


def test_a_title_decides_nothing(twin_from):
    twin = twin_from(
        creating(({}, {"icon": "beetle"}), ({}, {"icon": "bulb"}), icon=["beetle", "bulb", "beetle"])
    )
    assert twin.verdict("POST /notes").reason == "unexplained-change"


def test_a_member_that_is_left_out_has_its_default(twin_from):
    twin = twin_from(creating(({"priority": 8}, {}), ({}, {"priority": 3}), priority=[3, 3, 5]))
    assert [served(made(twin, **sent))["priority"] for sent in ({"priority": 6}, {})] == [6, 3]


def test_members_that_were_always_sent_together_are_in_doubt_alone(twin_from):
    both = {"starts": "After the thaw", "ends": "Before the frost"}
    twin = twin_from(
        creating(
            (both, {"booked": True}),
            ({}, {"starts": None, "ends": None, "booked": False}),
            starts=[None] * 3,
            ends=[None] * 3,
            booked=[False] * 3,
        )
    )
    assert served(made(twin, starts="At dawn", ends="At dusk"))["booked"] is True
    assert refusal(made(twin, starts="At dawn"))


def test_a_deadline_may_be_stored_as_the_end_of_its_day(twin_from):
    app = notes(due=(None, None, None))
    app.create({"title": "Tar", "due": "2031-07-14T09:00:00Z"}, id=14, due="2031-07-14T23:59:59Z")
    twin = twin_from(app)
    made = served(twin.post("/notes", {"title": "Wax", "due": "2032-01-05T18:30:00Z"}))
    assert made["due"] == "2032-01-05T23:59:59Z"
    assert refusal(twin.post("/notes", {"title": "Rig", "due": "2032-01-05T23:30:00-05:00"}))


def test_functions_compose(twin_from):
    app = notes(code=("OIL-THE-WINCH", "COUNT-THE-FLARES", "SPLICE-A-LINE"))
    app.create({"title": "Nuts & Bolts"}, id=14, code="NUTS-BOLTS")
    assert served(twin_from(app).post("/notes", {"title": "Tar, and more"}))["code"] == "TAR-AND-MORE"


def test_a_function_of_a_sent_text_may_stand_in_a_template(twin_from):
    app = notes(card=("****1111", "****2222", "****3333"))
    app.create({"title": "Tar", "card": "4000123456780042"}, id=14, card="****0042")
    app.create({"title": "Wax", "card": "5100876543219917"}, id=15, card="****9917")
    answer = twin_from(app).post("/notes", {"title": "Oil", "card": "4000000000007351"})
    assert served(answer)["card"] == "****7351"


def test_held_entities_choose_between_functions_that_the_calls_do_not_tell_apart(twin_from):
    app = notes(key=("oil the winch", "count the flares", "splice a line"))
    app.create({"title": "Tarring"}, id=14, key="tarring")
    app.create({"title": "Waxing", "key": "wax"}, id=15)
    assert served(twin_from(app).post("/notes", {"title": "Sand Down"}))["key"] == "sand down"


def test_functions_that_nothing_tells_apart_are_rivals(twin_from):
    app = notes(key=("oil", "count", "splice"))
    app.create({"title": "Tar", "key": "Tarring"}, id=14, key="tarring")
    twin = twin_from(app)
    assert served(twin.post("/notes", {"title": "Wax", "key": "Waxing"}))["key"] == "waxing"
    assert refusal(twin.post("/notes", {"title": "Sand", "key": "Sand Down"})) == "in-doubt"


def test_each_element_goes_through_a_function_and_is_then_sorted(twin_from):
    app = notes(marks=(["A1"], ["B2", "C3"], []))
    app.create({"title": "Tar", "marks": ["sesame", "egg"]}, id=14, marks=["EGG", "SESAME"])
    answer = twin_from(app).post("/notes", {"title": "Wax", "marks": ["milk", "soya", "fish"]})
    assert served(answer)["marks"] == ["FISH", "MILK", "SOYA"]


def notes_with_slugs():
    """Every slug fits its title, and no title was ever changed."""
    app = notes(slug=("oil-the-winch", "count-the-flares", "splice-a-line"), memo=("Dry", "Wet", "Old"))
    for id, title, slug in ((14, "Tar the Hull", "tar-the-hull"), (15, "Wax a Sail", "wax-a-sail")):
        app.create({"title": title}, id=id, slug=slug, memo="")
    app.update(11, {"memo": "Done twice"})
    app.update(12, {"memo": "Three are left"})
    return app


def test_a_slug_is_not_taken_to_follow_a_rename_that_was_never_recorded(twin_from):
    twin = twin_from(notes_with_slugs())
    assert served(twin.post("/notes", {"title": "Stow the Net"}))["slug"] == "stow-the-net"
    assert twin.patch("/notes/13", {"title": "Cut a Line"}).status == 501


def test_a_slug_that_is_taken_is_not_given_again(twin_from):
    assert refusal(twin_from(notes_with_slugs()).post("/notes", {"title": "Splice a line"})) == "in-doubt"
