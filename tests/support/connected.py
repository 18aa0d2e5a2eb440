"""A service that is connected to other systems, and the rows of a small jam to give it."""

import time
from contextlib import ExitStack
from datetime import UTC, datetime

import pyarrow as pa
import pytest

JAM_SETTINGS = {"detection": {"threshold": 10, "window": "30m"}}
_BEGAN = time.time() // 60 * 60 - 6 * 3600


def minute(number):
    return datetime.fromtimestamp(_BEGAN + 60 * number, UTC)


def jam(machine="press"):
    """Return (product, machine, arrival, start, end) of 30 products that pile up, and of their being made."""
    flowing = [(f"A{n}", machine, minute(n), minute(n), minute(n + 1)) for n in range(40)]
    waiting = [(f"B{n}", machine, minute(40 + n), None, None) for n in range(30)]
    made = [(*row[:3], minute(70 + n), minute(71 + n)) for n, row in enumerate(waiting)]
    later = [(f"C{n}", machine, minute(n), minute(n), minute(n + 1)) for n in range(100, 170)]
    return flowing + waiting, made + later


def post(service, rows):
    from simulator.reading import Table

    columns = [pa.array([cell and str(cell) for cell in one], pa.string()) for one in zip(*rows, strict=True)]
    data = pa.table(columns, ["product", "machine", "arrival", "start", "end"])
    service.feed().take("events", Table.from_arrow(data, "rows"))


def poll(service):
    """Run the first source's job once, and return the source's state with the number of stored events."""
    service.jobs[f"source {next(iter(service.sources))}"].run()
    with service.reading() as tx:
        status = service.status(tx).model_dump()
    return status["sources"][1] | {"events": status["events"]}


@pytest.fixture
def connect(tmp_path):
    """Makes a service whose jobs and hooks the test runs. Making another is a restart on the same store."""
    from daemon.service.core import Service
    from daemon.settings import parse_settings

    def make(source=None, hook=None, **more):
        stack.close()
        alerts = {"since": "2020-01-01T00:00:00", "hooks": [hook] if hook else []}
        document = {"timezone": "UTC", "sources": [source] if source else [], "alerts": alerts}
        service = Service(parse_settings(document | JAM_SETTINGS | more, tmp_path))
        for part in (service, *service.sources.values()):
            stack.callback(part.close)
        return service

    with ExitStack() as stack:
        yield make
