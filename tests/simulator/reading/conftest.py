from datetime import UTC, datetime
from math import isnan

import pytest

from simulator.reading import ReadOptions, read_log

HEADER = "product,machine,start,end\n"


@pytest.fixture
def write(tmp_path):
    def write(content, name="log.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(write):
    """Reads text as a log. `@` stands for a day, so that `@08:00` is a time."""

    def read(text, products=None, header=HEADER, **options):
        log = write((header + text).replace("@", "2025-04-30 "))
        return read_log(log, products and write(products, "products.csv"), ReadOptions(**options))

    return read


@pytest.fixture
def trace():
    """Lists a log's rows as text, with times in UTC."""

    def trace(log, form="%H:%M"):
        def clock(time):
            return "-" if isnan(time) else datetime.fromtimestamp(time, UTC).strftime(form)

        times = [log.start, log.end] if log.arrival is None else [log.arrival, log.start, log.end]
        return [
            " ".join([log.products.ids[product], log.machines[machine], *map(clock, row)])
            for product, machine, *row in zip(log.product, log.machine, *times, strict=True)
        ]

    return trace
