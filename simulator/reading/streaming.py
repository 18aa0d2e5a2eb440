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
from simulator.reading.rows import Parsed, compact_products, parse_layout
from simulator.reading.table import Piece, Table

_THREADS = min(pa.cpu_count(), 4)


@dataclass
class Stream:
    """Parses the files of one log, or one products file, keeping only compact rows."""

    is_log: bool
    options: ReadOptions  # with all that has been decided so far
    advance: Callable[[int], None]
    headers: dict[str, None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    sample: Table | None = None  # the first piece
    _last_id: str | None = None

    def read(self, paths: Iterable[Path]) -> list[Parsed]:
        files = [list(self._attempts(path)) for path in paths]
        return [parsed for file in files for parsed in self._settled(file, files)]

    def _attempts(self, path: Path) -> Iterator[Parsed | Table]:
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
        """Let a file's first rows settle what is still open, and carry a grouped id on to the next piece."""
        if table.encoding and not self.options.encoding:
            self.options = self.options.changed(encoding=table.encoding)
            self.notes.append(
                f"{table.name} is read as {table.encoding}. If accents look wrong, set reading.encoding."
            )
        if table.data.num_columns and self.is_log:
            decision = decide(table, self.options)
            self.options, self.notes = decision.options, [*self.notes, *decision.notes]
            layout = lay_out(table, self.options, self._last_id)
            self.headers |= dict.fromkeys([*table.data.column_names, *layout.table.data.column_names])
            self.sample = self.sample or layout.table
            if self.options.shape == "grouped" and "product" in layout.roles:
                table, ids = layout.table, layout.table.data[layout.roles["product"]].drop_null()
                self._last_id = ids[-1].as_py() if len(ids) else self._last_id
        elif table.data.num_columns:
            self.options = decide_products(table, self.options)
            self.headers |= dict.fromkeys(table.data.column_names)
        return lambda: table

    def _parse(self, table: Table, options: ReadOptions) -> Parsed:
        return (
            parse_layout(lay_out(table, options), options)
            if self.is_log
            else compact_products(table, options)
        )

    def _attempt(self, piece: Piece, options: ReadOptions) -> Parsed | Table | None:
        """Give back a piece whose dates do not tell day from month; the others may."""
        table = piece()
        try:
            return self._parse(table, options) if table.data.num_columns else None
        except UnclearDates:
            return table

    def _settled(self, file: list[Parsed | Table], files: list[list[Parsed | Table]]) -> list[Parsed]:
        def orders(parts: Iterable[Parsed | Table]) -> set[str]:
            return {part.date_order for part in parts if isinstance(part, Parsed) and part.date_order}

        if len(own := orders(file)) > 1:
            raise InputError(
                "Some dates of one file have the day first and others the month. Give --date-order."
            )
        known = own or orders(part for other in files for part in other)
        options = (
            self.options.model_copy(update={"date_order": known.pop()}) if len(known) == 1 else self.options
        )
        return [self._parse(part, options) if isinstance(part, Table) else part for part in file]
