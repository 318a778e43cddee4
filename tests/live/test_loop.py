"""Exploring, asking and measuring for a twin's folder, with a local application and a scripted agent."""

import json
import shlex
import shutil
import sys

import pytest
from cli.commands import run
from live.library import TOKEN
from live.recordings import LOOK, record

import tracetwin
from tracetwin.authoring.init import init
from tracetwin.capture import read_capture
from tracetwin.live.client import Client
from tracetwin.live.explore.asking import ask
from tracetwin.live.explore.limits import Limits
from tracetwin.live.explore.script import read_script
from tracetwin.live.explore.shrinking import shrink
from tracetwin.live.har import HarWriter
from tracetwin.live.questioning import Questioning
from tracetwin.twin.fidelity import Tally, read_fidelity
from tracetwin.twin.sources import Options

CALLS = [
    *LOOK[:2],
    "GET /authors/9",
    ("POST /authors", {"name": "Di Reed"}),
    ("PATCH /authors/4", {"name": "Di Fen"}),
    "GET /authors",
]

# It does not know that names are unique, which the recording does not show.
PROGRAM = """
from tracetwin import Answer, Overrides

app = Overrides()
NAMES = "Ada Quill", "Bo Marsh", "Cy Tern"
app.type("authors", seed=[{"id": id, "name": name} for id, name in enumerate(NAMES, 1)])

def author(call):
    return call.get("authors", id=call.parameters["id"]) or call.reject(404, {"error": "Not found"})

def named(call, old):
    name = (call.body if isinstance(call.body, dict) else {}).get("name", old.get("name"))
    if not name:
        call.reject(422, {"error": "A name or title is required"})
    # RULE
    return {"name": name}

def listed(call):
    return call.refuse("No filters") if call.query else call.find("authors")

def update(call):
    return call.update(author(call), named(call, author(call)))

app.route("GET /authors")(lambda call: Answer(200, listed(call)))
app.route("GET /authors/{id}")(lambda call: Answer(200, author(call)))
app.route("POST /authors")(lambda call: Answer(201, call.create("authors", named(call, {}))))
app.route("PATCH /authors/{id}")(lambda call: Answer(200, update(call)))
"""
RULE = """if any(a["name"] == name and a["id"] != old.get("id") for a in call.find("authors")):
        call.reject(409, {"error": "That name is taken"})"""


@pytest.fixture(scope="module")
def first_folder(tmp_path_factory):
    place = tmp_path_factory.mktemp("loop")
    init([str(record(place / "start.har", CALLS))], place / "twin", Options()).program.write_text(PROGRAM)
    return place / "twin"


@pytest.fixture
def folder(first_folder, tmp_path, library, monkeypatch):
    monkeypatch.setenv("TRACETWIN_URL", library.url)
    monkeypatch.setenv("TRACETWIN_RATE", "5000")
    monkeypatch.setenv("TRACETWIN_RESET", library.reset_command(tmp_path))
    return shutil.copytree(first_folder, tmp_path / "twin")


def spent(folder):
    return json.loads((folder / "live.json").read_text())["spent"]


def test_a_difference_is_found_stored_and_replayed_with_no_call(capsys, folder, library):
    outcome = run(capsys, "explore", folder, "--max-calls", 90, "--exclude", "DELETE *")
    assert (outcome.code, "That name is taken" in outcome.out) == (3, True)
    assert spent(folder) == len(library.heard) <= 90

    assert "answers 201, and the application 409" in run(capsys, "check", folder).out
    (folder / "program.py").write_text(PROGRAM.replace("# RULE", RULE))
    assert "and the application 409" not in run(capsys, "check", folder).out
    assert spent(folder) == len(library.heard)


def test_with_a_reset_seeded_entities_are_written_and_each_sequence_starts_at_the_seed(
    capsys, folder, library
):
    before = library.contents()
    run(capsys, "explore", folder, "--max-calls", 120)
    assert any(heard.target in ("/authors/1", "/authors/2", "/authors/3") for heard in library.writes)
    resets = read_capture(folder / "transcripts" / "explore-1.har").resets
    assert resets[0] == 0 and len(resets) > 1
    library.catch_up()
    assert library.contents() == before


@pytest.mark.parametrize("pattern", ["PATCH *", "/authors/*"])
def test_a_reset_lifts_no_exclusion(capsys, folder, library, pattern):
    run(capsys, "explore", folder, "--max-calls", 40, "--exclude", pattern)
    assert {heard.method for heard in library.writes} == {"POST"} | (
        {"DELETE"} if "PATCH" in pattern else set()
    )


def test_a_reset_that_fails_stops_the_run(capsys, folder, library):
    outcome = run(capsys, "explore", folder, "--reset", "exit 7")
    assert (outcome.code, "status 7" in outcome.err, library.heard) == (1, True, [])


