import runpy

from sample_twins import BLOG_HAR


def test_the_demo_shows_a_create_the_read_that_sees_it_a_reset_and_a_refusal(capsys):
    runpy.run_path(str(BLOG_HAR.with_name("demo.py")), run_name="__main__")
    lines = [line.strip() for line in capsys.readouterr().out.splitlines()]
    created, read, after_reset, unknown = (line for line in lines if line.startswith("<"))
    assert created.startswith("< 201 (state)") and "Slack water" in created
    assert read == created.replace("201", "200")
    assert after_reset.startswith("< 404 (state)")
    assert unknown.startswith("< 501 (refused)")
