import base64
import hashlib
import json
import re
from urllib.parse import quote

import pytest
from capture.hars import LISTING, entry, har, posting, read

from tracetwin.capture import CredentialStripper, scrub
from tracetwin.capture.scrubbing.kept import random_values_kept
from tracetwin.capture.scrubbing.looks import passes_luhn
from tracetwin.values.ids import is_uuid

SECRET = "q7Lm2Xv9Rt4Bn8Kp3Zw6Hd1s"
OTHER = "B5nY8cW2fJ6uT9aE4gV7xM3k"
UUID = "3f2b8c1e-7a4d-4e9b-9c6f-1d5e8a7b2c40"


def jwt(claims):
    parts = [
        base64.urlsafe_b64encode(json.dumps(each).encode()).decode() for each in ({"alg": "RS256"}, claims)
    ]
    return ".".join([*parts, SECRET]).replace("=", "")


@pytest.fixture
def scrubbed(tmp_path):
    return lambda *entries, **options: scrub([read(tmp_path, *entries)], **options)[0]


@pytest.fixture
def body(scrubbed):
    return lambda answer, **options: scrubbed(entry(answer=answer), **options).exchanges[0].answer.body


def saying(text):
    return entry(answer={"note": text})


PLANTED = {
    "member": entry(answer={"user": {"apiKey": SECRET}}),
    "pair": entry(answer=[{"name": "DB_PASSWORD", "value": SECRET}]),
    "inside a secret": entry(answer={"credentials": {"live": SECRET}}),
    "not a cursor": entry(answer={"preview_token": SECRET}),
    "opaque key": entry(answer={"id": 1, "key": SECRET}),
    "token resource": entry("POST /users/1/tokens", {"id": 1, "sha1": SECRET}),
    "member name": entry(answer={SECRET: {"token": SECRET}}),
    "query": entry(f"GET /a?access_token={SECRET}", [1]),
    "login code": entry(f"GET /callback?code={SECRET}", [1]),
    "nested URL": entry(f"GET /a?next={quote(f'/b?token={SECRET}', safe='')}", [1]),
    "path": entry(f"GET /hooks/{SECRET}/log", {"id": 1, "secret": SECRET}),
    "path parameter": entry(f"GET /a;jsessionid={SECRET}", [1]),
    "form": posting(mimeType="application/x-www-form-urlencoded", text=f"user[password]={SECRET}"),
    "answer header": entry(answer=[1], headers={"X-Auth-Token": SECRET}),
    "fragment": entry(answer=[1], headers={"Location": f"/done#id_token={SECRET}"}),
    "paging link": entry(f"GET /a?token={SECRET}", {"next": f"/a?page=2&token={SECRET}"}),
    "echoed bearer": entry(answer={"id": SECRET}, asking={"Authorization": f"Bearer {SECRET}"}),
    "echoed cookie": entry(answer={"seen": f"x{SECRET}x"}, asking={"Cookie": f"theme=dark; s={SECRET}"}),
    "echoed key": entry(answer={"seen": SECRET}, asking={"X-Vendor-Key": SECRET}),
    "echoed password": entry(
        answer={"seen": SECRET},
        asking={"Authorization": "Basic " + base64.b64encode(f"me:{SECRET}".encode()).decode()},
    ),
    "error": entry(answer={"detail": f"Bad key {SECRET}."}, status=401, sent={"api_key": SECRET}),
    "URL password": saying(f"postgres://app:{SECRET}@db/app"),
    "embedded JSON": saying(json.dumps({"client_secret": SECRET})),
    "environment": saying(f"PORT=1\nAWS_SECRET_ACCESS_KEY={SECRET}"),
    "YAML": saying(f"port: 1\npassword: {SECRET}"),
    "HTML": saying(f'<input name="csrf_token" value="{SECRET}">'),
    "XML": saying(f"<Password>{SECRET}</Password>"),
    "CSV": saying(f'note,Secret access key\r\n"a, ""b""\nc",{SECRET}\r\n'),
    "TSV": saying(f'"password"\t"user"\n"{SECRET}"\t"ada"'),
    "bearer": saying(f"curl -H 'Authorization: Bearer {SECRET}'"),
    "key format": saying(f"use ghp_{SECRET} here"),
    "JWT": saying(jwt({"sub": "me"})),
    "private key": saying(f"-----BEGIN EC PRIVATE KEY-----\n{SECRET}\n{OTHER}\n-----END EC PRIVATE KEY-----"),
    "GraphQL literal": saying(f'mutation {{ login(password: "{SECRET}") {{ ok }} }}'),
    "JSON inside JSON inside a text": saying(json.dumps(json.dumps({"password": SECRET}))),
    "XML with attributes": saying(f'<w:Password type="text"><![CDATA[{SECRET}]]></w:Password>'),
    "XML property": saying(f'<property name="db.password">{SECRET}</property>'),
    "YAML block": saying(f"db:\n  password: |\n    {SECRET}\n  port: 1\n"),
    "INI": saying(f"[default]\naws_secret_access_key = {SECRET}\n"),
    "option": saying(f"backup --password={SECRET} all"),
    "option and value": saying(f"backup --api-key {SECRET} all"),
    "curl": saying(f"curl -s -u me:{SECRET} https://app.example"),
    "SQL": saying(f"CREATE USER me IDENTIFIED BY '{SECRET}'"),
    "URL user": saying(f"https://{SECRET}@git.example/x.git"),
    "arguments": entry(answer={"args": ["backup", "--password", SECRET]}),
    "flag beside it": entry(answer=[{"key": "PAYMENTS", "value": SECRET, "masked": True}]),
    "type beside it": entry(answer={"Name": "/db", "Type": "SecureString", "Value": SECRET}),
    "kind beside it": entry(answer={"kind": "Secret", "data": {"dsn": SECRET}}),
    "patch": entry("PATCH /me", {}, sent=[{"op": "replace", "path": "/password", "value": SECRET}]),
    "any key": entry(answer={"service_key": SECRET}),
    "login's answer": entry("POST /auth/login", {"code": 0, "data": SECRET}),
    "path before it": entry(f"POST /reset-password/{SECRET}", {}),
    "signed URL": saying(f"https://files.example/a?X-Amz-Signature={SECRET}"),
}


