"""From recordings to exchanges: HAR dialects, bodies, the primary origin, and scrubbing."""

from tracetwin.capture.bodies import decode_body, encode_body
from tracetwin.capture.headers import answer_headers, call_headers
from tracetwin.capture.reader import read_capture
from tracetwin.capture.urls import drop_cache_busters

__all__ = [
    "answer_headers",
    "call_headers",
    "decode_body",
    "drop_cache_busters",
    "encode_body",
    "read_capture",
]
