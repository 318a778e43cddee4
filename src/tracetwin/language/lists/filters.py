"""Parameters that keep some entities and leave out the others."""

import re
from dataclasses import dataclass
from typing import Literal

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.schema import Reference
from tracetwin.language.lists.arguments import Texts, terms_of
from tracetwin.language.lists.matching import COMPARISONS, EQUALITIES, is_held, magnitude, select
from tracetwin.language.lists.reading import ListRequest, Reading
from tracetwin.language.lists.words import SPECIAL_VALUES, TRUTHS, WILDCARDS
from tracetwin.values import pointers
from tracetwin.values.data import JsonObject, as_text, quoted

Several = Literal["unrecorded", "all", "first", "last", "unexplained"]

# What may negate a value, or make a pattern, a range or several of it.
_SYNTAX = re.compile(r"^[!~^]|^-(?![0-9])|[*|;<>=]|\.\.")


@dataclass(frozen=True)
class Filter(Reading):
    """A parameter keeps the entities whose field stands in some relation to its value.

    Example: `min_priority=5` lists the tasks whose `priority` is 5 or more, and no others.
    Near miss: `status=active` was recorded only while every entity was active.
    """

    pointer: str
    operator: str = "in"
    # How a call spells its values.
    several: Several = "unrecorded"  # which of them count, if there are more than one
    separator: str | None = None  # "" if a recorded comma was part of a value
    truths: tuple[str, str] = TRUTHS[0]
    wildcards: tuple[str, str] = ("", "")  # those that every recorded value has before and after its text
    # Which values the application takes.
    holds: str = "string"  # the JSON type of the field
    choices: Texts | None = None  # if it may turn down one that no entity holds, those that it does not
    unheld: Literal["unrecorded", "unexplained", "ignored"] = "unrecorded"  # what such a value did
    # What they stand for, if the field refers to another entity.
    named_by: str = ""  # the field of that entity which holds the value, if not its id
    tree: Reference | None = None  # a value also stands for all that lies below that entity

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        values = self._values(texts, context)
        if self.operator in COMPARISONS:
            if len(values) != 1 + (self.operator == "between") or None in map(magnitude, values):
                sent = quoted(values)
                refuse("query-not-accepted", f"{quoted(self.pointer)} cannot be {self.operator} {sent}.")
        elif self.operator not in EQUALITIES:
            values = _plain_terms(tuple(map(self._unwrapped, values)), context)
        elif self.named_by:
            values = self._ids_named(values, request.type, context)
        elif not (values := self._that_count(values, request, context)):
            return
        if self.tree:
            values = _with_descendants(self.tree, values, context)
        request.conditions.append(Condition(self.pointer, self.operator, values))

    def parts(self, texts: Texts, separator: str | None) -> Texts:
        """The values that count, spelled as the entities hold them."""
        texts = {"first": texts[:1], "last": texts[-1:]}.get(self.several, texts)
        if self.holds == "boolean":
            texts = tuple(dict(zip(self.truths, TRUTHS[0], strict=True)).get(text, text) for text in texts)
        return tuple(part for text in texts for part in text.split(separator)) if separator else texts

    def _values(self, texts: Texts, context: EvalContext) -> Texts:
        separator, unshown = self.separator, f"No recorded call shows how to filter {quoted(self.pointer)} by"
        if not texts or (self.several == "unexplained" and (texts[1:] or has_commas(texts))):
            refuse("query-not-accepted", f"{unshown} {'several values' if texts else 'no value'}.")
        if self.truths != TRUTHS[0] and not set(self.truths).issuperset(texts):
            context.assume("in-doubt", f"{unshown} other values than {quoted(self.truths)}.")
        if separator is None and self.operator in EQUALITIES and has_commas(texts):
            separator = ","
            context.assume("in-doubt", f"{unshown} a text with a comma.")
        if len(values := self.parts(texts, separator)) > 1 and self.several != "all":
            context.assume("in-doubt", f"{unshown} several values.")
        return values

    def _unwrapped(self, text: str) -> str:
        before, after = self.wildcards
        if (before or after) and wildcards_of(text) != self.wildcards:
            refuse("in-doubt", f"Recorded patterns are spelled {before}text{after}, unlike {quoted(text)}.")
        return text.removeprefix(before).removesuffix(after)

    def _that_count(self, values: Texts, request: ListRequest, context: EvalContext) -> Texts:
        """Question each value that no entity holds. None are left if the call is taken to ask for all."""
        doubted = []
        for value in values:
            if value in (self.choices or ()) or is_held(context, request.type, self.pointer, (value,)):
                continue
            unheld = f"No entity has {quoted(value)} at {quoted(self.pointer)}"
            if value.lower() in WILDCARDS or not value:
                context.assume("in-doubt", f"{unheld}, and no recorded call shows what it stands for.")
                request.lifted |= bool(value)
                return ()
            if (mark := _SYNTAX.search(value)) and not self._is_ordinary(mark[0], request.type, context):
                refuse("query-not-accepted", f"{unheld}, and {quoted(mark[0])} may be an operator in it.")
            if self._may_be_turned_down(value, request.type, context):
                if self.unheld == "unexplained":
                    refuse("query-not-accepted", f"{unheld}, and one such value was rejected or unexplained.")
                context.assume("in-doubt", f"{unheld}. The application may reject it, or read it otherwise.")
                doubted.append(value)
        return tuple(value for value in values if value not in doubted or self.unheld != "ignored")

    def _is_ordinary(self, mark: str, type: str, context: EvalContext) -> bool:
        return is_held(context, type, self.pointer, (mark,), "contains" if mark != "-" else "starts with")

    def _may_be_turned_down(self, value: str, type: str, context: EvalContext) -> bool:
        if self.holds == "boolean":
            return value not in TRUTHS[0]
        if value.lower() in SPECIAL_VALUES or (self.holds == "number" and magnitude(value) is None):
            return True
        for reference in context.schema.references_from(type):
            if reference.cell == pointers.head(self.pointer) and not reference.by_path:
                by_id = self.pointer == reference.pointers[-1]
                at = reference.target_pointers[-1] if by_id else "/" + pointers.last_name(self.pointer)
                return not is_held(context, reference.target, at, (value,))
        return self.choices is not None or is_held(context, type, self.pointer, (value,), "is, in any case,")

    def _ids_named(self, names: Texts, type: str, context: EvalContext) -> Texts:
        links = context.schema.references_from(type)
        link = next(link for link in links if link.pointers[-1] == self.pointer)
        ids: list[str] = []
        for name in names:
            if not (rows := select(context, link.target, [Condition(self.named_by, "in", (name,))])):
                context.assume("in-doubt", f"None of the {link.target} is called {quoted(name)}.")
            ids += (as_text(context.value(row, link.target_pointers[-1])) for row in rows)
        return tuple(ids)

    def keywords(self) -> JsonObject:
        if self.truths != TRUTHS[0]:
            return {"enum": list(self.truths)}
        return {"type": self.holds} if self.holds != "string" and self.several != "all" else {}

    def describe(self) -> str:
        relation, below = EQUALITIES.get(self.operator, self.operator), " or below it" if self.tree else ""
        value = f"the entity of that {quoted(self.named_by)}" if self.named_by else "the value"
        return f"keeps those whose {quoted(self.pointer)} {relation} {value}{below}"


