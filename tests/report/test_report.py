import re
from functools import cache
from html.parser import HTMLParser
from pathlib import Path

import pytest
from report.recordings import HOSTILE, contradicted, dispatching, hostile
from sample_twins import Recorder, blog, notes

import tracetwin
from tracetwin.core.verdict import Difference
from tracetwin.report import render_report
from tracetwin.report.difference import difference_view
from tracetwin.report.markup import tag
from tracetwin.report.pieces import phrase
from tracetwin.twin.fidelity import Fidelity, Tally
from tracetwin.values.data import ABSENT, UNKNOWN


class Page(HTMLParser):
    """A report's elements, each with its attributes and all the text inside it."""

    def __init__(self, html):
        super().__init__()
        self.elements, self._open = [], []
        self.feed(html)

    def handle_starttag(self, name, attributes):
        self.elements.append(dict(attributes) | {"tag": name, "text": ""})
        if name not in ("meta", "link", "input"):
            self._open.append(self.elements[-1])

    def handle_endtag(self, name):
        assert self._open.pop()["tag"] == name

    def handle_data(self, text):
        for element in self._open:
            element["text"] += text

    def texts(self, **attributes):
        return [each["text"] for each in self.elements if attributes.items() <= each.items()]

    def text(self, id):
        (text,) = self.texts(id=id)
        return text


def page_of(twin):
    return Page(render_report(twin._model))


def assert_links_lead_somewhere(page):
    ids = [each["id"] for each in page.elements if "id" in each]
    assert len(ids) == len(set(ids))
    assert {each["href"] for each in page.elements if each["tag"] == "a"} <= {f"#{id}" for id in ids}


@pytest.mark.parametrize("twin", [blog, notes, hostile, contradicted, dispatching])
def test_every_route_is_shown_and_every_link_leads_within_the_page(twin):
    page = page_of(twin())
    assert_links_lead_somewhere(page)
    for route in twin()._model.routes:
        assert route.template in page.text(f"route-{route.tool}")


def test_the_summary_counts_what_is_served():
    summary = page_of(notes()).text("overview")
    assert "3 of 4 writes answered from the state" in summary
    assert "1 withheld" in summary


def test_a_route_shows_its_rules_and_cites_its_exchanges():
    html = render_report(blog()._model)
    route = re.search(r'<details id="route-post_posts".*?</details>', html, re.DOTALL)[0]
    verdict = blog()._model.verdict_of["post_posts"]
    assert '"title" becomes' in Page(route).text("route-post_posts")
    for ordinal in (verdict.ordinals[0], verdict.checked_record_ordinals[0]):
        assert f'href="#exchange-{ordinal}"' in route


def test_the_diagram_draws_a_reference():
    page = page_of(blog())
    assert page.texts(**{"tag": "text", "class": "field"}) == ["postId"]
    assert len(page.texts(**{"class": "edge"})) == 1


def test_a_contradicted_write_shows_the_read_as_a_diff_and_what_to_record():
    page = page_of(contradicted())
    assert '-   "title": "Twine",' in page.texts(tag="del")
    assert '+   "title": "Tar",' in page.texts(tag="ins")
    verdict = contradicted()._model.verdict_of["patch_cards_by_id"]
    expected = ["GET /cards/2", '"colour": "black"', verdict.explanation, *verdict.record_next]
    assert [text for text in expected if text not in page.text("next")] == []


def test_a_quotation_that_was_cut_short_does_not_swallow_the_sentence():
    page = Page(tag("p", phrase('It shows "Rop… for "/title".')))
    assert page.texts(tag="code") == ['"Rop…', '"/title"']


def test_a_twin_with_no_write_has_nothing_to_record_next():
    recorder = Recorder()
    recorder.add("GET /health", {"up": True})
    assert page_of(recorder.build()).texts(id="next") == []


@pytest.mark.parametrize(
    ("recorded", "served", "added", "removed"),
    [
        (1, ABSENT, ["+ 1"], []),
        (None, UNKNOWN, ["+ null"], ['- "(unknown)"']),
        ([*range(5000), "a", 0], [*range(5000), "b", 0], ['+   "a",'], ['-   "b",']),
    ],
)
def test_a_diff_finds_the_difference_in_any_value(recorded, served, added, removed):
    page = Page(difference_view(Difference("", recorded, served), None))
    assert (page.texts(tag="ins")[1:], page.texts(tag="del")[1:]) == (added, removed)


