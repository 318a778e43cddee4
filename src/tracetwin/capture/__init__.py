"""From recordings to exchanges: HAR dialects, bodies, the primary origin, and scrubbing."""

from tracetwin.capture.bodies import GUARD_HEADER, decode_body, encode_body, raw_body
from tracetwin.capture.headers import answer_headers, call_headers, other_headers
from tracetwin.capture.reader import read_capture
from tracetwin.capture.saved import encode_capture
from tracetwin.capture.scrubbing.scrubber import scrub
from tracetwin.capture.scrubbing.stripper import CredentialStripper
from tracetwin.capture.urls import drop_cache_busters

__all__ = [
    "GUARD_HEADER",
    "CredentialStripper",
    "answer_headers",
    "call_headers",
    "decode_body",
    "drop_cache_busters",
    "encode_body",
    "encode_capture",
    "other_headers",
    "raw_body",
    "read_capture",
    "scrub",
]
