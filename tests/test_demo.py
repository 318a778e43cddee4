import runpy

from sample_twins import BLOG_HAR


def test_the_demo_shows_a_learned_twin_and_a_completed_one(capsys):
    runpy.run_path(str(BLOG_HAR.with_name("demo.py")), run_name="__main__")
    lines = [line.strip() for line in capsys.readouterr().out.splitlines()]
    answers = [line for line in lines if line.startswith("<")]
    assert [" ".join(answer.split()[1:3]) for answer in answers] == [
        *("201 (state)", "200 (state)", "404 (state)"),
        "501 (refused)",
        *("200 (override)", "201 (override)", "409 (override)"),
    ]
    assert answers[1] == answers[0].replace("201", "200") and "Slack water" in answers[0]
    assert lines[-1] == "created customers 9"
