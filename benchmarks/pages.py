"""Time every page and API call of the service on one plant, from the first upload on.

    python benchmarks/pages.py doors [--days 100]      the door line
    python benchmarks/pages.py valves [--days 100]     the valve shop
    python benchmarks/pages.py LOG [--products FILE]   any log

The log is loaded through the start page, but for its last rows, which are then posted as a live source
would. The plan repeats the latest day's products under new ids. With --folder the store is kept, and the
next run times only what follows the loading.

Requests go through the whole web application, without a socket. The periodic jobs do not run, so that each
request is timed alone. Processor time includes that of the child processes, except on Windows.
"""

import argparse
import json
import os
import re
import statistics
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlencode

import pandas as pd

from daemon.settings import parse_settings
from daemon.spreadsheet import csv_file
from simulator.plant.doors import as_tables, door_log
from simulator.plant.valves import valve_rows
from simulator.reading import ReadOptions, read_log, read_table
from simulator.units import DAY
from simulator.wording import moment

FIRST_DAY = date(2024, 1, 1)
LIVE_POSTS, ROWS_A_POST = 5, 50
SMALLEST_PLAN = 15  # products
SETTINGS = {"timezone": "UTC", "limits": {"body_mb": 1000}}


def processor_s() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


class Timer:
    """Sends requests, and prints a line for each: the first answer's time, and the medians of the later."""

    def __init__(self, client: Any, runs: int) -> None:
        self.client, self.runs = client, runs
        print(f"{'ms':52}{'first':>9}{'median':>9}{'processor':>11}")

    def each(self, method: str, path: str, bodies: list[bytes | None]) -> None:
        took_ms, processor_ms = [], []
        for body in bodies:
            began, used = time.perf_counter(), processor_s()
            answer = self.client.request(method, path, content=body)
            took_ms.append(1000 * (time.perf_counter() - began))
            processor_ms.append(1000 * (processor_s() - used))
        median, processor = (statistics.median(one[1:] or one) for one in (took_ms, processor_ms))
        fault = "" if answer.is_success else f"  {answer.status_code} {answer.text[:100]}"
        print(
            f"{method:5}{path[:46]:47}{took_ms[0]:9,.0f}{median:9,.0f}{processor:11,.0f}{fault}", flush=True
        )

    def once(self, method: str, path: str, body: bytes | None = None) -> None:
        self.each(method, path, [body])

    def repeated(self, method: str, path: str, body: bytes | None = None) -> None:
        self.each(method, path, [body] * (1 + self.runs))

    def answer(self, path: str) -> Any:
        return self.client.get(f"/api/v1/{path}").raise_for_status().json()


@contextmanager
def client_of_a_service(folder: Path) -> Iterator[Any]:
    # Imported here, as each child process of the service loads this file and would be timed for these.
    from fastapi.testclient import TestClient

    from daemon.server.app import make_app
    from daemon.service.core import Service

    service = Service(parse_settings(SETTINGS, folder))
    with closing(service), TestClient(make_app(service), base_url="http://localhost") as client:
        yield client


