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
western willow winter alpine ashen birch bright calm cobalt dusty emerald frosty granite hazel hollow indigo
iron jade linen lofty marble mellow mossy oaken pearl russet saffron sandy scarlet slate summer sunny tidal
timber""".split()
_NOUNS = """annex archive atlas beacon bridge canal canyon cellar compass depot ferry garden grove harvest
island journal ladder lantern ledger market meadow orchard outpost quarry ridge signal station summit
terrace tower valley workshop abbey anchor arcade bakery basin cabin causeway chapel cove crossing dune
foundry gallery gateway glade harbour haven kiln lagoon library lodge mill parade pavilion pier prairie quay
spring studio trail vineyard wharf""".split()
_GIVEN_NAMES = """Ada Amir Bea Carlos Chen Dara Elif Femi Greta Hugo Ines Jonas Kavya Leila Mateo Nadia Omar
Priya Quinn Rosa Sven Tariq Uma Viktor Wren Yara Zane""".split()
_FAMILY_NAMES = """Abara Berg Castillo Dunne Eriksen Farouk Garnier Hale Ito Jansen Kowal Lindqvist Moreau
Novak Okafor Pereira Quist Rahman Sato Thorne Ulrich Varga Whitlock Yilmaz Zeller""".split()
_PEOPLE = stems(
    "user member customer client driver author person people student instructor teacher contact employee "
    "applicant inspector patient staff"
)
_SENTENCES = (
    "Notes on the {}",
    "Waiting for the {}",
    "Checked against the {}",
    "Moved from the {}",
    "Kept for the {}",
    "Ask about the {}",
)
_NAMING_WORDS = frozenset(
    {"name", "title", "subject", "label", "slug", "id", "path", "key", "email", "username", "login"}
)
_PROSE_WORDS = frozenset(
    {"description", "body", "text", "content", "comment", "note", "summary", "message", "what"}
)
_NAME_PARTS = frozenset({"first", "given", "last", "family"})
_COLOUR = re.compile(r"#?[0-9a-f]{6}")
_EMAIL = re.compile(r"[^@\s]+(@[\w.-]+)")


def is_naming(name: str) -> bool:
    """Whether a field is of a sort that no two entities should share."""
    return not _NAMING_WORDS.isdisjoint(stems(name))


def is_prose(name: str) -> bool:
    return not _PROSE_WORDS.isdisjoint(stems(name))


def invent(random: Random, type: str, name: str, sample: Json, seen: list[Json], schema: JsonObject) -> Json:
    """A value for a member that was recorded as `sample`. `seen` is what was sent and held there."""
    if choices := schema.get("enum"):
        return random.choice(choices)
    if isinstance(sample, list):
        return _array(random, type, name, sample, seen, schema.get("items", {}))
    if isinstance(sample, dict):
        properties = schema.get("properties", {})
        return {
            member: invent(random, "", member, value, [], properties.get(member, {}))
            for member, value in sample.items()
        }
    alike = [value for value in (sample, *seen) if kind(value) == kind(sample) and value != ""]
    if isinstance(sample, bool):
        return random.random() < 0.5
    if isinstance(sample, str) and sample:
        return _text(random, type, name, sample, alike)
    # Numbers that mostly differ are measures, and any between them will do. Others may be codes.
    if kind(sample) == "number" and len(distinct(alike)) > 3 and "id" not in stems(name):
        if all(map(is_integer, alike)):
            return random.randint(min(alike), max(alike))
        return round(random.uniform(min(alike), max(alike)), 2)
    return random.choice(alike or [sample])


def _array(
    random: Random, type: str, name: str, sample: list[Json], seen: list[Json], schema: JsonObject
) -> list[Json]:
    if "enum" in schema or any(isinstance(element, dict | list) for element in sample):
        return distinct(invent(random, type, name, element, [], schema) for element in sample)
    if random.random() < 0.1:  # the twin may know the effect of no other
        return sample
    pool = distinct(element for value in (sample, *seen) if isinstance(value, list) for element in value)
    pool = [element for element in pool if not isinstance(element, dict | list)]
    return random.sample(pool, min(len(pool), random.randint(1, 2)))


def _text(random: Random, type: str, name: str, sample: str, alike: list[str]) -> str:
    adjective, noun = random.choice(_ADJECTIVES), random.choice(_NOUNS)
    given, family, words = random.choice(_GIVEN_NAMES), random.choice(_FAMILY_NAMES), stems(name)
    if is_uuid(sample):
        return (
            random.choice(alike) if {"id"} < words else str(uuid.UUID(int=random.getrandbits(128), version=4))
        )
    if email := _EMAIL.fullmatch(sample):
        return f"{given}.{family}{random.randint(1, 99)}{email[1]}".lower()
    if read_clock(sample) or _COLOUR.fullmatch(sample) or "://" in sample:
        return random.choice([value for value in alike if _same_shape(value, sample)])
    if "name" in words and sample[0].isupper() and (stems(type) | words) & (_PEOPLE | _NAME_PARTS):
        return given if words & {"first", "given"} else family if words & _NAME_PARTS else f"{given} {family}"
    if is_prose(name) or (not is_naming(name) and sample.count(" ") > 1 and not _has_digits(sample)):
        return random.choice(_SENTENCES).format(f"{adjective} {noun}") + ("." if sample[-1] in ".?!" else "")
    # A code that no two entities share, such as a plate or an order number, gets other digits.
    is_code = is_naming(name) or (len(alike) > 3 and len(set(alike)) > 0.7 * len(alike) and "id" not in words)
    if is_code and _has_digits(sample) and (" " not in sample or not is_naming(name)):
        return re.sub(
            r"[1-9]\d*",
            lambda run: _digits(random, len(run[0])),
            random.choice(list(filter(_has_digits, alike))),
        )
    if not is_naming(name):
        return random.choice(alike)
    # A separator that the application was never sent might be one that it rejects.
    separator = next((mark for value in alike for mark in " -_" if mark in value), "")
    text = f"{adjective}{separator}{noun}"
    if sample.istitle() and separator:
        return text.title()
    return text.capitalize() if sample[0].isupper() else text


def _has_digits(text: str) -> bool:
    return any(map(str.isdecimal, text))


def _digits(random: Random, count: int) -> str:
    return str(random.randrange(10 ** (count - 1), 10**count))


def _same_shape(value: str, sample: str) -> bool:
    if "://" in sample:
        return "://" in value
    return len(value) == len(sample) and value[0].isalnum() == sample[0].isalnum()
