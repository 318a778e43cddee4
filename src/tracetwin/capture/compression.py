"""Undoing a Content-Encoding."""

import zlib

from tracetwin.values.data import UnusableJsonError, quoted

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_BARE_DEFLATE = -zlib.MAX_WBITS  # what some servers send as "deflate"


def decompressed(encoding: str, raw: bytes, limit: int) -> bytes:
    """The body, or its first `limit` + 1 bytes if it is longer. Raises UnusableJsonError with the cause."""
    for coding in reversed(encoding.lower().replace(",", " ").split()):
        if coding in ("gzip", "x-gzip", "deflate"):
            raw = _inflated(raw, _GZIP_OR_ZLIB if has_compression_header(raw) else _BARE_DEFLATE, limit)
        elif coding != "identity":
            raise UnusableJsonError(f"it is encoded as {quoted(coding)}, and only gzip and deflate are read")
        if len(raw) > limit:
            break
    return raw


def has_compression_header(raw: bytes) -> bool:
    """Whether bytes start as gzip does, or as zlib does at any level (RFC 1950)."""
    is_zlib = len(raw) > 2 and raw[0] & 0x8F == 0x08 and int.from_bytes(raw[:2]) % 31 == 0
    return is_zlib or raw.startswith(b"\x1f\x8b")


def _inflated(raw: bytes, window: int, limit: int) -> bytes:
    inflater = zlib.decompressobj(window)
    try:
        content = inflater.decompress(raw, limit + 1)
    except zlib.error:
        raise UnusableJsonError("it is not compressed as its Content-Encoding says") from None
    if not inflater.eof and len(content) <= limit:
        raise UnusableJsonError("it is not whole: the compressed data ends early")
    return content
