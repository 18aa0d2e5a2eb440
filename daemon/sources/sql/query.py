"""The user's query, only ever run inside a SELECT of ours, where no statement that writes is valid SQL."""

from collections.abc import Generator, Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa
from sqlalchemy import ColumnClause, ColumnElement, Connection, Select, column, false, func, select, text

from daemon.sources.source import SourceError
from simulator.reading import Table
from simulator.wording import listed

Cells = tuple[str | None, ...]
Rows = Generator[Sequence[Any], None, None]
_FETCHED_AT_ONCE = 2000


class Query:
    def __init__(self, connection: Connection, sql: str) -> None:
        plain = sql.replace(":", r"\:")  # or SQLAlchemy would see parameters in it
        self._connection, self._from = connection, text(f"(\n{plain}\n) q")
        with connection.execute(self._select(text("*")).where(false())) as nothing:
            self.headers = list(nothing.keys())

    def place(self, name: str) -> int:
        """Find a column that the settings name. Databases change the case of names as they please."""
        folded = [header.casefold() for header in self.headers]
        if name.casefold() not in folded:
            raise SourceError(f"the query gives no column {name!r}, only {listed(self.headers)}")
        return self.headers.index(name) if name in self.headers else folded.index(name.casefold())

    def all(self, order_by: Sequence[str]) -> Rows:
        return self._stream(self._select(text("*")).order_by(*map(self._column, order_by)))

    def after(self, cursor: str, value: Any) -> Rows:
        rows = self._select(text("*")).where(self._beyond(cursor, value))
        return self._stream(rows.order_by(self._column(cursor)))

    def count(self, cursor: str, after: Any, last: Any) -> int:
        rows = self._select(func.count()).where(self._beyond(cursor, after), self._column(cursor) <= last)
        return int(self._connection.execute(rows).scalar_one())

    def table(self, rows: Sequence[Cells], name: str) -> Table:
        columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
        return Table.from_arrow(pa.table(columns, self.headers), name)

    def _select(self, what: Any) -> Select[Any]:
        return select(what).select_from(self._from)

    def _column(self, name: str) -> ColumnClause[Any]:
        return column(self.headers[self.place(name)])

    def _beyond(self, cursor: str, value: Any) -> ColumnElement[bool]:
        return self._column(cursor).is_not(None) if value is None else self._column(cursor) > value

    def _stream(self, rows: Select[Any]) -> Rows:
        with self._connection.execute(rows.execution_options(yield_per=_FETCHED_AT_ONCE)) as result:
            yield from result


def as_cells(row: Sequence[Any]) -> Cells:
    """Spell each value in one way, whatever rows come with it, so that a row read twice is a duplicate.

    >>> as_cells(["007", 7, Decimal("800.00"), 2.50, True, "", None])
    ('007', '7', '800', '2.5', 'true', None, None)
    """
    return tuple([cell or None if type(cell) is str else _spelt(cell) for cell in row])


def _spelt(value: object) -> str | None:
    match value:
        case None:
            return None
        case bool():
            return str(value).lower()
        case float() | Decimal():
            digits = format(Decimal(str(value)), "f")
            return digits.rstrip("0").rstrip(".") if "." in digits else digits
        case bytes():
            return value.hex()
        case _:
            return str(value)