@dataclass(frozen=True)
class Search(Reading):
    """A parameter keeps the entities that have its text in one of several fields.

    Example: `q=pear` finds "Pear harvest" by its title, and another post by its body.
    Near miss: a field is not searched if an entity that has the text there was left out.
    """

    fields: tuple[str, ...]
    operator: str = "contains"
    by_word: bool = False  # whether each word is looked for on its own

    def terms(self, texts: Texts) -> Texts:
        return tuple(word for text in texts for word in text.split()) if self.by_word else texts

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        if any(map(terms_of, texts)):
            refuse("query-not-accepted", f"No recorded search holds terms like {quoted(' '.join(texts))}.")
        if len(texts) != 1 or not texts[0].strip():
            context.assume("in-doubt", "No recorded search has an empty text, or more than one.")
        if terms := tuple(filter(None, self.terms(_plain_terms(texts, context)))):
            request.conditions.append(Condition(self.fields[0], self.operator, terms, self.fields[1:]))

    def describe(self) -> str:
        what = "each word" if self.by_word else "the text"
        return f"keeps those where {' or '.join(map(quoted, self.fields))} {self.operator} {what}"


def has_commas(texts: Texts) -> bool:
    """Whether a text looks like a list, and not like a sentence."""
    return any("," in text and ", " not in text for text in texts)


def wildcards_of(text: str) -> tuple[str, str]:
    before, after = (mark if mark in ("*", "%") else "" for mark in (text[:1], text[1:][-1:]))
    return before, after


def _plain_terms(texts: Texts, context: EvalContext) -> Texts:
    """Texts to look for, once it is settled that they are not patterns."""
    if any(text.startswith("-") or set(text) & set('*%"^$|\\:') for text in texts):
        context.assume("in-doubt", f"{quoted(' '.join(texts))} may be read as a pattern, or as an operator.")
    return tuple(text.strip('*%"') for text in texts)


def _with_descendants(upward: Reference, ids: Texts, context: EvalContext) -> Texts:
    found = dict.fromkeys(ids)
    for parent in (pending := list(found)):
        for child in context.state.tables[upward.type].find(upward.pointers, [parent]):
            if (id := as_text(context.value(child, upward.target_pointers[-1]))) not in found:
                found[id] = None
                pending.append(id)
    return tuple(found)
