"""The story of a door line: what jams it, and which batches of tomorrow's plan will."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from daemon.demo.stage import Answer, Stage, Tell, monday_before, staged
from simulator.history import History
from simulator.log import Log
from simulator.plant.doors import SHIFTS, as_tables, door_log
from simulator.replay import Job, replay
from simulator.units import DAY, HOUR, WEEK
from simulator.wording import counted, moment

_HISTORY_WEEKS = 3
_LIVE_DAYS = 2


@contextmanager
def running_demo(tell: Tell) -> Iterator["DoorStory"]:
    """Start a service for the door line, and yield its story."""
    tell("A door factory with five machines. Three kinds of door jam it, and nobody knows which.", "bold")
    monday = monday_before(_HISTORY_WEEKS + 1)
    log = door_log(5 * _HISTORY_WEEKS + _LIVE_DAYS + 2, monday)
    begin = pd.Timestamp(monday, tz="UTC").timestamp()
    live_from = float(log.end[log.end < begin + _HISTORY_WEEKS * WEEK].max())
    end = _worst_moment(log, begin + _HISTORY_WEEKS * WEEK + (_LIVE_DAYS - 1) * DAY)
    with staged(tell, live_from, end, SHIFTS) as stage:
        yield DoorStory(stage, log, begin, end)


def _worst_moment(log: Log, day: float) -> float:
    """Stop at the day's longest queue, so that there is something to look at."""
    queues = [one.queue.changes(day, day + DAY) for one in History(log).machines.values()]
    longest = max(queues, key=lambda queue: queue.peak)
    return float(longest.times[longest.levels.argmax()])


class DoorStory:
    """Feeds the door line to a service, and tells what that finds."""

    def __init__(self, stage: Stage, log: Log, begin: float, end: float) -> None:
        self.url = stage.url
        self._tell = stage.tell
        self._post = stage.post
        self._stage = stage
        self._log = log
        self._begin = begin
        self._rows, self._products = as_tables(log)
        self._sent = 0
        self._end = end
        self._batches: list[Answer] = []

    def play(self) -> Answer:
        """Load some weeks of history, then run the plant live. Return what `analyze` and `flag` would."""
        live = self._begin + _HISTORY_WEEKS * WEEK
        self._tell(f"\nThe service is up at {self.url}. First it gets {_HISTORY_WEEKS} weeks of the log.", "")
        replay(self._begin, live, [Job(WEEK, self._load_week)])
        self._tell("Mining ...\n", "")
        self._post("mine")
        self._tell("\nNow the plant runs live, and gets a plan for each day.", "")
        self._plan(live)
        jobs = [Job(HOUR / 4, self._feed), Job(DAY, self._plan)]
        replay(live, self._end, jobs)
        return self._result()

    def _load_week(self, now: float) -> None:
        self._post("products", self._products[self._begun_by(now - WEEK) : self._begun_by(now)])
        self._feed(now)
        surges = counted(len(self._stage.get("surges")["surges"]), "surge")
        self._tell(f"  {counted(self._sent, 'row')} so far, with {surges}", "dim")

    def _feed(self, now: float) -> None:
        sent = self._sent
        self._sent = int(np.searchsorted(self._log.end, now, "right"))
        if self._sent > sent:
            self._post("events", self._rows[sent : self._sent])

    def _plan(self, now: float) -> None:
        plan = self._products[self._begun_by(now) : self._begun_by(now + DAY)]
        self._tell(f"\nAt {moment(now, 'UTC'):%a %H:%M} a plan of {counted(len(plan), 'door')} comes in.", "")
        self._batches = self._post("plan", plan)["batches"]

    def _begun_by(self, time: float) -> int:
        """Count the products up to the end of the last batch that begins before `time`."""
        batch = self._products["batch"]
        begun = self._log.product[self._log.start < time]
        return int(np.flatnonzero(batch == batch[begun.max()])[-1]) + 1 if len(begun) else 0

    def _result(self) -> Answer:
        result = self._stage.result(self._sent, len(np.unique(self._log.product[: self._sent])))
        flagged = sum(batch["flagged"] for batch in self._batches)
        self._tell(
            f"\n{counted(len(result['surges']), 'surge')}, {counted(len(result['findings']), 'finding')}, "
            f"and {flagged} of the last plan's {counted(len(self._batches), 'batch')} flagged.",
            "bold",
        )
        return result | {"batches": self._batches}