def test_a_second_run_asks_other_questions(capsys, folder, library):
    run(capsys, "explore", folder, "--max-calls", 25)
    first = len(library.heard)
    run(capsys, "explore", folder, "--max-calls", 25)
    reads = [heard.target for heard in library.heard if "?" in heard.target]
    assert library.heard[0].target == "/authors" != library.heard[first].target or library.heard[first].body
    assert len(reads) == len(set(reads))


def test_a_script_of_questions_is_answered_briefly(capsys, folder):
    script = [
        'made = POST /authors {"name": "<<Eve Lark,Bo Marsh>>"} | id',
        "---",
        'new = POST /authors {"name": "Fay Wren"}',
        "GET /authors/$new | name",
        "GET /authors/$new.nothing",
    ]
    outcome = run(capsys, "ask", folder, "--", *script)
    assert outcome.code == 3
    assert outcome.out.splitlines()[:-1] == [
        "1 <<Eve Lark>> same 201 id=4",
        "1 <<Bo Marsh>> DIFFERS",
        '  app  409 {"error":"That name is taken"}',
        '  twin 201 {"id":5,"name":"Bo Marsh"}',
        "---",
        "3 same 201",
        '4 same 200 name="Fay Wren"',
        "5 not sent: $new.nothing is not in that answer",
    ]
    assert "ask-1:1" in run(capsys, "check", folder).out


def test_a_comma_inside_json_does_not_part_two_choices(capsys, folder, library):
    run(
        capsys, "ask", folder, "--", 'POST /authors <<{"name": "Lark, Eve", "tags": [1, 2]},{"name": "Fay"}>>'
    )
    assert [heard.body for heard in library.writes] == [
        {"name": "Lark, Eve", "tags": [1, 2]},
        {"name": "Fay"},
    ]


def test_a_picked_answer_is_printed_once_and_an_empty_list_as_one(capsys, folder):
    script = ["GET /authors?id=2 | *", "GET /authors?id=9 | * *.name"]
    printed = run(capsys, "ask", folder, "--", *script).out
    assert printed.count("Bo Marsh") == 1
    assert "2 REFUSED *=[] *.name=[]" in printed


def test_a_picked_answer_is_printed_whole(capsys, folder, library):
    library.authors[1]["name"] = "Ada " * 900 + "Quill"
    assert (
        library.authors[1]["name"] in run(capsys, "ask", folder, "--reset", "true", "GET /authors/1 | *").out
    )


def test_asking_stops_after_three_failures_in_a_row_and_keeps_them(capsys, folder, library):
    library.meddle = lambda heard: (500, {"error": "Broken"})
    outcome = run(capsys, "ask", folder, "GET /authors/<<1..5>>")
    assert (outcome.code, len(library.heard), "kept as ask-1" in outcome.out) == (1, 3, True)


def test_a_call_that_needs_a_rejected_one_is_not_sent_and_says_why(capsys, folder, library):
    script = ['made = POST /authors {"name": ""}', "read = GET /authors/$made.error", "GET /authors/$read"]
    assert run(capsys, "ask", folder, "--", *script).out.splitlines()[1:3] == [
        "2 not sent: it needs $made, and line 1 was rejected",
        "3 not sent: it needs $read, and line 2 was not sent",
    ]
    assert len(library.heard) == 1


def test_progress_is_logged_where_there_is_no_terminal(capsys, folder, monkeypatch):
    monkeypatch.setattr("tracetwin.cli.terminal._SECONDS_BETWEEN_LINES", 0)
    assert " of 25\n" in run(capsys, "explore", folder, "--max-calls", 25).err


def test_a_difference_is_shrunk_to_the_writes_that_it_needs(folder, library, tmp_path):
    limits = Limits(max_calls=30, writes=True, reset=library.reset_command(tmp_path))
    script = """
        POST /authors {"name": "Eve Lark"}
        made = POST /authors {"name": "Fay Wren"}
        PATCH /authors/$made {"name": "Fay Finch"}
        PATCH /authors/$made {"name": "Bo Marsh"}
    """
    questioning, shorter = Questioning(folder, Client(library.url, {}, 5000), limits), {}
    with HarWriter(tmp_path / "asked.har", library.url) as har:
        session = questioning._session(har, 30)
        ask(session, read_script(script), print)
        shrink(session, shorter)
    [(long, short)] = shorter.items()
    assert len(long.earlier) == 3
    assert [write.draft["body"] for write in short.earlier] == [{"name": "Fay Wren"}]
    assert (short.exchange.call.path, short.answer.status) == ("/authors/4", 409)


