"""A service in a temporary folder, and the calls that a story makes to it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from time import time as wall_clock
from typing import Any

import httpx
import pandas as pd

from daemon.server.running import listen, serving
from daemon.service.core import Service
from daemon.settings import parse_settings
from daemon.settings.sections import PORT
from simulator.errors import InputError
from simulator.wording import moment

_HOST = "127.0.0.1"
_MARKS = {
    "surge.started": ("Surge", "red"),
    "finding.new": ("Finding", "bold"),
    "batch.flagged": ("Flag", "yellow"),
    "order.late": ("Late", "yellow"),
}

Answer = dict[str, Any]  # of the API, as any client gets it
Tell = Callable[[str, str], None]  # a text, and its style


def monday_before(weeks: int) -> date:
    """Return the Monday so many weeks before this week's."""
    today = date.today()
    return today - timedelta(days=today.weekday(), weeks=weeks)


@contextmanager
def staged(tell: Tell, live_from: float, end: float, shifts: Sequence[str] = ()) -> Iterator["Stage"]:
    """Run the service with its clock set back, so that a story ends in its present at `end`."""
    behind_s = wall_clock() - end
    try:
        listener = listen(_HOST, PORT)
    except InputError:
        listener = listen(_HOST, 0)
    document = {
        "timezone": "UTC",
        "calendar": {"shifts": shifts},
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
        yield Stage(service, client, tell)


class Stage:
    """A running service, as a story talks to it."""

    def __init__(self, service: Service, client: httpx.Client, tell: Tell) -> None:
        self.url = service.settings.server.url
        self.tell = tell
        self._service = service
        self._client = client
        self._told: set[str] = set()

    def post(self, path: str, table: pd.DataFrame | None = None) -> Answer:
        """Send a table, and tell of the alerts that this raises."""
        body = "" if table is None else table.to_csv(index=False)
        answer: Answer = self._client.post(path, content=body).raise_for_status().json()
        self._tell_news()
        return answer

    def get(self, path: str) -> Answer:
        """Return the API's answer for a path."""
        answer: Answer = self._client.get(path).raise_for_status().json()
        return answer

    def result(self, rows: int, products: int) -> Answer:
        """Return what `analyze` would."""
        counts = {"read": rows, "rejected": self.get("status")["sources"][0]["rejected"]}
        found = {name: self.get(name)[name] for name in ("machines", "surges", "findings")}
        return {"rows": counts, "products": products, **found, "slowdowns": self.get("findings")["slowdowns"]}

    def _tell_news(self) -> None:
        with self._service.reading() as tx:
            alerts = tx.outbox.alerts(limit=100)[::-1]
        for alert in alerts:
            if alert.id not in self._told and alert.type in _MARKS:
                mark, style = _MARKS[alert.type]
                self._told.add(alert.id)
                self.tell(f"{mark:>9}  {alert.data['summary']}", style)
