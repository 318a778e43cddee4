"""How an application words an error, worked out from a single one.

One example cannot show what varies, so whatever in it repeats the call, or the entity in the way, is taken to
follow them.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from tracetwin.core.context import EvalContext, Stop
from tracetwin.core.evidence import Example, Purpose
from tracetwin.core.messages import Answer, Exchange
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Expression
from tracetwin.core.schema import EntityType, is_field
from tracetwin.language.apply import applied, template
from tracetwin.language.follow import Follow
from tracetwin.language.inputs import Constant, Element, Field, PathValue
from tracetwin.language.structures import Array, Object
from tracetwin.learn import lexicon
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, Json, as_text, equal, is_integer, is_scalar, kind
from tracetwin.values.ids import is_uuid
from tracetwin.values.text import singular, stems, token_spans, words

Explain = Callable[[Purpose, str, list[Example], EntityType | None], Expression | None]


def reproduces(reply: Reply, context: EvalContext, answer: Answer) -> bool:
    try:
        return reply.status == answer.status and equal(reply.body.evaluate(context, answer.body), answer.body)
    except Stop:
        return False


def remarks(error: Json, sent: Json, name: str = "") -> Iterator[str]:
    """What an error says: its texts and the names that they are filed under, but not its echo of the call."""
    if isinstance(error, dict) and not (error and equal(error, sent)):
        for key, member in error.items():
            if _is_filed_under(key, member):
                yield key
            yield from remarks(member, sent, key)
    elif isinstance(error, list):
        if len(error) > 1 and all(isinstance(element, str) and " " not in element for element in error):
            yield ", ".join(error)
        else:
            yield from (text for element in error for text in remarks(element, sent, name))
    elif isinstance(error, str) and not error.startswith(("http://", "https://")):
        yield _without_echo(error, sent)


def _without_echo(text: str, sent: Json) -> str:
    """A text that spells out the whole body, as JSON or the like, singles out no member by that."""
    found = re.search(r"\{.*\}", text, re.DOTALL)
    if found and isinstance(sent, dict) and len(sent) > 1 and all(name in found[0] for name in sent):
        return text.replace(found[0], "")
    return text


def _is_filed_under(key: str, member: Json) -> bool:
    """Whether a member of an error holds complaints about a field of that name."""
    if isinstance(member, list):
        return key not in ("errors", "details", "loc") and any(" " in str(element) for element in member)
    return isinstance(member, str) and " " in member and lexicon.ERROR_ENVELOPE.isdisjoint(words(key))


def mentions(text: str, name: str) -> bool:
    return bool(words(name)) and re.search(_pattern(name), text, re.IGNORECASE) is not None


def quotes(text: str, value: Json) -> bool:
    return is_scalar(value) and len(as_text(value)) > 2 and bool(token_spans(text, as_text(value)))


def _pattern(name: str) -> str:
    """Matches a name in any case style, singular or plural."""
    *first, last = words(name)
    return rf"(?<![a-z]){''.join(f'{word}[ _-]?' for word in first)}(?:{last}|{singular(last)})(?![a-z])"


def _respelled(found: str, old: str, new: str) -> str:
    """A new name in the style in which a text gave the old one."""
    if found == old:
        return new
    parts = list(words(new))
    if not found.lower().endswith(words(old)[-1]):
        parts[-1] = singular(parts[-1])
    joint = next((char for char in found if char in " _-"), " ")
    if found.isupper():
        return joint.join(parts).upper()
    if found.istitle() and joint in found:
        return joint.join(parts).title()
    return joint.join(parts).capitalize() if found[0].isupper() else joint.join(parts)


@dataclass
class Wording:
    """Turns a recorded error into a reply. `renames` adapt it to another member or type."""

    context: EvalContext  # of the rejected call, from `at_fault`
    exchange: Exchange
    answer: Answer  # the exchange's, or one complaint of it
    explain: Explain
    renames: dict[str, str] = field(default_factory=dict)

    def reply(self) -> Reply:
        body = self._expression(self.answer.body, "")
        return Reply(self.answer.status, self.answer.content_type, body, ordinal=self.exchange.ordinal)

    def names_dependents(self) -> bool:
        """Whether it counts or names the entities that refer to its own, which differ from call to call."""
        context, texts = self.context, [as_text(leaf) for _, leaf in pointers.leaves(self.answer.body)]
        assert context.row
        for reference in context.schema.references_to(context.row.type):
            rows, nouns = context.referrers(reference, context.row), lexicon.DEPENDENT | stems(reference.type)
            labels = [
                value for row in rows for cell, value in row.cells.items() if cell.lower() in lexicon.LABEL
            ]
            marks = [
                as_text(mark) for mark in (len(rows), *labels) if is_scalar(mark) and mark not in ("", 0, 1)
            ]
            for text in texts if rows else ():
                # The 1 in "1 related rack" counts them, and that in "1 error occurred" does not.
                counted = (word for _, end in token_spans(text, "1") for word in words(text[end:])[:2])
                counts_one = text == "1" or not nouns.isdisjoint(map(singular, counted))
                if (len(rows) == 1 and counts_one) or any(token_spans(text, mark) for mark in marks):
                    return True
        return False

    def _expression(self, value: Json, at: str) -> Expression:
        if whole := self._repeated(value, at) or self._fresh(value, at):
            return whole
        if isinstance(value, dict) and value:
            members: dict[str, Expression] = {}
            for key, member in value.items():
                name = self.renames.get(key, str(key)) if _is_filed_under(key, member) else key
                members[name] = self._expression(member, pointers.child(at, key))
            return Object(members)
        if isinstance(value, list) and value:
            return Array(
                tuple(self._expression(element, pointers.child(at, n)) for n, element in enumerate(value))
            )
        return self._text(value) if isinstance(value, str) else Constant(value)

    def _fresh(self, value: Json, at: str) -> Expression | None:
        """The rule for a clock or a request id, which is new each time."""
        if not (is_uuid(value) or read_clock(value)):
            return None
        rule = self.explain("reply", at, [Example(self.context, value, self.exchange.ordinal)], None)
        return rule if rule and rule.generated else None

    def _repeated(self, value: Json, at: str) -> Expression | None:
        name = set(words(pointers.last_name(at)))
        if (
            is_integer(value)
            and (name & lexicon.ERROR_CODE)
            and (value == self.answer.status or "status" not in name)
        ):
            return None
        if isinstance(value, dict):
            return self._repeated_object(value, name)
        offending = self.context.element["value"]
        if offending is not ABSENT and equal(value, offending) and (value or name & {"input", "value"}):
            return Element("/value")
        if is_integer(value) and as_text(value) == offending:
            return applied("as a whole number", Element("/value"))
        for known, source in self._known() if value and kind(value) in ("string", "number") else ():
            if equal(value, known):
                return source
            if is_integer(value) and as_text(value) == known:
                return applied("as a whole number", source)
        return None

    def _repeated_object(self, value: dict[str, Json], name: set[str]) -> Expression | None:
        holder = self.context.row
        if (
            holder
            and len(value) > 1
            and all(equal(self.context.field(holder, k), v) for k, v in value.items())
        ):
            # Other entities may have fields that this one lacks.
            whole = all(cell in value for cell in holder.cells if is_field(cell))
            others = self.context.state.tables[holder.type] if whole else ()
            cells = dict.fromkeys([*value, *(cell for row in others for cell in row.cells if is_field(cell))])
            return Object({cell: Field(pointers.child("", cell)) for cell in cells})
        for pointer, sent in pointers.walk(self.context.body, arrays=False):
            if (value or name & lexicon.ERROR_ECHO) and equal(value, sent):
                return Element(f"/body{pointer}")
        return None

    def _known(self) -> Iterator[tuple[Json, Expression]]:
        """The other values that an error may repeat, the likeliest first."""
        context = self.context
        yield from ((value, Element(f"/outer/{n}")) for n, value in context.element.get("outer", {}).items())
        yield from ((value, PathValue(name)) for name, value in reversed(context.parameters.items()))
        for pointer, value in pointers.leaves(context.body, arrays=False):
            if _is_telling(pointer, value):
                yield value, Element(f"/body{pointer}")
        for cell, value in context.row.cells.items() if context.row else ():
            pointer = pointers.child("", cell)
            identifies = cell.lower() == "id" or not lexicon.VERSION.isdisjoint(words(cell))
            if is_scalar(value) and is_field(cell) and (identifies or _is_telling(pointer, value)):
                yield value, Field(pointer)
        for reference in context.schema.references_from(context.row.type) if context.row else ():
            for named in (
                context.referents(reference, context.row) if context.row and not reference.many else ()
            ):
                for cell, value in named.cells.items():
                    if (
                        isinstance(value, str)
                        and is_field(cell)
                        and _is_telling(pointer := pointers.child("", cell), value)
                    ):
                        yield value, Follow(reference, Field(pointer))

    def _text(self, text: str) -> Expression:
        candidates = [(self.context.element["value"], Element("/value")), *self._known()]
        slots: dict[tuple[int, int], Expression] = {}
        for value, source in candidates:
            for start, end in (
                token_spans(text, as_text(value)) if kind(value) in ("string", "number") else ()
            ):
                in_host = "://" in text[:start] and "/" not in text[:start].rpartition("://")[2]
                if not in_host and all(end <= taken[0] or taken[1] <= start for taken in slots):
                    slots[start, end] = source
        spans = sorted(slots)
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        texts = tuple(self._renamed(text[a:b]) for a, b in zip(edges[::2], edges[1::2], strict=True))
        return template(texts, tuple(slots[span] for span in spans)) if spans else Constant(texts[0])

    def _renamed(self, text: str) -> str:
        names = [old for old, new in self.renames.items() if old != new and words(old) and words(new)]
        if not names or text.startswith(("http://", "https://")):
            return text

        def rename(match: re.Match[str]) -> str:
            old = names[(match.lastindex or 1) - 1]
            return _respelled(match[0], old, self.renames[old])

        return re.sub("|".join(f"({_pattern(name)})" for name in names), rename, text, flags=re.IGNORECASE)


def _is_telling(pointer: str, value: Json) -> bool:
    """Whether a value would hardly stand in an error by chance, as a plain word or a small number might."""
    if not isinstance(value, str):
        return is_integer(value) and value > 9
    named = not lexicon.IDENTIFYING.isdisjoint(words(pointers.last_name(pointer)))
    return len(value) > 2 and (named or not value.isalpha())
