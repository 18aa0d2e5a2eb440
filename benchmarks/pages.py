"""Time every page of the service, and weigh the report, on a long history of the door line.

    python benchmarks/pages.py [--days 520] [--runs 9] [--folder DIR]

520 working days are two years. Loading them takes some minutes; with --folder the store is kept for
the next run. A time is a whole request on loopback, and the first for each page is shown apart.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date
from pathlib import Path

import httpx

from daemon.server.running import listen, serving
from daemon.settings import parse_settings
from simulator.plant.doors import DOORS_A_DAY, as_table, as_tables, door_log, door_products

ROWS_A_POST = 200_000


def write_history(folder: Path, days: int) -> None:
    rows, products = as_tables(door_log(days, first_day=date(2024, 1, 1)))
    rows.to_csv(folder / "log.csv", index=False)
    products.to_csv(folder / "products.csv", index=False)


def load(client: httpx.Client, folder: Path) -> None:
    for path, name in (("products", "products.csv"), ("events", "log.csv")):
        header, *lines = (folder / name).read_bytes().splitlines(keepends=True)
        for first in range(0, len(lines), ROWS_A_POST):
            body = b"".join([header, *lines[first : first + ROWS_A_POST]])
            client.post(f"/api/v1/{path}", content=body).raise_for_status()
    client.post("/api/v1/mine").raise_for_status()
    plan = as_table(door_products(DOORS_A_DAY, first_number=10**8)).to_csv(index=False)
    for path, content in (("plan", plan), ("forecast", ""), ("resequence", "")):
        client.post(f"/api/v1/{path}", content=content).raise_for_status()


def peaks_drawn(page: str) -> list[float]:
    charts = map(json.loads, re.findall(r"data-chart='([^']*)'", page))
    return [max(chart["peaks"]) for chart in charts if chart["kind"] == "queue"]


def time_pages(client: httpx.Client, runs: int) -> None:
    surges, machines = (client.get(f"/api/v1/{name}").json()[name] for name in ("surges", "machines"))
    busiest = statistics.mode(surge["machine"] for surge in surges)
    print(f"{client.get('/api/v1/status').json()['events']:,} rows and {len(surges):,} surges")
    spans = [f"/machine?name={busiest}&last={span}" for span in ("week", "year", "all")]
    orders = ["/orders", "/orders?find=D1234", "/order?name=D1234"]
    surge = f"/surges/{surges[-1]['id']}"
    for path in ["/", "/overview", *orders, *spans, surge, "/findings", "/plan", "/status"]:
        took_ms = []
        for _ in range(1 + runs):
            begun = time.perf_counter()
            client.get(path).raise_for_status()
            took_ms.append(1000 * (time.perf_counter() - begun))
        print(f"{path:36} first {took_ms[0]:4.0f} ms, median {statistics.median(took_ms[1:]):4.0f} ms")
    for one in machines:
        (drawn,) = peaks_drawn(client.get("/machine", params={"name": one["machine"], "last": "all"}).text)
        print(f"{one['machine']}: peak {one['peak_queue']:g} in the log, {drawn:g} in the chart")


def weigh_report(folder: Path) -> None:
    words = ["analyze", "log.csv", "--products", "products.csv", "--report", "report.html", "--json", "-"]
    done = subprocess.run(
        [sys.executable, "-m", "daemon", *words], cwd=folder, check=True, capture_output=True
    )
    peaks = [one["peak_queue"] for one in json.loads(done.stdout)["machines"] if one["peak_queue"]]
    report = folder / "report.html"
    kept = sorted(peaks) == sorted(peaks_drawn(report.read_text("utf-8")))
    print(f"report: {report.stat().st_size / 1e6:.2f} MB, peaks {'kept' if kept else 'LOST'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=520)
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--folder", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        folder.mkdir(exist_ok=True)
        if is_new := not (folder / "data").exists():
            write_history(folder, arguments.days)
        listener = listen("127.0.0.1", 0)
        server = {"listen": f"127.0.0.1:{listener.getsockname()[1]}"}
        settings = parse_settings({"timezone": "UTC", "server": server}, folder)
        with (
            serving(settings, listener),
            httpx.Client(base_url=settings.server.url, timeout=None, trust_env=False) as client,
        ):
            if is_new:
                load(client, folder)
            time_pages(client, arguments.runs)
        weigh_report(folder)


if __name__ == "__main__":
    main()
