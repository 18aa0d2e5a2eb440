"""Measure how far findings and flags can be trusted, on door lines whose causes are known.

    python benchmarks/accuracy/door_findings.py causes
    python benchmarks/accuracy/door_findings.py quiet [--shuffle LOG]
    python benchmarks/accuracy/door_findings.py year
    python benchmarks/accuracy/door_findings.py flags

`causes` plants random causes and records the history in several ways. `quiet` counts false findings
where there is no cause; with a real log it shuffles the attributes among the products.
`year` mines one line with no cause again every day. `flags` backtests.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from trial import SAME_JOBS, parser, seeds

from rulemine import Condition
from rulemine.measures import overlap
from simulator.analysis import analyze
from simulator.backtest import backtest
from simulator.history import History
from simulator.log import Log
from simulator.mining.findings import Kind, Slowdown
from simulator.options import Options
from simulator.plant.doors import IVORY_AFTER_GRAPHITE, door_log, door_products
from simulator.reading import read_log
from simulator.units import DAY


def random_causes(seed: int) -> list[Slowdown]:
    """Return a changeover, and three slow kinds of one to three conditions that 1% to 6% of doors have."""
    rng = np.random.default_rng(seed)
    doors = door_products(20_000).attributes.drop(columns="swing")
    causes = [IVORY_AFTER_GRAPHITE]
    for machine in ("gluing", "milling", "packing"):
        while True:
            door = doors.iloc[rng.integers(len(doors))]
            names = rng.choice(doors.columns, rng.integers(1, 4), False)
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
    attributes = log.products.attributes
    batch = log.products.batch.codes
    blank = np.random.default_rng(0).random((batch.max() + 1, attributes.shape[1])) < 0.15
    return with_attributes(log, attributes.mask(blank[batch]))


def with_junk(log: Log) -> Log:
    rng = np.random.default_rng(0)
    batch = log.products.batch.codes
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
    return finding.machine == cause.machine and overlap(*covered) >= SAME_JOBS


def causes(args: argparse.Namespace) -> None:
    tallies = []
    for seed in seeds(args):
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
    loud = sum(bool(analyze(door_log(40, seed=seed, slow=()), Options()).model.found) for seed in seeds(args))
    print(f"{loud} of {args.trials} histories with no cause give a finding or slowdown")
    if args.shuffle:
        log = read_log(args.shuffle).log
        shuffles = (
            log.products.attributes.sample(frac=1, random_state=seed, ignore_index=True)
            for seed in seeds(args)
        )
        models = (analyze(with_attributes(log, one), Options()).model for one in shuffles)
        loud = sum(bool(model.found) for model in models)
        print(f"{loud} of {args.trials} shuffles of {args.shuffle.name} give a finding or any slowdown")


def year(args: argparse.Namespace) -> None:
    log = door_log(260, seed=args.seed, slow=())
    model = None
    ids = set()
    for now in np.arange(log.start.min() + DAY, log.end.max() + DAY, DAY):
        model = analyze(log.until(now), Options(), model).model
        ids |= {finding.id for finding in model.found}
    print(f"{len(ids)} findings or slowdowns in a year with no cause, mined every day")


def flags(args: argparse.Namespace) -> None:
    results = [backtest(door_log(60, seed=seed), Options(), 7 * DAY) for seed in seeds(args)]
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
    parts = {part.__name__: part for part in (causes, quiet, year, flags)}
    options = parser(__doc__, trials=10)
    options.add_argument("part", choices=parts)
    options.add_argument("--shuffle", type=Path, metavar="LOG")
    arguments = options.parse_args()
    parts[arguments.part](arguments)
