"""Entity tags, and reads that send one."""

import hashlib

import pytest
from capture.hars import entry, har

import tracetwin

OIL, ROPE, TAR = ({"id": id, "title": title} for id, title in ((1, "Oil"), (2, "Rope"), (3, "Tar")))


def digest(body):
    return f'W/"{hashlib.sha1(repr(body).encode()).hexdigest()}"'


@pytest.fixture
def twin(tmp_path):
    """Of the two reads, only the list was recorded to answer 304."""
    reads = [("GET /notes", [OIL, ROPE]), ("GET /notes/1", OIL), ("GET /notes/2", ROPE)]
    entries = [entry(*read, at=at, headers={"ETag": digest(read[1])}) for at, read in enumerate(reads)]
    entries += [
        entry("GET /notes", status=304, at=4, asking={"If-None-Match": digest([OIL, ROPE])}),
        entry("POST /notes", TAR, sent={"title": "Tar"}, status=201, at=5),
        entry("GET /notes", [OIL, ROPE, TAR], at=6, headers={"ETag": digest([OIL, ROPE, TAR])}),
    ]
    (tmp_path / "app.har").write_text(har(*entries))
    return tracetwin.build(tmp_path / "app.har")


def asking(episode, target, tag):
    return episode.request("GET", target, headers={"If-None-Match": tag})


def test_a_current_copy_gets_304_until_a_write_changes_the_answer(twin):
    episode = twin.episode()
    tag = episode.request("GET", "/notes").headers["etag"]
    answer = asking(episode, "/notes", f'"other", {tag.removeprefix("W/")}')
    assert (answer.status, answer.headers, answer.source) == (304, {"etag": tag}, "state")
    episode.request("POST", "/notes", {"title": "Wax"})
    answer = asking(episode, "/notes", tag)
    assert answer.status == 200 and len(answer.body) == 3 and answer.headers["etag"] != tag


def test_a_tag_follows_the_body_and_not_the_number_of_writes(twin):
    def tags(title):
        episode = twin.episode()
        episode.request("POST", "/notes", {"title": title})
        return [episode.request("GET", target).headers["etag"] for target in ("/notes", "/notes/1")]

    assert tags("Wax")[0] != tags("Pitch")[0]
    assert tags("Wax")[1] == twin.episode().request("GET", "/notes/1").headers["etag"]


def test_a_route_that_never_answered_304_does_so_only_as_an_inference(twin):
    tag = twin.episode().request("GET", "/notes/1").headers["etag"]
    assert asking(twin.episode(), "/notes/1", tag).body == OIL
    answer = asking(twin.episode(infer=True), "/notes/1", tag)
    assert (answer.status, answer.source) == (304, "inferred")


def test_a_tag_that_is_a_field_stays_that_field(tmp_path):
    rows = [row | {"rev": f"r-{digest(row)[3:23]}"} for row in (OIL, ROPE, TAR)]
    reads = [entry(f"GET /notes/{row['id']}", row, headers={"ETag": f'"{row["rev"]}"'}) for row in rows[:2]]
    (tmp_path / "app.har").write_text(har(entry("GET /notes", rows), *reads))
    answer = tracetwin.build(tmp_path / "app.har").episode().request("GET", "/notes/3")
    assert answer.headers["etag"] == f'"{rows[2]["rev"]}"'
