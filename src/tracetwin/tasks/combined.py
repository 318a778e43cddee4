"""Several twins as one: one episode, and one list of tools whose names start with their twin's."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NoReturn

from tracetwin.api import Twin, build_or_load
from tracetwin.core.errors import StateError, TracetwinError
from tracetwin.core.messages import Answer, Refusal
from tracetwin.engine.catalog import Tool, select
from tracetwin.engine.episode import Episode, Snapshot
from tracetwin.values.data import ABSENT, Json, JsonObject, quoted

SEPARATOR = "__"

# With the separator and a tool's 48 characters, this makes the 64 that model APIs take.
_NAME = re.compile(r"[a-z][a-z0-9-]{0,13}")


def combine(twins: Mapping[str, Twin]) -> Twin:
    """One twin that stands for several. The tool `get_posts` of the twin `blog` becomes `blog__get_posts`."""
    if len(twins) < 2 or any(isinstance(twin, CombinedTwin) for twin in twins.values()):
        raise TracetwinError("Combine two or more twins, each of one application.")
    for name in twins:
        if not _NAME.fullmatch(name):
            raise TracetwinError(
                f"{quoted(name)} cannot name a twin. Use up to 14 lower-case letters, digits and hyphens."
            )
    return CombinedTwin(dict(twins))


def named_paths(argument: str | PathLike[str]) -> dict[str, Path]:
    """The paths in an argument such as `crm=crm.twin,mail=mail/`. A plain path has none."""
    pairs = [part.partition("=") for part in fspath(argument).split(",")]
    if len(pairs) < 2 or not all(path for _, _, path in pairs) or Path(argument).exists():
        return {}
    paths = {name: Path(path) for name, _, path in pairs}
    if len(paths) < len(pairs):
        raise TracetwinError(f"{quoted(fspath(argument), 200)} gives two twins the same name.")
    return paths


def load_twins(argument: str | PathLike[str], load: Callable[[Path], Twin] = build_or_load) -> Twin:
    """The twin at a path, or those of `NAME=PATH,NAME=PATH` as one."""
    if paths := named_paths(argument):
        return combine({name: load(path) for name, path in paths.items()})
    return load(Path(argument))


def twins_of(twin: Twin) -> dict[str, Twin]:
    """The twins that a twin stands for, by name. An ordinary one stands for itself, and has no name."""
    return twin.twins if isinstance(twin, CombinedTwin) else {"": twin}


def episodes_of(episode: Episode) -> dict[str, Episode]:
    return episode.episodes if isinstance(episode, CombinedEpisode) else {"": episode}


def prefixed(name: str, tool: str) -> str:
    return f"{name}{SEPARATOR}{tool}" if name else tool


def owner_of(episode: Episode, tool: str) -> tuple[str, str]:
    """The name of the twin that takes a call of a tool, and what that twin calls the tool."""
    if not isinstance(episode, CombinedEpisode):
        return "", tool
    name, _, own = str(tool).partition(SEPARATOR)
    return (name, own) if name in episode.episodes else (next(iter(episode.episodes)), tool)


def documents_for(names: Iterable[str], state: Json) -> JsonObject:
    """Each twin's part of a combined state document. One that is left out starts as it always does."""
    documents = state.get("twins") if isinstance(state, dict) else None
    if not isinstance(documents, dict) or not documents.keys() <= set(names):
        raise StateError(
            f'The state of several twins is {{"twins": {{NAME: document}}}}, of {", ".join(names)}.'
        )
    return documents


def _only_one(what: str) -> NoReturn:
    raise TracetwinError(f"{what} takes one twin. Several go together in tasks, grade and rollout.")


class CombinedTwin(Twin):
    def __init__(self, twins: dict[str, Twin]) -> None:
        self.twins = twins

    @property
    def _model(self) -> NoReturn:  # type: ignore[override]
        _only_one("That")

    def episode(
        self, *, state: JsonObject | None = None, tools: Sequence[str] = (), **options: Any
    ) -> Episode:
        if options.get("overrides") is not None:
            _only_one("An overrides file")
        documents = {} if state is None else documents_for(self.twins, state)
        episodes = {
            name: twin.episode(state=documents.get(name), **options) for name, twin in self.twins.items()
        }
        return CombinedEpisode(episodes, [tools] if isinstance(tools, str) else tools)


@dataclass(frozen=True, slots=True, repr=False, eq=False)
class _CombinedSnapshot:
    snapshots: dict[str, Snapshot]
    turns: tuple[str, ...]


