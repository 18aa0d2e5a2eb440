"""Time the whole default `analyze` beside a short script that does only the classic method.

    python benchmarks/analyze.py [EVENTS.csv PRODUCTS.csv]

Without files, a door line of 7.7 million rows is generated first, which takes about a minute. The
script uses pandas and pyfim, which must be installed. Each figure is the median of three whole processes.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

THRESHOLD, DAYS = 50, 1670


def script(events: str, products: str) -> None:
    """Surges from minute counts, the last 50 products before each, their itemsets, and PCS."""
    import fim
    import numpy as np
    import pandas as pd

    log = pd.read_csv(events, engine="pyarrow").sort_values("start", kind="stable")
    log["ready"] = log.groupby("product")["end"].shift()
    table = pd.read_csv(products, engine="pyarrow").set_index("product").drop(columns="batch")
    table = pd.get_dummies(table.apply(lambda one: pd.cut(one, 5) if one.dtype.kind in "if" else one))
    baseline = {item: np.packbits(column.to_numpy()) for item, column in table.items()}
    for machine, visits in log[log["ready"].notna()].groupby("machine"):
        came, went = (visits[name].dt.ceil("min").value_counts() for name in ("ready", "start"))
        growth = came.sub(went, fill_value=0).sort_index().rolling("1h").sum()
        surges = growth.index[(growth > THRESHOLD) & (growth.shift() <= THRESHOLD)]
        places = visits["start"].searchsorted(surges)[:, None] - 1 - np.arange(50)
        cases = table.loc[visits["product"].iloc[places.ravel()]]
        baskets = [cases.columns[row].tolist() for row in cases.to_numpy()]
        for items, share in fim.fpgrowth(baskets, supp=20, report="s") if baskets else ():
            usual = np.bitwise_count(np.bitwise_and.reduce([baseline[item] for item in items])).sum()
            if share >= 1.1 * usual / len(table):
                print(machine, items)


def generate(events: str, products: str) -> None:
    from simulator.plant.doors import as_tables, door_log

    for table, path in zip(as_tables(door_log(DAYS)), (events, products), strict=True):
        table.to_csv(path, index=False)


def cost(*words: str) -> tuple[float, float]:
    begun = time.perf_counter()
    child = subprocess.Popen([sys.executable, *words], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{' '.join(words)} failed")
    return time.perf_counter() - begun, usage.ru_maxrss / 1e6


def compare(events: str, products: str) -> None:
    jobs = {
        "analyze": [
            *f"-m daemon analyze --threshold {THRESHOLD} --json -".split(),
            events,
            "--products",
            products,
        ],
        "script": [__file__, "script", events, products],
    }
    runs = [{name: cost(*words) for name, words in jobs.items()} for _ in range(3)]
    for name in jobs:
        seconds, gigabytes = map(statistics.median, zip(*(run[name] for run in runs), strict=True))
        print(f"{name}: {seconds:.1f} s, {gigabytes:.2f} GB")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["script" | "generate" as part, events, products]:
            {"script": script, "generate": generate}[part](events, products)
        case [events, products]:
            compare(events, products)
        case []:
            with tempfile.TemporaryDirectory() as folder:
                files = [str(Path(folder, name)) for name in ("events.csv", "products.csv")]
                cost(__file__, "generate", *files)
                compare(*files)
        case _:
            sys.exit(__doc__)
