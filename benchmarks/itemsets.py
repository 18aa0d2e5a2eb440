"""Time `rulemine.frequent_itemsets` beside other miners, on the same tables in the same run.

    python benchmarks/itemsets.py chess.dat:0.6 mushroom.dat:0.1 [--kind closed] [--peers pyfim mlxtend]

Each argument is a file with one transaction a line, and its minimum support. Two generated tables are
always timed: products with 17 attributes, and sparse shopping baskets. Install the peers to run this.
Each miner gets its input ready in the form it prefers, and its best of three runs counts.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator, Sized
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import rulemine
from rulemine.search import KINDS, Kind

Job = Callable[[], Sized]


def pyfim(table: pd.DataFrame, support: float, kind: Kind) -> Job:
    import fim

    rows = [np.flatnonzero(row).tolist() for row in table.to_numpy()]
    target = "s" if kind == "frequent" else kind[0]
    return partial(fim.fpgrowth, rows, target=target, supp=100 * support, report="a")


def rusket(table: pd.DataFrame, support: float, kind: Kind) -> Job | None:
    import rusket

    return partial(rusket.fpgrowth, table, min_support=support) if kind == "frequent" else None


def mlxtend(table: pd.DataFrame, support: float, kind: Kind) -> Job | None:
    from mlxtend.frequent_patterns import fpgrowth, fpmax

    miner = {"frequent": fpgrowth, "maximal": fpmax}.get(kind)
    return miner and partial(miner, table, min_support=support)


PEERS = {peer.__name__: peer for peer in (pyfim, rusket, mlxtend)}


def tables(arguments: list[str]) -> Iterator[tuple[str, pd.DataFrame, float]]:
    """Yield each table's name, the table and its minimum support."""
    rng = np.random.default_rng(0)
    products = pd.DataFrame(np.minimum(rng.geometric(0.5, (50_000, 17)), 6)).astype("category")
    yield "products", pd.get_dummies(products), 0.01
    baskets = (rng.zipf(1.2, size) % 5000 for size in rng.poisson(12, 50_000))
    yield "baskets", rulemine.from_transactions(baskets).rename(columns=str), 0.001
    for argument in arguments:
        path, _, support = argument.rpartition(":")
        lines = Path(path).read_text().splitlines()
        yield Path(path).name, rulemine.from_transactions(map(str.split, lines)), float(support)


def best_of_three(job: Job) -> tuple[float, int]:
    """Return the seconds of the quickest run, and how many itemsets it found."""
    seconds = []
    for _ in range(3):
        began = time.perf_counter()
        found = len(job())
        seconds.append(time.perf_counter() - began)
    return min(seconds), found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", metavar="FILE:SUPPORT")
    parser.add_argument("--kind", choices=KINDS, default="frequent")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=["pyfim", "rusket"])
    arguments = parser.parse_args()
    leads = []
    for name, table, support in tables(arguments.files):
        ours, found = best_of_three(partial(rulemine.frequent_itemsets, table, support, kind=arguments.kind))
        print(f"{name} at {support}: {found:,} itemsets in {ours:.3f} s", flush=True)
        theirs = []
        for peer in arguments.peers:
            if job := PEERS[peer](table, support, arguments.kind):
                seconds, count = best_of_three(job)
                theirs.append(seconds)
                print(f"  {peer}: {count:,} in {seconds:.3f} s, {seconds / ours:.1f} times as long")
        if theirs:
            leads.append(min(theirs) / ours)
    if leads:
        print(
            f"Lead over the fastest peer: mean {statistics.geometric_mean(leads):.1f}, least {min(leads):.1f}"
        )


if __name__ == "__main__":
    main()