@pytest.mark.parametrize("place", PLANTED)
def test_a_planted_secret_is_replaced_and_counted(scrubbed, place):
    capture = scrubbed(PLANTED[place])
    assert SECRET not in repr(vars(capture))
    assert capture.scrubbed


@pytest.mark.parametrize("place", PLANTED)
def test_a_planted_secret_is_stripped_from_an_entry(place):
    assert SECRET not in har(CredentialStripper().strip(PLANTED[place]))
    assert SECRET in har(PLANTED[place]), "the entry itself is not changed"


@pytest.mark.parametrize("place", [place for place in PLANTED if "echoed password" not in place])
def test_nothing_of_a_secret_but_its_shape_reaches_the_result(scrubbed, place):
    swapped = json.loads(json.dumps(PLANTED[place]).replace(SECRET, OTHER[::-1]))
    assert scrubbed(PLANTED[place]) == scrubbed(swapped)


def test_what_only_looks_like_a_secret_stays(tmp_path):
    harmless = {
        "id": SECRET,
        "key": SECRET,
        "owner": {"key": "release-notes-2026-03", "author": "ann", "token": {"name": "ci", "user_id": UUID}},
        "sha256": hashlib.sha256(b"").hexdigest(),
        "nextPageToken": OTHER,
        "max_tokens": 4096,
        "credentials": [101, SECRET],
        "base_token": "USDC",
        "has_password": True,
        "password": "********",
        "token_type": "bearer",
        "token_url": "https://app.example/token",
        "notes": ["Basic information", "sk-learn-pipeline-for-2026", "/a?token={token}", "Token: expired"],
    }
    cursor = "eyJsYXN0IjoxMjM0NTY3ODkwfQ=="
    capture = read(
        tmp_path,
        entry("GET /a", harmless, headers={"ETag": f'"{UUID}"', "Link": f'</a?token={cursor}>; rel="next"'}),
        entry(f"GET /a?token={cursor}", [], asking={"Cookie": f"last={SECRET}"}),
        entry("GET /cards/crd4Xv9Rt4Bn8Kp3Zw6", {"token": "crd4Xv9Rt4Bn8Kp3Zw6"}),
        entry("POST /users", {"password": ["This field is required."]}, status=400),
    )
    [result] = scrub([capture])
    assert (result.exchanges, result.scrubbed) == (capture.exchanges, {})


