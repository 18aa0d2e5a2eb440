"""Parsed rows from any number of pieces, taken out a column at a time."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from simulator.log import Floats
from simulator.reading.cells.text import Coded, Column
from simulator.reading.headers import header_key
from simulator.reading.rows import OTHER
from simulator.reading.vocabulary import ROLES

Rows: TypeAlias = pa.Table | Sequence[pa.Table] | None
_WORTH_RELEASING = 200_000  # rows


class Columns:
    """The parsed rows of several pieces, which may differ in their columns and in how they spell a header.

    Taking a column lets go of it, so that a large log is not held twice.
    """

    def __init__(self, rows: Rows) -> None:
        tables = [rows] if isinstance(rows, pa.Table) else list(rows or ())
        self._sizes = [len(table) for table in tables]
        self._parts: dict[str, dict[int, Column]] = {}
        spelt: dict[str, str] = {}
        for piece, table in enumerate(tables):
            for name, column in zip(table.column_names, table.columns, strict=True):
                first = name if name in ROLES else spelt.setdefault(header_key(name), name)
                taken = piece in self._parts.get(first, ())
                self._parts.setdefault(name if taken else first, {})[piece] = column

    def __len__(self) -> int:
        return sum(self._sizes)

    def has(self, name: str) -> bool:
        """Say whether a column is there, and has a value in some row."""
        return any(part.null_count < len(part) for part in self._parts.get(name, {}).values())

    def parts(self, name: str) -> list[Column]:
        """Take a column as a part for each piece. A piece without it gives blanks."""
        parts = self._parts.pop(name, {})
        return [parts[piece] if piece in parts else pa.nulls(size) for piece, size in enumerate(self._sizes)]

    def text(self, name: str) -> Coded:
        """Take a column as text."""
        column = Coded.of(*self.parts(name))
        self.release_memory()
        return column

    def numbers(self, name: str) -> Floats:
        """Take a column as numbers."""
        chunks = (np.asarray(part.cast(pa.float64())) for part in self.parts(name))
        column = np.concatenate([np.empty(0), *chunks])
        self.release_memory()
        return column

    def release_memory(self) -> None:
        """Hand the memory of the columns that were taken back to the system; Arrow would keep it."""
        if len(self) > _WORTH_RELEASING:
            pa.default_memory_pool().release_unused()

    def others(self) -> dict[str, Coded]:
        """Take the columns that have no role, under their headers."""
        return {name.removeprefix(OTHER): self.text(name) for name in list(self._parts) if name not in ROLES}
