"""Keeps the checking of lists about linear in the size of a recording."""

_ROWS_AT_FIRST = 30_000
_ROWS_PER_CALL = 20
_ROWS_PER_ROW_SHOWN = 3


class Budget:
    """Answering a list sorts its whole table, though the recording holds only one page of it.

    So the calls of one route may cost a fixed number of rows, and then a few for each row that they show.
    Every call of an ordinary recording fits. Of very many pages of a large table, some are passed over.
    """

    def __init__(self) -> None:
        self._rows = _ROWS_AT_FIRST

    def covers(self, held: int, shown: int) -> bool:
        self._rows += _ROWS_PER_CALL + _ROWS_PER_ROW_SHOWN * shown
        if self._rows < 0:
            return False
        self._rows -= held
        return True
