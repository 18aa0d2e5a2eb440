"""The usual time of a visit: what its operation, its quantity and its planned time lead one to expect."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from simulator.accounts.workload import Workload
from simulator.flow.visits import Visits
from simulator.log import Floats, Ints, Mask
from simulator.thresholds.accounts import CLEARLY_BETTER_FIT, FEWEST_VISITS_AN_OPERATION, FIXED_TIME_SHARES

_SAMPLE = 20_000  # visits that are fitted


@dataclass(frozen=True)
class UsualTime:
    """A set-up plus a time a piece, or a share of the planned time, with a factor for each operation."""

    fixed_s: float = 0.0
    piece_s: float = 0.0
    quantity: float = 1.0  # for an order whose own is blank or zero
    per_planned: float | None = None  # None if planned times tell no more than quantities do
    operations: dict[str, float] = field(default_factory=dict)
    setup_s: float = 0.0  # the mean of what visits record as set-up, which the rest leaves out

    def knows(self, visits: Visits) -> Mask:
        """Mark the visits that it can judge: all but those that lack the quantity that it goes by."""
        if visits.quantity is None or not self.piece_s:
            return np.broadcast_to(True, len(visits))
        planned = visits.planned_s > 0 if visits.planned_s is not None and self.per_planned else False
        return (visits.quantity > 0) | planned

    def of(self, visits: Visits) -> Floats:
        """Return the usual running seconds of each visit."""
        usual_s = np.broadcast_to(self.fixed_s + self.piece_s * self.quantity, len(visits))
        if visits.quantity is not None and self.piece_s:
            usual_s = np.where(visits.quantity > 0, self.fixed_s + self.piece_s * visits.quantity, usual_s)
        if visits.operation is not None and self.operations:
            factors = [self.operations.get(name, 1.0) for name in visits.operation.categories]
            usual_s = usual_s * np.array([*factors, 1.0])[visits.operation.codes]
        if visits.planned_s is not None and self.per_planned:
            usual_s = np.where(visits.planned_s > 0, self.per_planned * visits.planned_s, usual_s)
        return usual_s


def learn_usual_time(visits: Visits, work_s: Floats, workload: Workload) -> UsualTime:
    """Fit a pool's usual time to its visits.

    It goes by medians of the logarithms, so that slow kinds and breakdowns hardly move the result.
    """
    rows = np.flatnonzero(workload.timed & (work_s > 0))
    rows = rows[:: 1 + len(rows) // _SAMPLE]
    if not len(rows):
        return UsualTime()
    visits = visits[rows]
    logs = np.log(work_s[rows])
    operation = _common_operations(visits)
    typical = 1.0
    pieces = np.ones(len(rows))
    if visits.quantity is not None and (visits.quantity > 0).any():
        typical = float(np.median(visits.quantity[visits.quantity > 0]))
        pieces = np.where(visits.quantity > 0, visits.quantity, typical)
    setups = [share * typical for share in FIXED_TIME_SHARES] if np.ptp(pieces) else []
    misfits = {setup: _misfit(logs - np.log(setup + pieces), operation) for setup in setups}
    setup = min(misfits, key=misfits.__getitem__, default=None)
    if setup is not None and not _clearly_better(misfits[setup], _misfit(logs, operation), len(rows)):
        setup = None
    residuals = logs if setup is None else logs - np.log(setup + pieces)
    level_s = float(np.exp(np.median(residuals)))
    medians = pd.Series(residuals).groupby(operation).median()
    medians = medians[(medians.index >= 0) & (len(medians) > 1)]
    names = [] if visits.operation is None else list(visits.operation.categories[medians.index])
    return UsualTime(
        fixed_s=level_s if setup is None else level_s * setup,
        piece_s=0.0 if setup is None else level_s,
        quantity=typical,
        setup_s=float(workload.setup_s.mean()),
        per_planned=_per_planned(visits, logs, _misfit(residuals, operation)),
        operations=dict(zip(names, (np.exp(medians) / level_s).round(4).tolist(), strict=True)),
    )


def _common_operations(visits: Visits) -> Ints:
    """Return each visit's operation, or -1 where that is blank or rare."""
    if visits.operation is None:
        return np.full(len(visits), -1)
    codes = visits.operation.codes.astype(np.int64)
    return np.where(np.bincount(codes + 1)[codes + 1] >= FEWEST_VISITS_AN_OPERATION, codes, -1)


def _misfit(residuals: Floats, operation: Ints) -> float:
    """Return the mean distance of the residuals from the middle of their operation's."""
    if not np.ptp(operation):
        return float(np.abs(residuals - np.median(residuals)).mean())
    means = np.bincount(operation + 1, residuals) / np.maximum(np.bincount(operation + 1), 1)
    return float(np.abs(residuals - means[operation + 1]).mean())


def _clearly_better(misfit: float, than: float, visits: int) -> bool:
    return bool(visits * np.log((than + 1e-9) / (misfit + 1e-9)) > CLEARLY_BETTER_FIT)


def _per_planned(visits: Visits, logs: Floats, rival: float) -> float | None:
    """Return the usual ratio of real to planned time, if that fits clearly better than the `rival` misfit."""
    if visits.planned_s is None or not (planned := visits.planned_s > 0).any():
        return None
    residuals = (logs - np.log(visits.planned_s))[planned]
    misfit = float(np.abs(residuals - np.median(residuals)).mean())
    return float(np.exp(np.median(residuals))) if _clearly_better(misfit, rival, len(residuals)) else None
