"""The cursor column, compared in a way that means the same to us and to the database.

A time does not survive the way there and back: SQL Server keeps seven decimals and Python six, pymssql
sends three, and oracledb none. So a position is a mark: the value itself, or for a time its whole second.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from sqlalchemy import ColumnClause, ColumnElement, false, func, literal, true
from sqlalchemy.types import UserDefinedType

_LAST_SECOND = datetime.max.replace(microsecond=0)
_CLOCK_CHANGE_S = 2 * 3600  # at most


class _Untyped(UserDefinedType[str]):
    """A text whose type the database takes from the column, as it may be a time such as 'infinity'."""

    cache_ok = True


@dataclass(frozen=True)
class CursorColumn:
    """The column by which a query is followed. Rows with one mark are read and counted together."""

    column: ColumnClause[Any]

    @property
    def order(self) -> ColumnElement[Any]:
        """What to sort the rows by."""
        return self.column

    def mark(self, value: Any) -> Any:
        """Return the mark of a value of the column."""
        if not isinstance(value, datetime):
            return value
        offset = value.utcoffset()  # within a named zone, both readings of autumn's hour would be equal
        return value.replace(microsecond=0, tzinfo=None if offset is None else timezone(offset))

    def beyond(self, mark: Any) -> ColumnElement[bool]:
        """Select the rows after a mark; after None come all that have a cursor."""
        if mark is None:
            return self.column.is_not(None)
        if isinstance(mark, str):
            return self.column > literal(mark, _Untyped())
        if not isinstance(mark, datetime):
            return self.column > literal(mark)
        if mark.replace(tzinfo=None) >= _LAST_SECOND:
            return false()
        return self.column >= mark.replace(microsecond=0) + timedelta(seconds=1)

    def up_to(self, mark: Any) -> ColumnElement[bool]:
        """Select the rows up to and with a mark."""
        return ~self.beyond(mark)


class TimestampColumn(CursorColumn):
    """A TIMESTAMP of MySQL, which is sorted as an instant but compared by the server's clock.

    The two disagree in the hour that autumn repeats, so both go by its Unix time. A second, looser
    condition lets the server use an index.
    """

    @property
    def order(self) -> ColumnElement[Any]:
        """The Unix time, to sort the rows by."""
        return func.unix_timestamp(self.column)

    def mark(self, value: Any) -> Any:
        """Return the whole second of a Unix time."""
        return datetime.fromtimestamp(int(value or 0), UTC)

    def beyond(self, mark: Any) -> ColumnElement[bool]:
        """Select the rows after a mark."""
        if not _is_instant(mark):
            return super().beyond(mark)
        next_s = int(mark.timestamp()) + 1
        loosely = self.column >= func.from_unixtime(max(next_s - _CLOCK_CHANGE_S, 0))
        return (self.order >= next_s) & loosely

    def up_to(self, mark: Any) -> ColumnElement[bool]:
        """Select the rows up to and with a mark."""
        if not _is_instant(mark):
            return super().up_to(mark)
        next_s = int(mark.timestamp()) + 1
        loosely = self.column < func.from_unixtime(next_s + _CLOCK_CHANGE_S)
        is_last = next_s + _CLOCK_CHANGE_S >= 2**31  # beyond that, from_unixtime is null
        return (self.order < next_s) & (true() if is_last else loosely)


def _is_instant(mark: Any) -> bool:
    """Say whether a mark has a zone. One that version 0.1.0 stored is by the server's clock."""
    return isinstance(mark, datetime) and mark.tzinfo is not None
