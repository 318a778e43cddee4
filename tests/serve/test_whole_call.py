from sample_twins import blog
from serve.sites import connect, refusal

from tracetwin import Overrides

PNG = b"\x89PNG\xff\xfe"


def test_a_file_is_refused_without_blaming_the_caller():
    response = connect().post("/posts", content=PNG, headers={"content-type": "image/png"})
    assert refusal(response) == (501, "body-unusable")


def test_the_log_keeps_the_whole_call_for_a_program_and_no_credential():
    episode = blog().episode(overrides=Overrides())
    headers = {"Content-Type": "image/png", "X-Tenant": "north", "Authorization": "Bearer sesame"}
    episode.request("POST", "/posts", PNG, headers)
    [logged] = episode.log
    assert (logged["other_headers"], logged["body_base64"]) == ({"x-tenant": "north"}, "iVBOR//+")
