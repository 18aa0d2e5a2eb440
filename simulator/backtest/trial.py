"""The replay: mine on the past, flag the batches that begin next, and score both methods."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from simulator.analysis import Analysis, analyze
from simulator.backtest.schedule import Schedule
from simulator.backtest.scores import Score, first_surges, score
from simulator.errors import InputError
from simulator.flagging.flags import flag_batches
from simulator.flow.batches import group_batches
from simulator.log import Log
from simulator.methods import METHODS
from simulator.methods.classic import matching_counts
from simulator.methods.method import Search
from simulator.mining.findings import Finding
from simulator.model import Model
from simulator.options import MethodName, Options
from simulator.replay import Job, replay
from simulator.surges.detector import Surge
from simulator.thresholds.backtest import C_VALUES, PERIODS
from simulator.thresholds.findings import CLASSIC_MATCHES_TO_FLAG
from simulator.units import DAY, WEEK

Progress = Callable[[str, float], object]  # takes what is being done, and the share of the work that is done
_HINDSIGHT_SHARE = 0.3  # of the work, roughly


@dataclass(frozen=True)
class Backtest:
    """The scores of each method's flags."""

    every_s: float
    runs: int  # the periods after which it mined; the others had too little that was new
    batches: int  # those that began after the first mining run
    jamming: int
    methods: dict[MethodName, Score]
    by_c: dict[int, Score]  # the classic method at other counts


def backtest(
    log: Log, options: Options, every_s: float | None = None, progress: Progress = lambda step, done: None
) -> Backtest:
    """Replay a log period by period, and flag each period's batches with a model of the time before."""
    options = replace(options, method="default")
    progress("Finding the batches that started a surge", 0.0)
    hindsight = analyze(log, options)
    history = hindsight.history
    span_s = history.last - history.first
    every_s = every_s or DAY * max(float(np.ceil(span_s / PERIODS / DAY)), 1)
    trial = _Trial(log, hindsight, options, every_s, progress)
    replay(history.first, history.last, [Job(every_s, trial.mine), Job(every_s, trial.flag)])
    judged = trial.judged
    if not judged.any():
        raise InputError("no batch begins after the first mining run; use a longer log or a shorter --every")
    jammed_after_s = (first_surges(hindsight) - trial.begun)[judged]
    weeks = (span_s - every_s) / WEEK
    by_c = {c: score(trial.matching[judged] >= c, jammed_after_s, weeks) for c in C_VALUES}
    return Backtest(
        every_s=every_s,
        runs=trial.runs,
        batches=len(jammed_after_s),
        jamming=int(np.isfinite(jammed_after_s).sum()),
        methods={
            "default": score(trial.flagged[judged], jammed_after_s, weeks),
            "classic": by_c[CLASSIC_MATCHES_TO_FLAG],
        },
        by_c=by_c,
    )


class _Trial:
    """The state of a replay: the latest models, and what they have said of each batch."""

    def __init__(
        self, log: Log, hindsight: Analysis, options: Options, every_s: float, progress: Progress
    ) -> None:
        self.log = log
        self.history = history = hindsight.history
        self.options = options
        self.every_s = every_s
        self.progress = progress
        self.schedule = Schedule(history.first, hindsight.summary.findings)
        self.runs = 0
        self.last_run = history.first
        self.model: Model | None = None
        self.itemsets: list[Finding] = []  # the classic method's findings
        batches = history.batches
        self.classic_can_flag = np.bincount(batches.of_product).max() >= min(C_VALUES)  # by counting products
        self.begun = np.full(len(batches), np.inf)
        np.minimum.at(self.begun, batches.of_product[history.visits.product], history.visits.arrival)
        self.judged = np.zeros(len(batches), bool)
        self.flagged = np.zeros(len(batches), bool)
        self.matching = np.zeros(len(batches))  # products of each batch that match a classic itemset

    def mine(self, now: float) -> None:
        """Learn both methods' models from the rows that had ended by now, if a run is due."""
        first, last = self.history.first, self.history.last
        replayed = (now - first) / max(last - first, 1)
        self.progress("Replaying", _HINDSIGHT_SHARE + (1 - _HINDSIGHT_SHARE) * replayed)
        if now >= last or (self.model and not self.schedule.is_due(now, self.last_run, self.model.flagging)):
            return
        past = self.log.until(now)
        if len(past):
            analysis = analyze(past, self.options)
            self.model = analysis.model
            self.itemsets = _classic_findings(analysis) if self.classic_can_flag else []
            self.last_run = now
            self.runs += 1

    def flag(self, now: float) -> None:
        """Judge the batches that begin in the next period."""
        batch = self.history.batches.of_product
        begins = (self.begun > now) & (self.begun <= now + self.every_s)
        coming = np.flatnonzero(begins[batch])
        if not self.model or not len(coming):
            return
        coming = coming[np.argsort(self.begun[batch[coming]], kind="stable")]
        plan = self.history.products.take(coming)
        planned = group_batches(plan)
        self.judged[batch[coming]] = True
        flagged = np.array([flag.flagged for flag in flag_batches(plan, self.model)])
        self.flagged[batch[coming][flagged[planned.of_product]]] = True
        counts = matching_counts(plan.attributes, planned, self.itemsets)
        np.maximum.at(self.matching, batch[coming], counts[planned.of_product])


def _classic_findings(analysis: Analysis) -> list[Finding]:
    """Mine the same surges by the classic method."""
    surges: dict[str, list[Surge]] = {}
    for surge in analysis.surges:
        surges.setdefault(surge.machine, []).append(surge)
    search = Search(analysis.history, analysis.summary.machines, surges, earlier=(), progress=str)
    return [finding for result in METHODS["classic"].mine(search) for finding in result.findings]
