"""Functions of texts.

To add one, add a row to `TEXT`, or to `ENCODINGS` if it brings in letters of its own. The learner then tries
it alone and after others.
"""

import base64
import hashlib
import html
import re
import unicodedata
from collections.abc import Callable
from functools import partial
from urllib.parse import quote

from tracetwin.language.functions.function import (
    Doubtful,
    Function,
    on_text,
    unless_null,
)
from tracetwin.values.data import (
    ABSENT,
    UNKNOWN,
    Json,
    as_text,
    dumps,
    is_scalar,
    quoted,
)
from tracetwin.values.text import slug

_MARKUP = re.compile(r"<[a-z]+[ >]")
_CHANGED_BY_MARKUP = re.compile(r"""[<>&"'\n*`_\[]|--| - |\.\.\.|://""")
_SAFE_IN_A_URL = re.compile(r"[A-Za-z0-9._~:@/+-]*")
# Applications keep, drop or spell out these in a slug, each in its own way.
_TREATED_VARIOUSLY = re.compile(r"[^\x00-\x7f]|_|\w['./]\w")
DIGESTS: dict[str, Callable[[bytes], bytes]] = {
    "MD5": lambda data: hashlib.md5(data, usedforsecurity=False).digest(),
    "SHA-1": lambda data: hashlib.sha1(data, usedforsecurity=False).digest(),
    "SHA-256": lambda data: hashlib.sha256(data).digest(),
    "BLAKE2b-256": lambda data: hashlib.blake2b(data, digest_size=32).digest(),
}


def outline(text: str) -> str:
    """A text with `A` for each capital, `a` for each small letter and `9` for each digit."""
    return re.sub("[0-9]", "9", re.sub("[a-z]", "a", re.sub("[A-Z]", "A", text)))


def _slug(text: str) -> Json:
    letters = unicodedata.normalize("NFKD", text)
    result = slug(letters.encode("ascii", "ignore").decode())
    unaccented = "".join(letter for letter in letters if not unicodedata.combining(letter))
    if _TREATED_VARIOUSLY.search(unaccented) or not result:
        return Doubtful(result, f"The recording does not show what the slug of {quoted(text)} would be.")
    return result


def _piece(text: Json, separator: str, index: int) -> Json:
    is_a_file_name = (separator, index) == ("/", -1)  # which a path in the top folder is, whole
    if not isinstance(text, str) or not (separator in text or is_a_file_name):
        return UNKNOWN
    return text.split(separator)[index]


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def _stripped(text: Json, prefix: str, suffix: str) -> Json:
    if not isinstance(text, str):
        return text
    inner = text.removeprefix(prefix).removesuffix(suffix)
    result = UNKNOWN if prefix.startswith("<") and re.search("[<&]", inner) else inner
    if text.startswith(prefix) and text.endswith(suffix):
        return result
    return Doubtful(result, f"{quoted(text)} lacks the {quoted(prefix + suffix)} recorded.")


def _shortened(text: Json, count: int) -> Json:
    return text[:count] if isinstance(text, str) else UNKNOWN


def _delimited(value: Json, separator: str, trimmed: bool) -> Json:
    if isinstance(value, str):
        return [piece.strip() if trimmed else piece for piece in value.split(separator) if piece]
    is_of_texts = isinstance(value, list) and all(isinstance(piece, str) for piece in value)
    return separator.join(value) if is_of_texts else UNKNOWN


def _joined(values: Json, separator: str) -> Json:
    return separator.join(map(as_text, values)) if all(map(is_scalar, values)) else UNKNOWN


def _template(*values: Json, texts: list[str]) -> Json:
    for value in values:
        if not is_scalar(value):
            return ABSENT if value is ABSENT else UNKNOWN
    fillers, opening = list(map(as_text, values)), texts[0]
    result = opening + "".join(filler + text for filler, text in zip(fillers, texts[1:], strict=True))
    if all(_needs_no_escaping(filler, opening) for filler in fillers):
        return result
    # Renderers of markup differ too much for a guess.
    why = f"The recording does not show how {quoted(result)} would be escaped."
    return Doubtful(result, why, is_likely=not _MARKUP.search(opening))


