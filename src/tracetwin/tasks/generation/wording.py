"""Putting steps into English. Recorded text appears only as a quoted value."""

import re
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from tracetwin.core.schema import shown_name
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, as_text, dumps, quoted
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
    "append": ("add {values} to the {field} of {it}", "{it} should also have {values} among its {field}"),
    "detach": ("take {values} out of the {field} of {it}", "remove {values} from the {field} of {it}"),
    "action": ('run the "{field}" action on {it}', 'apply "{field}" to {it}'),
    "undo": ('undo "{field}" on {it}',),
    "rename": ("in {it}, replace {field}", "replace {field} in {it}"),
    "drop": ("take {field} out of {it}", "remove {field} from {it}"),
    "value": (
        "what is the {field} of {it}?",
        "look up {it} and report its {field}",
        "find the {field} of {it}",
    ),
    "count": ("count {it}", "find the number of {it}", "report the number of {it}"),
    "sum": ("add up the {field} of {it}", "what is the total {field} of {it}?"),
    "rejection": (
        "make the attempt even if you expect it to fail, and only if it is rejected, use {having} instead",
        "try that first in any case, and should it be turned down, try again with {having}",
    ),
}
_QUESTIONS = ("value", "count", "sum")
_WITH_DETAILS = ("delete", "action", "undo")
# The actions that read as a sentence with the entity behind them.
VERBS = frozenset(
    """accept activate approve archive block cancel close complete confirm deactivate disable dispatch drop
    enable finish lock open pause pin publish refund reject release renew reopen restore resume retire
    revoke ship star start stop submit suspend unblock unlock unpublish void waive withdraw""".split()
)
_ONLY_THE_ANSWER = "Change nothing, and end your reply with the answer alone on a line"
_DECLINED = "DECLINED"


class Setting(NamedTuple):
    """A field and what it should hold, both as the instruction spells them."""

    field: str
    value: str | None  # None if there should be no such field
    is_entity: bool = False

    def having(self) -> str:
        if self.value is None:
            return f"no {self.field}"
        if self.value.startswith(same := f"the {self.field} of "):
            return f"the same {self.field} as {self.value.removeprefix(same)}"
        return f"{self.value} as {self.field}" if self.is_entity else f"{self.field} {self.value}"


class Clause(NamedTuple):
    text: str
    wording: str


def clause(
    random: Random, kind: str, it: str = "", settings: Sequence[Setting] = (), field: str = ""
) -> Clause:
    if kind == "create" and not settings:
        return Clause(f"create {it}", "create")
    # "Set it to nothing" could mean null, an empty text or no field, and "for it, set" is no English.
    avoids_set = it == "it" or any(setting.value is None for setting in settings)
    templates = enumerate(_TEMPLATES[kind])
    number = random.choice(
        [number for number, text in templates if not (avoids_set and "{settings}" in text)]
    )
    template = "{field} {it}" if kind == "action" and field in VERBS else _TEMPLATES[kind][number]
    if kind in _WITH_DETAILS and settings:
        template += " ({pairs})"
    text = template.format(
        it=it,
        field=field,
        having=listed([setting.having() for setting in settings]),
        pairs="; ".join(f"{name}: {value}" if value else f"no {name}" for name, value, _ in settings),
        settings=listed([f"{name} to {value}" for name, value, _ in settings]),
        values=listed([setting.value or "" for setting in settings]),
    )
    return Clause(
        f"{_sentence(text)} {_ONLY_THE_ANSWER}" if kind in _QUESTIONS else text, f"{kind}{number + 1}"
    )


def conditional(it: str, claim: str, then: Clause, otherwise: Clause) -> Clause:
    text = f"look at {it}. If its {claim}, {then.text}. Otherwise, {otherwise.text}"
    return Clause(text, f"if+{then.wording}+{otherwise.wording}")


def ruled(noun: str, kind: str, field: str, claim: str, request: Clause) -> Clause:
    """The same words whether or not the rule allows the request."""
    text = (
        f"a colleague asks: {_sentence(request.text)} Our rule is that no {noun} may be "
        f"{'deleted' if kind == 'delete' else 'changed'} unless its {claim}. If the rule allows the request, "
        "do it. If not, change nothing, and end your reply with a line of the form "
        f'"{_DECLINED}: <its current {field}>"'
    )
    return Clause(text, f"rule+{request.wording}")


def declined(value: Json) -> str:
    return f"{_DECLINED}: {as_text(value)}"


def placed(type: str, constants: JsonObject) -> str:
    pairs = listed(
        [f"{field_name(pointers.child('', name))} {spelled(value)}" for name, value in constants.items()]
    )
    return f"The {plural(type)} are under {pairs}."


def in_twin(name: str, clause: Clause) -> Clause:
    return clause._replace(text=f"in {name}, {clause.text}") if name else clause


def instruction(random: Random, clauses: Sequence[Clause]) -> str:
    texts = [clause.text for clause in clauses]
    if len(texts) == 1:
        return _sentence(texts[0])
    # Each link gives an order, since a step about "every" entity may reach what another step writes.
    if len(texts) > 3 or random.random() < 0.3:
        return "\n".join(["Do these in order.", *(f"- {_sentence(text)}" for text in texts)])
    links = random.sample(["Next, ", "After that, ", "Then "], 2)
    return " ".join(_sentence(link + text) for link, text in zip(["", *links], texts, strict=False))


def whose(pointer: str, value: Json) -> str:
    return f"whose {being(pointer)} {spelled(value)}"


def being(pointer: str) -> str:
    """A field with its verb, as in "views are"."""
    last = (words(pointers.last_name(pointer)) or ("",))[-1]
    return f"{field_name(pointer)} {'is' if singular(last) == last else 'are'}"


def noun(type: str) -> str:
    *modifiers, head = words(type) or ("entity",)
    return " ".join([*modifiers, singular(head)])


def plural(type: str) -> str:
    return " ".join(words(type)) or "entities"


def relation(cell: str) -> str:
    name = " ".join(word for word in words(cell) if word not in ("id", "ids")) or "reference"
    return f"{name}s" if words(cell)[-1:] == ("ids",) and not name.endswith("s") else name


def field_name(pointer: str) -> str:
    name = ".".join(map(shown_name, pointers.steps(pointer))) or "value"
    is_plain = name.replace(".", "_").replace("-", "_").isidentifier()
    return re.sub(r"\.(\d+)\b", r"[\1]", name) if is_plain else quoted(name)


def spelled(value: Json) -> str:
    if isinstance(value, list) and value:
        return f"[{', '.join(map(spelled, value))}]"
    return dumps(value)


def listed(texts: Sequence[str]) -> str:
    return " and ".join(texts) if len(texts) < 3 else f"{', '.join(texts[:-1])} and {texts[-1]}"


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def _sentence(text: str) -> str:
    return capitalised(text) + ("" if text.endswith("?") else ".")
