from datetime import UTC, datetime

import pandas as pd
import pytest
from fastapi.testclient import TestClient

from daemon.server.app import make_app
from daemon.service.core import Service
from daemon.service.learning.mining import adopt, mine_history
from daemon.settings import parse_settings
from simulator.plant.doors import as_tables, door_log


class Rig:
    """A service without its threads, with a wall clock that the test sets."""

    def __init__(self, folder, settings):
        self.folder, self.now = folder, datetime(2026, 6, 1, tzinfo=UTC).timestamp()
        self.settings = {"timezone": "UTC", "alerts": {"since": "2026-01-01T00:00"}} | settings
        self._start()

    def _start(self):
        self.service = Service(parse_settings(self.settings, self.folder), now=lambda: self.now)
        self.client = TestClient(make_app(self.service), base_url="http://localhost")

    def restart(self, **changed):
        self.service.close()
        self.settings |= changed
        self._start()

    def post(self, path, rows=""):
        body = rows.to_csv(index=False) if isinstance(rows, pd.DataFrame) else rows
        answer = self.client.post(f"/api/v1/{path}", content=body)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def get(self, path, **query):
        answer = self.client.get(f"/api/v1/{path}", params=query)
        assert answer.status_code == 200, answer.text
        return answer.json().get(path, answer.json())

    def machine(self, name):
        return next(one for one in self.get("machines") if one["machine"] == name)

    def alerts(self, prefix=""):
        with self.service.reading() as tx:
            return [one for one in tx.outbox.alerts(10_000)[::-1] if one.type.startswith(prefix)]

    def mine(self):
        """As the service does, but without the wait for a child process."""
        mined = mine_history(self.service.store.path, self.service.settings)
        with self.service.store.writing() as tx:
            adopt(self.service.site, tx, mined)


@pytest.fixture
def make_rig(tmp_path_factory):
    rigs = []

    def make(**settings):
        rigs.append(Rig(tmp_path_factory.mktemp("service"), settings))
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.service.close()


@pytest.fixture(scope="session")
def door_tables():
    """The rows and the products of the door line, for twelve working days from Monday 2 March 2026."""
    return as_tables(door_log(days=12))