def test_recorded_text_stays_text():
    html = render_report(hostile()._model)
    page = Page(html)
    assert len(page.texts(tag="script")) == 1
    assert page.texts(tag="img") == page.texts(id="planted") == []
    assert not [name for each in page.elements for name in each if name.startswith("on")]
    assert HOSTILE[:60] in page.text("exchange-0")
    assert "\u202e" not in html and "\x1b" not in html


def test_a_secret_of_the_recording_is_counted_and_not_shown():
    recorder = Recorder()
    recorder.add("POST /login", {"token": "q8Zr2LmP0aVx71KdT5wY"}, sent={"password": "correct-horse-7"})
    html = render_report(recorder.build()._model)
    assert "q8Zr2LmP0aVx71KdT5wY" not in html and "correct-horse-7" not in html
    assert "Replaced with stand-ins" in Page(html).text("omissions")


def test_a_long_recording_lists_its_start_and_what_is_cited(monkeypatch):
    monkeypatch.setattr("tracetwin.report.timeline.ALWAYS_LISTED", 2)
    monkeypatch.setattr("tracetwin.report.pieces.ALWAYS_LISTED", 2)
    recorder = Recorder()
    for _ in range(40):
        recorder.add("GET /health", {"up": True})
    recorder.add("POST /mail", {"log": "x" * 50_000}, sent={"to": "cook"})
    page = page_of(recorder.build())
    assert_links_lead_somewhere(page)
    assert page.texts(id="exchange-39") == []
    assert "more characters" in page.text("exchange-40") and "x" * 40_000 in page.text("exchange-40")


@cache
def example(name):
    return tracetwin.build(Path(__file__).parents[2] / "examples" / "corpus" / f"{name}.har.gz")


def tickets():
    """Closing a ticket stamps it and opening one clears the stamp. No other state was ever sent."""
    recorder = Recorder()
    held = [{"id": id, "title": f"Leak {id}", "state": "open", "closed": False} for id in (1, 2, 3)]
    recorder.add("GET /tickets", held)
    for ticket, state in [(held[0], "shut"), (held[1], "shut"), (held[0], "open")]:
        ticket |= {"state": state, "closed": state == "shut"}
        recorder.add(f"PATCH /tickets/{ticket['id']}", ticket, sent={"state": state})
        recorder.add(f"GET /tickets/{ticket['id']}", ticket)
    return recorder.build()


def test_the_page_leads_with_the_measured_fidelity_or_says_that_there_is_none():
    assert "Fidelity unknown" in page_of(blog()).text("fidelity")
    fidelity = Fidelity("", "2031-07-14", Tally(90, 7, 3), "Reads only.", {"GET /posts": Tally(1, 1, 0)})
    page = Page(render_report(blog(), fidelity))
    assert all(part in page.text("fidelity") for part in ("90% faithful", "3% misleading", "Reads only."))
    assert "50% (9-91) faithful" in page.text("route-get_posts")


def test_each_verdict_is_explained():
    [key] = page_of(blog()).texts(**{"class": "facts verdicts"})
    assert all(label in key for label in ("from the state", "with --infer", "from the recording", "withheld"))


def test_a_route_that_takes_only_recorded_values_is_marked_on_its_row_and_in_the_summary():
    page = page_of(tickets())
    [row] = (text for text in page.texts(tag="summary") if text.startswith("PATCH /tickets/{id}"))
    assert "1 limit" in row and "1 of them with limits" in page.text("overview")
    assert '"/state" takes only what was recorded' in page.text("route-patch_tickets_by_id")
    assert "limit" not in page.text("route-get_tickets_by_id")


def test_a_rule_cites_the_calls_that_used_it_and_one_that_none_used_is_assumed():
    twin = example("netbox")
    html = render_report(twin)
    route = re.search(r'<details id="route-patch_dcim_sites_by_id".*?</details>', html, re.DOTALL)[0]
    rules = re.findall(r'<li[^>]*><code>"(\w+)"</code> becomes(.*?)</li>', route)
    cited = {field: re.findall(r'href="#exchange-(\d+)"', rest) for field, rest in rules}
    assert cited["name"] and all("name" in twin._model.exchanges[int(n)].call.body for n in cited["name"])
    assert not cited["facility"] and "assumed" in dict(rules)["facility"]


def test_a_list_names_its_working_filters():
    assert 'site_id Only those whose "site.id"' in page_of(example("netbox")).text("route-get_dcim_racks")


def test_no_cell_shows_its_internal_name():
    page = page_of(example("kinto"))
    assert not re.search(r"@@|\^permissions", page.text("routes") + page.text("types"))
