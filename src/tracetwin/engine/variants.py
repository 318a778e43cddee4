"""Calls that ask, by a header, for a variant that was never recorded."""

from tracetwin.capture.variants import variant_of
from tracetwin.core.messages import Call, Refusal
from tracetwin.core.route import Route
from tracetwin.twin.model import Model
from tracetwin.values.data import quoted


def unrecorded_variant(model: Model, route: Route, call: Call) -> Refusal | None:
    for name in sorted(model.choosing_headers):
        wanted = variant_of(call, name)
        recorded = (variant_of(model.exchanges[ordinal].call, name) for ordinal in route.ordinals)
        if wanted and wanted not in recorded:
            return Refusal(
                "not-recorded",
                f"The header {name} chooses the answer, and was never recorded here as {quoted(wanted)}.",
            )
    return None
