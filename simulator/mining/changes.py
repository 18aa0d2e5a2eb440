"""Whether a slowdown really began or ended, or only the mix of work changed."""

import numpy as np
import pandas as pd

from rulemine.subgroups import normal_scores, normal_tail
from simulator.accounts.machine import Machine
from simulator.log import Floats, Ints, Mask
from simulator.mining.findings import Slowdown
from simulator.thresholds.findings import CHANGE_EVIDENCE, COMPARABLE_SHARE, LIKE_FOR_LIKE_SHARE, RUNS_A_VALUE


def changed_like_for_like(slowdown: Slowdown, machine: Machine, ratios: Floats) -> bool:
    """Tell whether its batches differ beyond chance on the two sides of each date, and like for like."""
    if slowdown.since is None and slowdown.until is None:
        return True
    runs = machine.runs
    covered = slowdown.covers(runs.attributes, runs.previous) & (ratios > 0)
    held = slowdown.holds_for(runs)
    sides = [runs.start < (slowdown.since or -np.inf), runs.start > (slowdown.until or np.inf)]
    compared = (np.flatnonzero(covered & (held | side)) for side in sides if side.any())
    return all(_differ(machine, rows, np.log(ratios[rows]), held[rows]) for rows in compared)


def _differ(machine: Machine, rows: Ints, logs: Floats, held: Mask) -> bool:
    """Tell whether the runs while it `held` are slower than the rest, also within each attribute's values."""
    runs = machine.runs
    operation = machine.visits.operation
    if held.all() or not held.any() or _evidence(logs, held, runs.batch[rows]) < CHANGE_EVIDENCE:
        return False
    step = np.zeros(len(rows), np.int64) if operation is None else operation.codes[runs.opener[rows]] + 1
    whole = logs[held].mean() - logs[~held].mean()
    strata = [step.astype(np.int64)]
    for _, column in runs.attributes.take(rows).items():
        codes, values = pd.factorize(column, use_na_sentinel=False)
        if len(values) * RUNS_A_VALUE <= len(rows):
            strata.append(step.astype(np.int64) * len(values) + codes)
    return all(_within(logs, held, stratum) >= LIKE_FOR_LIKE_SHARE * whole for stratum in strata)


def _evidence(logs: Floats, held: Mask, batch: Ints) -> float:
    """Return the evidence of a rank test in which each batch counts once on each side."""
    means = pd.Series(logs).groupby([held, batch]).mean()
    inside = means.index.get_level_values(0).to_numpy(bool)
    scores = normal_scores(np.asarray(means, float))
    spread = np.sqrt(inside.sum() * (1 - inside.mean()) * max(scores.var(ddof=1), 1e-9))
    return float(normal_tail(scores[inside].sum() / spread))


def _within(logs: Floats, held: Mask, stratum: Ints) -> float:
    """Return the difference between the two sides within strata, or 0 if hardly any has both."""
    stratum = pd.factorize(stratum)[0]
    centred = held - (np.bincount(stratum, held) / np.bincount(stratum))[stratum]
    compared = centred @ centred
    return float(centred @ logs / compared) if compared > COMPARABLE_SHARE * len(held) * held.var() else 0.0
