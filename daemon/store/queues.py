"""Each machine's queue over time: every step of it, and a summary of each hour for long spans."""

from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np

from daemon.store.part import Db, StorePart
from simulator.flow.queues import Queue
from simulator.live.flows import Flow
from simulator.log import Floats, Ints
from simulator.units import HOUR

_EXACT_UP_TO_S = 14 * 24 * HOUR  # a longer chart is drawn from the hours' summaries, which is quicker
_STEP = np.dtype([("time", "<f8"), ("level", "<f8")])


@dataclass(frozen=True)
class QueueTotals:
    """A machine's visits, waiting and peak queue over some hours."""

    visits: int = 0
    wait_s: float = 0.0
    peak_queue: float = 0.0  # of the waits that the log shows


class QueueNow(NamedTuple):
    """A queue as far as its rows are in: at the event clock, unless they come late."""

    level: float
    growth: float  # over one window
    at: float


class Queues(StorePart):
    """The queues, as worked out from the events."""

    def current(self) -> dict[str, QueueNow]:
        """Return each queue as it stands, by machine."""
        rows = self._db.execute("SELECT machine, level, growth, judged FROM queues ORDER BY machine")
        clock = self._state.clock
        return {machine: QueueNow(level, growth, judged or clock) for machine, level, growth, judged in rows}

    def set_current(self, machine: str, current: QueueNow) -> None:
        """Store a queue as it stands."""
        query = "UPDATE queues SET level = ?, growth = ?, judged = ? WHERE machine = ?"
        self._db.execute(query, (*current, machine))

    def totals(self, machine: str, since: float = 0, until: float = np.inf) -> QueueTotals:
        """Sum up the hours that begin from `since` and before `until`."""
        query = """
            SELECT total(visits), total(wait_s), ifnull(max(logged_peak), 0) FROM hours
            WHERE machine = ? AND hour >= ? AND hour < ?
        """
        visits, wait_s, peak = self._db.execute(query, (machine, since / HOUR, until / HOUR)).fetchone()
        return QueueTotals(int(visits), wait_s, peak)

    def load(self, machine: str, since: float, until: float) -> Queue:
        """Return a queue that is exact from `since` to `until`."""
        first = int(since // HOUR)
        query = "SELECT steps FROM steps WHERE machine = ? AND hour BETWEEN ? AND ? ORDER BY hour"
        steps = np.frombuffer(
            b"".join(row[0] for row in self._db.execute(query, (machine, first, until // HOUR))), _STEP
        )
        times = np.concatenate([[first * HOUR - 1.0], steps["time"]])
        return Queue(times, np.concatenate([[_level_before(self._db, machine, first)], steps["level"]]))

    def peaks(self, machine: str, since: float, until: float, points: int) -> tuple[Floats, Floats]:
        """Thin a queue for a chart: the starts of about `points` periods, and the highest level in each."""
        if until - since <= _EXACT_UP_TO_S:
            edges = np.linspace(since, until, points + 1)
            return edges[:-1], self._as_judged(machine, since, until).peaks(edges)
        first = int(since // HOUR)
        last = int(until // HOUR)
        query = "SELECT hour, peak, level FROM hours WHERE machine = ? AND hour BETWEEN ? AND ? ORDER BY hour"
        hour, peak, level = (
            np.array(self._db.execute(query, (machine, first, last)).fetchall(), float).reshape(-1, 3).T
        )
        times = np.r_[first - 1, np.column_stack([hour + 0.25, hour + 0.5]).ravel()]
        outline = Queue(
            times, np.r_[_level_before(self._db, machine, first), np.column_stack([peak, level]).ravel()]
        )
        stride = int(np.ceil((last + 1 - first) / points))
        edges = np.arange(first, last + 1 + stride, stride, dtype=float)
        return edges[:-1] * HOUR, outline.peaks(edges)

    def _as_judged(self, machine: str, since: float, until: float) -> Queue:
        """Hold the queue where its rows end, as all that seems to pile up after that may be made already."""
        row = self._db.execute("SELECT judged FROM queues WHERE machine = ?", (machine,)).fetchone()
        until = min(until, row[0] or until) if row else until
        return self.load(machine, min(since, until), until).changes(-np.inf, until)

    def replace_hours(self, flows: dict[str, Flow], since: float, until: float) -> None:
        """Put `flows` in place of all that is stored between two whole hours."""
        first = int(since // HOUR)
        last = int(until // HOUR)
        self._db.executemany("INSERT OR IGNORE INTO queues VALUES (?, 0, 0, NULL)", zip(flows))
        for machine, current in self.current().items():
            for table in ("hours", "steps"):
                self._db.execute(
                    f"DELETE FROM {table} WHERE machine = ? AND hour >= ? AND hour < ?",
                    (machine, first, last),
                )
            if machine in flows:
                _insert(self._db, machine, flows[machine], first, last)
            elif (current.level or current.at < self._state.clock) and _level_before(
                self._db, machine, first
            ):
                self._db.execute("INSERT INTO hours VALUES (?, ?, 0, 0, 0, 0, 0)", (machine, first))
                self._db.execute(
                    "INSERT INTO steps VALUES (?, ?, ?)", (machine, first, _packed([since], [0]).tobytes())
                )

    def first_time(self, machine: str) -> float:
        """Return the start of a machine's first hour, or infinity."""
        (hour,) = self._db.execute("SELECT min(hour) FROM hours WHERE machine = ?", (machine,)).fetchone()
        return np.inf if hour is None else float(hour * HOUR)

    def forget(self, machine: str) -> None:
        """Delete all that was worked out for a machine."""
        for table in ("hours", "steps", "queues"):
            self._db.execute(f"DELETE FROM {table} WHERE machine = ?", (machine,))


def _level_before(db: Db, machine: str, hour: int) -> float:
    query = "SELECT level FROM hours WHERE machine = ? AND hour < ? ORDER BY hour DESC LIMIT 1"
    return float((db.execute(query, (machine, hour)).fetchone() or (0,))[0])


def _packed(times: Floats | list[float], levels: Floats | list[float]) -> np.ndarray:
    steps = np.empty(len(times), _STEP)
    steps["time"] = times
    steps["level"] = levels
    return steps


def _insert(db: Db, machine: str, flow: Flow, first: int, last: int) -> None:
    """Store the steps and the summary of each hour from `first` to `last` in which anything happened."""
    edges = np.arange(first, last + 1.0) * HOUR
    visits = flow.visits
    steps = _packed(flow.queue.times, flow.queue.levels)
    opening = float(flow.queue.at(edges[0] - 1e-3))
    if opening != _level_before(db, machine, first):  # the hours before were worked out on other routes
        steps = np.insert(steps, np.searchsorted(steps["time"], edges[0]), (edges[0], opening))
    stepped = np.searchsorted(steps["time"], edges)
    started = np.searchsorted(visits.start, edges)
    logged = np.searchsorted(flow.logged.times, edges)
    closing = np.r_[0.0, steps["level"]][stepped[1:]]
    summaries = (
        np.arange(first, last),
        np.diff(started),
        _by_hour(np.add, visits.start - visits.arrival, started),
        _by_hour(np.maximum, flow.logged.levels, logged),
        np.maximum(_by_hour(np.maximum, steps["level"], stepped), closing),
        closing,
    )
    eventful = np.diff(stepped + started + logged) > 0
    rows = zip(repeat(machine), *(column[eventful].tolist() for column in summaries))
    db.executemany("INSERT INTO hours VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    packed = (
        (machine, first + hour, steps[stepped[hour] : stepped[hour + 1]].tobytes())
        for hour in np.flatnonzero(np.diff(stepped)).tolist()
    )
    db.executemany("INSERT INTO steps VALUES (?, ?, ?)", packed)


def _by_hour(reduction: np.ufunc, values: Floats, bounds: Ints) -> Floats:
    """Return the sum or the maximum of the values between each two bounds, or 0 where there are none."""
    reduced = np.zeros(len(bounds) - 1)
    filled = np.diff(bounds) > 0
    reduced[filled] = reduction.reduceat(values[: bounds[-1]], bounds[:-1][filled])
    return reduced
