"""The report in a real browser."""

import pytest
from playwright.sync_api import expect
from report.recordings import HOSTILE, hostile
from sample_twins import Recorder, blog, notes

from tracetwin.report import render_report


@pytest.fixture
def open_report(open_page):
    return lambda twin, fragment="", **options: open_page(render_report(twin), fragment, **options)


@pytest.mark.parametrize("bypass_csp", [False, True])
def test_hostile_text_is_shown_and_never_runs_even_without_the_policy(open_report, bypass_csp):
    page = open_report(hostile(), bypass_csp=bypass_csp)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    page.locator("a.cite").first.click()
    expect(page.locator("dialog")).to_contain_text(HOSTILE[:60])
    page.keyboard.press("Escape")
    page.fill("#search", HOSTILE[:40])
    expect(page.locator("#exchange-0")).to_be_visible()
    assert page.evaluate("window.ran") is None
    assert (page.locator("img, #planted").count(), page.locator("script").count()) == (0, 1)


def test_search_keeps_what_holds_every_word(open_report):
    page = open_report(blog())
    page.fill("#search", "is:route delete COMMENTS/")
    expect(page.locator("details:visible")).to_have_id("route-delete_comments_by_id")
    expect(page.get_by_role("status")).to_contain_text("1 match.")
    page.fill("#search", "no-such-text")
    expect(page.locator("section:visible")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(page.locator("#overview")).to_be_visible()


def test_the_legend_filters_the_routes(open_report):
    page = open_report(notes())
    page.get_by_role("button", name="1 withheld").click()
    expect(page.locator("details:visible")).to_have_id("route-post_mail")


def test_the_keyboard_reaches_a_route_and_its_evidence_and_comes_back(open_report):
    page = open_report(blog())
    page.keyboard.press("/")
    page.keyboard.type("is:route is:write /comments")
    for key in ("Enter", "j", "k", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("dialog")).to_contain_text("First remark here")
    page.keyboard.press("Escape")
    expect(page.locator("#route-post_comments a.cite").first).to_be_focused()


def test_a_link_opens_a_route_that_the_search_hid(open_report):
    page = open_report(blog(), "#exchange-0")
    page.fill("#search", "is:exchange")
    page.locator("#exchange-0").get_by_role("link", name="get_posts").click()
    expect(page.locator("#route-get_posts .inside")).to_be_in_viewport()


def test_the_pictures_lead_to_a_type_and_an_exchange(open_report):
    page = open_report(blog())
    page.locator(".box", has_text="postId").hover()
    expect(page.locator(".edge.lit")).to_have_count(1)
    page.locator(".box", has_text="postId").click()
    expect(page.locator("#types details[open]")).to_contain_text("postId")
    page.locator(".lanes rect").first.click()
    expect(page.locator("dialog")).to_contain_text("Scratch entry one")


@pytest.mark.parametrize(("scheme", "starts_dark"), [("light", False), ("dark", True)])
def test_the_theme_follows_the_system_and_the_switch(open_report, scheme, starts_dark):
    page = open_report(blog(), color_scheme=scheme)
    is_dark = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128"
    assert page.evaluate(is_dark) == starts_dark
    page.click("#theme")
    assert page.evaluate(is_dark) != starts_dark


def test_a_phone_needs_no_sideways_scrolling(open_report):
    page = open_report(hostile(), viewport={"width": 375, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_rules_can_be_read_without_scripts(open_report):
    page = open_report(blog(), java_script_enabled=False)
    page.locator("#route-post_posts summary").click()
    expect(page.locator("#route-post_posts .rules")).to_be_visible()


@pytest.mark.parametrize(
    ("query", "route"),
    [
        ("DELETE /posts/{id}", "delete_posts_by_id"),
        ("delete /posts/812/", "delete_posts_by_id"),
        ("PUT https://blog.example/posts/812?x=1", "put_posts_by_id"),
        ("POST /posts", "post_posts"),
    ],
)
def test_a_method_and_a_path_find_the_route_that_would_answer(open_report, query, route):
    page = open_report(blog())
    page.fill("#search", query)
    expect(page.locator("#routes details:visible")).to_have_id(f"route-{route}")
    page.keyboard.press("Enter")
    expect(page.locator(f"#route-{route} summary")).to_be_focused()


def test_back_returns_to_each_earlier_place(open_report):
    page = open_report(blog())
    page.fill("#search", "POST /comments")
    page.locator("#route-post_comments summary").click()
    page.locator("#route-post_comments a.cite").first.click()
    page.locator("dialog").get_by_role("link", name="post_comments").click()
    expect(page.locator("dialog")).to_be_hidden()
    page.go_back()
    expect(page.locator("dialog")).to_be_visible()
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator("#search")).to_have_value("POST /comments")
    page.go_back()
    expect(page.locator("#overview")).to_be_in_viewport()


def test_back_returns_to_the_scroll_position_and_a_closed_exchange_stays_closed(open_report):
    page = open_report(blog())
    page.locator(".lanes rect").first.click()
    top = page.evaluate("scrollY")
    page.click("#close")
    page.wait_for_function("() => !history.state.exchange")
    page.locator(".brand").dispatch_event("click")  # a click would first scroll to it
    page.go_back()
    expect(page.locator(".lanes")).to_be_in_viewport()
    expect(page.locator("dialog")).to_be_hidden()
    assert page.evaluate("scrollY") == top > 0


def test_what_is_cut_can_be_opened_and_close_stays_in_reach_on_a_phone(open_report):
    recorder = Recorder()
    for _ in range(21):
        recorder.add("GET /log", {"text": "tide " * 4000 + "last word"})
    page = open_report(recorder.build(), "#route-get_log", viewport={"width": 375, "height": 700})
    page.get_by_role("button", name="and 9 more").first.click()
    page.get_by_role("link", name="Exchange 20", exact=True).first.click()
    ending = page.locator("dialog").get_by_text("last word")
    expect(ending).to_be_hidden()
    page.locator("dialog").get_by_role("button", name="more characters").click()
    expect(ending).to_be_visible()
    page.evaluate("document.querySelector('dialog').scrollTo(0, 5000)")
    expect(page.locator("#close")).to_be_in_viewport()
