import base64
import json

import pytest
from dialogues import ORIGIN, refusal, served
from listings import BOOKS, assert_agrees, assert_refuses, record


def by_offset(sent, rows=BOOKS, size=50, path="/books"):
    limit, offset = int(sent.get("limit", size)), int(sent.get("offset", 0))

    def link(start):
        return f"{ORIGIN}{path}?limit={limit}" + (f"&offset={start}" if start > 0 else "")

    return {
        "count": len(rows),
        "next": link(offset + limit) if offset + limit < len(rows) else None,
        "previous": link(offset - limit) if offset else None,
        "results": rows[offset : offset + limit],
    }


def with_meta(sent):
    limit, page = sent.get("limit", "5"), int(sent.get("page", 1))
    size = len(BOOKS) if limit == "all" else int(limit)
    pages = -(-len(BOOKS) // size)
    pagination = {
        "page": page,
        "limit": limit if limit == "all" else size,
        "pages": pages,
        "total": len(BOOKS),
    }
    pagination |= {"next": page + 1 if page < pages else None, "prev": page - 1 or None}
    return {"books": BOOKS[(page - 1) * size : page * size], "meta": {"pagination": pagination}}


def with_link_header(sent):
    if not sent:
        return BOOKS
    size, page = int(sent["per_page"]), int(sent["page"])
    last = -(-len(BOOKS) // size)
    pages = {"first": 1, "prev": page - 1, "next": page + 1, "last": last}
    links = [
        f'<{ORIGIN}/books?page={n}&per_page={size}>; rel="{rel}"' for rel, n in pages.items() if 0 < n <= last
    ]
    return BOOKS[(page - 1) * size : page * size], {"link": ", ".join(links), "x-total-count": "7"}


def after_an_id(sent):
    rest = [row for row in BOOKS if row["id"] > int(sent.get("starting_after", 0))]
    limit = int(sent.get("limit", 50))
    return {"data": rest[:limit], "has_more": len(rest) > limit}


def by_range(sent):
    first, last = map(int, sent.get("range", "[0,49]").strip("[]").split(","))
    rows = BOOKS[first : last + 1]
    return rows, {"content-range": f"books {first}-{first + len(rows) - 1}/7"}


def from_page_zero(sent):
    size, page = int(sent.get("size", 20)), int(sent.get("page", 0))
    content, last = BOOKS[page * size : (page + 1) * size], (page + 1) * size >= 7
    return {"content": content, "number": page, "size": size, "totalElements": 7, "last": last}


def without_limit(sent):
    limit = int(sent.get("limit", 5))
    return {"data": BOOKS if limit == -1 else BOOKS[:limit]}


STYLES = [
    (by_offset, ["", "limit=3", "limit=3&offset=3"], ["limit=2&offset=4", "limit=4&offset=2", "limit=9"]),
    (with_meta, ["", "limit=all", "limit=3&page=2"], ["limit=2&page=4", "page=2", "limit=7"]),
    (with_link_header, ["", "page=1&per_page=4", "page=2&per_page=4"], ["page=2&per_page=2", ""]),
    (after_an_id, ["limit=4", "limit=4&starting_after=4"], ["limit=2&starting_after=1", "limit=7"]),
    (by_range, ["", "range=[2,4]"], ["range=[0,1]", "range=[5,9]"]),
    (from_page_zero, ["", "page=1&size=3"], ["page=0&size=2", "page=3&size=2"]),
    (without_limit, ["", "limit=-1", "limit=2"], ["", "limit=6", "limit=-1"]),
]


@pytest.mark.parametrize(("app", "recorded", "fresh"), STYLES, ids=[each[0].__name__ for each in STYLES])
def test_a_page_that_was_not_recorded_has_its_own_totals_and_links(twin_from, app, recorded, fresh):
    assert_agrees(twin_from(record(app, *recorded)), app, *fresh)


def test_odd_pages_are_refused(twin_from):
    twin = twin_from(record(with_meta, "limit=all", "limit=3&page=2", "limit=3"))
    assert_refuses(twin, "limit=0", "limit=ten", "limit=5000", "limit=3&page=0", "limit=3&page=9", "page=2")


def test_a_limit_that_cut_nothing_is_an_inference(twin_from):
    recording = record(without_limit, "limit=50")
    assert_refuses(twin_from(recording), "limit=2")
    assert_agrees(twin_from(recording, infer=True), without_limit, "limit=2", source="inferred")


def test_a_size_that_filters_is_no_limit(twin_from):
    def app(sent):
        rows = [row | {"size": row["id"] % 2 + 1} for row in BOOKS]
        return [row for row in rows if str(row["size"]) == sent.get("size", str(row["size"]))]

    assert_agrees(twin_from(record(app, "", "size=2")), app, "size=1")


def test_an_opaque_cursor_can_be_followed_to_the_end(twin_from):
    def app(sent):
        start, limit = int(sent.get("cursor", "tok0")[3:]), int(sent["limit"])
        return {
            "items": BOOKS[start : start + limit],
            "next_cursor": f"tok{start + limit}" if start + limit < 7 else None,
        }

    twin = twin_from(record(app, "limit=4", "limit=4&cursor=tok4"))
    pages = [served(twin.get("/books?limit=3"))]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(served(twin.get(f"/books?limit=3&cursor={cursor}")))
    assert [row for page in pages for row in page["items"]] == BOOKS
    assert_refuses(twin, "limit=3&cursor=forged")


def test_a_collection_seen_in_part_keeps_its_total_and_refuses_the_rest(twin_from):
    def app(sent):
        return by_offset(sent, size=5)

    recording = record(app, "", "limit=2&offset=2")
    recording.get("/books/1", BOOKS[0])
    twin = twin_from(recording)
    assert_agrees(twin, app, "limit=3", "limit=2&offset=3")
    assert_refuses(twin, "limit=6", "offset=5")
    assert refusal(twin.get("/books/7")) == "unknown-entity"


def test_a_list_in_the_same_envelope_lends_its_paging(twin_from):
    def shelves(sent):
        return by_offset(sent, [{"id": n, "room": f"R{n}"} for n in range(21, 25)], path="/shelves")

    recording = record(
        shelves, "", path="/shelves", into=record(by_offset, "", "limit=3", "limit=3&offset=3")
    )
    assert_agrees(twin_from(recording), shelves, "limit=2", "limit=1&offset=2", path="/shelves")


def test_one_bare_array_lends_its_paging_to_another_only_as_an_inference(twin_from):
    def paged(rows):
        return lambda sent: rows[: int(sent.get("limit", 50))]

    shelves = paged([{"id": n, "room": f"R{n}"} for n in range(21, 25)])
    recording = record(shelves, "", path="/shelves", into=record(paged(BOOKS), "", "limit=3"))
    assert_refuses(twin_from(recording), "limit=2", path="/shelves")
    assert_agrees(twin_from(recording, infer=True), shelves, "limit=2", path="/shelves", source="inferred")


def test_a_page_that_held_all_answers_the_plain_list(twin_from):
    twin = twin_from(record(without_limit, "limit=50"))
    assert served(twin.get("/books")) == {"data": BOOKS}
    assert served(twin.get("/books?limit=50")) == {"data": BOOKS}


def test_a_link_that_needs_the_unseen_default_size_is_refused(twin_from):
    assert_refuses(twin_from(record(by_offset, "", "limit=3", "limit=3&offset=3")), "offset=6")


def test_a_default_size_and_a_ceiling_are_shown_by_a_longer_list(twin_from):
    def app(sent):
        return BOOKS[int(sent.get("offset", 0)) :][: min(int(sent.get("limit", 2)), 4)]

    twin = twin_from(record(app, "", "limit=50", "limit=4&offset=4"))
    assert_agrees(twin, app, "offset=1", "limit=6&offset=1", "limit=3")


def test_a_short_last_page_is_no_ceiling(twin_from):
    def app(sent):
        size = int(sent.get("limit", 20))
        return BOOKS[(int(sent.get("page", 1)) - 1) * size :][:size]

    assert_agrees(twin_from(record(app, "", "limit=5&page=2")), app, "limit=6")


def test_a_link_shows_an_argument_that_no_call_sent(twin_from):
    def app(sent):
        offset, size = int(sent.get("offset", 0)), int(sent.get("limit", 20))
        following = f"?limit={size}&offset={offset + size}" if offset + size < len(BOOKS) else None
        return {"items": BOOKS[offset : offset + size], "next": following}

    assert_agrees(twin_from(record(app, "", "limit=3")), app, "limit=3&offset=3", "limit=2&offset=6")


def test_a_link_may_leave_out_the_other_arguments(twin_from):
    def app(sent):
        page, size = int(sent.get("page", 1)), int(sent.get("limit", 20))
        following = f"/books?page={page + 1}" if page * size < len(BOOKS) else None
        return {"items": BOOKS[(page - 1) * size : page * size], "next": following}

    assert_agrees(twin_from(record(app, "", "limit=3", "limit=3&page=2")), app, "limit=2&page=3")


def test_a_token_that_wraps_an_offset_is_spelled_as_the_application_does(twin_from):
    def token(offset):
        return base64.b64encode(json.dumps({"offset": offset}).encode()).decode()

    def app(sent):
        start = json.loads(base64.b64decode(sent["token"]))["offset"] if "token" in sent else 0
        end = start + int(sent.get("limit", 20))
        return {"items": BOOKS[start:end], "next_token": token(end) if end < len(BOOKS) else None}

    twin = twin_from(record(app, "", "limit=3", f"limit=3&token={token(3)}"))
    assert_agrees(twin, app, "limit=2", f"limit=4&token={token(2)}")


def test_a_full_page_proves_a_bound_once_the_order_is_known(twin_from):
    def app(sent):
        older = [book for book in reversed(BOOKS) if book["id"] < int(sent.get("max_id", 99))]
        return older[: int(sent.get("limit", 20))]

    assert_agrees(twin_from(record(app, "", "limit=3", "limit=3&max_id=5")), app, "limit=2&max_id=7")


def test_a_range_header_pages_only_where_one_was_recorded():
    recording = record(lambda sent: BOOKS, "")
    asking = {"Range": "items=1-2"}
    assert recording.twin().episode.request("GET", "/books", headers=asking).refusal
    for span, rows in (("items=0-2", BOOKS[:3]), ("items=3-5", BOOKS[3:6])):
        recording.exchanges[recording.get("/books", rows)].call.headers["range"] = span
    assert served(recording.twin().episode.request("GET", "/books", headers=asking)) == BOOKS[1:3]


def test_a_size_may_be_raised_to_the_least_that_the_application_allows(twin_from):
    def app(sent):
        size = max(int(sent.get("limit", 20)), 3)
        return {"items": BOOKS[:size], "limit": size}

    assert_agrees(twin_from(record(app, "", "limit=2", "limit=5")), app, "limit=1", "limit=4")


def test_a_small_size_is_in_doubt_where_another_list_raised_one(twin_from):
    def raising(sent):
        size = max(int(sent.get("limit", 20)), 4)
        return {"items": BOOKS[:size], "limit": size}

    def plain(sent):
        return [{"id": id, "wood": "oak"} for id in range(21, 28)][: int(sent.get("limit", 20))]

    twin = twin_from(
        record(plain, "", "limit=3", path="/shelves", into=record(raising, "", "limit=2", "limit=5"))
    )
    assert_agrees(twin, plain, "limit=4", path="/shelves")
    assert_refuses(twin, "limit=2", path="/shelves")
