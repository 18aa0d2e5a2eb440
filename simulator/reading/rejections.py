"""Keeping track of the rows that are left out while a table is parsed."""

from collections.abc import Mapping

import numpy as np

from simulator.log import Mask
from simulator.reading.cells.text import as_text
from simulator.reading.table import MOST_LISTED, Rejected, Table

_QUOTED_LETTERS = 60  # of a faulty cell


class Rejections:
    """The rows of a table that are left out, and the reason for those that are faulty."""

    def __init__(self, table: Table, roles: Mapping[str, str]) -> None:
        self._table = table
        self._roles = roles
        self._rejected = list(table.rejected)
        self.count = len(table.rejected)  # of faulty rows
        self.dropped = np.zeros(len(table), bool)  # also the rows that are skipped, such as empty ones

    def reject(self, faulty: Mask, role: str, reason: str) -> None:
        """Leave rows out, each for the first fault found. `{}` in the reason stands for the role's cell."""
        if not faulty.any():
            return
        rows = np.flatnonzero(faulty & ~self.dropped)
        self.dropped |= faulty
        self.count += len(rows)
        header = self._roles.get(role) or self._roles["time"]
        listed = rows[:MOST_LISTED]
        cells = as_text(self._table.data[header].take(listed)).to_pylist()
        for line, cell in zip(self._table.lines[listed].tolist(), cells, strict=True):
            quoted = repr((cell or "")[:_QUOTED_LETTERS])
            self._rejected.append(Rejected(self._table.name, line, header, reason.replace("{}", quoted, 1)))

    def skip(self, rows: Mask) -> int:
        """Leave out rows that are not faulty. Return how many of them were not left out already."""
        count = int(np.count_nonzero(rows & ~self.dropped))
        self.dropped |= rows
        return count

    def first(self) -> tuple[Rejected, ...]:
        """Return the first faulty rows, in the order of their lines."""
        return tuple(sorted(self._rejected, key=lambda row: row.line)[:MOST_LISTED])
