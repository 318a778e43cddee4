import os
import subprocess
import sys
from collections import Counter
from functools import cache
from random import Random

import pytest
from acceptance import EXAMPLES
from dialogues import Recording
from program.library import folder_of
from sample_twins import BLOG_HAR, Recorder, blog, notes

import tracetwin
from tracetwin.tasks import generate, grade, reference_policy, split, start
from tracetwin.tasks.generation.draft import Draft
from tracetwin.tasks.generation.forms import forms_of
from tracetwin.tasks.generation.generator import Generator
from tracetwin.tasks.generation.writes import write


@cache
def generated(name):
    twin = blog() if name == "blog" else tracetwin.build(EXAMPLES / "corpus" / f"{name}.har.gz")
    generator = Generator(twin, 60, seed=1)
    return twin, generator.run(), generator.uncovered_writes()


@pytest.mark.parametrize("name", ["blog", "prefect"])
def test_a_set_covers_every_served_write_and_is_varied(name):
    twin, tasks, uncovered = generated(name)
    assert len({task.instruction for task in tasks}) == 60
    assert uncovered == {}
    assert max(Counter(task.wording for task in tasks).values()) <= 12
    assert sum(len(task.reference) >= 5 for task in tasks) >= 15
    assert len({str(start(twin, task).state()) for task in tasks}) > 20


@pytest.mark.parametrize("name", ["blog", "prefect"])
def test_each_reference_passes_from_a_loaded_state_with_other_ids_and_nothing_fails(name):
    twin, tasks, _ = generated(name)
    for task in tasks:
        first = start(twin, task).state()
        episode = twin.episode(seed=task.seed + 1, state=first)
        answer = reference_policy(episode, task)
        assert grade(twin, task, episode.state(), answer).to_json() == {
            "score": 1,
            "partial": 1,
            "missing": [],
            "extra": [],
        }
        assert grade(twin, task, first).score == 0


@pytest.mark.parametrize(
    "kind",
    """create update delete chain query relation dependent condition superlative lookalike decline
    question count sum""".split(),
)
def test_each_kind_can_be_asked_for(kind):
    assert [task.kind for task in generate(blog(), 2, kinds=[kind])] == [kind, kind]


def test_a_rejection_task_starts_with_a_call_that_the_application_itself_rejects():
    twin = generated("prefect")[0]
    task = next(task for task in generate(twin, 4, kinds=["rejection"]) if task.rejected)
    episode = start(twin, task)
    reference_policy(episode, task)
    assert [(entry["status"] // 100, entry["source"]) for entry in episode.log[-2:]] == [
        (4, "state"),
        (2, "state"),
    ]


def test_an_entity_is_named_by_its_text_and_its_id_is_looked_up():
    tasks = [task for task in generate(notes(), 20) if task.kind == "update"]
    assert tasks
    for task in tasks:
        lookup, update = task.reference
        assert lookup.tool == "get_notes"
        assert update.arguments["id"] not in task.instruction


def test_a_delete_by_filter_names_the_collection_that_it_empties():
    twin = tracetwin.build(EXAMPLES / "corpus" / "kinto.har.gz")
    form = next(each for each in forms_of(twin) if each.tool.name == "delete_buckets_collections_records")
    drafts = [Draft(twin, twin.episode(), Random(seed)) for seed in range(60)]
    clauses = [step.clause.text for draft in drafts if (step := write(draft, form))]
    assert clauses
    assert all("every record in the collection" in clause for clause in clauses)


def test_a_split_shares_no_goal():
    train, test = split(generated("blog")[1], 0.25)
    assert (len(train), len(test)) == (45, 15)
    assert not {str(task.changes) for task in train if task.changes} & {str(task.changes) for task in test}


def test_a_twin_with_little_to_do_gives_fewer_tasks_and_ends():
    recorder = Recorder()
    for line, answer in [
        ("GET /bays", [{"id": 1, "name": "North"}]),
        ("GET /bays/1", {"id": 1, "name": "North"}),
    ]:
        recorder.add(line, answer)
    tasks = generate(recorder.build(), 50)
    assert 0 < len(tasks) < 50
    assert all(task.expects_answer for task in tasks)


@pytest.mark.slow
def test_the_same_seed_gives_the_same_file_under_any_hash_seed(tmp_path):
    for hash_seed in "12":
        command = [
            sys.executable,
            "-m",
            "tracetwin",
            "tasks",
            BLOG_HAR,
            "-n",
            "15",
            "-o",
            tmp_path / hash_seed,
        ]
        subprocess.run(
            command, env=os.environ | {"PYTHONHASHSEED": hash_seed}, check=True, capture_output=True
        )
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_a_member_that_changes_nothing_is_not_asked_for():
    recorder, boats = Recorder(), [{"id": 1, "name": "Old tern"}, {"id": 2, "name": "Red skua"}]
    recorder.add("GET /boats", boats)
    for name, why in (("New gull", "Bought today"), ("Wet swan", "Found adrift")):
        boats.append(new := {"id": len(boats) + 1, "name": name})
        recorder.add("POST /boats", new, sent={"name": name, "audit": {"why": why}}, status=201)
        recorder.add(f"GET /boats/{new['id']}", new)
        recorder.add("GET /boats", boats)
        new["name"] += " two"
        recorder.add(f"PUT /boats/{new['id']}", new, sent={"name": new["name"], "audit": {"why": f"{why}?"}})
        recorder.add(f"GET /boats/{new['id']}", new)
    tasks = generate(recorder.build(), 15)
    assert {"post_boats", "put_boats_by_id"} <= {call.tool for task in tasks for call in task.reference}
    assert not any("why" in task.instruction for task in tasks)


def test_no_task_expects_a_field_to_be_reset_because_its_reference_left_it_out(tmp_path):
    app = Recording()
    app.get(
        "/crew",
        [{"id": id, "name": name, "aboard": id < 3} for id, name in enumerate(("Ada", "Bo", "Cy", "Di"), 1)],
    )
    app.add("PUT /crew/3", {"name": "Cyril"}, {"id": 3, "name": "Cyril", "aboard": False})
    program = """
from tracetwin import Answer, Overrides
app = Overrides()
app.type("crew")
app.route("GET /crew")(lambda call: Answer(200, call.find("crew")))
MEMBERS = {"name": {"type": "string"}, "aboard": {"type": "boolean"}}

@app.route("PUT /crew/{id}", body_schema={"type": "object", "properties": MEMBERS})
def replace(call):
    member = call.get("crew", id=call.parameters["id"])
    return Answer(200, call.replace(member, {"aboard": False} | call.body))
"""
    tasks = Generator(tracetwin.load(folder_of(app, tmp_path, program)), 12, seed=1).run()
    changed = {pointer for task in tasks for change in task.changes or () for pointer in change.fields}
    assert changed == {"/name"}