@pytest.mark.parametrize(
    "line", ["FETCH /authors", "POST /authors {name}", "GET /authors/<<1..900>>", "{ a }"]
)
def test_a_mistake_in_a_script_costs_no_call(capsys, folder, library, line):
    outcome = run(capsys, "ask", folder, "GET /authors", line)
    assert (outcome.code, "Line 2" in outcome.err, library.heard) == (1, True, [])


def test_with_no_reset_a_question_changes_nothing_that_was_there(capsys, folder, library, monkeypatch):
    monkeypatch.delenv("TRACETWIN_RESET")
    outcome = run(
        capsys, "ask", folder, "--allow-writes", 'PATCH /authors/1 {"name": "Gil"}', "DELETE /books/1"
    )
    assert (outcome.out.count("not sent"), library.writes) == (2, [])


def test_asking_and_exploring_share_a_budget_of_which_a_tenth_is_for_the_sample(capsys, folder, library):
    run(capsys, "ask", folder, "--budget", 20, "GET /authors/<<1..5>>")
    run(capsys, "explore", folder)
    run(capsys, "ask", folder, "GET /authors/<<1..9>>")
    outcome = run(capsys, "ask", folder, "GET /authors")
    assert (outcome.code, "budget of calls is spent" in outcome.err, len(library.heard)) == (1, True, 18)


def test_no_credential_enters_the_folder_even_one_that_a_reset_prints(capsys, folder, library, monkeypatch):
    renewed = "Zr5tY8uQ1wE4aS7dF0gH"
    printing = shlex.join(["echo", json.dumps({"X-Session": renewed})])
    monkeypatch.setenv("TRACETWIN_RESET", printing)
    monkeypatch.setenv("TRACETWIN_HEADERS", json.dumps({"Authorization": TOKEN}))
    library.authors[1]["name"] = f"{TOKEN} {renewed}"
    outcome = run(capsys, "ask", folder, "GET /authors/1 | *")
    assert (library.heard[0].headers["Authorization"], library.heard[0].headers["X-Session"]) == (
        TOKEN,
        renewed,
    )
    stored = outcome.out.encode() + b"".join(
        file.read_bytes() for file in folder.rglob("*") if file.is_file()
    )
    assert TOKEN.split()[1].encode() not in stored and renewed.encode() not in stored


def test_a_sample_is_not_stored_and_its_figure_lasts_until_the_twin_changes(capsys, folder, library):
    assert "Not measured" in run(capsys, "inspect", folder).out
    library.authors[2]["name"] = "Bo Fen"  # which the twin does not know
    outcome = run(capsys, "measure", folder, "--max-calls", 60, "--reset", "true")
    fidelity = read_fidelity(folder)
    assert fidelity.overall.faithful and fidelity.overall.misleading
    assert sum(tally.calls for tally in fidelity.routes.values()) == fidelity.overall.calls
    assert str(fidelity) in outcome.out and str(fidelity) in run(capsys, "inspect", folder).out
    assert not list(folder.glob("transcripts/*"))

    (folder / "program.py").write_text(PROGRAM + "\n# Edited.\n")
    assert read_fidelity(folder) is None


def test_an_interval_is_wilsons():
    assert Tally(faithful=190, misleading=10).share("faithful") == "95% (91-97)"
    assert Tally(faithful=20).share("misleading") == "0% (0-16)"


@pytest.mark.slow
def test_complete_explores_has_the_agent_repair_and_measures(capsys, folder, library, tmp_path):
    (agent := tmp_path / "agent.py").write_text(
        "import pathlib, sys\n"
        "if 'That name is taken' in sys.stdin.read():\n"
        f"    pathlib.Path('program.py').write_text({PROGRAM.replace('# RULE', RULE)!r})\n"
    )
    reset = library.reset_command(tmp_path)
    options = "--url", library.url, "--reset", reset, "--rounds", 2, "--budget", 140, "--exclude", "DELETE *"
    outcome = run(capsys, "complete", folder, "--agent", shlex.join([sys.executable, str(agent)]), *options)
    assert tracetwin.load(folder).episode().request("POST", "/authors", {"name": "Cy Tern"}).status == 409
    assert str(read_fidelity(folder)) in outcome.out
    assert len(library.heard) == spent(folder) <= 140


def test_the_learner_starts_each_sequence_from_the_seed(capsys, folder):
    renaming = ['PATCH /authors/1 {"name": "Ada Fen"}', "GET /authors/1", "GET /authors"]
    making = ['POST /authors {"name": "<<Di Reed,Eve Lark>>"}', "GET /authors"]
    run(capsys, "ask", folder, "--", "GET /authors", *making, "---", *making, *renaming, "---", *renaming)
    episode = tracetwin.build(folder / "transcripts" / "ask-1.har").episode()
    assert episode.request("POST", "/authors", {"name": "Fay Wren"}).body == {"id": 4, "name": "Fay Wren"}
    assert episode.request("GET", "/authors/1").body["name"] == "Ada Quill"
