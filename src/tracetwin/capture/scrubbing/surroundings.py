"""What marks a value as a secret when its own name does not: the path, or a neighbour."""

import re

from tracetwin.capture.scrubbing import names
from tracetwin.capture.scrubbing.looks import is_card_number
from tracetwin.capture.scrubbing.names import Secrecy, squashed
from tracetwin.core.messages import Call
from tracetwin.values.data import Json, JsonObject, is_integer

_SIGNING_IN = re.compile(r".*(log(in|on|out|off)|sign(in|on|out)).*|o?auth(2|enticate|entication)?|sessions?")
_VALUE = re.compile(r"(parameter|option|secret|current|default)?value")
_LABEL = re.compile(r"(parameter|option)?(name|key)|field|path|variable")
_FLAG = re.compile(r"(is)?(concealed|encrypted|masked|secret|secured?|sensitive)")
_SECRET_TYPE = re.compile(r"concealed|encrypted|password|secret(text)?|securestring|sensitive")
_CARD_NAME = re.compile(r".*card.*|cc(num(ber)?)?|pan")


def signs_in_or_out(call: Call) -> bool:
    return any(_SIGNING_IN.fullmatch(squashed(segment)) for segment in _last_segments(call))


def of_bodies(call: Call) -> tuple[Secrecy, Secrecy]:
    """The secrecy of the body that a call sends, and of the one that answers it."""
    resource = max(map(names.secrecy, _last_segments(call)))
    if resource >= Secrecy.TOKEN:  # `/me/password`, `/tokens`, `/api-keys/7`
        is_password = resource is Secrecy.ALWAYS and isinstance(call.body, dict)
        return Secrecy.ALWAYS if is_password else Secrecy.UNLESS_WORDS, Secrecy.UNLESS_WORDS
    is_login = call.method == "POST" and signs_in_or_out(call)
    return Secrecy.NONE, Secrecy.IF_OPAQUE if is_login else Secrecy.NONE


def _last_segments(call: Call) -> list[str]:
    return call.path.rstrip("/").split("/")[-2:]


def of_member(name: str, holder: JsonObject, trail: tuple[str, ...], outer: Secrecy) -> tuple[str, Secrecy]:
    """The name that says what a member is, and its secrecy. That of {"name": "PIN", "value": …} is PIN."""
    member, secrecy = holder[name], names.inherited(outer, name)
    if _VALUE.fullmatch(squashed(name)):
        texts = {squashed(key): text for key, text in holder.items() if isinstance(text, str)}
        for key, label in texts.items():
            if _LABEL.fullmatch(key) and names.suspicion(label):
                return label, max(secrecy, names.suspicion(label))
        is_flagged = any(flag is True and _FLAG.fullmatch(squashed(key)) for key, flag in holder.items())
        if is_flagged or _SECRET_TYPE.fullmatch(squashed(texts.get("type", ""))):
            return name, max(secrecy, Secrecy.TOKEN)
    if name in ("data", "stringData") and holder.get("kind") == "Secret":  # as Kubernetes writes one
        return name, max(secrecy, Secrecy.TOKEN)
    if trail[-1:] in (("data",), ("stringData",)) and outer is Secrecy.TOKEN:
        return name, max(secrecy, Secrecy.UNLESS_WORDS)
    if is_integer(member) and is_card_number(str(member)):
        is_card = any(_CARD_NAME.fullmatch(squashed(step)) for step in (*trail[-1:], name))
        return name, Secrecy.ALWAYS if is_card and not names.is_reference(name) else secrecy
    return name, secrecy


def of_elements(elements: list[Json]) -> list[Secrecy]:
    """An element may be named by the one before it: `["--password", …]`, or a header as a pair."""
    found = [Secrecy.NONE] * len(elements)
    for index, before in enumerate(elements[:-1]):
        if not isinstance(before, str) or not isinstance(elements[index + 1], str):
            continue
        if before.startswith("--") and "=" not in before and not elements[index + 1].startswith("-"):
            found[index + 1] = names.suspicion(before)
        elif len(elements) == 2 and names.secrecy(before) is Secrecy.ALWAYS:
            found[index + 1] = Secrecy.UNLESS_WORDS
    return found
