import subprocess
import sys
from pathlib import Path

from tracetwin.rules.rulebook import FULL, SPECIFIED

DOCS = Path(__file__).parent.parent / "docs"


def test_the_page_is_current():
    page = subprocess.check_output([sys.executable, "-X", "utf8", DOCS / "make_rules.py"], encoding="utf-8")
    assert (DOCS / "rules.md").read_text(encoding="utf-8") == page, "Run `make docs`."


def test_each_rule_gives_an_example_and_a_near_miss():
    lists = [each for book in (FULL, SPECIFIED) for each in vars(book).values() if isinstance(each, tuple)]
    texts = {rule.__name__: rule.__doc__ or "" for rules in lists for rule in rules}
    assert [
        name for name, text in texts.items() if "Example: " not in text or "Near miss: " not in text
    ] == []


def test_a_process_that_only_loads_twins_knows_every_rule_that_the_learner_uses():
    program = """
from tracetwin.twin.file import every_kind
known = set(every_kind())
import tracetwin.learn.build
print(sorted(set(every_kind()) - known))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
