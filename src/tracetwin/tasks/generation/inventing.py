"""New values that look like recorded ones."""

import re
import uuid
from random import Random

from tracetwin.values.clocks import read_clock
from tracetwin.values.data import Json, JsonObject, distinct, is_integer, kind
from tracetwin.values.ids import is_uuid
from tracetwin.values.text import stems

_ADJECTIVES = """amber autumn brisk cedar coastal copper crimson distant early eastern gentle golden hidden
inland ivory lunar maple misty narrow northern olive quiet rapid rustic silver southern spare upper velvet
western willow winter""".split()
_NOUNS = """annex archive atlas beacon bridge canal canyon cellar compass depot ferry garden grove harvest
island journal ladder lantern ledger market meadow orchard outpost quarry ridge signal station summit terrace
tower valley workshop""".split()
_SENTENCES = (
    "Notes on the {}",
    "Waiting for the {}",
    "Checked against the {}",
    "Moved from the {}",
    "Kept for the {}",
    "Ask about the {}",
)
_NAMING_WORDS = frozenset({"name", "title", "subject", "label", "slug", "id", "path", "key", "email"})
_PROSE_WORDS = frozenset({"description", "body", "text", "content", "comment", "note", "summary", "message"})
_PLAIN = re.compile(r"[^\W\d_]+([ _/-][^\W\d_]+)*")
_COLOUR = re.compile(r"#?[0-9a-f]{6}")
_EMAIL = re.compile(r"[^@\s]+(@[\w.-]+)")


def is_naming(name: str) -> bool:
    """Whether a field is of a sort that no two entities should share."""
    return not _NAMING_WORDS.isdisjoint(stems(name))


def invent(random: Random, name: str, sample: Json, seen: list[Json], schema: JsonObject) -> Json:
    """A value for a member that was recorded as `sample`. `seen` is what was sent and held there."""
    if choices := schema.get("enum"):
        return random.choice(choices)
    if isinstance(sample, list):
        return _array(random, name, sample, seen, schema.get("items", {}))
    if isinstance(sample, dict):
        properties = schema.get("properties", {})
        return {each: invent(random, each, v, [], properties.get(each, {})) for each, v in sample.items()}
    alike = [value for value in (sample, *seen) if kind(value) == kind(sample) and value != ""]
    if isinstance(sample, bool):
        return random.random() < 0.5
    if isinstance(sample, str) and sample:
        return _text(random, name, sample, alike)
    # Numbers that all differ are measures, and any between them will do. Others may be codes.
    if is_integer(sample) and all(map(is_integer, alike)) and len(distinct(alike)) > 3:
        return random.randint(min(alike), max(alike))
    return random.choice(alike or [sample])


def _array(random: Random, name: str, sample: list[Json], seen: list[Json], schema: JsonObject) -> list[Json]:
    if "enum" in schema or any(isinstance(element, dict | list) for element in sample):
        return distinct(invent(random, name, element, [], schema) for element in sample)
    if random.random() < 0.1:  # the twin may know the effect of no other
        return sample
    pool = distinct(each for value in (sample, *seen) if isinstance(value, list) for each in value)
    pool = [each for each in pool if not isinstance(each, dict | list)]
    return random.sample(pool, min(len(pool), random.randint(1, 2)))


def _text(random: Random, name: str, sample: str, alike: list[str]) -> str:
    adjective, noun = random.choice(_ADJECTIVES), random.choice(_NOUNS)
    if is_uuid(sample):
        return str(uuid.UUID(int=random.getrandbits(128), version=4))
    if email := _EMAIL.fullmatch(sample):
        return f"{adjective}.{noun}{email[1]}"
    if read_clock(sample) or _COLOUR.fullmatch(sample) or "://" in sample:
        return random.choice([value for value in alike if _same_shape(value, sample)])
    if not _PROSE_WORDS.isdisjoint(stems(name)) or (not is_naming(name) and sample.count(" ") > 1):
        return random.choice(_SENTENCES).format(f"{adjective} {noun}") + ("." if sample[-1] in ".?!" else "")
    if not is_naming(name):
        return random.choice(alike)
    if " " not in sample and not _PLAIN.fullmatch(sample) and any(map(str.isdecimal, sample)):
        return re.sub(r"\d+", lambda _: str(random.randint(10, 99)), sample)
    # A separator that the application was never sent might be one that it rejects.
    separator = next((mark for value in alike for mark in " -_" if mark in value), "")
    text = f"{adjective}{separator}{noun}"
    return (
        text.title() if sample.istitle() and separator else text.capitalize() if sample[0].isupper() else text
    )


def _same_shape(value: str, sample: str) -> bool:
    if "://" in sample:
        return "://" in value
    return len(value) == len(sample) and value[0].isalnum() == sample[0].isalnum()
