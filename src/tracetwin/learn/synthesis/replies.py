"""Replies: the envelope and headers around what an operation shows."""

from collections import Counter
from dataclasses import replace

from tracetwin.core.evidence import Example, RecordedCall
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Expression
from tracetwin.core.schema import EntityType
from tracetwin.language.doubts import Unknown
from tracetwin.language.structures import Array, Object
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.amending import explain_most
from tracetwin.learn.synthesis.explain import Explainer
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN
from tracetwin.values.text import stems


class Unexplained(Exception):
    """No rule explains a part of what an operation does."""

    def __init__(self, pointer: str, examples: list[Example]) -> None:
        self.pointer, self.examples = pointer, examples


def learn_reply(
    explainer: Explainer,
    type: EntityType,
    cases: list[RecordedCall],
    slots: dict[str, Expression] | None = None,
) -> Reply:
    """From cases whose contexts stand as at the reply. `slots` are the places whose rules are known."""
    status = Counter(case.exchange.answer.status for case in cases).most_common(1)[0][0]
    cases = [case for case in cases if case.exchange.answer.status == status]
    bodies = [Example(case.context, case.exchange.answer.body, case.exchange.ordinal) for case in cases]
    body = _envelope(explainer, type, "", bodies, slots or {})
    headers = {}
    for name in dict.fromkeys(name for case in cases for name in case.exchange.answer.headers):
        examples = [
            replace(example, value=case.exchange.answer.headers.get(name, ABSENT))
            for example, case in zip(bodies, cases, strict=True)
            if not case.exchange.answer.is_only_a_body
        ]
        if header := _header(explainer, type, name, examples):
            headers[name] = header
    first = min((case.exchange for case in cases), key=lambda exchange: exchange.answer.is_only_a_body)
    return Reply(status, first.answer.content_type, body, headers, first.ordinal)


def _envelope(
    explainer: Explainer,
    type: EntityType,
    pointer: str,
    examples: list[Example],
    slots: dict[str, Expression],
) -> Expression:
    if pointer in slots:
        return slots[pointer]
    if not any(pointers.within(slot, pointer) for slot in slots):
        if expression := explainer.explain("reply", pointer, examples, type):
            return expression
        if not all(isinstance(example.value, dict) for example in examples):
            is_a_write = examples[0].ordinal in explainer.history.targets
            question = explainer.question("reply", pointer, examples, type)
            if is_a_write and (expression := explain_most(question, explainer.answer)):
                return expression
            raise Unexplained(pointer, examples)

    def inside(step: str) -> Expression:
        inner = [
            replace(example, value=pointers.get(example.value, pointers.child("", step)))
            for example in examples
        ]
        return _envelope(explainer, type, pointers.child(pointer, step), inner, slots)

    if isinstance(examples[0].value, list):
        return Array(tuple(inside(str(index)) for index in range(max(1, len(examples[0].value)))))
    names = dict.fromkeys(
        name for example in examples if isinstance(example.value, dict) for name in example.value
    )
    names |= dict.fromkeys(pointers.last_name(slot) for slot in slots if slot == "/included" and not pointer)
    return Object({name: inside(name) for name in names})


def _header(explainer: Explainer, type: EntityType, name: str, examples: list[Example]) -> Expression | None:
    expression = explainer.explain("reply", pointers.child("", name), examples, type)
    if (
        expression
        and expression.constant() is not UNKNOWN
        and not lexicon.TRANSIENT_HEADER.isdisjoint(stems(name))
    ):
        return None
    vital = not lexicon.VITAL_HEADER.isdisjoint(stems(name)) and not name.startswith("access-control")
    return expression or (
        Unknown(name) if vital and any(example.value is not UNKNOWN for example in examples) else None
    )
