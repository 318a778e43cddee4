"""A twin of format 1 becomes an ordinary one of today's format."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tracetwin import Twin, TwinFileError
from tracetwin.twin.file import FORMAT_VERSION, checksum, decode_model, encode_model

TWINS = Path(__file__).parent / "twins"


def stored(name):
    return gzip.decompress((TWINS / f"{name}.twin.gz").read_bytes())


def resealed(document):
    return json.dumps(document | {"checksum": checksum(document)}).encode()


def test_each_migrated_twin_is_saved_in_the_new_format_and_read_back_alike():
    small = [path for path in TWINS.glob("*.twin.gz") if path.stat().st_size < 5000]
    assert len(small) > 80
    for path in small:
        saved = encode_model(decode_model(gzip.decompress(path.read_bytes())))
        assert json.loads(saved)["tracetwin"] == FORMAT_VERSION
        assert encode_model(decode_model(saved)) == saved, path.name


def test_a_class_of_format_1_is_no_part_of_a_later_file():
    document = json.loads(stored("json-server")) | {"tracetwin": FORMAT_VERSION}
    with pytest.raises(TwinFileError, match="is damaged: it names the unknown rule"):
        decode_model(resealed(document))


def test_an_old_node_that_lacks_a_field_is_damage_and_no_crash():
    document = json.loads(stored("json-server").replace(b'"otherwise":', b'"elsewise":'))
    with pytest.raises(TwinFileError, match="is damaged"):
        decode_model(resealed(document))


@pytest.mark.parametrize(("last", "expected"), [(False, [3, 1, 2]), (True, [1, 2, 4])])
def test_an_entity_that_kept_to_one_end_of_a_list_still_does(last, expected):
    document = json.loads(stored("a-word-that-does-not-sort-costs-only-that"))
    (operation,) = document["operations"]
    operation["address"]["ordering"]["usual"] = [{"pin": {"pointer": "/id", "id": "3", "last": last}}]
    books = Twin(decode_model(resealed(document))).episode().request("GET", "/books").body
    assert [book["id"] for book in books][:3] == expected


def test_a_process_that_serves_an_old_twin_loads_nothing_of_the_learner(tmp_path):
    (tmp_path / "old.twin").write_bytes(stored("json-server"))
    program = """
import sys, tracetwin, tracetwin.serve
assert tracetwin.load("old.twin").episode().request("GET", "/posts").ok
print([name for name in sys.modules if name.startswith("tracetwin.learn")])
"""
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True).strip() == "[]"
