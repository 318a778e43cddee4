"""Proposing the meanings that hold for the recorded values alone."""

from dataclasses import replace

from tracetwin.core.conditions import Condition
from tracetwin.language.order.words import is_sort_parameter
from tracetwin.language.queries.filter import WILDCARDS
from tracetwin.language.queries.flag import Flag, Inert, Wildcard
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.lists.parameters.usage import IDLE, UNNAMED, Guesses, Usage
from tracetwin.values import pointers
from tracetwin.values.data import as_text, is_scalar
from tracetwin.values.text import is_word, words


def inert(usage: Usage) -> Guesses:
    if not is_sort_parameter(usage.name):
        yield IDLE, Inert()


def wildcards(usage: Usage) -> Guesses:
    yield (IDLE - 1 if WILDCARDS.issuperset(usage.texts) else IDLE + 1), Wildcard()


def flag_values(usage: Usage) -> Guesses:
    if usage.named_only:
        return
    said = " ".join([usage.name, *usage.texts])
    listed = [(trial.context, row) for trial in usage.trials for row in trial.listed[:50]]
    for pointer in usage.fields if listed and len(set(usage.texts)) == 1 else ():
        held = [
            value for context, row in listed for value in context.values(row, pointer) if is_scalar(value)
        ]
        guesses = [Condition(pointer, "is set"), Condition(pointer, "is empty")]
        if held and isinstance(held[0], bool):
            guesses = []
        if held and (isinstance(held[0], bool) or is_word(held[0])):
            guesses.append(Condition(pointer, "in", (as_text(held[0]),)))
        # A value that the field itself holds is a filter's.
        if not set(usage.texts) & {value for value in held if isinstance(value, str)}:
            yield from ((UNNAMED + 3, Flag(guess)) for guess in guesses if _echoes(said, guess))


def _echoes(said: str, condition: Condition) -> bool:
    """Whether a word such as "unread" or "tagged" has the field's name, or its value, inside it."""
    own = words(" ".join([pointers.head(condition.pointer), *condition.values]))
    roots = [word.rstrip("s")[:5] for word in own if len(word) > 2 and word not in ("true", "false")]
    return any(root in word for root in roots for word in words(said))


def opposite(flag: Flag, text: str) -> tuple[str, Flag]:
    """The value that would ask for the other rows: `read` for `unread`, `false` for `true`."""
    condition = flag.condition
    if condition.operator != "in":
        condition = replace(condition, operator="is set" if condition.operator == "is empty" else "is empty")
    elif condition.values[0] in lexicon.OPPOSITES:
        condition = replace(condition, values=(lexicon.OPPOSITES[condition.values[0]],))
    else:
        condition = replace(condition, operator="not in")
    return lexicon.OPPOSITES.get(text) or (text[2:] if text.startswith("un") else f"un{text}"), Flag(
        condition
    )
