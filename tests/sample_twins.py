"""Two twins for the tests of episodes, serving and the commands.

`blog` is a real recording. `notes` is made up, and has what that one lacks: generated ids, clocks, links
inside bodies, and a write that is withheld.
"""

import json
import random
import tempfile
import uuid
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import tracetwin

BLOG_HAR = Path(__file__).parent.parent / "examples" / "blog.har.gz"
NOTES_ORIGIN = "https://notes.example"
POST = {"title": "Slack water", "author": "mate", "views": 4, "draft": False}

_START = datetime(2026, 3, 2, 9, tzinfo=UTC)


class Recorder:
    """Collects HAR entries, a minute apart."""

    def __init__(self, origin=NOTES_ORIGIN):
        self.origin, self.entries = origin, []

    @property
    def now(self):
        return (_START + timedelta(minutes=len(self.entries))).strftime("%Y-%m-%dT%H:%M:%SZ")

    def add(self, line, answer=None, *, sent=None, status=200, headers=None):
        method, target = line.split(" ")
        request = {"method": method, "url": self.origin + target, "headers": []}
        if sent is not None:
            request["postData"] = {"mimeType": "application/json", "text": json.dumps(sent)}
        response = {
            "status": status,
            "headers": [{"name": name, "value": value} for name, value in (headers or {}).items()],
            "content": {} if answer is None else {"mimeType": "application/json", "text": json.dumps(answer)},
        }
        self.entries.append(
            {"startedDateTime": self.now, "time": 20, "request": request, "response": response}
        )

    def write(self, path):
        path.write_text(json.dumps({"log": {"version": "1.2", "entries": self.entries}}))
        return path

    def build(self):
        with tempfile.TemporaryDirectory() as folder:
            return tracetwin.build(self.write(Path(folder, "app.har")))


def record_notes():
    recorder, ids = Recorder(), random.Random(7)

    def note(text, created_at):
        id = str(uuid.UUID(int=ids.getrandbits(128), version=4))
        return {"id": id, "text": text, "created_at": created_at, "url": f"{NOTES_ORIGIN}/notes/{id}"}

    notes = [note("Oil the winch", "2026-01-05T08:00:00Z"), note("Count the flares", "2026-01-09T17:30:00Z")]
    recorder.add("GET /notes", notes)
    for each in notes:
        recorder.add(f"GET /notes/{each['id']}", each)
    for text in ("Splice the line", "Paint the mast"):
        new = note(text, recorder.now)
        notes.append(new)
        path = f"/notes/{new['id']}"
        recorder.add("POST /notes", new, sent={"text": text}, status=201, headers={"Location": path})
        recorder.add(f"GET {path}", new)
        recorder.add("GET /notes", notes)
        new["text"] = f"{text} twice"
        recorder.add(f"PATCH {path}", new, sent={"text": new["text"]})
        recorder.add(f"GET {path}", new)
    recorder.add(f"DELETE {path}", status=204)
    recorder.add(f"GET {path}", {"error": "No such note"}, status=404)
    recorder.add("GET /notes", notes[:-1])
    recorder.add("POST /mail", {"queued": True}, sent={"subject": "Notes"}, status=202)
    return recorder


@cache
def blog():
    return tracetwin.build(BLOG_HAR)


@cache
def notes():
    return record_notes().build()
