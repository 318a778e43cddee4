"""Clients whose base URL is fixed reach the twin, and other calls go where they were meant to."""

import asyncio
import socket

import aiohttp
import boto3
import httpx
import pytest
import requests
import urllib3
from sample_twins import BLOG_HAR, POST

from tracetwin import Fault

# A port that is taken and does not listen, so a call that is not intercepted reaches nothing.
CLOSED = socket.socket()
CLOSED.bind(("127.0.0.1", 0))
FIXED = f"https://127.0.0.1:{CLOSED.getsockname()[1]}"

pytestmark = pytest.mark.tracetwin(BLOG_HAR, intercept=FIXED)


def by_requests(method, url, body=None):
    response = requests.request(method, url, json=body)
    assert response.url == url
    return response.headers, response.json()


def by_urllib3(method, url, body=None):
    response = urllib3.request(method, url, json=body)
    return response.headers, response.json()


def by_httpx(method, url, body=None):
    response = httpx.request(method, url, json=body)
    assert response.url == url
    return response.headers, response.json()


def by_async_httpx(method, url, body=None):
    async def call():
        async with httpx.AsyncClient() as client:
            return await client.request(method, url, json=body)

    response = asyncio.run(call())
    return response.headers, response.json()


def by_aiohttp(method, url, body=None):
    async def call():
        async with aiohttp.request(method, url, json=body) as response:
            assert str(response.url) == url
            return response.headers, await response.json()

    return asyncio.run(call())


CLIENTS = [by_requests, by_urllib3, by_httpx, by_async_httpx, by_aiohttp]


@pytest.mark.parametrize("call", CLIENTS)
def test_a_fixed_url_reaches_the_twin_and_links_lead_back_to_it(call, twin_episode):
    headers, created = call("POST", f"{FIXED}/posts", POST)
    assert headers["location"] == f"{FIXED}/posts/7"
    assert call("GET", headers["location"])[1] == created
    assert len(call("GET", f"{FIXED}/posts?_page=1&_limit=2")[1]) == 2
    assert len(twin_episode.diff()) == 1


@pytest.mark.tracetwin(BLOG_HAR, name="other")
@pytest.mark.parametrize("call", CLIENTS)
def test_another_origin_is_left_alone(call, twins, twin_episode):
    call("POST", f"{twins['other'].url}/posts", POST)
    assert (len(twins["other"].episode.log), twin_episode.log) == (1, [])


def test_a_proxy_is_passed_by():
    proxy = FIXED.replace("https", "http")
    assert requests.get(f"{FIXED}/posts/1", proxies={"https": proxy}).ok
    assert httpx.get(f"{FIXED}/posts/1", proxy=proxy).is_success


def test_the_clients_own_retries_and_timeouts_apply(twin_episode):
    twin_episode.faults = [
        Fault("lost-answer", on="GET /posts/1", times=1),
        Fault("delay", on="GET /posts/2", seconds=60),
    ]
    assert urllib3.request("GET", f"{FIXED}/posts/1", retries=1).status == 200
    with pytest.raises(requests.Timeout):
        requests.get(f"{FIXED}/posts/2", timeout=0.1)


@pytest.mark.tracetwin(allow_unanswered=True)
def test_a_refusal_shows_in_an_exception_that_holds_no_body():
    with pytest.raises(requests.HTTPError, match="No recorded route matches"):
        requests.get(f"{FIXED}/elsewhere").raise_for_status()


@pytest.fixture
def no_lookups(monkeypatch):
    look_up = socket.getaddrinfo

    def only_loopback(host, *rest, **more):
        assert host in ("127.0.0.1", b"127.0.0.1")
        return look_up(host, *rest, **more)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setenv("no_proxy", "*")


@pytest.mark.tracetwin(intercept="https://blog.example")
@pytest.mark.parametrize("call", CLIENTS)
def test_a_host_name_is_never_looked_up(call, no_lookups):
    assert call("GET", "https://blog.example/posts/1")[1]["id"] == 1


@pytest.mark.tracetwin(allow_unanswered=True)
def test_boto3_is_intercepted_and_shows_a_refusal():
    keys = {"aws_access_key_id": "any", "aws_secret_access_key": "any"}
    sqs = boto3.client("sqs", endpoint_url=FIXED, region_name="us-east-1", **keys)
    with pytest.raises(sqs.exceptions.ClientError, match="No recorded route matches"):
        sqs.list_queues()
