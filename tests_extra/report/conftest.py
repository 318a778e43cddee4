import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "These tests need Chromium on PATH, or its path in CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens some HTML from a file. The test fails if the page logs an error or asks for any other file."""
    file, pages, trouble = tmp_path / "page.html", [], []

    def note_request(request):
        if request.url != file.as_uri():
            trouble.append(request.url)

    def open_page(html, fragment="", **options):
        file.write_text(html, encoding="utf-8")
        page = browser.new_page(**options)
        pages.append(page)
        page.on("request", note_request)
        page.on("pageerror", trouble.append)
        page.on("console", trouble.append)
        page.goto(file.as_uri() + fragment)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert trouble == []
