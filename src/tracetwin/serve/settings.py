"""What the operator of a server decides."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tracetwin.values.limits import MAX_EPISODES

DEFAULT_PORT = 18765
DEFAULT_IDLE_SECONDS = 3600


@dataclass(frozen=True)
class Settings:
    name: str = "tracetwin"  # in the card and in MCP's server information
    loopback: bool = True  # whether only this machine can reach the server
    public_url: str | None = None  # where clients reach it, if a proxy stands between
    allowed_hosts: Sequence[str] = ()
    allowed_origins: Sequence[str] = ()
    control_token: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)
    open_data_plane: bool = False  # off loopback too
    data_dir: Path | None = None  # where `data/add` may read files
    fetch_origins: Sequence[str] = ()  # where it may fetch them
    max_episodes: int = MAX_EPISODES
    idle_seconds: float = DEFAULT_IDLE_SECONDS
