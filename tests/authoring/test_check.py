import json

import pytest
from cli.commands import run
from dialogues import Recording, some_uuid
from program.library import BOOKS, folder_of, library, write_har

LIST = 'return Answer(200, call.find("books"))'
ADD = 'call.create("books", {"title": sent_text(call, "title")})'
IMPORTS = "app = Overrides()", "import datetime, random, time, uuid\napp = Overrides()"


@pytest.fixture
def check(capsys):
    def check(folder):
        outcome = run(capsys, "check", folder, "--json")
        report = json.loads(outcome.out)
        assert outcome.code == (3 if report["findings"] else 0)
        return report

    return check


def causes(report, kind):
    return [finding["summary"] for finding in report["findings"] if finding["kind"] == kind]


def test_generated_ids_tokens_and_times_are_mapped(check, tmp_path):
    report = check(library(tmp_path))
    assert (report["findings"], report["counts"]["agrees"], report["notes"]) == ([], 15, {})


def test_one_wrong_field_is_one_cause_with_its_handlers_lines(capsys, tmp_path):
    folder = library(
        tmp_path, ('"reader": sent_text(call, "reader")', '"reader": sent_text(call, "reader").upper()')
    )
    outcome = run(capsys, "check", folder)
    lines = outcome.out.splitlines()
    assert (outcome.code, lines[0]) == (3, 'differs: "reader" differs')
    assert lines[1].startswith("    #10 POST /books/1/lend") and lines[1].endswith("program.py, line 37)")
    assert lines[2] == '        /reader: the application has "Ada Quill", the twin "ADA QUILL"'
    assert lines[-1] == "15 exchanges: 11 agree, 4 differ. 1 cause to mend."


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("call.token(12)", "call.token(11)", '"code" differs'),
        ("call.token(12)", '"0123456789ab"', '"code" differs'),
        ('"Not found"})', '"Not found"}, "application/problem+json")', "the header content-type differs"),
        ("start=41", "start=1", '"slip" differs'),
        ("%SZ", "%S+00:00", '"at" differs'),
        ("call.now.", "call.now.replace(year=2030).", '"at" differs'),
        (', headers={"location": f"/loans/{loan[\'id\']}"}', "", "the header location is missing"),
        ('named(call, "loans"))', 'named(call, "loans") | {"code": call.token(12)})', '"code" differs'),
    ],
)
def test_a_value_that_only_looks_generated_differs(check, tmp_path, old, new, cause):
    assert causes(check(library(tmp_path, (old, new))), "differs") == [cause]


def test_a_generated_number_may_share_its_whole_part_between_the_runs(check, tmp_path):
    app = Recording()
    app.get("/ping", {"took": "8.25"})
    program = """
from tracetwin import Answer, Overrides
app = Overrides()
app.route("GET /ping")(lambda call: Answer(200, {"took": f"13.{call.random.randrange(10**6)}"}))
"""
    assert check(folder_of(app, tmp_path, program))["findings"] == []


def test_an_id_that_only_a_later_list_shows_is_mapped_whatever_its_place(check, tmp_path):
    app = Recording()
    pins = [{"id": some_uuid(number), "label": f"pin{number}"} for number in range(6)]
    for pin in pins:
        app.add("POST /pins", {"label": pin["label"]})
    app.get("/pins", sorted(pins, key=lambda pin: pin["id"]))
    app.get("/pins?as=map", {pin["id"]: pin["label"] for pin in pins})
    program = """
from tracetwin import Answer, Overrides
app = Overrides()
app.type("pins", seed=[])

@app.route("POST /pins")
def add(call):
    label = isinstance(call.body, dict) and call.body.get("label")
    call.create("pins", {"id": call.uuid(), "label": label})
    return Answer(204)

@app.route("GET /pins")
def show(call):
    pins = sorted(call.find("pins"), key=lambda pin: pin["id"])
    return Answer(200, {pin["id"]: pin["label"] for pin in pins} if call.query else pins)
"""
    assert check(folder_of(app, tmp_path, program))["findings"] == []


def test_a_later_recording_may_number_on_from_elsewhere(check, tmp_path):
    folder, later = library(tmp_path), Recording()
    later.add("POST /books", {"title": "Ebb"}, {"id": 58, "title": "Ebb"}, 201)
    later.get("/books/58", {"id": 58, "title": "Ebb"})
    later.get("/books/58", {"id": 58, "title": "Flood"})
    (folder / "transcripts").mkdir()
    write_har(later, folder / "transcripts" / "later.har")
    [finding] = check(folder)["findings"]
    assert [example["exchange"] for example in finding["examples"]] == ["later:2"]


