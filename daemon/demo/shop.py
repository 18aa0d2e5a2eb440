"""The story of a job shop: what waits where, which orders will be late, and what would help most."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from daemon.demo.stage import Answer, Stage, Tell, monday_before, staged
from simulator.plant.valves import valve_rows
from simulator.replay import Job, replay
from simulator.units import DAY, HOUR, WEEK
from simulator.wording import counted, figure

_HISTORY_WEEKS = 16
_LIVE_S = 2 * DAY + 13 * HOUR


@contextmanager
def running_demo(tell: Tell) -> Iterator["ShopStory"]:
    """Start a service for the valve shop, and yield its story."""
    tell("A valve shop with six work centres. Its log shows only finished work, and no routes.", "bold")
    monday = monday_before(_HISTORY_WEEKS + 1)
    live_from = pd.Timestamp(monday, tz="UTC").timestamp() + _HISTORY_WEEKS * WEEK
    with staged(tell, live_from, live_from + _LIVE_S) as stage:
        yield ShopStory(stage, valve_rows(_HISTORY_WEEKS + 4, monday), live_from)


class ShopStory:
    """Feeds the valve shop to a service, and tells what that finds."""

    def __init__(self, stage: Stage, rows: pd.DataFrame, live_from: float) -> None:
        self.url = stage.url
        self._tell = stage.tell
        self._stage = stage
        self._rows = rows
        self._live_from = live_from
        self._sent = 0

    def play(self) -> Answer:
        """Load the history, then run the shop live. Return what `analyze` would, and the forecast."""
        self._tell(f"\nThe service is up at {self.url}. First it gets {_HISTORY_WEEKS} weeks of the log.", "")
        self._feed(self._live_from)
        found = self._stage.post("mine")
        self._tell(f"\nThe constraint is {self._stage.get('overview')['constraint']}.", "")
        for one in (*found["findings"], *found["slowdowns"]):
            self._tell(one["sentence"], "bold")
        self._tell("\nNow the shop runs live until Wednesday.", "")
        replay(self._live_from, self._live_from + _LIVE_S, [Job(HOUR, self._feed)])
        forecast = self._stage.post("forecast")
        result = self._stage.result(self._sent, self._rows["order"][: self._sent].nunique())
        self._tell_state(result["machines"], forecast)
        return result | {"forecast": forecast}

    def _feed(self, now: float) -> None:
        sent = self._sent
        self._sent = int((self._rows["end"] <= pd.Timestamp(now, unit="s")).sum())
        if self._sent > sent:
            self._stage.post("events", self._rows[sent : self._sent])

    def _tell_state(self, machines: list[Answer], forecast: Answer) -> None:
        self._tell("\nWaiting now", "bold")
        for one in machines:
            self._tell(
                f"{one['machine']:>12}  {'not known' if one['queue'] is None else figure(one['queue'])}", ""
            )
        orders = counted(forecast["underway"], "order")
        self._tell(f"\nOf {orders} in the shop, about {forecast['late_products']:.0f} will be late.", "bold")
        self._tell("\nWhat would help most", "bold")
        for place, remedy in enumerate(forecast["advice"]["remedies"], 1):
            self._tell(f"{place}. {remedy['sentence']}", "")
