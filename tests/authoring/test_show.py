import pytest
from cli.commands import run
from dialogues import Recording
from program.library import folder_of

BOAT = {"id": 1, "name": "Tern", "harbour": "Saint Peter Port", "rig": "Gaff cutter"}
OTHER = BOAT | {"id": 2, "name": "Skua"}


@pytest.fixture
def show(capsys, tmp_path):
    app = Recording()
    app.get("/boats", [BOAT])
    app.get("/boats", [BOAT])
    app.add("POST /boats", {"name": "Skua"}, OTHER, 201, headers={"location": "/boats/2"})
    app.get("/boats", [BOAT | {"rig": "Yawl\x1b[2J\n"}])
    app.get("/boats", [BOAT | {"rig": "Yawl\x1b[2J\n"}, OTHER], headers={"x-total": "2"})
    app.get("/boats/1", BOAT)
    folder = folder_of(app, tmp_path)
    return lambda *arguments: run(capsys, "show", folder, *arguments)


def test_repeats_are_folded_and_later_reads_are_differences(show):
    assert show().out.splitlines()[1:] == [
        '#0 GET /boats -> 200 [{"id":1,"name":"Tern","harbour":"Saint Peter Port","rig":"Gaff cutter"}]'
        " (2 times)",
        '#2 POST /boats [content-type: application/json] {"name":"Skua"} -> 201 [<location: /boats/2] '
        '{like #0/0,"id":2,"name":"Skua"}',
        '#3 GET /boats -> 200 as #0, but /0/rig "Yawl\\u001b[2J\\n"',
        "#4 GET /boats -> 200 [<x-total: 2] as #3, but new /1 {like #2}",
        "#5 GET /boats/1 -> 200 {like #0/0}",
    ]


def test_one_exchange_is_shown_in_full(show):
    lines = show("2").out.splitlines()
    assert (lines[0], lines[2], lines[3]) == (
        "#2 POST /boats at 2026-03-02T09:00:14.000Z",
        '> {"name":"Skua"}',
        "< 201 application/json",
    )
    assert "Saint Peter Port" in lines[-1]


def test_a_route_or_a_range_refers_to_nothing_outside_it(show):
    for output in (show("--route", "GET /boats/{any}").out, show("5-9").out):
        assert output.startswith('#5 GET /boats/1 -> 200 [<content-type: application/json] {"id":1,')


def test_exchanges_are_grouped_by_route(show):
    headings = [line for line in show("--by-route").out.splitlines()[1:] if line and line[0] != "#"]
    assert headings == ["GET /boats", "POST /boats", "GET /boats/{id}"]


@pytest.mark.parametrize(
    ("name", "message"), [("99", "from 0 to 5"), ("x", "named like"), ("y:1", "are work"), ("4-2", "as 2-4")]
)
def test_an_exchange_that_is_not_there_is_explained(show, name, message):
    assert message in show(name).err
