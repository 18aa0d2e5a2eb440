"""The zone in which the stored rows were read. When it changes, their local times are read again."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from daemon.store.cells import digest_of
from daemon.store.machines import MachineRows
from daemon.store.part import StorePart
from daemon.store.timeline import Timeline
from simulator.errors import InputError
from simulator.reading.cells.times import both_readings

_QUARTER_S = 900  # every zone changes its offset on one
_AT_ONCE = 20_000  # products whose rows are in memory together


class Zone(StorePart):
    """Moves the stored times when the plant's time zone is changed."""

    def follow(self, timezone: str) -> bool:
        """Move all that was written without an offset to where `timezone` puts it. Say whether any moved."""
        db = self._db
        before = self._state.timezone
        self._state.timezone = timezone
        if before in (None, timezone) or not self._state.events or not self._any_local(before):
            return False

        @cache
        def shift_s(quarter: float) -> float:
            time = np.array([quarter * _QUARTER_S])
            return float((both_readings(time, timezone, written_in=before)[0] - time)[0])

        def moved(time: float) -> float:
            return time and time + shift_s(time // _QUARTER_S)

        db.create_function("moved", 1, moved)
        self._move_events()
        self._move_cells(moved)
        db.execute('UPDATE surges SET start = moved(start), "end" = moved("end"), drained = moved(drained)')
        self._state.clock = moved(self._state.clock)
        machines = MachineRows(db)
        machines.set_reporting(
            {
                name: replace(
                    one, first=moved(one.first), last=moved(one.last), heard=moved(one.heard), lags=()
                )
                for name, one in machines.reporting().items()
            }
        )
        return True

    def _any_local(self, before: str | None) -> bool:
        """Say whether any stored row was written without an offset.

        Rows of an older format do not say; they are taken to be written as later rows are.
        """
        latest = "SELECT machine, local, max(number) FROM events WHERE local IS NOT NULL GROUP BY machine"
        known = {machine: local for machine, local, _ in self._db.execute(latest)}
        if not known:
            raise InputError(
                f"the stored rows were read in the zone {before}, and an earlier release did not record "
                f'whether they had offsets. Keep timezone = "{before}" until new rows have come.'
            )
        self._db.create_function("as_later", 1, lambda machine: known.get(machine, max(known.values())))
        self._db.execute("UPDATE events SET local = as_later(machine) WHERE local IS NULL")
        return bool(self._db.execute("SELECT 1 FROM events WHERE local").fetchone())

    def _move_events(self) -> None:
        """Move the times of the local rows.

        Times are negative on the way, as a row may move to where another has yet to leave.
        """
        db = self._db
        there = 'start = -moved(start), "end" = -moved("end"), arrival = -moved(arrival)'
        db.execute(f"UPDATE OR REPLACE events SET {there} WHERE local")
        back = 'start = abs(start), "end" = abs("end"), arrival = abs(arrival)'
        db.execute(f"UPDATE OR REPLACE events SET {back} WHERE local")
        (self._state.events,) = db.execute("SELECT count(*) FROM events").fetchone()
        ids = np.array([id for (id,) in db.execute("SELECT id FROM products WHERE last IS NOT NULL")])
        for first in range(0, len(ids), _AT_ONCE):
            Timeline(db).measure(ids[first : first + _AT_ONCE])

    def _move_cells(self, moved: Callable[[float], float]) -> None:
        timed = "json_type(json, '$.due') IS NOT NULL OR json_type(json, '$.release') IS NOT NULL"
        rows = self._db.execute(f"SELECT id, json FROM cells WHERE {timed}").fetchall()
        self._db.execute(f"UPDATE cells SET digest = id WHERE {timed}")
        for id, text in rows:
            cells = json.loads(text)
            cells |= {name: moved(cells[name]) for name in ("due", "release") if name in cells}
            self._db.execute("UPDATE cells SET json = ? WHERE id = ?", (json.dumps(cells), id))
            self._db.execute("UPDATE OR IGNORE cells SET digest = ? WHERE id = ?", (digest_of(cells), id))
