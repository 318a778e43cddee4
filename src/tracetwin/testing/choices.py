"""Which twins a test asks for, by its markers and pytest's configuration."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from tracetwin.core.errors import TracetwinError

if TYPE_CHECKING:
    from tracetwin.api import Twin

DEFAULT = ""  # the name of the twin behind the twin_* fixtures


@dataclass(eq=False)
class Choice:
    source: Path | Twin | None = None
    options: dict[str, Any] = field(default_factory=dict)  # the marker's keywords
    name: str = DEFAULT

    @property
    def label(self) -> str:
        """What `twins` and the switches call it: its name, or else that of its file."""
        return self.name or (self.source.name.partition(".")[0] if isinstance(self.source, Path) else "")


def choices_of(item: pytest.Item) -> dict[str, Choice]:
    """By name. The closest marker has the last word on each twin."""
    root, choices = item.config.rootpath, {}
    if source := item.config.getini("tracetwin"):
        choices[DEFAULT] = Choice(root / source)
    for line in item.config.getini("tracetwin_twins"):
        name, _, source = (part.strip() for part in line.partition("="))
        if not (name and source):
            raise TracetwinError(f"Each line of tracetwin_twins is NAME = PATH, and one is {line!r}.")
        choices[name] = Choice(root / source, name=name)
    for node in item.listchain():
        _apply([marker for marker in node.own_markers if marker.name == "tracetwin"], root, choices)
    return choices


def rivals_of_default(choices: dict[str, Choice]) -> list[str]:
    """The twins that were marked beside the default one, with no name to tell them apart."""
    return [name for name, choice in choices.items() if name != choice.name]


def _apply(markers: list[pytest.Mark], root: Path, choices: dict[str, Choice]) -> None:
    """One node's markers. Of several twins with no name, the first is the default one."""
    has_default = False
    given_here: dict[str, dict[str, Any]] = {}  # the first marker has the last word
    for marker in markers:
        options = dict(marker.kwargs)
        name = options.pop("name", DEFAULT)
        if name and len(marker.args) > 1:
            raise TracetwinError(f"A marker with the name {name!r} takes one twin.")
        for given in marker.args or [None]:
            source = root / given if isinstance(given, str | os.PathLike) else given
            if source and not name and has_default and source != choices[DEFAULT].source:
                rival = Choice(source, dict(options))
                if not rival.label or rival.label in (choices[DEFAULT].label, *choices):
                    raise TracetwinError('Tell the twins apart: give each marker a name="...".')
                choices[rival.label] = rival
                continue
            is_default = name and DEFAULT in choices and choices[DEFAULT].label == name and not source
            key = DEFAULT if is_default and name not in choices else name
            choice = choices.setdefault(key, Choice(name=name))
            given_here[key] = options | given_here.get(key, {})
            choice.source, choice.options = source or choice.source, choice.options | given_here[key]
            has_default = has_default or bool(source and not name)
