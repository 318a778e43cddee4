"""kinto-http against a twin of what it did in work.py, with only its base URL changed."""

from pathlib import Path

import kinto_http
import pytest

pytestmark = pytest.mark.tracetwin(Path(__file__).with_name("kinto.har.gz"))


@pytest.fixture
def client(twin_url):
    return kinto_http.Client(
        server_url=f"{twin_url}/v1", auth=("any", "one"), bucket="garden", collection="plants"
    )


def test_a_list_is_paged_through(client, twin_episode):
    records = client.get_records(_limit=1, pages=float("inf"))
    assert len(twin_episode.log) == len(records) == 5
    assert records == client.get_records()


def test_a_record_is_created_updated_and_deleted(client):
    id = client.create_record(data={"name": "Lovage", "bed": 9, "perennial": True})["data"]["id"]
    assert client.get_records(_limit=4, pages=float("inf"))[0]["name"] == "Lovage"

    client.patch_record(id=id, data={"bed": 4})
    assert client.get_record(id=id)["data"].items() >= {"name": "Lovage", "bed": 4}.items()

    assert client.delete_record(id=id)["deleted"]
    assert id not in [record["id"] for record in client.get_records()]


def test_a_missing_record_is_the_sdks_own_error(client):
    with pytest.raises(kinto_http.KintoException) as raised:
        client.get_record(id="0b7e2a90-5c1d-4e3f-8a6b-92d4c7f1e805")
    assert raised.value.response.status_code == 404
    assert raised.value.response.json()["details"]["id"] == "0b7e2a90-5c1d-4e3f-8a6b-92d4c7f1e805"
