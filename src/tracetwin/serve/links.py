"""Links that name the recorded origin lead back to the twin.

The state only ever holds the recorded origin, so it is the same whichever port or episode wrote it.
"""

import re
from dataclasses import dataclass

from tracetwin.values.data import Json
from tracetwin.values.origins import GOES_ON, relinked, relinked_text

_GOES_ON_BYTES = re.compile(GOES_ON.pattern.encode())
_ROOTED_LINK = re.compile(r"<(?=/(?!/))")


@dataclass(slots=True)
class Links:
    recorded: str  # the recorded origin
    origin: str  # the one that the client reached
    prefix: str = ""  # the episode's path below it

    def outward(self, content: bytes) -> bytes:
        """An answer's bytes. Neither base holds a character that JSON escapes."""
        recorded = self.recorded.encode()
        if not recorded or recorded not in content:
            return content
        base = (self.origin + self.prefix).encode()
        first, *rest = content.split(recorded)
        return first + b"".join((recorded if _GOES_ON_BYTES.match(part) else base) + part for part in rest)

    def outward_headers(self, headers: dict[str, str]) -> dict[str, str]:
        """A header with no slash holds no link."""
        return {name: self._header(name, text) if "/" in text else text for name, text in headers.items()}

    def inward(self, value: Json) -> Json:
        """A value that a client sent."""
        return relinked(value, self.origin + self.prefix, self.recorded) if self.recorded else value

    def _header(self, name: str, value: str) -> str:
        if name in ("location", "content-location") and value.startswith("/") and not value.startswith("//"):
            return self.prefix + value
        if name == "link" and self.prefix:
            value = _ROOTED_LINK.sub(f"<{self.prefix}", value)
        return relinked_text(value, self.recorded, self.origin + self.prefix)
