"""The ids that reads show of one resource, and when each was first shown."""

from tracetwin.core.messages import Exchange
from tracetwin.learn.structure.arguments import is_id_value
from tracetwin.learn.structure.payloads import identities
from tracetwin.learn.structure.variants import Resource
from tracetwin.values import pointers
from tracetwin.values.data import as_text
from tracetwin.values.ids import is_token, is_uuid
from tracetwin.values.text import words


class KnownIds:
    def __init__(self, resource: Resource) -> None:
        assert resource.id_field
        lists = [
            variant.objects(exchange) for variant in resource.variants for exchange in variant.exchanges[:50]
        ]
        names = [name for name in identities(lists) if name.lower() == "name"]
        read_by = [variant.id_name for variant in resource.variants if variant.addressed]
        self.keys = list(
            dict.fromkeys([resource.id_field, *names, *read_by])
        )  # the fields that name an entity
        self._first: dict[str, dict[str | None, int]] = {key: {} for key in self.keys}
        for variant in resource.variants:
            for exchange in variant.exchanges:
                for shown in variant.objects(exchange):
                    for key, first in self._first.items():
                        if is_id_value(shown.get(key)):
                            text = as_text(shown[key])
                            first[text] = min(exchange.ordinal, first.get(text, exchange.ordinal))
        self._ids = self._first[resource.id_field]
        self.are_opaque = all(is_uuid(id) or is_token(id) for id in self._ids)

    def first_shown(self, key: str, text: str | None) -> int | None:
        return self._first[key].get(text)

    def gains_one_after(self, ordinal: int) -> bool:
        return any(first > ordinal for first in self._ids.values())

    def is_first_to_answer_one(self, exchange: Exchange) -> bool:
        """Whether an answer holds an id that reads show only later."""
        ids = (
            value
            for at, value in pointers.leaves(exchange.answer.body)
            if not pointers.last_name(at) or words(pointers.last_name(at)) == words(self.keys[0])
        )
        return any(is_id_value(id) and self._ids.get(as_text(id), -1) >= exchange.ordinal for id in ids)