@pytest.mark.parametrize(
    ("collection", "field", "used", "other", "stays"),
    [
        ("/notes", "key", SECRET, OTHER, True),
        ("/invites", "token", "guests", "spring-intake", True),
        ("/invites", "token", "guests", OTHER, False),
        ("/keys", "key", SECRET, OTHER, False),
    ],
)
def test_a_field_that_addresses_one_entity_is_the_id_of_all(scrubbed, collection, field, used, other, stays):
    listing = entry(f"GET {collection}", [{field: used}, {field: other}])
    result = scrubbed(listing, entry(f"DELETE {collection}/{used}", {}))
    assert (other in str(result.exchanges)) is stays
    assert other not in str(scrubbed(listing).exchanges)


@pytest.mark.parametrize(
    ("line", "stays"), [("GET /people", True), ("GET /keys", False), ("POST /init", False)]
)
def test_the_keys_that_a_store_lists_are_ids(scrubbed, line, stays):
    assert (UUID in str(scrubbed(entry(line, {"data": {"keys": [UUID]}})).exchanges)) is stays


@pytest.mark.parametrize(
    "ordinary",
    [
        {"pass": 107, "fail": 2},
        {"key": "reports/2031/Q1-final-v2.pdf"},
        {"key": "uploads/9f86d081884c7d65/logo.png"},
        {"pwd": "/srv/project", "env": "PWD=/srv/project"},
        {"forgot_password": "Forgot it?", "require_password": "always", "password": "Enter your password"},
        {"SecretId": "prod/db", "ClientRequestToken": UUID},
        {"tokens": ["the", "cat"], "required": ["password", "email"]},
        {"public_key": SECRET, "project_key": "OPS"},
        {"order_id": "4539148803436467", "test_card": "4242 4242 4242 4242", "serial": "4539148803436468"},
    ],
)
def test_the_value_clears_a_suspicious_name(body, ordinary):
    assert body(ordinary) == ordinary


def test_a_suspicious_name_still_gives_away_a_password(body):
    old = {"pass": "swordfish", "pwd": "letmein", "use_password": "Autumn2031x!", "secret_id": UUID}
    new = body(old)
    assert [name for name in old if new[name] == old[name]] == []


def test_a_path_names_the_passwords_in_its_body(scrubbed):
    sent = {"old": "swordfish", "new": "Winter2032y!", "user": "ann"}
    [exchange] = scrubbed(entry("PUT /me/password/", {"data": "changed"}, sent=sent)).exchanges
    assert [name for name in sent if exchange.call.body[name] == sent[name]] == ["user"]
    assert exchange.answer.body == {"data": "changed"}


def test_only_a_secret_column_of_a_table_changes(body):
    rows = body({"export": "user,password,town\nada,hunter2,Leeds\nbo,,York\n"})["export"].splitlines()
    assert (rows[0], rows[2]) == ("user,password,town", "bo,,York")
    assert re.fullmatch(r"ada,(?!hunter2)\w+,Leeds", rows[1])


def test_a_card_number_becomes_another_valid_one(body):
    new = body({"note": "paid with 4539 1488 0343 6467.", "card": {"number": 378282246310005}})
    number = re.fullmatch(r"paid with (45\d\d \d{4} \d{4} \d{4})\.", new["note"])[1]
    assert passes_luhn(number) and "6467" not in number
    assert passes_luhn(str(new["card"]["number"])) and new["card"]["number"] != 378282246310005


def test_random_values_that_were_kept_are_listed_by_place(scrubbed):
    answer = {"id": UUID, "url": f"/a/{UUID}", "token": SECRET, "echo": SECRET, "note": f"use {OTHER}"}
    capture = scrubbed(entry(answer=answer))
    assert random_values_kept(capture.exchanges, capture.scrubbed) == {"body note": 1}


def test_a_value_has_one_stand_in_in_every_capture_and_spelling(tmp_path):
    secret = "p@ss w0rd/+é"
    first = read(tmp_path, saying(f"/go?to={quote(secret, safe='')}"))
    second = read(tmp_path, entry("POST /login", {"token": SECRET}, sent={"password": secret}))
    first, second = scrub([first, second])
    stand_in = second.exchanges[0].call.body["password"]
    assert first.exchanges[0].answer.body == {"note": f"/go?to={stand_in}"}
    assert second.scrubbed == {"body password": 1, "body token": 1}