def write_plant(plant: str, days: int, folder: Path) -> tuple[Path, Path | None]:
    """Write the log of one of the project's own plants. Return its path, and that of any products file."""
    log, products = folder / "log.csv", folder / "products.csv"
    if plant == "valves":
        valve_rows(days // 5, FIRST_DAY).to_csv(log, index=False)
        return log, None
    for path, table in zip((log, products), as_tables(door_log(days, FIRST_DAY)), strict=True):
        table.to_csv(path, index=False)
    return log, products


def plan_from(log: Path, products: Path | None) -> bytes:
    """Return a plan like the latest day's products."""
    history = read_log(log, products).log
    days = (pd.Series(history.end).max() - pd.Series(history.end).min()) / DAY
    made = history.products
    count = max(int(len(made) / max(days, 1)), SMALLEST_PLAN)
    plan = made.attributes.assign(product="new " + made.ids)
    if made.batch is not None:
        plan["batch"] = "new " + pd.Index(made.batch).astype("str")
    return plan.tail(count).to_csv(index=False, float_format="%.15g").encode()


def time_loading(timer: Timer, log: Path, products: Path | None) -> None:
    rows = read_table(log, ReadOptions()).data
    live_from = len(rows) - LIVE_POSTS * ROWS_A_POST
    timer.once("PUT", "/start/files/events?name=log.csv", csv_file(rows[:live_from]))
    if products:
        timer.once("PUT", f"/start/files/products?name={products.name}", products.read_bytes())
    timer.repeated("GET", "/start")
    timer.once("POST", "/start/choices", b'{"then": "load"}')
    posts = [csv_file(rows.slice(first, ROWS_A_POST)) for first in range(live_from, len(rows), ROWS_A_POST)]
    timer.each("POST", "/api/v1/events", [*posts])


def time_planning(timer: Timer, plan: bytes) -> None:
    timer.repeated("POST", "/api/v1/plan", plan)
    timer.once("POST", "/api/v1/forecast")


def time_reading(timer: Timer) -> None:
    """Time what is answered from the store, for the machine with most waiting and the oldest open order."""
    machine = max(timer.answer("machines")["machines"], key=lambda one: one["wait_s"])["machine"]
    products = timer.answer("forecast")["products"]
    order = max(products, key=lambda one: one["there_s"] or 0)["product"]
    surges = [f"/surges/{one['id']}" for one in timer.answer("surges")["surges"][-1:]]
    pages = ["/", "/overview", "/findings", "/plan", "/status", "/orders", *surges]
    pages += [f"/orders?{urlencode({'find': order})}", f"/order?{urlencode({'name': order})}"]
    pages += [f"/machine?{urlencode({'name': machine, 'last': span})}" for span in ("week", "all")]
    calls = ["/status", "/machines", "/overview", "/findings", "/rules", "/model", "/surges", *surges]
    calls += ["/flags", "/forecast", "/journal", "/rejections.csv"]
    calls += [f"/queue?{urlencode({'machine': machine, 'since': '2000-01-01'})}"]
    for path in [*pages, "/metrics", *(f"/api/v1{call}" for call in calls)]:
        timer.repeated("GET", path)
    check_peaks(timer, machine)


def check_peaks(timer: Timer, machine: str) -> None:
    """Show that thinning a long queue for its chart has kept its peak. Presumed waits may add to it."""
    page = timer.client.get("/machine", params={"name": machine, "last": "all"}).text
    charts = map(json.loads, re.findall(r"data-chart='([^']*)'", page))
    (drawn,) = (max(chart["peaks"]) for chart in charts if chart["kind"] == "queue")
    (logged,) = (
        one["peak_queue"] for one in timer.answer("machines")["machines"] if one["machine"] == machine
    )
    print(f"     the peak at {machine}: {logged:g} in the log, {drawn:g} in the chart")


def time_long_work(timer: Timer) -> None:
    overview, found = timer.answer("overview"), timer.answer("findings")
    for finding in [*found["findings"], *found["slowdowns"]][:1]:
        timer.repeated("PUT", f"/api/v1/verdicts/{finding['id']}", b'{"verdict": "accepted"}')
    middle = statistics.mean(pd.Timestamp(overview[edge]).timestamp() for edge in ("since", "until"))
    timer.once("GET", f"/api/v1/compare?at={moment(middle, 'UTC').date()}")
    timer.once("GET", "/api/v1/export.xlsx")
    for work in ("resequence", "advice", "mine"):
        timer.once("POST", f"/api/v1/{work}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("plant", nargs="?", default="doors", help="doors, valves, or a log")
    parser.add_argument("--products", type=Path, help="the products file of that log")
    parser.add_argument("--days", type=int, default=100, help="working days of doors or valves")
    parser.add_argument("--runs", type=int, default=5, help="of each quick request, after the first")
    parser.add_argument("--quick", action="store_true", help="leave out the work that takes seconds")
    parser.add_argument("--folder", type=Path, help="keep the store here")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = given.folder or Path(scratch)
        folder.mkdir(exist_ok=True)
        plan = folder / "plan.csv"
        with client_of_a_service(folder) as client:
            timer = Timer(client, given.runs)
            if not plan.exists():
                is_ours = given.plant in ("doors", "valves")
                files = (
                    write_plant(given.plant, given.days, folder) if is_ours else (given.plant, given.products)
                )
                time_loading(timer, Path(files[0]), files[1])
                plan.write_bytes(plan_from(*files))
            time_planning(timer, plan.read_bytes())
            time_reading(timer)
            if not given.quick:
                time_long_work(timer)
            status = timer.answer("status")
    print(f"{status['events']:,} rows; load average {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
