"""Twins for the tests of the report and of the OpenAPI document."""

from functools import cache
from urllib.parse import quote

from sample_twins import Recorder

# Text that would close an element, an attribute or a comment, and then run or load something.
HOSTILE = (
    "</script></pre></title>--><img src=x onerror=window.ran=1><script>window.ran=1</script>"
    "\"' autofocus onfocus=window.ran=1 [a](javascript:b) \u202e\x1b[31m"
)


@cache
def hostile():
    """Hostile text in a path, a query, a header, a member's name and a value."""
    recorder = Recorder()
    path = "/things"
    things = [{"id": n, "title": f"{HOSTILE} {n}", HOSTILE: "x"} for n in (1, 2)]
    recorder.add(f"GET {path}", things, headers={"X-Note": HOSTILE})
    recorder.add(f"GET {path}?{quote(HOSTILE, safe='')}=1", things)
    recorder.add(f"GET {path}/1", things[0])
    for number in (3, 4):
        sent = {"title": f"{number} {HOSTILE}", HOSTILE: HOSTILE}
        things.append({"id": number} | sent)
        recorder.add(f"POST {path}", things[-1], sent=sent, status=201)
        recorder.add(f"GET {path}/{number}", things[-1])
        recorder.add(f"GET {path}", things)
    recorder.add(f"DELETE {path}/2", status=204)
    recorder.add(f"GET {path}/2", {"error": HOSTILE}, status=404)
    recorder.add(f"GET /files/{quote('<b id=planted>', safe='')}", {"size": 1})
    recorder.add("POST /mail", {"queued": HOSTILE}, sent={HOSTILE: {"$ref": "#/nowhere"}}, status=202)
    return recorder.build()


@cache
def contradicted():
    """The application answers two updates alike, and a later read shows that it dropped the second."""
    recorder = Recorder()
    cards = [{"id": 1, "title": "Rope", "colour": "red"}, {"id": 2, "title": "Tar", "colour": "black"}]
    recorder.add("GET /cards", cards)
    for card, kept in [(cards[0], "Twine"), (cards[1], "Tar")]:
        path = f"/cards/{card['id']}"
        recorder.add(f"GET {path}", card)
        recorder.add(f"PATCH {path}", card | {"title": "Twine"}, sent={"title": "Twine"})
        recorder.add(f"GET {path}", card | {"title": kept})
    return recorder.build()


@cache
def dispatching():
    """Several operations behind one path, named in the body or in the query; and less common HTTP."""
    recorder = Recorder()
    for number, (method, result) in enumerate([("tide.height", 1.5), ("tide.turns", ["06:10"])] * 2):
        sent = {"jsonrpc": "2.0", "id": number, "method": method, "params": {"port": "north"}}
        recorder.add("POST /rpc", {"jsonrpc": "2.0", "id": number, "result": result}, sent=sent)
    for action, answer in [("wind", {"knots": 12}), ("berths", {"free": [3, 4]})] * 2:
        recorder.add(f"GET /api.php?action={action}", answer)
    recorder.add("GET /buoys?colour=red&colour=green", {"7f3a9c21e4b0": {"lit": True}})
    recorder.add("GET /buoys?colour=red", {"error": "Overloaded"}, status=599)
    recorder.add("PURGE /buoys", {"purged": 1})
    return recorder.build()
