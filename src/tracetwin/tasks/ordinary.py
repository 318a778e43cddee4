"""The reads that any agent may make on its way: listing, looking up by name, and reading back its write."""

from collections.abc import Iterator, Sequence

from tracetwin.api import Twin
from tracetwin.core.context import EvalContext
from tracetwin.core.messages import Call, Refusal
from tracetwin.core.state import Row, State
from tracetwin.routes import to_arguments
from tracetwin.tasks.changes import context_of
from tracetwin.tasks.finding import Finder, finder_of
from tracetwin.tasks.playing import Played
from tracetwin.tasks.readers import readers_of
from tracetwin.tasks.targets import either, targets_of
from tracetwin.tasks.task import ToolCall
from tracetwin.values import pointers
from tracetwin.values.data import as_text, dumps, is_scalar
from tracetwin.values.text import encode_segment

_NOT_KNOWN = 501


def unanswered_read(
    twin: Twin, first: State, calls: Sequence[Played], subjects: Sequence[Row], text: str
) -> str:
    """Why an agent that looks before and after it writes would be masked, or nothing if it would not."""
    schema, last = twin._model.schema, calls[-1].after if calls else first
    writes = [played for played in calls if twin._model.verdict_of[played.tool].writes and played.succeeded]
    start = context_of(schema, first)
    before = [call for row in subjects for call in reads_of(twin, start, row, text)]
    after: list[ToolCall] = []
    for played in writes:
        before += _reads_on_path(twin, played, None)
        for pair in targets_of(twin, played):
            after += reads_of(
                twin, context_of(schema, played.after if pair[1] else played.before), either(pair)
            )
            after += _reads_on_path(twin, played, None if pair[0] else pair[1])
    for finder, reads in ((finder_of(twin, first), before), (Finder(twin, last), after)):
        for call in reads:
            if refusal := unanswered(finder, call):
                return f"{call.tool} {dumps(call.arguments)} is not answered: {refusal.message}"
    return ""


def unanswered(finder: Finder, call: ToolCall) -> Refusal | None:
    refusal = finder.answer(call.tool, call.arguments).refusal
    return refusal if refusal and refusal.status == _NOT_KNOWN else None


def reads_of(twin: Twin, context: EvalContext, row: Row, text: str = "") -> Iterator[ToolCall]:
    """The plain list of a row and its own read, and a search for each of its values that a text quotes."""
    quoted = {
        cell: value for cell, value in row.cells.items() if isinstance(value, str) and dumps(value) in text
    }
    readers = readers_of(twin)[row.type]
    for lists in (True, False):
        for reader in [reader for reader in readers if reader.lists == lists][:1]:
            searches = (
                reader.filters(pointers.child("", cell), value) for cell, value in quoted.items() if lists
            )
            for others in ({}, *(search for found in searches for search in found)):
                arguments = reader.arguments(context, row, others)
                if arguments is not None and not reader.tool.breach(arguments):
                    yield ToolCall(reader.tool.name, arguments)


def _reads_on_path(twin: Twin, played: Played, created: Row | None) -> Iterator[ToolCall]:
    """The reads of a write's path and of each path above it, whether or not they were seen to show a row."""
    model, tools = twin._model, twin.episode()._tools
    parts = tools[played.tool].to_call(played.arguments).path.rstrip("/").split("/")
    id = created.cells.get(model.schema.types[created.type].id_field or "") if created else None
    parts += [encode_segment(as_text(id))] if is_scalar(id) else []
    for length in range(2, len(parts) + 1):
        for slash in ("", "/"):
            call = Call("GET", "/".join(parts[:length]) + slash)
            tool = tools.get(match[0].tool) if (match := model.router.match(call)) else None
            if tool and tool.read_only:
                yield ToolCall(tool.name, tool.typed(to_arguments(tool.route, call)))
                break
