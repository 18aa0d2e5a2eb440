"""The chance that a batch starts a surge, from the queue that it is expected to build."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from simulator.history import History
from simulator.log import Floats, Mask
from simulator.mining.causes import Explanation
from simulator.mining.findings import Finding
from simulator.surges.profiles import Profile

# Before any history: a batch expected to build the threshold's queue is an even bet.
_PRIOR, _PRIOR_WEIGHT = np.array([0.0, 3.0]), 0.5


@dataclass(frozen=True)
class RiskCurve:
    """A logistic curve over `pressure`, fitted to the batches that matched a finding.

    >>> RiskCurve().risk(np.array([0.5, 1.0, 2.0])).round(2).tolist()
    [0.11, 0.5, 0.89]
    """

    intercept: float = float(_PRIOR[0])
    slope: float = float(_PRIOR[1])
    ceiling: float = 1.0  # even a huge batch starts no surge while one is under way
    background: float = 0.0  # the risk of a batch that matches no finding

    def risk(self, pressure: Floats) -> Floats:
        return np.asarray(self.ceiling / (1 + np.exp(-self.intercept - self.slope * np.log(pressure))))


def extra_seconds(finding: Finding, profile: Profile, quantity: Floats, openings: Floats | Mask) -> Floats:
    """Return the time that so many matching pieces, begun so many times, add at the machine."""
    return (finding.slowdown - 1) * profile.work_s * quantity + finding.extra_setup_s * openings


def pressure(profile: Profile, quantity: Floats, extra_s: Floats) -> Floats:
    """Return the queue that builds behind a batch, in thresholds. It is kept above 0 and in order."""
    work_s = quantity * profile.work_s + extra_s
    growth = (work_s / profile.capacity * profile.pace - quantity) / profile.limit.threshold
    return np.asarray(np.logaddexp(0, 8 * np.maximum(growth, -2)) / 8)


def learn_risk(
    history: History,
    profiles: Mapping[str, Profile],
    findings: Sequence[Finding],
    explanations: Sequence[Explanation],
) -> RiskCurve:
    """A surge made by products is laid to the one batch that lost the most time in its window."""
    pressures, outcomes, unexplained = [np.empty(0)], [np.empty(0, bool)], 0
    batches = int(history.made[history.batches.first].sum())
    for name in dict.fromkeys(one.surge.machine for one in explanations):
        machine, profile = history.machines[name], profiles[name]
        runs = machine.runs
        blamed = np.zeros(len(runs), bool)
        for one in explanations:
            if one.surge.machine == machine.name and one.culprit is not None:
                blamed[one.culprit] = True
        extra_s = np.zeros(len(runs))
        for finding in (finding for finding in findings if finding.machine == machine.name):
            affected = finding.affected(runs)
            extra_s += extra_seconds(finding, profile, runs.quantity * affected, affected)
        pressures.append(pressure(profile, runs.quantity, extra_s)[extra_s > 0])
        outcomes.append(blamed[extra_s > 0])
        unexplained += int(blamed[extra_s <= 0].sum())
    x, y = np.log(np.concatenate(pressures)), np.concatenate(outcomes)
    _, weights, ceiling = max(
        (*_fit(x, y, ceiling), ceiling) for ceiling in (0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99)
    )
    return RiskCurve(*weights, ceiling=ceiling, background=min((unexplained + 0.5) / (batches + 1), 1))


def _fit(x: Floats, y: Mask, ceiling: float) -> tuple[float, tuple[float, float]]:
    """Return the log posterior and the weights, by Fisher scoring."""
    design, weights = np.column_stack([np.ones(len(x)), x]), _PRIOR.copy()
    for _ in range(25):
        rise = 1 / (1 + np.exp(-np.clip(design @ weights, -30, 30)))
        chance = ceiling * rise
        gradient = design.T @ ((y - chance) * (1 - rise) / (1 - chance)) - _PRIOR_WEIGHT * (weights - _PRIOR)
        information = design.T * (chance * (1 - rise) ** 2 / (1 - chance)) @ design + _PRIOR_WEIGHT * np.eye(
            2
        )
        weights += np.clip(np.linalg.solve(information, gradient), -1, 1)
        weights[1] = max(weights[1], 0.1)  # a larger batch is never the safer one
    fit = np.log(np.where(y, chance, 1 - chance)).sum() - _PRIOR_WEIGHT / 2 * ((weights - _PRIOR) ** 2).sum()
    return float(fit + 5 * np.log(ceiling)), (float(weights[0]), float(weights[1]))
