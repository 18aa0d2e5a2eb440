"""The demo: SimPy plays a door factory that posts its rows and plans to the real service."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from time import time as wall_clock

import httpx
import numpy as np
import pandas as pd

from daemon.alerts import outbox
from daemon.documents import Document
from daemon.service.core import Service
from daemon.settings import parse_settings
from daemon.settings.sections import PORT
from daemon.web.server import listen, serving
from simulator.errors import InputError
from simulator.history import History
from simulator.log import Log
from simulator.plant.doors import SHIFTS, as_tables, door_log
from simulator.replay import Job, replay
from simulator.units import DAY, HOUR, WEEK
from simulator.wording import counted, moment

_HOST = "127.0.0.1"
_HISTORY_WEEKS, _LIVE_DAYS = 3, 2
_MARKS = {
    "surge.started": ("Surge", "red"),
    "finding.new": ("Finding", "bold"),
    "batch.flagged": ("Flag", "yellow"),
}

Tell = Callable[[str, str], None]  # a text, and its style


@contextmanager
def running_demo(tell: Tell) -> Iterator["Story"]:
    tell("A door factory with five machines. Three kinds of door jam it, and nobody knows which.", "bold")
    today = date.today()
    monday = today - timedelta(days=today.weekday(), weeks=_HISTORY_WEEKS + 1)
    log = door_log(5 * _HISTORY_WEEKS + _LIVE_DAYS + 2, monday)
    begin = datetime(monday.year, monday.month, monday.day, tzinfo=UTC).timestamp()
    live_from = float(log.end[log.end < begin + _HISTORY_WEEKS * WEEK].max())
    end = _worst_moment(log, begin + _HISTORY_WEEKS * WEEK + (_LIVE_DAYS - 1) * DAY)
    behind_s = wall_clock() - end  # the service's clock is set back, so that the story ends in its present
    try:
        listener = listen(_HOST, PORT)
    except InputError:
        listener = listen(_HOST, 0)
    document = {
        "timezone": "UTC",
        "calendar": {"shifts": SHIFTS},
        "server": {"listen": f"{_HOST}:{listener.getsockname()[1]}"},
        "alerts": {"since": moment(live_from, "UTC")},
    }
    with (
        TemporaryDirectory(prefix="queuewatch-demo-") as folder,
        serving(parse_settings(document, Path(folder)), listener, lambda: wall_clock() - behind_s) as service,
        httpx.Client(
            base_url=f"{service.settings.server.url}/api/v1", timeout=None, trust_env=False
        ) as client,
    ):
        yield Story(service, client, log, begin, end, tell)


def _worst_moment(log: Log, day: float) -> float:
    """Stop at the day's longest queue, so that there is something to look at."""
    queues = [one.queue.changes(day, day + DAY) for one in History(log).machines.values()]
    longest = max(queues, key=lambda queue: queue.peak)
    return float(longest.times[longest.levels.argmax()])


class Story:
    def __init__(
        self, service: Service, client: httpx.Client, log: Log, begin: float, end: float, tell: Tell
    ) -> None:
        self.url = service.settings.server.url
        self._service, self._client, self._log, self._begin, self._tell = service, client, log, begin, tell
        self._rows, self._products = as_tables(log)
        self._sent, self._end = 0, end
        self._told: set[str] = set()
        self._batches: list[Document] = []

    def play(self) -> Document:
        """Load some weeks of history, then run the plant live. Return what `analyze` and `flag` would."""
        live = self._begin + _HISTORY_WEEKS * WEEK
        self._tell(f"\nThe service is up at {self.url}. First it gets {_HISTORY_WEEKS} weeks of the log.", "")
        replay(self._begin, live, [Job(WEEK, self._load_week)])
        self._tell("Mining ...\n", "")
        self._mine()
        self._tell("\nNow the plant runs live, and gets a plan for each day.", "")
        self._plan(live)
        jobs = [Job(HOUR / 4, self._feed), Job(DAY, self._plan)]
        replay(live, self._end, jobs)
        return self._result()

    def _load_week(self, now: float) -> None:
        self._post("products", self._products[self._begun_by(now - WEEK) : self._begun_by(now)])
        self._feed(now)
        surges = counted(len(self._get("surges")), "surge")
        self._tell(f"  {counted(self._sent, 'row')} so far, with {surges}", "dim")

    def _feed(self, now: float) -> None:
        sent, self._sent = self._sent, int(np.searchsorted(self._log.end, now, "right"))
        if self._sent > sent:
            self._post("events", self._rows[sent : self._sent])
            self._tell_news()

    def _mine(self) -> None:
        self._client.post("mine").raise_for_status()
        self._tell_news()

    def _plan(self, now: float) -> None:
        plan = self._products[self._begun_by(now) : self._begun_by(now + DAY)]
        self._tell(f"\nAt {moment(now, 'UTC'):%a %H:%M} a plan of {counted(len(plan), 'door')} comes in.", "")
        self._batches = self._post("plan", plan)["batches"]
        self._tell_news()

    def _begun_by(self, time: float) -> int:
        """Count the products up to the end of the last batch that begins before `time`."""
        batch, begun = self._products["batch"], self._log.product[self._log.start < time]
        return int(np.flatnonzero(batch == batch[begun.max()])[-1]) + 1 if len(begun) else 0

    def _tell_news(self) -> None:
        with self._service.reading() as db:
            alerts = outbox.alerts(db, limit=100)[::-1]
        for alert in alerts:
            if alert.id not in self._told and alert.type in _MARKS:
                mark, style = _MARKS[alert.type]
                self._told.add(alert.id)
                self._tell(f"{mark:>9}  {alert.data['summary']}", style)

    def _result(self) -> Document:
        result = {name: self._get(name) for name in ("machines", "surges", "findings")}
        flagged = sum(batch["flagged"] for batch in self._batches)
        self._tell(
            f"\n{counted(len(result['surges']), 'surge')}, {counted(len(result['findings']), 'finding')}, "
            f"and {flagged} of the last plan's {counted(len(self._batches), 'batch')} flagged.",
            "bold",
        )
        products = len(np.unique(self._log.product[: self._sent]))
        rows = {"read": self._sent, "rejected": self._client.get("status").json()["sources"][0]["rejected"]}
        return {"rows": rows, "products": products, **result, "batches": self._batches}

    def _post(self, path: str, table: pd.DataFrame) -> Document:
        answer: Document = (
            self._client.post(path, content=table.to_csv(index=False)).raise_for_status().json()
        )
        return answer

    def _get(self, name: str) -> list[Document]:
        return list(self._client.get(name).raise_for_status().json()[name])