def test_stand_ins_keep_the_shape(body):
    new = body(
        {"secrets": [UUID, "0a1b" * 8, f"sk_live_{SECRET}", f"Bearer {OTHER}", "AB12-CD34"], "pin": 4821}
    )
    uuid, hexadecimal, key, bearer, grouped = new["secrets"]
    assert is_uuid(uuid) and uuid != UUID
    assert re.fullmatch("[0-9a-f]{32}", hexadecimal)
    assert re.fullmatch("sk_live_[A-Za-z0-9]{24}", key) and re.fullmatch("Bearer [A-Za-z0-9]{24}", bearer)
    assert re.fullmatch(r"\w{4}-\w{4}", grouped)
    assert 1000 <= new["pin"] <= 9999 and new["pin"] != 4821


def test_a_stand_in_keeps_a_short_label(body):
    assert re.fullmatch("r:[0-9a-f]{32}", body({"sessionToken": "r:" + "0a1b" * 8})["sessionToken"])


def test_a_jwt_stays_decodable_and_loses_its_claims(body):
    [token] = body([jwt({"email": "ann@corp.example", "exp": 1772442000})])
    claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
    assert claims == {"email": "stand-in", "exp": 4102444800}


def test_different_values_never_share_a_stand_in(body):
    values = [str(number) for number in range(100)]
    assert len(set(body({"pin": values})["pin"])) == 100


def test_a_common_word_is_replaced_only_where_it_is_a_secret(body):
    new = body({"role": "admin", "password": "admin"})
    assert new["role"] == "admin" != new["password"]


def test_digests_that_would_confirm_a_guess_are_replaced(scrubbed):
    etag, digest = f'W/"{OTHER}"', hashlib.sha256(SECRET.encode()).hexdigest()
    capture = scrubbed(
        entry("GET /me", {"password": SECRET, "check": digest}, headers={"ETag": etag}),
        entry("PUT /me", {}, asking={"If-Match": etag}),
    )
    assert digest not in repr(capture) and OTHER not in repr(capture)
    assert capture.exchanges[0].answer.headers["etag"] == capture.exchanges[1].call.headers["if-match"]


def test_fields_can_be_added_and_kept(body):
    old = {"taxCode": "X-1", "owner": {"name": "Ann", "born": "1990-05-17"}, "name": "Box", "token": SECRET}
    new = body(old, add=["tax_*", "owner.name", "born"], keep=["token"])
    assert (new["name"], new["token"]) == ("Box", SECRET)
    assert new["taxCode"] != "X-1" and new["owner"]["name"] != "Ann"
    assert re.fullmatch(r"20\d\d-\d\d-\d\d", new["owner"]["born"])


def test_personal_data_is_replaced_only_on_request(scrubbed):
    person = {
        "email": "ann@corp.example",
        "avatar": "https://faces.example/" + hashlib.md5(b"ann@corp.example").hexdigest(),
        "phone": "020 7946 0958",
        "log": "call +44 20 7946 0011 from 203.0.113.9 or 2a00:1450::8a.",
    }
    harmless = {"version": "2.10.4.1", "self": "http://127.0.0.1/a@2x.png", "at": "2026-03-02T09:00:00+01:00"}
    recorded = entry("GET /users/ann%40corp.example", person | harmless)
    assert scrubbed(recorded).exchanges[0].answer.body == person | harmless
    [exchange] = scrubbed(recorded, personal=True).exchanges
    new = exchange.answer.body
    assert all(new[name] != person[name] for name in person) and new | harmless == new
    assert not re.search("corp|7946|203.0|2a00", repr(exchange))
    assert exchange.call.path == "/users/" + quote(new["email"])


def test_a_stripped_recording_keeps_its_references(tmp_path):
    stripper = CredentialStripper()
    login = entry("POST /login", {"token": SECRET}, headers={"Set-Cookie": f"sid={OTHER}; Path=/"})
    use = entry(f"GET https://me:pw@app.example/me?token={SECRET}", [1], asking={"Authorization": "Bearer x"})
    stripped = [stripper.strip(each) for each in (login, use, LISTING)]
    first, second, _ = read(tmp_path, *stripped).exchanges
    assert second.call.query == (("token", first.answer.body["token"]),)
    assert not re.search(f"{OTHER}|me:pw|Bearer", har(*stripped))
    assert stripped[2]["response"]["content"] == LISTING["response"]["content"]
