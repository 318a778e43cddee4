import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def test_the_page_is_current():
    page = subprocess.check_output([sys.executable, "-X", "utf8", DOCS / "make_rules.py"], encoding="utf-8")
    assert (DOCS / "rules.md").read_text(encoding="utf-8") == page, "Run `make docs`."


def test_a_process_that_only_loads_twins_knows_every_rule_that_the_learner_uses():
    program = """
from tracetwin.twin.file import every_kind
known = set(every_kind())
import tracetwin.learn.build
print(sorted(set(every_kind()) - known))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