def test_a_memorised_answer_is_caught(check, tmp_path):
    titles = '["Spring tide", "Dead reckoning", "Fair winds", ""][min(len(call.find("books")) - 3, 3)]'
    report = check(library(tmp_path, (ADD, f'call.create("books", {{"title": {titles}}})')))
    assert report["counts"]["agrees"] == 15
    assert causes(report, "memorised") == [
        "POST /books repeats a recorded text",
        "GET /books repeats a recorded text",
    ]


def test_a_program_that_takes_only_the_recorded_texts_is_caught(check, tmp_path):
    texts = '("Spring tide", "Dead reckoning", "Fair winds", "Ada Quill", "Bo Marsh")'
    edit = (
        "    return call.body[name]",
        f'    return call.body[name] if call.body[name] in {texts} else call.refuse("?")',
    )
    assert causes(check(library(tmp_path, edit)), "memorised") == [
        "No write takes any text but the recorded one"
    ]


def test_state_outside_the_engine_is_caught(check, tmp_path):
    edits = [
        ("app = Overrides()", "app = Overrides()\nadded = {}"),
        (ADD, f'added.setdefault((book := {ADD})["id"], dict(book))'),
        (LIST, 'return Answer(200, call.find("books")[:3] + list(added.values()))'),
    ]
    [cause] = causes(check(library(tmp_path, *edits)), "outside-state")
    assert "gave two answers" in cause


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        ("time.time()", "wall clock"),
        ("datetime.datetime.now()", "wall clock"),
        ("datetime.date.today()", "wall clock"),
        ("uuid.uuid4()", "outside the episode's seed"),
        ("random.choice('ab')", "outside the episode's seed"),
    ],
)
def test_the_machines_clock_and_randomness_are_caught(check, tmp_path, expression, advice):
    [cause] = causes(check(library(tmp_path, IMPORTS, (LIST, f"{expression}; {LIST}"))), "outside-state")
    assert "program.py, line 23" in cause and advice in cause


def test_a_crash_on_varied_calls_is_one_cause(check, tmp_path):
    report = check(library(tmp_path, ('sent_text(call, "title")', 'call.body["title"].strip()')))
    [cause] = causes(report, "crash")
    assert cause.endswith("program.py, line 34 fails on varied calls") and report["counts"]["agrees"] == 15


def test_a_route_that_no_exchange_confirms_is_named_and_prints_stay_out_of_the_json(check, tmp_path):
    more = 'print("hello")\napp.route("DELETE /books/{id}", description="Drop.")(len)\n\n\ndef named'
    report = check(library(tmp_path, ("def named", more)))
    assert report["notes"] == {"No successful exchange confirms these routes": ["DELETE /books/{id}"]}


def test_a_refusal_of_a_recorded_call_is_left_to_mend(check, tmp_path):
    assert causes(check(library(tmp_path, (LIST, 'call.refuse("Later.")'))), "refused") == ["GET /books"]


def test_members_that_are_missing_together_are_one_cause(check, tmp_path):
    edit = 'Answer(200, named(call, "loans"))', 'Answer(200, {"id": named(call, "loans")["id"]})'
    assert causes(check(library(tmp_path, edit)), "differs") == [
        '"book", "reader", "slip", "code" and "at" are missing'
    ]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('sent_text(call, "reader")', 'sent_text(call, "reader").upper()', '"reader" differs'),
        ('named(call, "books")["id"]', 'str(named(call, "books")["id"])', '"book" differs'),
        ('"code": call.token(12),', "", '"code" is missing'),
    ],
)
def test_only_what_a_missed_write_can_explain_is_a_knock_on(check, tmp_path, old, new, cause):
    renamed = ('app.type("books")', f'app.type("works", seed={BOOKS})')
    edits = [(old, new), (ADD, 'call.refuse("Later.")'), renamed, ('"books"', '"works"')]
    report = check(library(tmp_path, *edits))
    assert causes(report, "knock-on") == ["GET /books has another number of elements"]
    assert (causes(report, "differs"), report["counts"]["differs"]) == ([cause], 4)
