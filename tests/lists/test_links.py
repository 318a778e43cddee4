"""The ways in which an envelope spells the addresses of its pages."""

import json
from urllib.parse import quote, urlencode

from dialogues import ORIGIN
from listings import BOOKS, assert_agrees, assert_refuses, record


def catalogue(sent, pointing=lambda target: {"href": target}):
    """Its links are objects that only some pages have. They are relative, and escape nothing."""
    wanted = json.loads(sent.get("where", "{}"))
    rows = [book for book in BOOKS if wanted.items() <= book.items()]
    size, page = int(sent.get("limit", 25)), int(sent.get("page", 1))

    def link(number):
        query = {name: text for name, text in sent.items() if name not in ("page", "trace")}
        query |= {"page": number} if number > 1 else {}
        return (
            "books" + "?" * bool(query) + "&".join(f"{name}={text}" for name, text in sorted(query.items()))
        )

    links = {"self": {"title": "books", "href": link(page)}}
    if page * size < len(rows):
        links["next"] = {"title": "Onward"} | pointing(link(page + 1))
    if page > 1:
        links["prev"] = {"title": "Back", "href": link(page - 1)}
    return {"items": rows[(page - 1) * size : page * size], "links": links, "total": len(rows)}


QUERIES = ("", 'where={"genre": "craft"}', "limit=2", "limit=2&page=2", "trace=1")


def test_a_relative_link_repeats_the_call_unescaped(twin_from):
    twin = twin_from(record(catalogue, *QUERIES, path="/v1/books"))
    fresh = ('where={"genre": "nature"}', "limit=3&page=3", 'limit=1&page=2&trace=1&where={"genre": "craft"}')
    assert_agrees(twin, catalogue, *fresh, path="/v1/books")


def test_an_unexplained_link_costs_only_the_pages_that_have_it(twin_from):
    def signed(sent):
        return catalogue(sent, lambda target: {"href": f"/r/{len(target)}"})

    twin = twin_from(record(signed, *QUERIES))
    assert_agrees(twin, signed, "limit=9", "limit=3&page=3")
    assert_refuses(twin, "limit=3")


def test_a_link_may_spell_a_space_as_a_path_does(twin_from):
    def app(sent):
        rows = [book for book in BOOKS if sent.get("q", "").lower() in book["blurb"].lower()]
        query = "?" * bool(sent) + urlencode(sent, quote_via=quote)
        return {"items": rows, "links": {"self": f"{ORIGIN}/books{query}"}}

    assert_agrees(twin_from(record(app, "", "q=for sailors")), app, "q=and terns")
