import ast
import json
import re
import tomllib
import zipfile

import pytest
from cli.commands import run
from sample_tasks import EDIT, THREAD, call, task
from sample_twins import BLOG_HAR, blog

import tracetwin
from tracetwin.export.bundle import Bundle
from tracetwin.tasks import Task, write_tasks


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def constant(script, name):
    """The JSON that a generated script holds, read without running the script."""
    [value] = [
        n.value for n in ast.parse(script).body if isinstance(n, ast.Assign) and n.targets[0].id == name
    ]
    return json.loads(ast.literal_eval(value.args[0]))


def test_a_bundle_holds_the_twin_tracetwin_a_check_and_a_smoke_task(capsys, tmp_path):
    assert run(capsys, "export", BLOG_HAR, "-o", tmp_path).code == 0
    bundle, context = files(tmp_path), tmp_path / "envs" / "blog"
    assert f"{len(blog().tools)} tools" in bundle["README.md"].decode()
    assert tomllib.loads(bundle["envs/blog/env.toml"].decode())["environment_name"] == "blog"
    assert [step["type"] for step in json.loads(bundle["tasks/smoke.json"])] == [
        "deploy_env",
        "env_outcome_verifier",
    ]
    read = constant(bundle["artifacts/check_blog/verify.py"], "READ")
    assert tracetwin.load(context / "app.twin").episode().call(read["tool"], read["arguments"]).status == 200

    dockerfile = (context / "Dockerfile").read_text()
    assert re.findall("^USER (.*)", dockerfile, re.MULTILINE) == ["10001"]
    with zipfile.ZipFile(context / re.search(r"\./(\S+\.whl)", dockerfile)[1]) as wheel:
        assert {"tracetwin/api.py", "tracetwin/export/templates/Dockerfile.txt"} <= set(wheel.namelist())


def test_a_task_gets_its_start_state_an_agent_and_a_grader(tmp_path):
    Bundle(blog(), "blog", [EDIT, THREAD], agent="pi").write(tmp_path)
    bundle = files(tmp_path)
    _, start, agent, prompt, _ = json.loads(bundle["tasks/edit.json"])
    assert (agent["a2a_agent_id"], prompt["prompt"]) == ("pi", EDIT.instruction)
    state = json.loads(bundle[f"artifacts/{start['artifact_id']}/state.json"])
    assert blog().episode(state=state).request("GET", "/posts/7").ok
    assert len(Task.from_json(constant(bundle["artifacts/grade_thread/verify.py"], "TASK")).changes) == 2


def test_a_tasks_text_stays_text_in_its_grader(tmp_path):
    text = "\"\"\"'''\\\n$task ${x} é\u2028"
    Bundle(blog(), "blog", [task(text, call("delete_comments_by_id", id=1), id="odd")]).write(tmp_path)
    assert constant(files(tmp_path)["artifacts/grade_odd/verify.py"], "TASK")["instruction"] == text


def test_serving_options_reach_the_command_and_overrides_are_copied(capsys, tmp_path):
    (tmp_path / "fixes.py").write_text("import tracetwin\n\noverrides = tracetwin.Overrides()\n")
    options = ["--overrides", tmp_path / "fixes.py", "--infer", "--tools", "get_*", "--name", "log"]
    assert run(capsys, "export", BLOG_HAR, "-o", tmp_path / "bundle", *options).code == 0
    bundle = files(tmp_path / "bundle" / "envs" / "log")
    assert bundle["overrides.py"] == (tmp_path / "fixes.py").read_bytes()
    assert b'"--infer", "--tools=get_*", "--overrides=overrides.py"]' in bundle["Dockerfile"]


def test_exporting_again_drops_old_tasks_and_keeps_what_the_user_added(tmp_path):
    Bundle(blog(), "blog").write(tmp_path / "fresh")
    Bundle(blog(), "blog", [EDIT]).write(tmp_path / "again")
    (tmp_path / "again" / "tasks" / "mine.json").write_text("[]")
    Bundle(blog(), "blog").write(tmp_path / "again")
    assert files(tmp_path / "again") == files(tmp_path / "fresh") | {"tasks/mine.json": b"[]"}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["again", "fresh"]


def test_openapi_is_written_in_place_of_a_bundle(capsys, tmp_path):
    assert run(capsys, "export", BLOG_HAR, "--openapi", "-o", tmp_path / "api.json").code == 0
    assert "/posts" in json.loads((tmp_path / "api.json").read_text())["paths"]


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("-o .", "is no bundle of tracetwin's"),
        ("-o blog.twin", "the twin itself"),
        ("-o no/where", "cannot be written"),
        ("-o out --name ../up", "cannot name a file"),
        ("-o out --tasks tasks.jsonl", 'The task id "../up" cannot name a file'),
        ("-o out --agent pi", "Name those with --tasks"),
        ("-o out --openapi --infer", "takes only the twin"),
        ("-o out --overrides absent.py", "absent.py"),
    ],
)
def test_bad_input_is_told_its_cause_and_writes_nothing(capsys, tmp_path, monkeypatch, options, problem):
    monkeypatch.chdir(tmp_path)
    blog().save("blog.twin")
    write_tasks("tasks.jsonl", [task("Delete comment 1.", call("delete_comments_by_id", id=1), id="../up")])
    code, _, err = run(capsys, "export", "blog.twin", *options.split())
    assert (code, problem in err) == (1, True), err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["blog.twin", "tasks.jsonl"]
