"""Errors inside a success: applications that answer 200 to everything, and put the outcome in a member."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tracetwin.core.messages import Exchange
from tracetwin.learn.lexicon import OUTCOME_NAMES, SHARE_OF_AN_ENVELOPE
from tracetwin.learn.structure.choices import Option
from tracetwin.values.data import JsonObject, is_scalar
from tracetwin.values.text import words


def failure_options(exchanges: Sequence[Exchange]) -> Iterator[Option[frozenset[int]]]:
    """The exchanges that failed, by each member that could say so. One that is named so is the default."""
    answered = (exchange for exchange in exchanges if exchange.answer.ok)
    bodies = {e.ordinal: e.answer.body for e in answered if isinstance(e.answer.body, dict | list)}
    objects = {ordinal: body for ordinal, body in bodies.items() if isinstance(body, dict)}
    counts = Counter(name for body in objects.values() for name, value in body.items() if is_scalar(value))
    everywhere = [name for name, count in counts.items() if count >= SHARE_OF_AN_ENVELOPE * len(bodies)]
    options = {name: failed for name in everywhere if (failed := _failed(objects, name))}
    named = [name for name in options if OUTCOME_NAMES.issuperset(words(name)[-1:])]
    yield from ((name, options[name]) for name in named)
    yield None, frozenset()
    yield from ((name, failed) for name, failed in options.items() if name not in named)


def _failed(bodies: dict[int, JsonObject], name: str) -> frozenset[int]:
    """The answers whose member has another value than in those that carry a payload."""
    outcomes = {ordinal: body[name] for ordinal, body in bodies.items() if is_scalar(body.get(name))}
    carrying = Counter(outcomes[ordinal] for ordinal in outcomes if _has_payload(bodies[ordinal]))
    for success, count in carrying.most_common(1):
        # A rejection may list its causes, but few answers are such.
        if count >= SHARE_OF_AN_ENVELOPE * carrying.total():
            # An envelope may repeat the status, and then 201 is as good as 200.
            fine = range(200, 300) if success == 200 else [success]
            return frozenset(ordinal for ordinal, outcome in outcomes.items() if outcome not in fine)
    return frozenset()


def _has_payload(body: JsonObject) -> bool:
    return any(value and isinstance(value, dict | list) for value in body.values())
