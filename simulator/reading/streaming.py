"""Parsing files of any size, a piece at a time and on several threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from simulator.errors import InputError
from simulator.reading.cells.dates import UnclearDates
from simulator.reading.deciding.decide import decide, decide_products
from simulator.reading.formats.source import pieces
from simulator.reading.layout import lay_out
from simulator.reading.options import ReadOptions
from simulator.reading.rows import Parsed, parse_log_rows, parse_product_rows
from simulator.reading.table import Piece, Table

_THREADS = min(pa.cpu_count(), 4)


@dataclass
class FileParser:
    """Parses the files of one log, or one products file, keeping only compact rows."""

    is_log: bool
    options: ReadOptions  # with all that has been decided so far
    advance: Callable[[int], None]  # is told the bytes of each piece
    headers: dict[str, None] = field(default_factory=dict)  # of all files, as an ordered set
    notes: list[str] = field(default_factory=list)
    sample: Table | None = None  # the first piece
    _last_id: str | None = None

    def read(self, paths: Iterable[Path]) -> list[Parsed]:
        """Parse files, and return their rows in order, a piece at a time."""
        files = [list(self._attempts(path)) for path in paths]
        return [parsed for file in files for parsed in self._settled(file, files)]

    def _attempts(self, path: Path) -> Iterator[Parsed | Table]:
        """Yield each piece of a file parsed, or as its table if its dates are unclear."""
        pending: deque[Future[Parsed | Table | None]] = deque()
        with ThreadPoolExecutor(_THREADS) as pool:
            for number, (piece, size) in enumerate(pieces(path, self.options)):
                if not number or self.options.shape == "grouped":
                    piece = self._studied(piece())
                pending.append(pool.submit(self._attempt, piece, self.options))
                self.advance(size)
                if len(pending) > _THREADS and (done := pending.popleft().result()) is not None:
                    yield done
            yield from (done for job in pending if (done := job.result()) is not None)

    def _studied(self, table: Table) -> Piece:
        """Let a file's first rows settle the options that are still open."""
        if table.encoding and not self.options.encoding:
            self.options = self.options.changed(encoding=table.encoding)
            self.notes.append(
                f"{table.name} is read as {table.encoding}. If accents look wrong, set reading.encoding."
            )
        if table.data.num_columns:
            self.headers |= dict.fromkeys(table.data.column_names)
            if self.is_log:
                table = self._studied_log(table)
            else:
                self.options = decide_products(table, self.options)
        return lambda: table

    def _studied_log(self, table: Table) -> Table:
        """Decide how a log is read, and carry a grouped id on from piece to piece."""
        decision = decide(table, self.options)
        self.options = decision.options
        self.notes += decision.notes
        layout = lay_out(table, self.options, self._last_id)
        self.headers |= dict.fromkeys(layout.table.data.column_names)
        self.sample = self.sample or layout.table
        if self.options.shape != "grouped" or "product" not in layout.roles:
            return table
        ids = layout.table.data[layout.roles["product"]].drop_null()
        if len(ids):
            self._last_id = ids[-1].as_py()
        return layout.table

    def _parse(self, table: Table, options: ReadOptions) -> Parsed:
        if self.is_log:
            return parse_log_rows(lay_out(table, options), options)
        return parse_product_rows(table, options)

    def _attempt(self, piece: Piece, options: ReadOptions) -> Parsed | Table | None:
        """Parse a piece. Return its table if its dates do not tell day from month, as other pieces may."""
        table = piece()
        try:
            return self._parse(table, options) if table.data.num_columns else None
        except UnclearDates:
            return table

    def _settled(self, file: list[Parsed | Table], files: list[list[Parsed | Table]]) -> list[Parsed]:
        """Parse a file's unclear pieces with the order of dates of its other pieces, or of other files."""
        orders = _date_orders(file)
        if len(orders) > 1:
            raise InputError(
                "Some dates of one file have the day first and others the month. Give --date-order."
            )
        orders = orders or _date_orders(part for other in files for part in other)
        options = self.options.changed(date_order=orders.pop()) if len(orders) == 1 else self.options
        return [self._parse(part, options) if isinstance(part, Table) else part for part in file]


def _date_orders(parts: Iterable[Parsed | Table]) -> set[str]:
    return {part.date_order for part in parts if isinstance(part, Parsed) and part.date_order}
