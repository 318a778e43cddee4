"""Routes: finding templates in a capture, matching calls to them, and presenting them as tools."""

from tracetwin.routes.arguments import ArgumentError, input_schema, to_arguments, to_call
from tracetwin.routes.finder import find_routes
from tracetwin.routes.names import name_tool
from tracetwin.routes.router import Router
from tracetwin.routes.selectors import line_of, named_operation, operation_name
from tracetwin.routes.templates import fill, match_template, parameters_of, segments

__all__ = [
    "ArgumentError",
    "Router",
    "fill",
    "find_routes",
    "input_schema",
    "line_of",
    "match_template",
    "name_tool",
    "named_operation",
    "operation_name",
    "parameters_of",
    "segments",
    "to_arguments",
    "to_call",
]
