"""How many calls a folder's twin may send to the application in all, and what it has asked."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from tracetwin.core.errors import TracetwinError, TwinFileError
from tracetwin.values.files import write_atomically

DEFAULT_BUDGET = 2000
SAMPLE_CALLS = 200


class Budget(msgspec.Struct):
    budget: int = DEFAULT_BUDGET
    spent: int = 0
    asked: set[str] = set()  # digests of the explorer's questions, so that it puts none twice

    @property
    def left(self) -> int:
        return max(0, self.budget - self.spent)

    @property
    def left_to_ask(self) -> int:
        """A tenth is kept for the fresh sample."""
        return max(0, self.left - min(SAMPLE_CALLS, self.budget // 10))

    def __str__(self) -> str:
        kept = f", and {self.left - self.left_to_ask:,} for `measure`" if self.left > self.left_to_ask else ""
        return f"Of the budget of {self.budget:,}, {self.left_to_ask:,} are left to ask with{kept}."


def read_budget(file: Path) -> Budget:
    try:
        return msgspec.json.decode(file.read_bytes(), type=Budget) if file.exists() else Budget()
    except msgspec.DecodeError as error:
        raise TwinFileError(f"{file} cannot be read: {error}. Delete it to start a new budget.") from None


@contextmanager
def spending(file: Path, cache: Path) -> Iterator[Budget]:
    """The budget, which is saved afterwards. Two runs at once would disturb each other's sequences."""
    lock = FileLock(cache / "live.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise TracetwinError(f"Another command is questioning the application for {file.parent}.") from None
    try:
        budget = read_budget(file)
        try:
            yield budget
        finally:
            write_atomically(file, msgspec.json.encode(budget, order="deterministic") + b"\n")
    finally:
        lock.release()
