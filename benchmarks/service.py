"""How fast, and how steadily, a real `queuewatch serve` runs.

    python benchmarks/service.py [--events 8000000]

Replays the door line at three times its pace, a week at a time, in posts of 1,000 rows. Along the way it
notes the service's memory. Then it times scrapes during a mining run, the API on all that history, and a
restart. Reading the memory needs Linux.
"""

import argparse
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import pandas as pd

from simulator.plant.doors import as_tables, door_log

POST_ROWS = 1000
MINE_EVERY = 8  # weeks; left alone, the service would wait for the end of such a backlog
PACE = 3  # which makes 3.5 million events a year
SETTINGS = 'timezone = "UTC"\nserver.listen = "127.0.0.1:{port}"\nalerts.since = "2000-01-01T00:00"\n'


def weeks(events: int) -> Iterator[tuple[bytes, list[bytes], int]]:
    """Yield each week's products, its posts of rows, and the number of those rows."""
    rows, products = as_tables(door_log(days=5 * PACE))
    count = -(-events // len(rows))
    monday = pd.Timestamp(date.today() - timedelta(days=date.today().weekday(), weeks=count))
    rows = rows.assign(start=squeezed(rows["start"]), end=squeezed(rows["end"]))
    for week in range(count):
        begin, tag = monday + pd.Timedelta(weeks=week), f"-{week}"
        moved = rows.assign(
            product=rows["product"] + tag, start=begin + rows["start"], end=begin + rows["end"]
        )
        head, *lines = moved.to_csv(index=False).encode().splitlines(keepends=True)
        posts = [
            head + b"".join(lines[first : first + POST_ROWS]) for first in range(0, len(lines), POST_ROWS)
        ]
        listed = products.assign(product=products["product"] + tag, batch=products["batch"].astype(str) + tag)
        yield listed.to_csv(index=False).encode(), posts, len(rows)


def squeezed(times: pd.Series) -> pd.Series:
    """Turn the line's twelve-hour days into the time since Monday in a plant that is `PACE` times as fast."""
    days = times.dt.normalize()
    seconds = np.busday_count(days.min().date(), days.to_numpy("datetime64[D]")) * 12 * 3600
    day, second = np.divmod((seconds + (times - days).dt.total_seconds() - 7 * 3600) // PACE, 12 * 3600)
    return pd.to_timedelta(day * 86400 + second + 7 * 3600, unit="s")


@contextmanager
def served(config: Path, client: httpx.Client) -> Iterator[float]:
    """Yield the seconds until the service was ready."""
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "daemon", "serve", "--config", config], stderr=subprocess.DEVNULL
    ) as process:
        try:
            while process.poll() is None and not is_ready(client):
                time.sleep(0.02)
            yield time.perf_counter() - began
        finally:
            process.kill()


def is_ready(client: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return client.get("/-/ready").is_success
    return False


def metric(client: httpx.Client, name: str) -> float:
    return next(
        float(line.split()[1]) for line in client.get("/metrics").text.splitlines() if line.startswith(name)
    )


def timed(client: httpx.Client, path: str, body: bytes | None = None) -> float:
    began = time.perf_counter()
    client.request("GET" if body is None else "POST", path, content=body).raise_for_status()
    return time.perf_counter() - began


def replay(client: httpx.Client, events: int) -> None:
    took, sent, memory, cpu_s = [], 0, [], metric(client, "process_cpu_seconds_total")
    for products, posts, rows in weeks(events):
        listing_s = timed(client, "/api/v1/products", products)
        took.append([listing_s, *(timed(client, "/api/v1/events", post) for post in posts)])
        sent += rows
        if len(took) % MINE_EVERY == 0:
            timed(client, "/api/v1/mine", b"")
        memory.append(metric(client, "process_resident_memory_bytes") / 2**20)
    cpu_s, posts_s = metric(client, "process_cpu_seconds_total") - cpu_s, np.array(took)[:, 1:]
    print(
        f"{sent:,} events in {len(took)} weeks, with their products and a mining run every {MINE_EVERY} weeks"
    )
    print(
        f"  {sent / posts_s.sum():,.0f} events a second; {sent / np.sum(took):,.0f} counting the products too"
    )
    print(f"  {sent / cpu_s:,.0f} events a second of the service's processor time, all included")
    print(
        f"  a post: median {1000 * np.median(posts_s):.0f} ms, p99 {1000 * np.quantile(posts_s, 0.99):.0f} ms"
    )
    eighths = [f"{part.max():.0f}" for part in np.array_split(memory, min(8, len(memory)))]
    print(f"  most memory in each eighth of the replay, MB: {', '.join(eighths)}")


def scrape_while_mining(client: httpx.Client) -> None:
    mining, took = threading.Thread(target=timed, args=(client, "/api/v1/mine", b"")), []
    mining.start()
    while mining.is_alive():
        took.append(1000 * timed(client, "/metrics"))
        time.sleep(0.05)
    run = client.get("/api/v1/status").json()["last_mining"]
    print(f"mining: {run['took_s']} s, {run['error'] or str(run['findings']) + ' findings'}")
    median, p99 = np.quantile(took, [0.5, 0.99])
    print(f"  {len(took)} scrapes meanwhile: median {median:.0f} ms, p99 {p99:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--events", type=int, default=8_000_000)
    events = parser.parse_args().events
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=None, trust_env=False)
    with TemporaryDirectory() as folder, client:
        config = Path(folder, "plant.toml")
        config.write_text(SETTINGS.format(port=port))
        with served(config, client):
            replay(client, events)
            scrape_while_mining(client)
            for path in ("machines", "queue?machine=milling&since=2000-01-01"):
                print(f"GET {path}: {1000 * min(timed(client, f'/api/v1/{path}') for _ in range(3)):.0f} ms")
        with served(config, client) as ready_s:
            stored, size = (
                client.get("/api/v1/status").json()["events"],
                Path(folder, "data/queuewatch.db").stat().st_size,
            )
            print(f"ready {ready_s:.1f} s after a kill, with {stored:,} events in {size / 2**20:,.0f} MB")
    print(f"load average {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