class CombinedEpisode(Episode):
    """Clocks and faults are each twin's own, under `episodes`."""

    def __init__(self, episodes: dict[str, Episode], patterns: Sequence[str]) -> None:
        self.episodes = episodes
        self._turns: tuple[str, ...] = ()  # which twin took each call
        self._patterns = tuple(patterns)
        if patterns:
            select({tool.name: tool for tool in self.tools}, patterns)

    def request(
        self, method: str, target: str, body: Json = ABSENT, headers: Mapping[str, str] | None = None
    ) -> Answer:
        """A twin's paths lie under its name, such as `/blog/posts`."""
        name, _, rest = target.removeprefix("/").partition("/")
        if name not in self.episodes:
            raise TracetwinError(
                f"{quoted(target)} starts with none of the names {', '.join(self.episodes)}."
            )
        self._turns += (name,)
        return self.episodes[name].request(method, f"/{rest}", body, headers)

    def call(self, tool: str, arguments: JsonObject | None = None) -> Answer:
        name, own = owner_of(self, tool)
        self._turns += (name,)
        if own != tool and self._offers(tool):
            return self.episodes[name].call(own, arguments)
        refusal = Refusal("no-tool", f"No tool named {quoted(tool)} is offered.", 404)
        return self.episodes[name]._refuse(None, None, refusal).answer

    @property
    def tools(self) -> list[Tool]:
        return [
            replace(tool, name=prefixed(name, tool.name), description=f"In {name}: {tool.description}")
            for name, episode in self.episodes.items()
            for tool in episode.tools
            if self._offers(prefixed(name, tool.name))
        ]

    def state(self) -> JsonObject:
        return {"twins": {name: episode.state() for name, episode in self.episodes.items()}}

    def load(self, document: JsonObject) -> None:
        loaded = {name: episode.fork() for name, episode in self.episodes.items()}
        documents = documents_for(loaded, document)
        for name, episode in loaded.items():
            episode.load(documents[name]) if name in documents else episode.reset()
        self.episodes, self._turns = loaded, ()

    def reset(self) -> None:
        for episode in self.episodes.values():
            episode.reset()
        self._turns = ()

    def snapshot(self) -> Any:
        snapshots = {name: episode.snapshot() for name, episode in self.episodes.items()}
        return _CombinedSnapshot(snapshots, self._turns)

    def restore(self, snapshot: Any) -> None:
        self._check_own(snapshot)
        for name, episode in self.episodes.items():
            episode.restore(snapshot.snapshots[name])
        self._turns = snapshot.turns

    def fork(self) -> Episode:
        fork = copy.copy(self)
        fork.episodes = {name: episode.fork() for name, episode in self.episodes.items()}
        return fork

    def diff(self, since: Any = None) -> list[JsonObject]:
        if since is not None:
            self._check_own(since)
        return [
            {"twin": name} | change
            for name, episode in self.episodes.items()
            for change in episode.diff(since.snapshots[name] if since else None)
        ]

    @property
    def log(self) -> list[JsonObject]:
        logs = {name: episode.log for name, episode in self.episodes.items()}
        merged = []
        # From the newest back, since a very long log has dropped its oldest entries.
        for number, name in reversed(list(enumerate(self._turns))):
            if logs[name]:
                entry = logs[name].pop()
                merged.append(entry | {"number": number, "twin": name, "tool": _tool_in(name, entry)})
        return merged[::-1]

    @property
    def unanswered(self) -> int:
        return sum(episode.unanswered for episode in self.episodes.values())

    def replay(self, log: Iterable[JsonObject]) -> None:
        logs: dict[str, list[JsonObject]] = {name: [] for name in self.episodes}
        turns = []
        for number, entry in enumerate(log):
            name = entry.get("twin") if isinstance(entry, dict) else None
            if not isinstance(name, str) or name not in logs:
                raise TracetwinError(f"Entry {number} is not an entry of these twins' log.")
            tool = entry.get("tool") and owner_of(self, entry["tool"])[1]
            logs[name].append(entry | {"number": len(logs[name]), "tool": tool})
            turns.append(name)
        for name, episode in self.episodes.items():
            episode.replay(logs[name])
        self._turns += tuple(turns)

    def _offers(self, tool: str) -> bool:
        return not self._patterns or any(fnmatchcase(tool, pattern) for pattern in self._patterns)

    def _check_own(self, snapshot: Any) -> None:
        if not isinstance(snapshot, _CombinedSnapshot) or snapshot.snapshots.keys() != self.episodes.keys():
            raise TracetwinError("That is not a snapshot of an episode of these twins.")
        for name, episode in self.episodes.items():
            episode._check_own(snapshot.snapshots[name])


def _tool_in(name: str, entry: JsonObject) -> str | None:
    return prefixed(name, entry["tool"]) if entry["tool"] else None
