"""The chance that a batch starts a surge, from the queue that it is expected to build."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rulemine.conditions import Condition, matches
from simulator.accounts.machine import Machine
from simulator.history import History
from simulator.log import Floats, Mask
from simulator.mining.causes import Explanation
from simulator.mining.findings import Slowdown
from simulator.model.costs import Cost, cost_at, work_units
from simulator.model.plant import Station, Timing
from simulator.surges.profiles import Profile

LARGE_ORDER = 2.0  # times the work of a typical one, from which an order may be flagged for its size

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


def pressure(profile: Profile, products: Floats, pieces: Floats, work_s: Floats) -> Floats:
    """Return the queue that builds behind each batch, in thresholds. It is kept above 0 and in order.

    A batch of few `products` takes up only as many servers, and the others go on with the queue.
    """
    taken = np.clip(products, 1, profile.capacity)
    still_served = (profile.capacity - taken) / max(profile.mean_usual_s or profile.work_s, 1e-9)
    growth = (work_s / taken * (profile.pace - still_served) - pieces) / profile.limit.threshold
    return np.asarray(
        np.logaddexp(0, 8 * np.maximum(growth, -2)) / 8 + 1e-9 * work_s / profile.limit.window_s
    )


def size_excess_s(station: Station, profile: Profile, cost: Cost) -> Floats:
    """Return what each large order takes beyond a typical one, and 0 for the rest.

    At a first machine no surge could be seen, so nothing is known of what large orders do there.
    """
    counts = station.sizing is not None and profile.entry_share < 0.5
    return np.where(counts & (cost.units >= LARGE_ORDER), cost.usual_s - station.mean_work_s, 0.0)


def learn_risk(
    history: History,
    profiles: Mapping[str, Profile],
    timing: Timing,
    slowdowns: Sequence[Slowdown],
    explanations: Sequence[Explanation],
) -> RiskCurve:
    """Fit the curve. A surge made by products or size is laid to the batch that lost most in its window."""
    pressures, outcomes, unexplained = [np.empty(0)], [np.empty(0, bool)], 0
    batches = int(history.made[history.batches.first].sum())
    for name, machine in history.machines.items():
        own = [one for one in slowdowns if one.machine == name]
        blamed = np.zeros(len(machine.runs), bool)
        blamed[
            [one.culprit for one in explanations if one.surge.machine == name and one.culprit is not None]
        ] = True
        suspect, built = _suspects(machine, profiles[name], timing, own)
        pressures.append(built[suspect])
        outcomes.append(blamed[suspect])
        unexplained += int(blamed[~suspect].sum())
    x, y = np.log(np.concatenate(pressures)), np.concatenate(outcomes)
    _, weights, ceiling = max(
        (*_fit(x, y, ceiling), ceiling) for ceiling in (0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99)
    )
    return RiskCurve(*weights, ceiling=ceiling, background=min((unexplained + 0.5) / (batches + 1), 1))


def _suspects(
    machine: Machine, profile: Profile, timing: Timing, slowdowns: Sequence[Slowdown]
) -> tuple[Mask, Floats]:
    """Return which runs a flag would have looked at, and the pressure that it would have expected of each."""
    runs, station = machine.runs, timing.stations[machine.name]

    def meets(slowdown: Slowdown, conditions: tuple[Condition, ...]) -> Floats:
        return (matches(runs.attributes, conditions) & slowdown.holds_for(runs)).astype(float)

    units = work_units(station, timing, runs.quantity / np.maximum(runs.visits, 1), runs.attributes)
    large = size_excess_s(station, profile, cost_at(station, (), units, meets)) > 0
    cost = cost_at(station, [one for one in slowdowns if one.foreseeable], units * runs.visits, meets)
    extra_s = cost.extra_s(runs.previous, np.ones(len(runs), bool))
    return large | (extra_s > 0), pressure(
        profile, runs.visits.astype(float), runs.quantity, cost.usual_s + extra_s
    )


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
