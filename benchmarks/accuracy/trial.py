"""What the accuracy benchmarks share: their options, running a command, and judging a finding."""

import argparse
import io
import json
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from daemon.cli.app import app

SAME_JOBS = 0.8  # the overlap (Jaccard) from which a finding names a cause
SHOP_LOG_COLUMNS = ["Case ID", "Resource", "Start Timestamp", "Complete Timestamp"]  # of Production_Data.csv


def parser(description: str, trials: int) -> argparse.ArgumentParser:
    """Return a parser with the options of every benchmark."""
    options = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    options.add_argument("--seed", type=int, default=1000, help="of the first trial (default %(default)s)")
    options.add_argument("--trials", type=int, default=trials, help="of each kind (default %(default)s)")
    return options


def add_columns_option(options: argparse.ArgumentParser) -> None:
    """Add the option that names the four columns of a real log."""
    roles = ("ORDER", "MACHINE", "START", "END")
    options.add_argument("--columns", nargs=4, metavar=roles, default=SHOP_LOG_COLUMNS, help="of the log")


def seeds(arguments: argparse.Namespace) -> range:
    """Return a seed for each trial."""
    return range(arguments.seed, arguments.seed + arguments.trials)


def read_real_log(path: Path, columns: list[str]) -> pd.DataFrame:
    """Return the rows of a CSV file, with the four `columns` named as in the simulated shops."""
    rows = pd.read_csv(path).rename(
        columns=dict(zip(columns, ["order", "machine", "start", "end"], strict=True))
    )
    return rows.assign(start=pd.to_datetime(rows["start"]), end=pd.to_datetime(rows["end"]))


def queuewatch(*words: object) -> dict[str, Any]:
    """Run a command in this process, and return its JSON. A table among the words is passed as a CSV file."""
    with TemporaryDirectory() as folder:
        typed = []
        for number, word in enumerate(words):
            if isinstance(word, pd.DataFrame):
                path = Path(folder) / f"{number}.csv"
                word.to_csv(path, index=False)
                word = path
            typed.append(str(word))
        result = Path(folder) / "result.json"
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            app([*typed, "--json", str(result)], standalone_mode=False)
        return json.loads(result.read_bytes())


def meets(table: pd.DataFrame, conditions: list[dict[str, Any]]) -> pd.Series:
    """Mark the rows that meet all the conditions, which are shaped as in a finding's JSON."""
    met = pd.Series(True, table.index)
    for condition in conditions:
        column = table[condition["attribute"]]
        if condition.get("values"):
            met &= column.isin(condition["values"])
        if condition.get("min") is not None:
            met &= column >= condition["min"]
        if condition.get("max") is not None:
            met &= column <= condition["max"]
    return met


def same_jobs(found: pd.Series, planted: pd.Series) -> bool:
    """Tell whether a finding marks out much the same jobs as a cause."""
    return bool(np.sum(found & planted) >= SAME_JOBS * np.sum(found | planted))
