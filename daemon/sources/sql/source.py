"""Polling a query: from where it was left if it has a cursor column, and as a whole if not."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from functools import partial
from hashlib import sha256
from typing import Any
from zoneinfo import ZoneInfo

from daemon.settings.sources import SqlSettings
from daemon.sources.source import Feed, SourceError
from daemon.sources.sql.cells import Cells
from daemon.sources.sql.cursor_position import BLOCK_ROWS, MOST_READ_AGAIN, CursorPosition, can_be_cursor
from daemon.sources.sql.database import Database
from daemon.sources.sql.query import Query

AUDIT_EVERY_S = 60  # between counts of the older blocks, which cost the database more than a poll
_TAKEN_AT_ONCE = 20_000  # rows in one transaction, so that other sources get their turn


class Sql:
    """The source that polls a query."""

    def __init__(self, settings: SqlSettings, stopping: threading.Event) -> None:
        self._settings = settings
        self._stopping = stopping
        self._database = Database(settings)
        self._key = _digest((settings.table, settings.query, settings.cursor))  # another query starts afresh
        self._seen: set[int] = set()  # rows of the last poll; this saves work, and the store has the last say
        self._audit_at = 0.0

    def poll(self, feed: Feed) -> None:
        """Hand in the rows that the query did not give before."""
        positions = feed.positions()
        if outdated := positions.keys() - {self._key}:
            feed.move(dict.fromkeys(outdated))
        zone = ZoneInfo(feed.read_options("events").timezone or "UTC")
        query = Query(self._database, self._settings.query, zone)
        if self._settings.cursor:
            self._follow(feed, query, self._settings.cursor, positions.get(self._key))
        else:
            self._read_whole(feed, query, positions.get(self._key))
        if not self._stopping.is_set():
            feed.settle()

    def close(self) -> None:
        """Close the connections to the database."""
        self._database.close()

    def _read_whole(self, feed: Feed, query: Query, stored: object) -> None:
        most = feed.limits.rows
        kind = self._settings.table
        rows = query.first(most + 1, self._settings.order_by)
        if len(rows) > most:
            raise SourceError(f"the query gives more than the {most:,} rows of limits.rows; set a cursor")
        new = rows if kind == "plan" else [row for row in rows if hash(row) not in self._seen]
        if new and (digest := _digest(rows)) != stored:
            feed.take(
                kind, query.table(new, self._settings.title), {self._key: digest}, more=True, rereading=True
            )
        self._seen = set(map(hash, rows))

    def _follow(self, feed: Feed, query: Query, cursor: str, stored: Any) -> None:
        position = CursorPosition.from_json(stored) if stored else CursorPosition()
        if audited := time.monotonic() >= self._audit_at:
            position.audit(partial(query.count, cursor))
        reached = position.last
        position.step_back()
        expects_rows = position.last != reached
        if not self._read_on(feed, query, cursor, position, stored) and expects_rows:
            self._read_on(
                feed, query, cursor, CursorPosition(), stored
            )  # emptied or restored: its ids may start again
        if audited:
            self._audit_at = time.monotonic() + AUDIT_EVERY_S

    def _read_on(self, feed: Feed, query: Query, cursor: str, position: CursorPosition, stored: Any) -> bool:
        """Hand over the rows after the position. Return whether there were any."""
        seen: deque[int] = deque(maxlen=MOST_READ_AGAIN)
        new: list[Cells] = []
        for last, block in _blocks(query.after(cursor, position.last), cursor):
            new += [row for row in block if hash(row) not in self._seen]
            seen.extend(map(hash, block))
            if len(block) >= BLOCK_ROWS:
                position.add(last, len(block))
            if len(new) >= _TAKEN_AT_ONCE:
                self._hand_over(feed, query, new, position)
                new = []
            if self._stopping.is_set():
                break
        if new or position.to_json() != stored:
            self._hand_over(feed, query, new, position)
        self._seen = set(seen)
        return bool(seen)

    def _hand_over(self, feed: Feed, query: Query, rows: list[Cells], position: CursorPosition) -> None:
        """Store rows in parts.

        The position goes with the last rows, so it is never ahead of what is stored.
        """
        moved = {self._key: position.to_json()}
        size = min(2 * _TAKEN_AT_ONCE, feed.limits.rows)
        place = query.place(self._settings.cursor or "")
        for first in range(0, len(rows), size):
            part = rows[first : first + size]
            is_last = first + size >= len(rows)
            name = f"{self._settings.title} from {query.headers[place]} {part[0][place]}"
            feed.take(
                self._settings.table,
                query.table(part, name),
                moved if is_last else None,
                more=True,
                rereading=True,
            )
        if not rows:
            feed.move(moved)


def _blocks(rows: Iterator[tuple[Any, Cells]], cursor: str) -> Iterator[tuple[Any, list[Cells]]]:
    """Cut rows into blocks, never between two with the same mark. The last one may be short."""
    block: list[Cells] = []
    last = None
    for mark, cells in rows:
        if len(block) >= BLOCK_ROWS and mark != last:
            yield last, block
            block = []
        last = mark
        if not block and not can_be_cursor(last):
            raise SourceError(
                f"{cursor} is a {type(last).__name__}; a cursor is a number or a time that grows"
            )
        block.append(cells)
    if block:
        yield last, block


def _digest(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()[:32]
