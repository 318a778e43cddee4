"""Putting steps into English. Recorded text appears only as a quoted value."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from tracetwin.core.schema import shown_name
from tracetwin.values import pointers
from tracetwin.values.data import Json, dumps, quoted
from tracetwin.values.text import singular, words

_TEMPLATES = {
    "create": (
        "create {it} with {having}",
        "add {it} ({pairs})",
        "we need {it} that has {having}",
        "make {it}, setting {settings}",
    ),
    "update": (
        "for {it}, set {settings}",
        "update {it} ({pairs})",
        "change {it} to have {having}",
        "{it} should have {having}",
    ),
    "delete": ("delete {it}", "remove {it}", "get rid of {it}", "{it} should be deleted"),
    "rename": ("in {it}, replace {field}", "replace {field} in {it}"),
    "drop": ("take {field} out of {it}", "remove {field} from {it}"),
    "value": (
        "what does {it} have as {field}?",
        "look up {it} and report its {field}",
        "find the {field} of {it}",
    ),
    "count": ("count {it}", "find the number of {it}", "report the number of {it}"),
    "rejection": (
        "if the application rejects that, use {having} instead",
        "should that be turned down, try again with {having}",
    ),
}
_ONLY_THE_ANSWER = "Change nothing, and end your reply with the answer alone on a line."


class Setting(NamedTuple):
    """A field and what it should hold, both as the instruction spells them."""

    field: str
    value: str | None  # None if there should be no such field
    is_entity: bool = False

    def having(self) -> str:
        if self.value is None:
            return f"no {self.field}"
        return f"{self.value} as {self.field}" if self.is_entity else f"{self.field} {self.value}"


class Clause(NamedTuple):
    text: str
    wording: str


def clause(
    random: Random, kind: str, it: str = "", settings: Sequence[Setting] = (), field: str = ""
) -> Clause:
    if kind == "create" and not settings:
        return Clause(f"create {it}", "create")
    # "Set it to nothing" could mean null, an empty text or no field.
    removes = any(setting.value is None for setting in settings)
    number = random.choice([n for n, t in enumerate(_TEMPLATES[kind]) if not (removes and "{settings}" in t)])
    text = _TEMPLATES[kind][number].format(
        it=it,
        field=field,
        having=listed([setting.having() for setting in settings]),
        pairs="; ".join(f"{name}: {value}" if value else f"no {name}" for name, value, _ in settings),
        settings=listed([f"{name} to {value}" for name, value, _ in settings]),
    )
    return Clause(text, f"{kind}{number + 1}")


def instruction(random: Random, clauses: Sequence[Clause], *, asks: bool) -> str:
    texts = [each.text for each in clauses]
    if asks:
        return f"{_sentence(texts[0])} {_ONLY_THE_ANSWER}"
    if len(texts) == 1 or clauses[-1].wording.startswith("rejection"):
        return " ".join(map(_sentence, texts))
    # Each link gives an order, since a step about "every" entity may reach what another step writes.
    if random.random() < 0.3:
        return "\n".join(["Do these in order.", *(f"- {_sentence(text)}" for text in texts)])
    links = random.sample(["Next, ", "After that, ", "Then "], 2)
    return " ".join(_sentence(link + text) for link, text in zip(["", *links], texts, strict=False))


def noun(type: str) -> str:
    *modifiers, head = words(type) or ("entity",)
    return " ".join([*modifiers, singular(head)])


def plural(type: str) -> str:
    return " ".join(words(type)) or "entities"


def relation(cell: str) -> str:
    return " ".join(word for word in words(cell) if word not in ("id", "ids")) or "reference"


def field_name(pointer: str) -> str:
    name = ".".join(map(shown_name, pointers.steps(pointer))) or "value"
    return name if name.replace(".", "_").replace("-", "_").isidentifier() else quoted(name)


def spelled(value: Json) -> str:
    if isinstance(value, list) and value:
        return f"[{', '.join(map(spelled, value))}]"
    return dumps(value)


def listed(texts: Sequence[str]) -> str:
    return " and ".join(texts) if len(texts) < 3 else f"{', '.join(texts[:-1])} and {texts[-1]}"


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:] + ("" if text.endswith("?") else ".")
