import json
from dataclasses import replace

import pytest
from cli.commands import run
from sample_twins import Recorder, notes

from tracetwin.core.verdict import Difference
from tracetwin.twin.summary import summarise_tool
from tracetwin.values.data import ABSENT, UNKNOWN


@pytest.fixture
def twin(tmp_path):
    notes().save(tmp_path / "notes.twin")
    return tmp_path / "notes.twin"


def test_json_gives_each_verdict(capsys, twin):
    summary = json.loads(run(capsys, "inspect", twin, "--json").out)
    writes = {write["tool"]: write for write in summary["writes"]}
    create, mail = writes["post_notes"], writes["post_mail"]
    assert [create[key] for key in ("effect", "served", "tier", "reason")] == ["create", True, "state", None]
    assert (mail["served"], mail["tier"], mail["contradicted_by"]) == (False, "withheld", None)
    assert mail["reason"] and create["checked_record_ordinals"]
    assert summary["write_clock"] == "2026-03-02T09:16:01Z"
    assert [read["per_response_members"] for read in summary["reads"]] == [[], []]


def test_the_overview_lists_routes_and_what_to_do(capsys, twin):
    routes, _, to_do = run(capsys, "inspect", twin).out.partition("To serve more writes")
    assert ["post_notes", "POST", "/notes", "create", "state"] in map(str.split, routes.splitlines())
    assert "POST /mail" in to_do


def test_one_tool_shows_its_rules(capsys, twin):
    (operation,) = json.loads(run(capsys, "inspect", twin, "post_notes", "--json").out)["operations"]
    printed = " ".join(run(capsys, "inspect", twin, "post_notes").out.split())
    assert {rule["role"] for rule in operation["rules"]} >= {"address", "effect", "reply"}
    assert all(rule["description"] in printed for rule in operation["rules"])
    assert "created_at" in printed


def test_an_unknown_tool_names_the_nearest(capsys, twin):
    outcome = run(capsys, "inspect", twin, "post_note")
    assert outcome.code == 1
    assert "post_notes" in outcome.err


def test_a_newer_format_asks_for_an_upgrade(capsys, twin):
    twin.write_text('{"tracetwin": 999}')
    assert "Upgrade tracetwin" in run(capsys, "inspect", twin).err


def test_recorded_text_stays_text(capsys, tmp_path):
    recorder, hostile = Recorder(), "[red]\x1b[2J\u202e"
    recorder.add("GET /[red]/boats", [{"id": 1, hostile: "a"}])
    recorder.add("POST /[red]/boats", {"id": 2, hostile: "b"}, sent={hostile: "b"}, status=201)
    recorder.add("GET /[red]/boats", [{"id": 1, hostile: "a"}, {"id": 2, hostile: "b"}])
    har = recorder.write(tmp_path / "a.har")
    tool = json.loads(run(capsys, "inspect", har, "--json").out)["writes"][0]["tool"]
    printed = run(capsys, "inspect", har).out + run(capsys, "inspect", har, tool).out
    assert "/[red]/boats" in printed
    assert printed.replace("\n", "").isprintable()


def test_a_difference_leaves_out_what_is_not_known():
    model = notes()._model
    difference = Difference("/0", ABSENT, {"id": 1, "size": UNKNOWN, "tags": [UNKNOWN]})
    summary = summarise_tool(model, replace(model.verdicts[0], difference=difference))
    assert summary["difference"] == {"pointer": "/0", "served": {"id": 1, "tags": [None]}}
