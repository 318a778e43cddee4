"""The manual's links lead somewhere, and its reference names every command and option."""

import re
from pathlib import Path

import pytest
import typer.main

from tracetwin.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [
    *ROOT.glob("*.md"),
    *(page for folder in ("docs", "examples", "src", "tests") for page in (ROOT / folder).rglob("*.md")),
]
COMMANDS = typer.main.get_command(app).commands


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    without_code = re.sub(r"`[^`\n]*`", "", prose(page))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", without_code):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def test_every_relative_link_and_anchor_resolves():
    assert ROOT / "docs" / "commands.md" in PAGES
    assert [f"{page.relative_to(ROOT)}: {link}" for page in PAGES for link in broken_links(page)] == []


def test_a_missing_page_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "## With `--infer`\n[a](#with---infer) [b](page.md#gone) [c](gone.md) [d](https://a.example)"
    )
    assert list(broken_links(page)) == ["page.md#gone", "gone.md"]


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_names_every_option(name):
    page = prose(ROOT / "docs" / "commands.md")
    [row] = re.findall(rf"^\| \[`{name} .*", page, re.MULTILINE)
    sections = [section for section in page.split("\n## ") if name in section.partition("\n")[0].split()]
    named = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", " ".join([row, *sections])))
    options = [parameter.opts for parameter in COMMANDS[name].params if parameter.param_type_name == "option"]
    assert [spellings for spellings in options if named.isdisjoint(spellings)] == []
