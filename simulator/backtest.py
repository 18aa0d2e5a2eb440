"""How the flags would have done: replay a log, judging each batch by what was known before it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from simulator.analysis import Analysis, analyze
from simulator.errors import InputError
from simulator.flagging.flags import flag_batches
from simulator.flow.batches import group_batches
from simulator.history import History
from simulator.log import Floats, Log, Mask
from simulator.methods import METHODS
from simulator.methods.classic import matching_counts
from simulator.model import Model
from simulator.options import MethodName, Options
from simulator.replay import Job, replay
from simulator.units import DAY, WEEK

C_VALUES = (2, 4, 6)  # as in the paper's Table 2
RUNS = 15  # mining runs over the log, unless a period is set


@dataclass(frozen=True)
class Score:
    """A flag is right if its batch lost the most time ahead of a surge that products or size caused."""

    flagged: int
    right: int
    precision: float | None
    recall: float | None
    accuracy: float | None  # None unless a flag was right: flagging nothing would score nearly 100%
    false_alarms_a_week: float
    warning_s: float | None  # the median from a batch's first event to its surge; a plan gives more


@dataclass(frozen=True)
class Backtest:
    every_s: float
    batches: int  # those that began after the first mining run
    jamming: int
    methods: dict[MethodName, Score]
    by_c: dict[int, Score]  # the classic method at other counts


def backtest(
    log: Log, options: Options, every_s: float | None = None, progress: Callable[[str], object] = str
) -> Backtest:
    """Mine periodically on the past alone; flag, with each model, the batches that begin before the next."""
    hindsight = analyze(log, replace(options, method="default"), progress=progress)
    history = hindsight.history
    every_s = every_s or DAY * float(np.ceil((history.last - history.first) / RUNS / DAY) or 1)
    trial = _Trial(log, history, options, every_s, progress)
    replay(history.first, history.last, [Job(every_s, trial.mine), Job(every_s, trial.flag)])
    if not trial.judged.any():
        raise InputError("no batch begins after the first mining run; use a longer log or a shorter --every")
    jammed_after_s = (_first_surges(hindsight) - trial.begun)[trial.judged]
    weeks = (history.last - history.first - every_s) / WEEK
    by_c = {c: _score(trial.counts[trial.judged] >= c, jammed_after_s, weeks) for c in C_VALUES}
    methods = {
        method: _score(trial.flagged[method][trial.judged], jammed_after_s, weeks) for method in METHODS
    }
    return Backtest(every_s, len(jammed_after_s), int(np.isfinite(jammed_after_s).sum()), methods, by_c)


class _Trial:
    def __init__(
        self, log: Log, history: History, options: Options, every_s: float, progress: Callable[[str], object]
    ) -> None:
        self.log, self.history, self.options, self.every_s, self.progress = (
            log,
            history,
            options,
            every_s,
            progress,
        )
        batches = history.batches
        self.begun = np.full(len(batches), np.inf)
        np.minimum.at(self.begun, batches.of_product[history.visits.product], history.visits.arrival)
        self.models: dict[MethodName, Model] = {}
        self.judged = np.zeros(len(batches), bool)
        self.flagged = {method: np.zeros(len(batches), bool) for method in METHODS}
        self.counts = np.zeros(len(batches))

    def mine(self, now: float) -> None:
        past = self.log.until(now)
        if now < self.history.last and len(past):
            self.progress(
                f"Replaying: {(now - self.history.first) / (self.history.last - self.history.first):.0%}"
            )
            known = History(past, self.options)
            self.models = {one: analyze(known, replace(self.options, method=one)).model for one in METHODS}

    def flag(self, now: float) -> None:
        batch = self.history.batches.of_product
        coming = np.flatnonzero(((self.begun > now) & (self.begun <= now + self.every_s))[batch])
        if not self.models or not len(coming):
            return
        coming = coming[np.argsort(self.begun[batch[coming]], kind="stable")]
        plan = self.history.products.take(coming)
        planned = group_batches(plan)
        self.judged[batch[coming]] = True
        for method, model in self.models.items():
            flagged = np.array([flag.flagged for flag in flag_batches(plan, model)])
            self.flagged[method][batch[coming][flagged[planned.of_product]]] = True
        counts = matching_counts(plan.attributes, planned, self.models["classic"].flagging)
        np.maximum.at(self.counts, batch[coming], counts[planned.of_product])


def _first_surges(hindsight: Analysis) -> Floats:
    """Return when each batch first started a surge, or infinity."""
    starts = np.full(len(hindsight.history.batches), np.inf)
    for one in reversed(hindsight.explanations):
        if one.culprit is not None:
            starts[hindsight.history.machines[one.surge.machine].runs.batch[one.culprit]] = one.surge.start
    return starts


def _score(flagged: Mask, jammed_after_s: Floats, weeks: float) -> Score:
    jammed = np.isfinite(jammed_after_s)
    right = int((flagged & jammed).sum())
    return Score(
        flagged=int(flagged.sum()),
        right=right,
        precision=right / int(flagged.sum()) if flagged.any() else None,
        recall=right / int(jammed.sum()) if jammed.any() else None,
        accuracy=float((flagged == jammed).mean()) if right else None,
        false_alarms_a_week=float((flagged & ~jammed).sum() / weeks),
        warning_s=float(np.median(jammed_after_s[flagged & jammed])) if right else None,
    )
