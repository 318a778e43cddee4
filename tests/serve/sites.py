"""Clients of a whole site, with no socket."""

import httpx
from sample_twins import blog

from tracetwin.serve.settings import Settings
from tracetwin.serve.site import Site
from tracetwin.testing.transport import SiteTransport

BASE = "http://127.0.0.1:8000"
TOKEN = {"authorization": "Bearer open-sesame"}


def connect(twin=None, **settings):
    site = Site((twin or blog()).episode, Settings(control_token="open-sesame", **settings))
    return httpx.Client(transport=SiteTransport(site), base_url=BASE)


def new_episode(client, **options):
    response = client.post("/_twin/episodes", json=options, headers=TOKEN)
    assert response.status_code == 201, response.text
    return response.json()


def refusal(response):
    assert response.headers["content-type"] == "application/problem+json"
    return response.status_code, response.json()["code"]
