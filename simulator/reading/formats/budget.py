"""How large a table may grow while it is read. A few packed bytes can stand for gigabytes."""

from dataclasses import dataclass
from math import inf

from simulator.errors import TooMuch

CELL_BYTES = 4  # what even an empty cell takes


@dataclass
class Budget:
    """The rows and bytes that one source may take, and has taken. By default there is no limit.

    Each format spends from it before it builds what it has counted.
    """

    most_rows: float = inf
    most_bytes: float = inf
    rows: int = 0
    size: int = 0

    def spend(self, name: str, rows: int = 0, size: int = 0) -> None:
        """Count more rows and bytes of the source called `name`. Raise `TooMuch` if they pass a limit."""
        self.check(name, rows, size)
        self.rows += rows
        self.size += size

    def check(self, name: str, rows: int = 0, size: int = 0) -> None:
        """Raise `TooMuch` unless this much more could be spent."""
        if self.rows + rows > self.most_rows:
            raise TooMuch(
                f"{name} has more than the {self.most_rows:,} rows of limits.rows; send it in parts"
            )
        if self.size + size > self.most_bytes:
            raise TooMuch(f"{name} unpacks to more than {self.most_bytes / 2**20:,.0f} MB; send it in parts")
