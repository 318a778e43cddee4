"""Exported bundles, run by the real framework."""

import json
import re
import shlex
import subprocess
import sys
import urllib.request

from acceptance import draw
from sample_tasks import EDIT, QUESTION, THREAD, UNANSWERED
from sample_twins import BLOG_HAR, blog

from tracetwin.export.bundle import Bundle


def scores(isolated, *options):
    """The framework exits with 0 whatever the scores, so they are read from what it prints."""
    done = isolated("agent-env", "run", "./bundle", "--sandbox", "process", *options)
    found = re.findall(r"tasks/([\w-]+)\.json v\d+: [\w ]+ \(\w+: (\d)\)", done.stdout)
    assert found, done.stdout + done.stderr
    return {name: int(score) for name, score in found}


def test_a_drawn_twin_scores_1_after_a_create_an_update_and_a_delete_and_0_after_nothing(folder, isolated):
    _, twin, task = draw()
    assert {change.change for change in task.changes} == {"created", "updated", "deleted"}
    Bundle(twin, "app", [task], agent="reference").write(folder / "bundle")
    steps = json.loads((folder / "bundle" / "tasks" / f"{task.id}.json").read_text())
    idle = [step for step in steps if step["id"] != "agent"]
    (folder / "bundle" / "tasks" / "idle.json").write_text(json.dumps(idle))
    assert scores(isolated) == {"smoke": 1, task.id: 1, "idle": 0}


def test_start_states_are_loaded_and_replies_are_graded(folder, isolated):
    Bundle(blog(), "blog", [EDIT, QUESTION], agent="reference").write(folder / "bundle")
    question = (folder / "bundle" / "tasks" / "question.json").read_text()
    (folder / "bundle" / "tasks" / "wrong.json").write_text(question.replace('"mate"', '"cook"'))
    chosen = [f"--task={name}" for name in ("edit", "question", "wrong")]
    assert scores(isolated, *chosen) == {"edit": 1, "question": 1, "wrong": 0}


def test_a_folder_is_served_and_a_mask_costs_the_score_while_junk_does_not(folder, isolated):
    assert isolated("tracetwin", "init", BLOG_HAR, "-o", "blog").returncode == 0
    export = "tracetwin export blog -o bundle --tasks tasks.jsonl --agent reference --mask zero"
    assert isolated(*export.split()).returncode == 0
    strays = {"junk": ("patch_posts_by_id", {"id": 1, "body": {"junk": 1}}), "masked": UNANSWERED}
    for name, (tool, arguments) in strays.items():
        steps = json.loads((folder / "bundle" / "tasks" / "edit.json").read_text())
        steps[-2]["calls"].append({"tool": tool, "arguments": arguments})
        (folder / "bundle" / "tasks" / f"{name}.json").write_text(json.dumps(steps))
    assert scores(isolated, "--task=junk", "--task=masked") == {"junk": 1, "masked": 0}


def test_the_smoke_task_runs_beside_tasks_for_a_model(folder, isolated):
    Bundle(blog(), "blog", [THREAD]).write(folder / "bundle")
    assert scores(isolated, "--task=smoke") == {"smoke": 1}


def test_the_dockerfiles_install_and_command_work_in_a_clean_environment(folder):
    Bundle(blog(), "blog").write(folder / "bundle")
    context, venv = folder / "bundle" / "envs" / "blog", folder / "venv"
    dockerfile = (context / "Dockerfile").read_text()
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    install = shlex.split(re.search("^RUN python (.*)", dockerfile, re.MULTILINE)[1])
    subprocess.run([venv / "bin" / "python", *install], cwd=context, check=True)
    program, *arguments = json.loads(re.search("^CMD (.*)", dockerfile, re.MULTILINE)[1])
    environment = {"MCP_PORT": "0", "ENVIRONMENT_NAME": "blog"}
    command = [venv / "bin" / program, *arguments]
    with subprocess.Popen(command, cwd=context, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            card = urllib.request.Request(f"{url}/.well-known/agent-env.json", headers={"host": "blog:18765"})
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(card) as answer:
                assert json.load(answer)["name"] == "blog"
        finally:
            server.terminate()
