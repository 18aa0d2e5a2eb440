"""Measure how far findings and flags can be trusted, on door lines whose causes are known.

    python benchmarks/findings.py causes
    python benchmarks/findings.py quiet [--shuffle LOG]
    python benchmarks/findings.py flags

`causes` plants random causes and records the history in several ways. `quiet` counts false findings
where there is no cause; with a real log it shuffles the attributes among the products. `flags` backtests.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from rulemine import Condition
from simulator.analysis import analyze
from simulator.backtest import backtest
from simulator.history import History
from simulator.log import Log
from simulator.mining.findings import Kind, Slowdown, overlap
from simulator.options import Options
from simulator.plant.doors import IVORY_AFTER_GRAPHITE, door_log, door_products
from simulator.reading import read_log
from simulator.units import DAY

SAME_BATCHES = 0.8


def random_causes(seed: int) -> list[Slowdown]:
    """Return a changeover, and three slow kinds of one to three conditions that 1% to 6% of doors have."""
    rng, doors = np.random.default_rng(seed), door_products(20_000).attributes.drop(columns="swing")
    causes = [IVORY_AFTER_GRAPHITE]
    for machine in ("gluing", "milling", "packing"):
        while True:
            door, names = (
                doors.iloc[rng.integers(len(doors))],
                rng.choice(doors.columns, rng.integers(1, 4), False),
            )
            conditions = tuple(
                Condition(name, (door[name],))
                if isinstance(door[name], str)
                else Condition(name, min=door[name])
                for name in names.tolist()
            )
            cause = Slowdown(machine=machine, conditions=conditions, slowdown=rng.uniform(4, 7))
            if 0.01 <= cause.covers(doors, np.zeros(0, int)).mean() <= 0.06:
                causes.append(cause)
                break
    return causes


def with_attributes(log: Log, attributes: pd.DataFrame) -> Log:
    return replace(log, products=replace(log.products, attributes=attributes))


def with_blanks(log: Log) -> Log:
    attributes, batch = log.products.attributes, log.products.batch.codes
    blank = np.random.default_rng(0).random((batch.max() + 1, attributes.shape[1])) < 0.15
    return with_attributes(log, attributes.mask(blank[batch]))


def with_junk(log: Log) -> Log:
    rng, batch = np.random.default_rng(0), log.products.batch.codes
    values = (rng.integers(0, 4 ** (1 + i % 6), batch.max() + 1).astype(str) for i in range(50))
    junk = {f"field {i}": pd.Categorical(column)[batch] for i, column in enumerate(values)}
    return with_attributes(log, log.products.attributes.assign(**junk))


RECORDS: dict[str, Callable[[Log], Log]] = {
    "complete": lambda log: log,
    "15% blank cells": with_blanks,
    "end times only": lambda log: replace(log, start=log.start * np.nan),
    "no batch column": lambda log: replace(log, products=replace(log.products, batch=None)),
    "50 junk columns": with_junk,
    "one week only": lambda log: log.until(log.start.min() + 6 * DAY),
}


def same(finding: Kind, cause: Kind, truth: History) -> bool:
    runs = truth.machines[cause.machine].runs
    covered = (kind.covers(runs.attributes, runs.previous) for kind in (finding, cause))
    return finding.machine == cause.machine and overlap(*covered) >= SAME_BATCHES


def causes(args: argparse.Namespace) -> None:
    tallies = []
    for seed in range(args.seeds or 10):
        planted = random_causes(seed)
        log = door_log(40, seed=seed, slow=planted)
        truth = History(log)
        trials = [(name, record(log), Options()) for name, record in RECORDS.items()]
        for name, recorded, options in [*trials, ("complete, classic", log, Options(method="classic"))]:
            findings = analyze(recorded, options).model.findings
            named = sum(any(same(finding, cause, truth) for finding in findings) for cause in planted)
            tallies.append(
                {"record": name, "causes": len(planted), "named": named, "findings": len(findings)}
            )
    print(pd.DataFrame(tallies).groupby("record", sort=False).sum())


def quiet(args: argparse.Namespace) -> None:
    seeds = range(args.seeds or 40)
    loud = sum(bool(analyze(door_log(40, seed=seed, slow=()), Options()).model.found) for seed in seeds)
    print(f"{loud} of {len(seeds)} histories with no cause give a finding or slowdown")
    if args.shuffle:
        log = read_log(args.shuffle).log
        shuffles = (
            log.products.attributes.sample(frac=1, random_state=seed, ignore_index=True) for seed in seeds
        )
        models = (analyze(with_attributes(log, one), Options()).model for one in shuffles)
        loud = sum(bool(model.found) for model in models)
        print(f"{loud} of {len(seeds)} shuffles of {args.shuffle.name} give a finding or any slowdown")
    year, model, ids = door_log(260, slow=()), None, set()
    for now in np.arange(year.start.min() + DAY, year.end.max() + DAY, DAY):
        model = analyze(year.until(now), Options(), model).model
        ids |= {finding.id for finding in model.found}
    print(f"{len(ids)} findings or slowdowns in a year with no cause, mined every day")


def flags(args: argparse.Namespace) -> None:
    results = [backtest(door_log(60, seed=seed), Options(), 7 * DAY) for seed in range(args.seeds or 3)]
    scores = [
        {"method": str(name), **vars(score)}
        for result in results
        for name, score in {
            **result.methods,
            **{f"classic, c = {c}": s for c, s in result.by_c.items()},
        }.items()
    ]
    print(pd.DataFrame(scores).groupby("method", sort=False).mean().round(2).to_string())


if __name__ == "__main__":
    parts = {part.__name__: part for part in (causes, quiet, flags)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, help="how many")
    parser.add_argument("--shuffle", type=Path, metavar="LOG")
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
