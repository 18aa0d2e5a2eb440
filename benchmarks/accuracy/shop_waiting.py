"""Measure how much of the waiting in simulated job shops is laid to the right reason.

    python benchmarks/accuracy/shop_waiting.py

The shop knows when each order was really there, and each machine's hours. Each visit's seconds of each reason
are compared with that truth. The first step is left out, as a log cannot show its queue.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from trial import parser, seeds

from simulator.accounts.totals import WAIT_KINDS
from simulator.history import History
from simulator.reading import read_log
from tests.support.job_shop import MACHINES, MONDAY, ROUTE, Shop, open_s

BREAKDOWNS = (("deburr", 22, 2), ("hob A", 50, 3), ("check", 78, 2), ("deburr", 107, 1))
SCENARIOS = {  # the minutes of a job where they are not the usual ones, and the columns that the log lacks
    "Usual load": ({}, []),
    "Busy": ({"hob": 190, "deburr": 90, "check": 45}, []),
    "No column tells which orders go out": ({}, ["treatment"]),
}


def worked_s(rows: pd.DataFrame, times: pd.Series) -> np.ndarray:
    """Return the seconds of work in some rows, up to each time."""
    start = (rows["start"] - MONDAY).dt.total_seconds().to_numpy()
    end = (rows["end"] - MONDAY).dt.total_seconds().to_numpy()
    return np.clip(times.to_numpy()[:, None] - start, 0, end - start).sum(axis=1)


def true_waits(step: str, rows: pd.DataFrame, visits: pd.DataFrame) -> pd.DataFrame:
    """Return the seconds of each reason for each visit to a step, in order of start."""
    visits = visits[visits["step"] == step].round().sort_values(["start", "came"], ignore_index=True)
    rows = rows[rows["operation"] == step]
    within_hours_s = open_s(step, visits["start"]) - open_s(step, visits["ready"])
    busy_s = (worked_s(rows, visits["start"]) - worked_s(rows, visits["ready"])) / len(MACHINES[step])
    return pd.DataFrame(
        {
            "away": visits["ready"] - visits["came"],
            "closed": visits["start"] - visits["ready"] - within_hours_s,
            "stoppage": within_hours_s - busy_s,
            "busy": busy_s,
        }
    )


def told_waits(step: str, history: History) -> pd.DataFrame:
    """Return the same as the analysis has it."""
    machine = history.machines[step]
    waits = machine.waits()
    order = np.lexsort((machine.visits.arrival, machine.visits.start))
    return pd.DataFrame({kind: getattr(waits, kind)[order] for kind in WAIT_KINDS})


def tally(minutes: dict[str, int], lacking: list[str], seed: int) -> pd.DataFrame:
    """Return each reason's true seconds in one shop, and those of them that were laid to it."""
    rows, visits = Shop(120, seed, minutes, BREAKDOWNS).run()
    with TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        rows.drop(columns=lacking).to_csv(path, index=False)
        history = History(read_log(path).log)
    true = pd.concat([true_waits(step, rows, visits) for step in ROUTE[1:]], ignore_index=True)
    told = pd.concat([told_waits(step, history) for step in ROUTE[1:]], ignore_index=True)
    return pd.DataFrame({"true": true.sum(), "right": np.minimum(true, told).sum()})


if __name__ == "__main__":
    arguments = parser(__doc__, trials=10).parse_args()
    shares = {}
    for name, scenario in SCENARIOS.items():
        seconds = sum(tally(*scenario, seed) for seed in seeds(arguments))
        seconds.loc["all"] = seconds.sum()
        shares[name] = seconds["right"] / seconds["true"]
    print(pd.DataFrame(shares).T.to_string(float_format="{:.1%}".format))
