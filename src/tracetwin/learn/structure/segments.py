"""Whether a position in the paths is a literal or a parameter, where the templates may have it wrong."""

from collections.abc import Iterator, Sequence
from functools import partial

from tracetwin.core.messages import Exchange
from tracetwin.learn.structure.choices import Chooser, Option, Question
from tracetwin.routes import segments
from tracetwin.routes.positions import fields_holding
from tracetwin.routes.templates import literal, parameters_of
from tracetwin.routes.templating import Templates
from tracetwin.values.data import ABSENT

_MAX_LITERALS = 12


def with_chosen_segments(templates: Templates, chooser: Chooser) -> Templates:
    through: dict[str, list[Exchange]] = {}
    for template, exchanges in templates.items():
        parts = segments(template)
        for index in range(len(parts)) if "+}" not in template else ():
            if parameters_of(parts[index]):
                through.setdefault(_prefix(parts, index), []).extend(exchanges)
    literals = set()
    for prefix, exchanges in through.items():
        options = partial(_segment_options, len(segments(prefix)) - 1, exchanges)
        if chooser.choose((Question.SEGMENT, prefix), options, (call.ordinal for call in exchanges)):
            literals.add(prefix)
    chosen: Templates = {}
    for template, exchanges in templates.items():
        parts = segments(template)
        spelled = [index for index in range(len(parts)) if _prefix(parts, index) in literals]
        for exchange in exchanges:
            sent = segments(exchange.call.path) if spelled else ()
            own = [literal(sent[index]) if index in spelled else part for index, part in enumerate(parts)]
            chosen.setdefault("/" + "/".join(own), []).append(exchange)
    return chosen


def _prefix(parts: Sequence[str], index: int) -> str:
    return "/" + "/".join(parts[: index + 1])


def _segment_options(index: int, exchanges: list[Exchange]) -> Iterator[Option[bool]]:
    """Whether a parameter's values are literals after all.

    Tables with columns of their own are only passed through, as in `/tables/t4x9/rows`. And the one word of
    `/posts/detail?id=7` names nothing: its arguments do.
    """
    yield "parameter", False
    paths = [segments(exchange.call.path.rstrip("/")) for exchange in exchanges]
    texts = {path[index] for path in paths}
    ending = [exchange for exchange, path in zip(exchanges, paths, strict=True) if len(path) == index + 1]
    if len(texts) == 1:
        has_arguments = all(call.call.query or call.call.body is not ABSENT for call in ending)
        is_echoed = any(any(fields_holding(call.answer.body, min(texts))) for call in ending)
        if ending and has_arguments and not is_echoed:
            yield "literal", True
    elif len(texts) <= _MAX_LITERALS and not ending:
        yield "literal", True
