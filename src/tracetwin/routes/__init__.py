"""Routes: finding templates in a capture, matching calls to them, and presenting them as tools."""

from tracetwin.routes.finder import find_routes
from tracetwin.routes.names import name_tool
from tracetwin.routes.router import Router
from tracetwin.routes.templates import fill, match_template, parameters_of, segments

__all__ = ["Router", "fill", "find_routes", "match_template", "name_tool", "parameters_of", "segments"]
