import json
import shutil

import pytest
from cli.commands import run
from dialogues import notes
from program.library import folder_of, library, recording, write_har
from sample_twins import BLOG_HAR, POST, blog

import tracetwin
from tracetwin import Answer, Overrides, TracetwinError


def test_untouched_it_answers_as_the_learned_twin_does(capsys, tmp_path):
    assert run(capsys, "init", BLOG_HAR, "-o", tmp_path / "blog").code == 0
    for _ in ("from the cache", "learned again"):
        ours, learned = tracetwin.load(tmp_path / "blog").episode(), blog().episode()
        for call in (("POST", "/posts", POST), ("GET", "/posts?author=pilot"), ("GET", "/nowhere")):
            assert ours.request(*call) == learned.request(*call)
        assert (ours.state(), ours.tools) == (learned.state(), learned.tools)
        shutil.rmtree(tmp_path / "blog" / ".cache")


def test_it_holds_no_secret(capsys, tmp_path):
    har = json.loads(write_har(notes(), tmp_path / "raw.har").read_text())
    entry = har["log"]["entries"][0]
    entry["request"]["headers"].append({"name": "Authorization", "value": "Bearer hunter2hunter2"})
    entry["response"]["content"]["text"] = '{"id": 11, "title": "Oil", "password": "swordfish99"}'
    (tmp_path / "raw.har").write_text(json.dumps({"log": {"entries": har["log"]["entries"]}}))
    assert run(capsys, "init", tmp_path / "raw.har", "-o", tmp_path / "twin").code == 0
    everything = "".join(file.read_text() for file in (tmp_path / "twin").rglob("*") if file.is_file())
    assert "password" in everything
    assert "hunter2" not in everything and "swordfish" not in everything and str(tmp_path) not in everything


@pytest.mark.parametrize("name", ["program.py", "AGENTS.md", "twin.json"])
def test_init_overwrites_nothing_and_leaves_nothing_behind(capsys, tmp_path, name):
    (tmp_path / "twin").mkdir()
    (tmp_path / "twin" / name).write_text("mine")
    assert run(capsys, "init", BLOG_HAR, "-o", tmp_path / "twin").code == 1
    assert [file.read_text() for file in tmp_path.rglob("*") if file.is_file()] == ["mine"]


def test_a_recording_is_added_and_learned_from(capsys, tmp_path):
    folder = folder_of(notes(), tmp_path)
    assert tracetwin.load(folder).episode().request("DELETE", "/notes/12").status == 501
    later = notes()
    later.delete(11)
    assert run(capsys, "init", write_har(later, tmp_path / "work.har"), "-o", folder, "--add").code == 0
    assert sorted(file.name for file in (folder / "recordings").iterdir()) == ["work.har", "work_2.har"]
    assert tracetwin.load(folder).episode().request("DELETE", "/notes/12").status == 204


def test_an_edited_seed_is_what_an_episode_starts_from(tmp_path):
    seed = folder_of(notes(), tmp_path) / "seed.json"
    seed.write_text(seed.read_text().replace("Oil the winch", "Grease it"))
    assert tracetwin.load(seed.parent).episode().request("GET", "/notes/11").body["title"] == "Grease it"


def test_overrides_go_on_top_of_a_folders_program(tmp_path):
    extra = Overrides()
    extra.route("GET /books/{id}", checked=False)(lambda call: Answer(200, len(call.find("books"))))
    episode = tracetwin.load(library(tmp_path)).episode(overrides=extra)
    episode.request("POST", "/books", {"title": "New"})
    assert episode.request("GET", "/books/1").body == 4


def test_no_code_runs_from_a_folder_that_is_no_twins(tmp_path):
    (tmp_path / "program.py").write_text("1 / 0")
    with pytest.raises(TracetwinError, match="not a twin's folder"):
        tracetwin.load(tmp_path)


def test_a_program_is_not_saved_as_a_twin_file(tmp_path):
    with pytest.raises(TracetwinError, match="holds no code"):
        tracetwin.load(library(tmp_path)).save(tmp_path / "library.twin")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("twin.json", None, "not a twin's folder"),
        ("twin.json", '{"version": 2}', "Upgrade tracetwin"),
        ("twin.json", "[]", "twin.json cannot be used"),
        ("seed.json", "{", "seed.json cannot be read"),
        ("seed.json", '{"entities": [7]}', "seed.json: entities[0] must be an object"),
        ("seed.json", '{"entities": [{"type": "x", "fields": {}}]}', "the program does not declare"),
        ("recordings/work.har", None, "work.har is missing"),
        ("program.py", "import tracetwin\n1 / 0", "program.py, line 2: ZeroDivisionError"),
    ],
)
def test_a_damaged_folder_is_explained(capsys, tmp_path, name, content, message):
    file = folder_of(recording(), tmp_path) / name
    file.unlink() if content is None else file.write_text(content)
    outcome = run(capsys, "check", tmp_path / "twin")
    assert (outcome.code, message in outcome.err) == (1, True), outcome.err
