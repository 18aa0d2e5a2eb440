"""Did a change help? Each machine's times before and after a date, for the same mix of work."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import stats

from simulator.accounts.machine import Machine
from simulator.errors import InputError
from simulator.history import History
from simulator.log import Floats, Ints, Mask
from simulator.thresholds.overview import (
    COMPARED_QUANTILES,
    COMPARED_STRETCHES,
    FALSE_CHANGE_CHANCE,
    FEWEST_RUNS_TO_COMPARE,
    MIX_BINS,
    MIX_P_VALUE,
    MIX_SHRINKAGE_RUNS,
    RUNS_WITH_SETUP_SHARE,
    SMALLEST_CHANGE,
)
from simulator.wording import day, duration

Measure = Literal["piece", "setup", "wait"]


_ROUNDS = 20  # of backfitting
_MOST_RUNS = 50_000  # of a machine that are compared


@dataclass(frozen=True)
class Comparison:
    """One measure of one machine, before and after a date."""

    machine: str
    measure: Measure
    subject: str  # the measure in words: where a log does not show pieces, `piece` is the time a job
    before: float  # seconds, for the mix of work of the whole log
    after: float
    low: float  # the least and the most that `after` less `before` may be
    high: float
    p_value: float  # allows for all the comparisons of its kind

    @property
    def changed(self) -> bool:
        """Whether the difference is beyond chance, and large enough to matter."""
        return (
            self.p_value <= FALSE_CHANGE_CHANCE[self.measure]
            and abs(self.after - self.before) >= SMALLEST_CHANGE * self.before
        )

    @property
    def sentence(self) -> str:
        """The result in words."""
        subject = f"the {self.subject}"
        if not self.changed:
            return f"At {self.machine}, no clear change in {subject}."
        least, most = sorted(abs(edge) for edge in (self.low, self.high))
        return (
            f"At {self.machine}, {subject} {'fell' if self.after < self.before else 'rose'} from "
            f"{duration(self.before)} to {duration(self.after)}: by {duration(least)} to {duration(most)}."
        )


@dataclass(frozen=True)
class _Sample:
    """The means of consecutive stretches of runs on each side, so that a good or a bad week counts once."""

    machine: str
    measure: Measure
    subject: str
    before: Floats
    after: Floats


def compare(history: History, at: float, timezone: str) -> list[Comparison]:
    """Compare each machine's times before and after `at`, where it has enough batches on both sides."""
    if not history.first < at < history.last:
        raise InputError(
            f"{day(at, timezone)} is outside the log, which runs from {day(history.first, timezone)} "
            f"to {day(history.last, timezone)}; name a time with rows before and after it"
        )
    samples = [sample for machine in history.machines.values() for sample in _samples(machine, at)]
    if not samples:
        raise InputError(
            f"no machine has {FEWEST_RUNS_TO_COMPARE} timed batches on each side of {day(at, timezone)}; "
            "use a log that reaches further before and after it"
        )
    waits = sum(one.measure == "wait" for one in samples)
    return [_tested(one, waits if one.measure == "wait" else len(samples) - waits) for one in samples]


