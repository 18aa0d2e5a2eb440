"""Plant a slowdown in a real log, among junk columns, and count how often `analyze` names it.

    python benchmarks/accuracy/real_findings.py Production_Data.csv

Each order gets twelve random columns. At one of the machines that have 30 orders, taken in turn, a quarter of
the orders are made slow by one value of one column. That is done by shortening the rows of all other orders
there, so that no rows come to overlap. Every other finding or slowdown counts as false.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from trial import add_columns_option, meets, parser, queuewatch, read_real_log, same_jobs, seeds

FACTORS = (1, 2, 3)  # times as slow; at 1 there is nothing to find
FEWEST_ORDERS = 30
MANY_ORDERS = 100  # machines with so many are counted apart
VALUES = (4, 2, 2, 3, 3, 4, 5, 6, 8, 12)  # of each column of text; two more columns hold numbers
CAUSE = [{"attribute": "field 0", "values": ["A"]}]


def with_junk(rows: pd.DataFrame, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    orders = rows["order"].unique()
    columns = [rng.choice(list("ABCDEFGHIJKL"[:count]), len(orders)) for count in VALUES]
    columns += [rng.integers(1, 100, len(orders)), rng.normal(50, 10, len(orders)).round(1)]
    junk = pd.DataFrame({f"field {number}": column for number, column in enumerate(columns)}, orders)
    return rows.join(junk, on="order")


def tally(rows: pd.DataFrame, machine: str, factor: float) -> dict[str, bool]:
    here = rows["machine"] == machine
    shortened = (rows["start"] + (rows["end"] - rows["start"]) / factor).dt.round("s")
    rows = rows.assign(end=rows["end"].mask(here & ~meets(rows, CAUSE), shortened))
    result = queuewatch("analyze", rows)
    pool = next(one["machine"] for one in result["machines"] if machine in one["members"])
    orders = rows[here].drop_duplicates("order")

    def names_the_cause(finding: dict) -> bool:
        on_a_field = all(one["attribute"].startswith("field") for one in finding["conditions"])
        plain = finding["machine"] == pool and finding["loses"] == "work" and not finding["after"]
        return plain and on_a_field and same_jobs(meets(orders, finding["conditions"]), meets(orders, CAUSE))

    right = [factor > 1 and names_the_cause(one) for one in result["findings"] + result["slowdowns"]]
    return {"named": any(right), "with a false finding": not all(right)}


if __name__ == "__main__":
    options = parser(__doc__, trials=26)
    options.add_argument("log", type=Path, metavar="LOG", help="a CSV file")
    add_columns_option(options)
    arguments = options.parse_args()
    log = read_real_log(arguments.log, arguments.columns)
    orders_at = log.groupby("machine")["order"].nunique()
    machines = orders_at.index[orders_at >= FEWEST_ORDERS]
    tallies = []
    for seed in seeds(arguments):
        machine = machines[seed % len(machines)]
        size = f"{MANY_ORDERS} or more" if orders_at[machine] >= MANY_ORDERS else "fewer"
        for factor in FACTORS:
            outcome = tally(with_junk(log, seed), machine, factor)
            tallies.append({"orders": size, "times as slow": factor, "trials": 1, **outcome})
    print(pd.DataFrame(tallies).groupby(["orders", "times as slow"]).sum().to_string())
