"""The page of a run in a real browser. A model, a task and a twin may each write anything."""

import subprocess
import sys

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect
from report.recordings import HOSTILE
from sample_tasks import EDIT, QUESTION, UNANSWERED
from sample_twins import blog
from scripted_model import scripted_model

from tracetwin.tasks import write_tasks


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    hostile = replace(EDIT, id="hostile", instruction=HOSTILE, kind=HOSTILE)
    blog().save(folder / "blog.twin")
    write_tasks(folder / "tasks.jsonl", [EDIT, QUESTION, hostile])
    scripts = {
        EDIT.instruction: [*((call.tool, call.arguments) for call in EDIT.reference), "Done."],
        QUESTION.instruction: [UNANSWERED, "mate"],
        HOSTILE: [("patch_posts_by_id", {"id": 1, "body": {"title": HOSTILE}}), (HOSTILE, HOSTILE), HOSTILE],
    }
    with scripted_model(scripts) as endpoint:
        command = ["rollout", "blog.twin", "tasks.jsonl", "--attempts=2", "--html=run.html"]
        model = [f"--model={HOSTILE}", f"--base-url={endpoint.url}"]
        subprocess.run([sys.executable, "-m", "tracetwin", *command, *model], cwd=folder, check=True)
    return (folder / "run.html").read_text(encoding="utf-8")


def open_all(page):
    page.evaluate("document.querySelectorAll('details').forEach(row => row.open = true)")


@pytest.mark.parametrize("bypass_csp", [False, True])
def test_hostile_text_is_shown_and_never_runs_even_without_the_policy(open_page, html, bypass_csp):
    page = open_page(html, bypass_csp=bypass_csp)
    open_all(page)
    for place in (
        "h1",
        "#scores",
        "[data-find='is:failed'] .transcript",
        "[data-find='is:failed'] .changes",
    ):
        expect(page.locator(place).first).to_contain_text(HOSTILE[:50])
    assert page.evaluate("window.ran") is None
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


def test_the_scores_come_first_and_the_legend_filters_the_rollouts(open_page, html):
    page = open_page(html)
    expect(page.locator(".score b")).to_have_text(["0.333", "0.500"])
    expect(page.locator("#scores tr", has_text="pass^2")).to_contain_text("0.333")
    expect(page.locator("#masks tbody tr")).to_contain_text("post_comments2")
    page.get_by_role("button", name="2 masked").click()
    expect(page.locator("details:visible .badge")).to_have_text(["masked", "masked"])


def test_a_transcript_stands_beside_its_diff_and_above_it_on_a_phone(open_page, html):
    page = open_page(html)
    open_all(page)
    transcript, changes = (page.locator(part).first.bounding_box() for part in (".transcript", ".changes"))
    assert transcript["y"] == changes["y"] and transcript["x"] < changes["x"]
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
