"""A completed twin is inspected, reported and exported as it is served."""

import json
import shutil

import pytest
from cli.commands import run
from sample_twins import BLOG_HAR, Recorder, blog

import tracetwin
from tracetwin.report import render_report
from tracetwin.twin.fidelity import Fidelity, Tally, digest_of, read_fidelity, write_fidelity

PROGRAM = """
from pathlib import Path

from tracetwin import Answer, Overrides

app = Overrides()


@app.route("GET /motto", description="Reads the motto.")
def motto(call):
    return Answer(200, {"motto": Path(__file__).with_name("motto.txt").read_text()})
"""


@pytest.fixture
def folder(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run(capsys, "init", BLOG_HAR, "-o", "blog").code == 0
    (tmp_path / "blog" / "program.py").write_text(PROGRAM)
    (tmp_path / "blog" / "motto.txt").write_text("Fair winds")
    return tmp_path / "blog"


def test_a_bundle_carries_what_the_twin_needs_and_no_task_stray_file_or_secret(capsys, folder, tmp_path):
    for name in ("tasks.jsonl", "notes.txt", ".env"):
        (folder / name).write_text("private")
    raw = Recorder()
    raw.add("POST /login", {"ok": True}, sent={"password": "correct-horse-7"})
    raw.write(folder / "recordings" / "raw.har")
    assert run(capsys, "export", folder, "-o", "bundle").code == 0
    shutil.rmtree(folder)
    context = tmp_path / "bundle" / "envs" / "blog"
    assert '"serve", "twin"' in (context / "Dockerfile").read_text()
    carried = [file.read_bytes() for file in (context / "twin").rglob("*") if file.is_file()]
    assert not any(content == b"private" or b"correct-horse-7" in content for content in carried)
    episode = tracetwin.load(context / "twin").episode()
    assert episode.call("get_motto").body == {"motto": "Fair winds"}
    assert episode.call("get_posts").body == blog().episode().call("get_posts").body


def test_inspect_the_report_and_openapi_show_a_programs_routes(capsys, folder, tmp_path):
    [row] = (line for line in run(capsys, "inspect", folder).out.splitlines() if "get_motto" in line)
    assert "program" in row and "1 limit" in row
    assert "No exchange of the recording confirms" in run(capsys, "inspect", folder, "get_motto").out
    run(capsys, "inspect", folder, "--html", "report.html")
    assert "Reads the motto." in (tmp_path / "report.html").read_text(encoding="utf-8")
    run(capsys, "export", folder, "--openapi", "-o", "api.json")
    assert (
        json.loads((tmp_path / "api.json").read_text())["paths"]["/motto"]["get"]["description"]
        == "Reads the motto."
    )


def test_a_read_that_a_program_left_behind_is_shown_as_withheld_and_its_counters_not_at_all(capsys, folder):
    with (folder / "program.py").open("a") as program:
        program.write('app.type("posts")\napp.counter("visits")\n')
    reads = json.loads(run(capsys, "inspect", folder, "--json").out)["reads"]
    assert next(read["tier"] for read in reads if read["tool"] == "get_posts") == "withheld"
    assert "_counters" not in render_report(tracetwin.load(folder))


def test_inspect_and_an_export_lead_with_the_measured_fidelity(capsys, tmp_path):
    blog().save(twin := tmp_path / "blog.twin")
    assert run(capsys, "inspect", twin).out.startswith("Fidelity: Not measured")
    write_fidelity(twin, Fidelity(digest_of(twin), "2031-07-14", Tally(90, 7, 3), "Reads only."))
    assert run(capsys, "inspect", twin).out.startswith("Fidelity: 90%")
    assert run(capsys, "export", twin, "-o", tmp_path / "bundle").out.startswith("Fidelity: 90%")
    assert "**Fidelity:** 90%" in (tmp_path / "bundle" / "README.md").read_text()
    assert read_fidelity(tmp_path / "bundle" / "envs" / "blog" / "app.twin").overall.faithful == 90
    assert "Not measured" in run(capsys, "export", twin, "-o", tmp_path / "bundle", "--infer").out
