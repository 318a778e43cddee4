"""A route: one method and path template, which is one tool."""

from dataclasses import dataclass, field

from tracetwin.values.data import JsonObject


@dataclass(frozen=True)
class SecondKey:
    """A field that a path may give in place of an entity's id, as a slug often may."""

    type: str
    address: tuple[str, ...]  # the pointers that the path's first parameters give; the last is the id
    pointer: str


@dataclass(frozen=True)
class Route:
    tool: str  # such as "get_users_by_id"
    method: str
    template: str  # such as "/users/{id}/files/{path+}.json"; with "+" a value may hold slashes
    parameters: tuple[str, ...] = ()  # the template's, in order
    selector: dict[str, str] = field(default_factory=dict)  # tells apart operations that share a path
    query: tuple[str, ...] = ()  # the names of the query parameters recorded
    body_schema: JsonObject | None = None  # of the bodies recorded, if any
    ordinals: tuple[int, ...] = ()
    any_slash: bool = False  # whether a path may come with a trailing slash or without
    second_keys: tuple[SecondKey, ...] = ()  # the outermost first
    notes: dict[str, str] = field(default_factory=dict)  # from an OpenAPI document: by slot, "" for the route
