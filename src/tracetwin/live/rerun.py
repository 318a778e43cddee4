"""Making a recording's calls again on a live application, whose new entities get other ids."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tracetwin.capture.scrubbing.names import Secrecy, secrecy
from tracetwin.core.messages import Answer, Call, Exchange
from tracetwin.core.verdict import Verdict
from tracetwin.live.client import Client
from tracetwin.twin.model import Model
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import Json, as_text, is_integer, is_scalar
from tracetwin.values.ids import is_digits, is_token, is_uuid
from tracetwin.values.text import decode_segment, encode_segment, stems

_OWN_ID = frozenset({"id", "pk", "key"})


class Rerun:
    def __init__(self, model: Model, client: Client, *, writes: bool) -> None:
        self.skipped = 0
        self._model, self._client, self._writes = model, client, writes
        self._tokens: dict[str, str] = {}  # from the recorded text to the live one
        # A number names an entity only together with its type. None is one that was not created this time.
        self._numbers: dict[str, dict[str, str | None]] = {name: {} for name in model.schema.types}
        self._names_nothing = False

    def play(self, script: Iterable[Exchange]) -> Iterator[Exchange]:
        for recorded in script:
            match = self._model.router.match(recorded.call)
            verdict = self._model.verdict_of[match[0].tool] if match else None
            type = (verdict.type if verdict else None) or ""
            self._names_nothing = False
            call = self._translated(recorded.call, type)
            live = Answer(0)
            # The recorded number may by now belong to an entity of someone else's.
            if self._names_nothing or not (self._writes or self._only_reads(call, verdict)):
                self.skipped += 1
            else:
                trip = self._client.send(call)
                live = trip.answer
                yield Exchange(recorded.ordinal, call, live, trip.started, trip.ended)
            if verdict and verdict.writes and recorded.answer.ok:
                self._note_tokens(recorded.answer, live)
                if verdict.effect == "create":
                    self._note_numbers(type, recorded.answer, live)

    def _only_reads(self, call: Call, verdict: Verdict | None) -> bool:
        """A GET may change something too, as opening a mail marks it as read."""
        operations = self._model.operations_of[verdict.tool] if verdict else ()
        changes = (verdict and verdict.writes) or any(operation.effects for operation in operations)
        return call.method in ("GET", "HEAD") and not changes

    def _note_tokens(self, recorded: Answer, live: Answer) -> None:
        for pointer, old in pointers.leaves(recorded.body) if live.ok else ():
            new = pointers.get(live.body, pointer)
            if (is_uuid(old) or is_token(old) or read_clock(old)) and type(old) is type(new):
                self._tokens[as_text(old)] = as_text(new)

    def _note_numbers(self, type: str, recorded: Answer, live: Answer) -> None:
        id_field = self._model.schema.types[type].id_field
        places = [at for at, _ in pointers.leaves(recorded.body) if pointers.last_name(at) == id_field]
        own = [at for at in places if at.count("/") == places[0].count("/")]  # deeper ones are embedded
        pairs = [(pointers.get(recorded.body, at), pointers.get(live.body, at)) for at in own]
        for old, new in pairs or [(_located(recorded), _located(live))]:
            if is_integer(old) or is_digits(old):
                self._numbers[type][as_text(old)] = as_text(new) if live.ok and is_scalar(new) else None
            elif old and new and live.ok:
                self._tokens[as_text(old)] = as_text(new)

    def _translated(self, call: Call, type: str) -> Call:
        segments, noun = [], ""
        for segment in call.path.split("/"):
            stem, dot, suffix = segment.partition(".")
            new = self._text(decode_segment(stem), noun, type)
            segments.append(segment if new == decode_segment(stem) else encode_segment(new) + dot + suffix)
            noun = segment
        query = tuple(
            (name, ",".join(self._text(part, name, type) for part in value.split(",")))
            for name, value in call.query
            if secrecy(name) is not Secrecy.ALWAYS
        )
        headers = {
            name: re.sub(r"[\w.:+-]+", lambda found: self._tokens.get(found[0], found[0]), value)
            for name, value in call.headers.items()
        }
        body = self._value(call.body, "id", type)
        return replace(call, path="/".join(segments), query=query, body=body, headers=headers)

    def _value(self, value: Json, name: str, type: str) -> Json:
        if isinstance(value, dict):
            return {
                inner: self._value(member, name if inner == "id" and name != "data" else inner, type)
                for inner, member in value.items()
            }
        if isinstance(value, list):
            return [self._value(element, name, type) for element in value]
        if is_integer(value):
            new = self._text(str(value), name, type)
            return int(new) if is_digits(new) else value
        return self._text(value, name, type) if isinstance(value, str) else value

    def _text(self, text: str, name: str, type: str) -> str:
        if text in self._tokens:
            return self._tokens[text]
        for target in self._types_named(name, type) if is_digits(text) else ():
            if text in self._numbers[target]:
                self._names_nothing |= self._numbers[target][text] is None
                return self._numbers[target][text] or text
        return text

    def _types_named(self, name: str, type: str) -> list[str]:
        """The types that a value may be an id of, given its name in a call about some type."""
        schema, nouns = self._model.schema, stems(name) - _OWN_ID
        if not nouns:
            return [type] if type and name else []
        by_reference = [link.target for link in schema.references_from(type) if stems(link.cell) == nouns]
        return [*(known for known in schema.types if nouns <= stems(known)), *by_reference]


def _located(answer: Answer) -> str | None:
    return answer.headers.get("location", "").rstrip("/").rpartition("/")[2] or None
