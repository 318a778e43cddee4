"""The ways in which an envelope spells the addresses of its pages."""

import json
from urllib.parse import quote, urlencode

import pytest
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


def paging(wrap):
    """`wrap` is given the call, the rows of its page, their offset and the total."""

    def app(sent):
        rows = [book for book in BOOKS if sent.get("genre") in (None, book["genre"])]
        offset = int(sent.get("offset", 0))
        return wrap(sent, rows[offset : offset + int(sent.get("limit", 20))], offset, len(rows))

    return app


def address(sent, **changes):
    return f"{ORIGIN}/books?{urlencode(sorted((sent | changes).items()))}".rstrip("?")


def links_by_relation(sent, rows, offset, total):
    onward = [{"rel": "next", "url": address(sent, offset=offset + len(rows))}] * (offset + len(rows) < total)
    return {"items": rows, "link": [{"rel": "self", "url": address(sent)}, *onward]}


def own_address(sent, rows, offset, total):
    return {"items": rows, "location": address(sent)}


def place_of_the_next(sent, rows, offset, total):
    end = offset + len(rows)
    return {"items": rows, "next": {"offset": end, "uri": address(sent, offset=end)} if end < total else None}


def count_of_the_page(sent, rows, offset, total):
    return {"items": rows, "count": len(rows)}


def sentence(sent, rows, offset, total):
    return {"items": rows, "note": f"Showing {len(rows)} of {total} books in 1 library"}


def ends(sent, rows, offset, total):
    return {"items": rows, "first_id": rows[0]["id"], "last_id": rows[-1]["id"]}


def unnamed_figure(sent, rows, offset, total):
    return {"items": rows, "counter": offset + 1}


def flag_of_an_argument(sent, rows, offset, total):
    return {"items": rows, "byGenre": "genre" in sent}


PAGED = ("", "genre=craft", "limit=2", "limit=2&offset=2")


@pytest.mark.parametrize(
    "wrap",
    [
        links_by_relation,
        own_address,
        place_of_the_next,
        count_of_the_page,
        sentence,
        ends,
        unnamed_figure,
        flag_of_an_argument,
    ],
)
def test_an_envelope_follows_the_call(twin_from, wrap):
    app = paging(wrap)
    twin = twin_from(record(app, *PAGED))
    assert_agrees(twin, app, "genre=nature", "limit=3&offset=3", "genre=craft&limit=1", "limit=9")


def test_unexplained_buttons_cost_only_the_lists_that_have_several_pages(twin_from):
    def buttons(sent, rows, offset, total):
        return {"items": rows, "pager": ["<", *range(-(-total // int(sent.get("limit", 20)))), ">"]}

    twin = twin_from(record(paging(buttons), *PAGED))
    assert_agrees(twin, paging(buttons), "genre=nature", "limit=9")
    assert_refuses(twin, "limit=3")


def test_a_borrowed_parameter_is_repeated_as_on_the_list_that_lent_it(twin_from):
    def echoing(rows):
        def app(sent):
            field = sent.get("sort", "id")
            return {"items": sorted(rows, key=lambda row: row[field]), "meta": {"by": field, "version": "v2"}}

        return app

    maps = echoing(
        [{"id": id, "title": title} for id, title in ((21, "Fjords"), (22, "Bays"), (23, "Capes"))]
    )
    recording = record(maps, "", path="/maps", into=record(echoing(BOOKS), "", "sort=title"))
    assert_agrees(twin_from(recording), maps, "sort=title", "", path="/maps")