def _only_number(text: Json, *_: Json) -> Json:
    numbers = re.findall("[0-9]{1,30}", text) if isinstance(text, str) else []
    return int(numbers[0]) if len(numbers) == 1 else ABSENT


def _needs_no_escaping(text: str, opening: str) -> bool:
    """The opening of a template says whether it is JSON, markup, a URL or plain text."""
    if text.isalnum() and text.isascii():
        return True
    if text.startswith(("http://", "https://")) and not _MARKUP.search(opening):
        return True
    if opening.startswith(("{", "[")):
        return dumps(text)[1:-1] == text
    if _MARKUP.search(opening):
        return bool(text) and not _CHANGED_BY_MARKUP.search(text)
    return not opening.startswith(("http", "/")) or bool(_SAFE_IN_A_URL.fullmatch(text))


def digest_input(value: Json) -> list[str] | None:
    """What a value adds to a digest. A map adds its keys and values, in the order of the keys."""
    if isinstance(value, str):
        return [value]
    if isinstance(value, dict) and all(isinstance(member, str) for member in value.values()):
        return [text for pair in sorted(value.items()) for text in pair]
    return [] if value is None else None


def _digest(*values: Json, algorithm: str, separator: str = "", in_base64: bool = False) -> Json:
    inputs = list(map(digest_input, values))
    if None in inputs:
        return UNKNOWN
    digest = DIGESTS[algorithm](separator.join(text for texts in inputs for text in texts or ()).encode())
    return base64.b64encode(digest).decode() if in_base64 else digest.hex()


TEXT: dict[str, Callable[[str], Json]] = {
    "as a slug": _slug,
    "trimmed": str.strip,
    "in lower case": str.lower,
    "in upper case": str.upper,
    "capitalised": str.capitalize,
    "in title case": str.title,
    "with single spaces": lambda text: " ".join(text.split()),
    "without spaces": lambda text: text.replace(" ", ""),
    "with only its letters and digits": lambda text: "".join(filter(str.isalnum, text)),
    "with underscores for spaces": lambda text: text.replace(" ", "_"),
    "cut to its last four characters": lambda text: text[-4:],
    "cut to its first word": lambda text: "".join(text.split()[:1]),
    "cut to its last word": lambda text: "".join(text.split()[-1:]),
    "as its initials": lambda text: "".join(word[0] for word in text.split()),
    "as a slug without accented letters": slug,
}
# These only ever come last.
ENCODINGS: dict[str, Callable[[str], Json]] = {
    "escaped for HTML": html.escape,
    "percent-encoded": lambda text: quote(text, safe=""),
    "in Base64": lambda text: base64.b64encode(text.encode()).decode(),
    **{f"as its {name}": partial(_digest, algorithm=name) for name in DIGESTS},
}


FUNCTIONS: dict[str, Function] = {
    **{name: Function(f"{{0}}, {name}", on_text(compute)) for name, compute in (TEXT | ENCODINGS).items()},
    "shortened": Function("the first {count} characters of {0}", unless_null(_shortened)),
    "first piece": Function("what stands before the first {separator} in {0}", partial(_piece, index=0)),
    "last piece": Function("what stands after the last {separator} in {0}", partial(_piece, index=-1)),
    "folder": Function("the folder that {0} lies in", on_text(folder_of)),
    "stripped": Function("{0} without {prefix} before and {suffix} after it", _stripped),
    "delimited": Function("{0}, delimited by {separator}", unless_null(_delimited)),
    "joined": Function("{0}, joined by {separator}", unless_null(_joined)),
    "outlined": Function("the outline of {0}", on_text(outline)),
    "digest": Function("the {algorithm} of {all}", _digest),
    "template": Function("the text {texts} around {all}", _template, _only_number),
}
