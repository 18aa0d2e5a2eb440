"""Parsing files of any size, a piece at a time and on several threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from simulator.errors import InputError
from simulator.reading.cells.dates import UnclearDates
from simulator.reading.formats.source import pieces
from simulator.reading.options import ReadOptions
from simulator.reading.remarks import better_guesses, guess_notes
from simulator.reading.rows import Parsed
from simulator.reading.table import Piece, Table

Parse = Callable[[Table, ReadOptions], Parsed]
_THREADS = min(pa.cpu_count(), 4)


@dataclass
class Stream:
    """Parses the files of one log, or one products file, keeping only compact rows."""

    parse: Parse
    options: ReadOptions
    advance: Callable[[int], None]
    headers: dict[str, None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    encoding: str | None = None

    def read(self, paths: Iterable[Path]) -> list[Parsed]:
        files = [list(self._attempts(path)) for path in paths]
        return [parsed for file in files for parsed in self._settled(file, files)]

    def _attempts(self, path: Path) -> Iterator[Parsed | Table]:
        pending: deque[Future[Parsed | Table | None]] = deque()
        with ThreadPoolExecutor(_THREADS) as pool:
            for number, (piece, size) in enumerate(pieces(path, self.options)):
                pending.append(pool.submit(self._attempt, piece if number else self._studied(piece())))
                self.advance(size)
                if len(pending) > _THREADS and (done := pending.popleft().result()) is not None:
                    yield done
            yield from (done for job in pending if (done := job.result()) is not None)

    def _studied(self, table: Table) -> Piece:
        """Let the first rows of the first file settle the guesses for all."""
        if not self.headers:
            guesses = better_guesses(table, self.options.columns)
            self.notes += guess_notes(guesses, table.data.column_names)
            self.options = self.options.model_copy(update={"columns": self.options.columns | guesses})
        if table.encoding and not self.encoding:
            self.encoding = table.encoding
            self.notes.append(
                f"{table.name} is read as {table.encoding}. If accents look wrong, set reading.encoding."
            )
        self.headers |= dict.fromkeys(table.data.column_names)
        return lambda: table

    def _attempt(self, piece: Piece) -> Parsed | Table | None:
        """Give back a piece whose dates do not tell day from month; the others may."""
        table = piece()
        try:
            return self.parse(table, self.options) if table.data.num_columns else None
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
        return [self.parse(part, options) if isinstance(part, Table) else part for part in file]