def _samples(machine: Machine, at: float) -> Iterator[_Sample]:
    runs = machine.runs
    for measure, subject, values in _measures(machine):
        rows = np.flatnonzero(~np.isnan(values))
        rows = rows[:: 1 + len(rows) // _MOST_RUNS]
        later = runs.start[rows] >= at
        if min(later.sum(), (~later).sum()) >= FEWEST_RUNS_TO_COMPARE:
            level = _for_one_mix(_winsorised(values[rows], later), later, _mix(machine, rows))
            sides = (_stretch_means(level[side], COMPARED_STRETCHES[measure]) for side in (~later, later))
            yield _Sample(machine.name, measure, subject, *sides)


def _measures(machine: Machine) -> Iterator[tuple[Measure, str, Floats]]:
    """Yield a value for each run, or NaN. Piece times are logarithms, as they change in proportion."""
    runs = machine.runs
    visits = machine.visits
    if len(runs) < 2 * FEWEST_RUNS_TO_COMPARE or machine.hours.dates_only:
        return
    pieces = np.ones(len(visits))
    in_batches = np.mean(runs.visits > 1) >= 0.5
    if visits.quantity is not None and machine.usual.piece_s:
        pieces = np.where(visits.quantity > 0, visits.quantity, machine.usual.quantity)
    if piece_s := np.median(machine.usual_s / pieces):
        subject = "time a piece" if in_batches or machine.usual.piece_s else "time a job"
        yield "piece", subject, np.log(machine.run_levels * piece_s)
    # Unless it is recorded, a set-up can be told from other pauses only by the pieces that have none.
    if (in_batches or machine.workload.setup_s.any()) and np.mean(runs.setup_s > 0) >= RUNS_WITH_SETUP_SHARE:
        yield "setup", "set-up", runs.setup_s
    if (waited := ~visits.first).mean() >= 0.5:
        wait_s = pd.Series(visits.start - visits.arrival)[waited].groupby(runs.of_visit[waited]).mean()
        yield "wait", "wait", np.asarray(wait_s.reindex(range(len(runs))), np.float64)


def _winsorised(values: Floats, later: Mask) -> Floats:
    """Pull in each side's highest and lowest hundredth, such as a breakdown that was logged as work."""
    clipped: Floats = values.astype(float)
    for side in (later, ~later):
        clipped[side] = np.clip(clipped[side], *np.quantile(clipped[side], COMPARED_QUANTILES))
    return clipped


def _mix(machine: Machine, rows: Ints) -> list[Ints]:
    """Code each run's attributes and operation. Context is left out: a new tool may be the very change."""
    runs = machine.runs
    operation = machine.visits.operation
    table = runs.attributes.drop(columns=list(runs.context)).take(rows)
    columns = [
        column.rank(pct=True) * MIX_BINS // 1 if column.dtype.kind == "f" else column
        for _, column in table.items()
    ]
    columns += [] if operation is None else [pd.Series(operation[runs.opener[rows]])]
    return [pd.factorize(column, use_na_sentinel=False)[0] for column in columns]


def _for_one_mix(values: Floats, later: Mask, mix: list[Ints]) -> Floats:
    """Take out what each attribute's value adds, by backfitting.

    Effects are learnt within each side, so a change of the machine is never laid to the products. Those of
    rare values are shrunk toward none.
    """
    side = later.astype(np.int64)
    rest = values - (np.bincount(side, values) / np.bincount(side))[side]
    mix = [codes for codes in mix if _matters(codes, rest)]
    effects = np.zeros((len(mix), len(values)))
    for _ in range(_ROUNDS):
        rest -= (np.bincount(side, rest) / np.bincount(side))[side]
        for effect, codes in zip(effects, mix, strict=True):
            rest += effect
            effect[:] = (np.bincount(codes, rest) / (np.bincount(codes) + MIX_SHRINKAGE_RUNS))[codes]
            rest -= effect
    explained = effects.sum(axis=0)
    return np.asarray(values - explained + explained.mean(), float)


def _matters(codes: Ints, deviations: Floats) -> bool:
    """Say whether the values of an attribute differ beyond chance, by an analysis of variance."""
    counts = np.bincount(codes)
    between = float((np.bincount(codes, deviations) ** 2 / counts).sum())
    within = float((deviations**2).sum()) - between
    freedom = len(counts) - 1, len(codes) - len(counts) - 1
    if min(freedom) < 1:
        return False
    return bool(stats.f.sf(between * freedom[1] / (max(within, 1e-12) * freedom[0]), *freedom) < MIX_P_VALUE)


def _stretch_means(values: Floats, most: int) -> Floats:
    return np.array([part.mean() for part in np.array_split(values, min(most, len(values) // 2))])


def _tested(sample: _Sample, comparisons: int) -> Comparison:
    """Compare the sides by Welch's test, with the chance of error shared among comparisons (Bonferroni)."""
    before = float(sample.before.mean())
    after = float(sample.after.mean())
    jitter = 1e-6 * np.resize([1, -1], len(sample.before))  # the test needs some spread
    test = stats.ttest_ind(sample.after, sample.before + jitter, equal_var=False)
    low, high = map(float, test.confidence_interval(1 - FALSE_CHANGE_CHANCE[sample.measure] / comparisons))
    if sample.measure == "piece":
        before = float(np.exp(before))
        after = float(np.exp(after))
        low = before * float(np.expm1(low))
        high = before * float(np.expm1(high))
    p_value = min(float(test.pvalue) * comparisons, 1.0)
    before = max(before, 0)
    after = max(after, 0)
    low = max(low, -before)
    return Comparison(sample.machine, sample.measure, sample.subject, before, after, low, high, p_value)
