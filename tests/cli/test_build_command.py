import pytest
from cli.commands import run
from sample_twins import BLOG_HAR, Recorder, record_notes

import tracetwin


def test_build_writes_a_twin_and_says_what_it_withholds(capsys, tmp_path):
    har = record_notes().write(tmp_path / "notes.har")
    outcome = run(capsys, "build", har, "-o", tmp_path / "notes.twin")
    assert (outcome.code, outcome.err) == (0, "")
    assert "answered from the state" in outcome.out
    assert "- POST /mail" in outcome.out
    assert tracetwin.load(tmp_path / "notes.twin").episode().request("GET", "/notes").ok


def test_build_says_what_it_replaced_and_never_the_values(capsys, tmp_path):
    recorder = Recorder()
    crew = {"password": "hunter2-x91", "berth": "B-7731", "email": "ada@sea.example", "pin": "48213"}
    recorder.add("GET /me", crew)
    flags = "--scrub", "berth", "--keep", "pin", "--scrub-personal"
    outcome = run(capsys, "build", recorder.write(tmp_path / "a.har"), "-o", tmp_path / "a.twin", *flags)
    written = outcome.out + (tmp_path / "a.twin").read_text()
    assert "Replaced with stand-ins" in outcome.out
    assert [name for name, value in crew.items() if value in written] == ["pin"]


@pytest.mark.parametrize("content", [None, b"", b"{}", b"<html>", BLOG_HAR.read_bytes()[:900]], ids=range(5))
def test_a_bad_recording_gets_one_message_and_leaves_the_output_alone(capsys, tmp_path, content):
    har, twin = tmp_path / "app.har", tmp_path / "app.twin"
    twin.write_text("before")
    if content is not None:
        har.write_bytes(content)
    outcome = run(capsys, "build", har, "-o", twin)
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert "app.har" in outcome.err
    assert twin.read_text() == "before"


def test_an_output_that_cannot_be_written_is_named(capsys, tmp_path):
    har = record_notes().write(tmp_path / "notes.har")
    assert "Cannot write" in run(capsys, "build", har, "-o", tmp_path / "no" / "a.twin").err
    assert "the recording itself" in run(capsys, "build", har, "-o", har).err
