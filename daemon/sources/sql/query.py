"""The user's query, only ever run inside a SELECT of ours, where no statement that writes is valid SQL.

Each statement is fetched whole and its transaction ended before a row is handed on. An open one would
hold the plant's locks, and run into the timeout, while we store.
"""

from collections.abc import Iterator, Sequence
from datetime import tzinfo
from typing import Any

import pyarrow as pa
from sqlalchemy import ColumnClause, Select, column, false, func, quoted_name, select, text

from daemon.sources.source import SourceError
from daemon.sources.sql.cells import Cells, as_cells, plant_time
from daemon.sources.sql.cursors import CursorColumn, TimestampColumn
from daemon.sources.sql.database import Database
from simulator.reading import Table
from simulator.wording import listed

PAGE_ROWS = 50_000  # SQLite's writers wait while a page is fetched; smaller ones repeat a slow query more
_MYSQL_TIMESTAMP = 7  # the type's number in the protocol


class Query:
    """The user's query with its columns, to be read in pages. `zone` is the plant's."""

    def __init__(self, database: Database, sql: str, zone: tzinfo) -> None:
        plain = sql.replace(":", r"\:")  # or SQLAlchemy would see parameters in it
        self._database = database
        self._from = text(f"(\n{plain}\n) q")
        self._zone = zone
        no_rows = self._select(text("*")).where(false())
        with database.reading() as connection, connection.execute(no_rows) as nothing:
            self.headers = list(nothing.keys())
            types = [described[1] for described in nothing.cursor.description] if database.is_mysql else []
        self._timestamps = [place for place, type in enumerate(types) if type == _MYSQL_TIMESTAMP]

    def place(self, name: str) -> int:
        """Find a column that the settings name. Databases change the case of names as they please."""
        folded = [header.casefold() for header in self.headers]
        if name.casefold() not in folded:
            raise SourceError(f"the query gives no column {name!r}, only {listed(self.headers)}")
        return self.headers.index(name) if name in self.headers else folded.index(name.casefold())

    def first(self, most: int, order_by: Sequence[str]) -> list[Cells]:
        """Return at most so many rows, in the order of some columns."""
        rows = self._rows().order_by(*map(self._column, order_by)).limit(most)
        return [self._cells(row) for row in self._fetch(rows)]

    def after(self, name: str, mark: Any) -> Iterator[tuple[Any, Cells]]:
        """Give the rows beyond a mark of the cursor `name` in order, each with its own mark."""
        cursor = self._cursor(name)
        place = self.place(name)
        ordered = self._rows().order_by(cursor.order)

        def marked(rows: Select[Any]) -> list[tuple[Any, Cells]]:
            return [(cursor.mark(row[place]), self._cells(row)) for row in self._fetch(rows)]

        while len(page := marked(ordered.where(cursor.beyond(mark)).limit(PAGE_ROWS))) == PAGE_ROWS:
            last = page[-1][0]
            while page and page[-1][0] == last:  # the limit may have cut these off from their like
                page.pop()
            yield from page
            yield from marked(ordered.where(cursor.beyond(page[-1][0] if page else mark), cursor.up_to(last)))
            mark = last
        yield from page

    def count(self, name: str, after: Any, last: Any) -> int:
        """Return the number of rows whose cursor `name` is beyond `after` and up to `last`."""
        cursor = self._cursor(name)
        rows = self._select(func.count()).where(cursor.beyond(after), cursor.up_to(last))
        return int(self._fetch(rows)[0][0])

    def table(self, rows: Sequence[Cells], name: str) -> Table:
        """Return rows as a table of texts, as a file would give them."""
        columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
        return Table.from_arrow(pa.table(columns, self.headers), name)

    def _select(self, *what: Any) -> Select[Any]:
        return select(*what).select_from(self._from)

    def _rows(self) -> Select[Any]:
        """MySQL shows a TIMESTAMP by the server's clock, with no offset, so we ask for its Unix time.

        Setting the session's zone instead would change what NOW() means in the user's query.
        """
        if not self._timestamps:
            return self._select(text("*"))
        columns: list[Any] = [column(quoted_name(header, True)) for header in self.headers]
        for place in self._timestamps:
            columns[place] = func.unix_timestamp(columns[place])
        return self._select(*columns)

    def _cells(self, row: Sequence[Any]) -> Cells:
        values = list(row)
        for place in self._timestamps:
            values[place] = plant_time(values[place], self._zone)
        return as_cells(values)

    def _column(self, name: str) -> ColumnClause[Any]:
        return column(self.headers[self.place(name)])

    def _cursor(self, name: str) -> CursorColumn:
        return (TimestampColumn if self.place(name) in self._timestamps else CursorColumn)(self._column(name))

    def _fetch(self, rows: Select[Any]) -> Sequence[Sequence[Any]]:
        with self._database.reading() as connection:
            return connection.execute(rows).all()
