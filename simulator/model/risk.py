"""The chance that a batch starts a surge, from the queue that it is expected to build."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulemine.conditions import Condition, matches
from simulator.accounts.machine import Machine
from simulator.history import History
from simulator.log import Floats, Ints, Mask
from simulator.mining.causes import Explanation
from simulator.mining.findings import Slowdown
from simulator.model.costs import Cost, cost_at, work_units
from simulator.model.plant import Station, Timing
from simulator.surges.profiles import Profile
from simulator.thresholds.flags import (
    CEILING_PRIOR,
    CEILINGS,
    FIRST_MACHINE_SHARE,
    LARGE_ORDER,
    LEAST_GROWTH,
    LEAST_SLOPE,
    PRESSURE_SHARPNESS,
    PRIOR_INTERCEPT,
    PRIOR_SLOPE,
    PRIOR_WEIGHT,
)

_MOST_ITERATIONS = 25


@dataclass(frozen=True)
class RiskCurve:
    """A logistic curve over `pressure`, fitted to the batches that matched a finding.

    >>> RiskCurve().risk(np.array([0.5, 1.0, 2.0])).round(2).tolist()
    [0.11, 0.5, 0.89]
    """

    intercept: float = PRIOR_INTERCEPT
    slope: float = PRIOR_SLOPE
    ceiling: float = 1.0  # even a huge batch starts no surge while one is under way
    background: float = 0.0  # the risk of a batch that matches no finding

    def risk(self, pressure: Floats) -> Floats:
        """Return the chance that a batch of each pressure starts a surge."""
        return np.asarray(self.ceiling / (1 + np.exp(-self.intercept - self.slope * np.log(pressure))))


def pressure(profile: Profile, products: Floats, pieces: Floats, work_s: Floats) -> Floats:
    """Return the queue that builds behind each batch, in thresholds, and always above 0.

    A batch of few `products` takes up only as many servers, and the others go on with the queue.
    """
    taken = np.clip(products, 1, profile.capacity)
    still_served = (profile.capacity - taken) / max(profile.mean_usual_s or profile.work_s, 1e-9)
    growth = (work_s / taken * (profile.pace - still_served) - pieces) / profile.limit.threshold
    softened = np.logaddexp(0, PRESSURE_SHARPNESS * np.maximum(growth, LEAST_GROWTH)) / PRESSURE_SHARPNESS
    return np.asarray(softened + 1e-9 * work_s / profile.limit.window_s)  # more work breaks a tie


def size_excess_s(station: Station, profile: Profile, cost: Cost) -> Floats:
    """Return what each large order takes beyond a typical one, and 0 for the rest.

    At a first machine no surge could be seen, so nothing is known of what large orders do there.
    """
    counts = station.sizing is not None and profile.entry_share < FIRST_MACHINE_SHARE
    return np.where(counts & (cost.units >= LARGE_ORDER), cost.usual_s - station.mean_work_s, 0.0)


def learn_risk(
    history: History,
    profiles: Mapping[str, Profile],
    timing: Timing,
    slowdowns: Sequence[Slowdown],
    explanations: Sequence[Explanation],
) -> RiskCurve:
    """Fit the risk curve to history.

    A surge made by products or size is laid to the batch that lost most in its window.
    """
    culprits = defaultdict(list)
    for one in explanations:
        if one.culprit is not None:
            culprits[one.surge.machine].append(one.culprit)
    pressures = [np.empty(0)]
    outcomes = [np.empty(0, bool)]
    for name, machine in history.machines.items():
        own = [one for one in slowdowns if one.machine == name and one.foreseeable]
        if own or timing.stations[name].sizing:
            suspects, built = _suspects(machine, profiles[name], timing, own)
            pressures.append(built)
            outcomes.append(np.isin(suspects, culprits[name]))
    log_pressure = np.log(np.concatenate(pressures))
    surged = np.concatenate(outcomes)
    fits = [_fit(log_pressure, surged, ceiling) for ceiling in CEILINGS]
    _, curve = max(fits, key=lambda fit: fit[0])
    unexplained = sum(len(set(runs)) for runs in culprits.values()) - int(surged.sum())
    batches = int(history.made[history.batches.first].sum())
    return replace(curve, background=min((unexplained + 0.5) / (batches + 1), 1))  # Jeffreys' prior


def _suspects(
    machine: Machine, profile: Profile, timing: Timing, slowdowns: Sequence[Slowdown]
) -> tuple[Ints, Floats]:
    """Return the runs that a flag would have looked at, and the pressure that it would have expected."""
    runs = machine.runs
    station = timing.stations[machine.name]

    def meets(slowdown: Slowdown, conditions: tuple[Condition, ...]) -> Floats:
        return (matches(runs.attributes, conditions) & slowdown.holds_for(runs)).astype(float)

    units = work_units(station, timing, runs.quantity / np.maximum(runs.visits, 1), runs.attributes)
    large = size_excess_s(station, profile, cost_at(station, (), units, meets)) > 0
    cost = cost_at(station, slowdowns, units * runs.visits, meets)
    extra_s = cost.extra_s(runs.previous, np.ones(len(runs), bool))
    built = pressure(profile, runs.visits.astype(float), runs.quantity, cost.usual_s + extra_s)
    suspects = np.flatnonzero(large | (extra_s > 0))
    return suspects, built[suspects]


def _fit(log_pressure: Floats, surged: Mask, ceiling: float) -> tuple[float, RiskCurve]:
    """Return the likeliest curve with this ceiling, by Fisher scoring, after its log posterior."""
    design = np.column_stack([np.ones(len(surged)), log_pressure])
    prior = np.array([PRIOR_INTERCEPT, PRIOR_SLOPE])
    weights = prior.copy()
    for _ in range(_MOST_ITERATIONS):
        rise = 1 / (1 + np.exp(-np.clip(design @ weights, -30, 30)))
        chance = ceiling * rise
        gradient = design.T @ ((surged - chance) * (1 - rise) / (1 - chance)) - PRIOR_WEIGHT * (
            weights - prior
        )
        information = design.T * (chance * (1 - rise) ** 2 / (1 - chance)) @ design
        step = np.linalg.solve(information + PRIOR_WEIGHT * np.eye(2), gradient)
        weights += np.clip(step, -1, 1)
        weights[1] = max(weights[1], LEAST_SLOPE)
        if np.abs(step).max() < 1e-7:
            break
    log_likelihood = np.log(np.where(surged, chance, 1 - chance)).sum()
    log_prior = CEILING_PRIOR * np.log(ceiling) - PRIOR_WEIGHT / 2 * ((weights - prior) ** 2).sum()
    return float(log_likelihood + log_prior), RiskCurve(float(weights[0]), float(weights[1]), ceiling)
