"""What the service has done: its sources and their positions, rejected rows, and mining runs."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, astuple, dataclass, field
from hashlib import blake2b
from typing import Any

from daemon.store.part import Db, StorePart
from simulator.reading import Rejected

KEPT = 1000  # rejected rows, and mining runs
_BAD_ROWS_KEPT = 100_000  # digests; a bad row that is read again after so many others counts twice


@dataclass
class SourceRecord:
    """What a source has brought, and what that has shown of it. Times are by the wall clock."""

    name: str
    accepted: int = 0
    duplicates: int = 0
    rejected: int = 0
    replaced: int = 0
    rows_at: float | None = None  # when it last brought new rows
    fresh_at: float | None = None  # when it last brought new events that were not old history
    longest_gaps_s: dict[str, float] = field(default_factory=dict)  # between those, on each recent day
    silent: bool = False  # and announced as such
    date_order: str | None = None  # as its rows first showed
    encoding: str | None = None  # the same, of text that is not Unicode


@dataclass(frozen=True)
class Rejection:
    """A rejected row, with when and from where it came."""

    at: float
    source: str
    row: Rejected  # line 0 stands for a whole file or message


@dataclass(frozen=True)
class MiningRun:
    """When a mining run began, how long it took, and how it ended."""

    at: float
    took_s: float
    rows: int  # that the service had taken when it began
    findings: int | None = None
    error: str | None = None


class Journal(StorePart):
    """Sources, rejected rows and mining runs."""

    def source(self, name: str) -> SourceRecord:
        """Return a source's record, which is blank if it has brought nothing."""
        row = self._db.execute("SELECT record FROM sources WHERE name = ?", (name,)).fetchone()
        return SourceRecord(**json.loads(row[0])) if row else SourceRecord(name)

    def save_source(self, record: SourceRecord) -> None:
        """Store a source's record."""
        self._db.execute(
            "INSERT OR REPLACE INTO sources VALUES (?, ?)", (record.name, json.dumps(asdict(record)))
        )

    def positions(self, source: str) -> dict[str, Any]:
        """Return how far a source has read, by key."""
        rows = self._db.execute("SELECT key, position FROM positions WHERE source = ?", (source,))
        return {key: json.loads(position) for key, position in rows}

    def move(self, source: str, moved: Mapping[str, object]) -> None:
        """Store a source's positions. One that is None is forgotten."""
        for key, position in moved.items():
            if position is None:
                self._db.execute("DELETE FROM positions WHERE source = ? AND key = ?", (source, key))
            else:
                self._db.execute(
                    "INSERT OR REPLACE INTO positions VALUES (?, ?, ?)", (source, key, json.dumps(position))
                )

    def add_rejections(self, source: str, rows: Iterable[Rejected], now: float) -> None:
        """Record rejected rows, and forget the oldest."""
        values = [(now, source, *astuple(row)) for row in rows]
        if values:
            self._db.executemany("INSERT INTO rejections VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)
            _keep_latest(self._db, "rejections")

    def note_bad_rows(self, source: str, rows: Iterable[object]) -> list[bool]:
        """Remember these rows, and return for each whether the source had brought it before."""
        digests = [blake2b(repr((source, row)).encode(), digest_size=16).digest() for row in rows]
        known = [
            bool(self._db.execute("SELECT 1 FROM bad_rows WHERE digest = ?", (one,)).fetchone())
            for one in digests
        ]
        self._db.executemany("INSERT OR IGNORE INTO bad_rows (digest) VALUES (?)", zip(digests))
        _keep_latest(self._db, "bad_rows", _BAD_ROWS_KEPT)
        return known

    def rejections(self, limit: int) -> list[Rejection]:
        """Return the rejected rows, the latest first."""
        rows = self._db.execute("SELECT * FROM rejections ORDER BY id DESC LIMIT ?", (limit,))
        return [Rejection(row[1], row[2], Rejected(*row[3:])) for row in rows]

    def add_mining_run(self, run: MiningRun) -> None:
        """Record a mining run, and forget the oldest."""
        self._db.execute("INSERT INTO mining_runs VALUES (NULL, ?, ?, ?, ?, ?)", astuple(run))
        _keep_latest(self._db, "mining_runs")

    def mining_runs(self, limit: int) -> list[MiningRun]:
        """Return the mining runs, the latest first."""
        return [
            MiningRun(*row[1:])
            for row in self._db.execute("SELECT * FROM mining_runs ORDER BY id DESC LIMIT ?", (limit,))
        ]


def _keep_latest(db: Db, table: str, kept: int = KEPT) -> None:
    db.execute(f"DELETE FROM {table} WHERE id <= (SELECT max(id) FROM {table}) - {kept}")
