"""Times that PostgreSQL has and Python lacks: 'infinity', years before 1 and after 9999, and 24:00."""

from typing import Any

import psycopg
from psycopg.abc import AdaptContext, Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format

_TYPES = ("date", "time", "timetz", "timestamp", "timestamptz", "interval")


class _TimeOrText(Loader):
    def __init__(self, oid: int, context: AdaptContext | None = None) -> None:
        super().__init__(oid, context)
        usual = psycopg.adapters.get_loader(oid, Format.TEXT)
        assert usual is not None
        self._usual = usual(oid, context)

    def load(self, data: Buffer) -> Any:
        try:
            return self._usual.load(data)
        except psycopg.DataError:
            return bytes(data).decode()


def keep_odd_times_as_text(connection: psycopg.Connection[Any]) -> None:
    """Leave such a time to the reader, which judges each row alone. psycopg would fail the whole query."""
    for name in _TYPES:
        connection.adapters.register_loader(name, _TimeOrText)
