"""What each batch of a plan is expected to do at each machine, going by the findings that it matches."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rulemine import Condition
from simulator.flow.batches import Batches
from simulator.log import Floats, Ints, Mask, Products
from simulator.methods.method import Outlook
from simulator.mining.findings import Finding, Slowdown
from simulator.model import Model
from simulator.model.costs import Meets, cost_at, work_units
from simulator.model.domains import Domain
from simulator.model.risk import pressure, size_excess_s
from simulator.routing.walks import Walker
from simulator.surges.profiles import Profile
from simulator.thresholds.findings import LEAST_BLANK_CHANCE


def outlooks(plan: Products, attributes: pd.DataFrame, batches: Batches, model: Model) -> Iterator[Outlook]:
    """Yield the plan's outlook at each machine where a slowdown is known or the size of an order matters."""
    by_machine = model.flagging_by_machine
    stations = model.timing.stations
    names = [name for name in model.machines if name in by_machine or stations[name].sizing]
    if not names:
        return
    pieces = plan.quantities(model.timing.quantity)
    chances, counts = Walker(model.routes, attributes).visits()

    def meets(_: Slowdown, conditions: tuple[Condition, ...]) -> Floats:
        return _chance(attributes, conditions, model)

    for name in names:
        station = stations[name]
        profile = model.machines[name]
        findings = by_machine.get(name, [])
        comes = chances[name].to_numpy()
        times = counts[name].to_numpy()
        previous = _previous(comes >= comes.max() / 2)
        opens = (previous < 0) | (batches.of_product[previous] != batches.of_product)
        cost = cost_at(station, findings, work_units(station, model.timing, pieces, attributes), meets)
        extra_s = cost.extra_s(previous, opens)
        matches = {one.id: comes * _matching(one, previous, opens, meets) for one in findings}
        slow = 1 - np.prod(
            [np.ones(len(batches)), *(1 - batches.highest(one) for one in matches.values())], axis=0
        )
        size_s = batches.sums(comes * size_excess_s(station, profile, cost))
        chance = np.where(size_s > 0, batches.highest(comes), slow)
        work_s = batches.sums(cost.usual_s) + batches.sums(comes * extra_s) / np.maximum(chance, 1e-9)
        work_s -= _made_up_s(profile, batches, comes, pieces, cost.usual_s, extra_s)
        built = pressure(profile, batches.sums(np.ones(len(plan))), batches.sums(pieces), work_s)
        yield Outlook(
            machine=name,
            risk=chance * model.risk.risk(built),
            extra_s=batches.sums(times * extra_s),
            matched={id: batches.sums(one) > 0 for id, one in matches.items()},
            blank=_blanks(findings, matches, attributes, batches),
            size_s=size_s,
        )


def _made_up_s(
    profile: Profile, batches: Batches, comes: Floats, pieces: Floats, usual_s: Floats, extra_s: Floats
) -> Floats:
    """Return how much of each batch's backlog the machine works off between its parts, if it is split.

    The products between are taken to be usual ones: a slow one among them has its own risk.
    """
    batch = batches.of_product
    parts = batches.sums(np.diff(batch, prepend=-1) != 0)
    if not profile.pace or parts.max() < 2:
        return np.zeros(len(batches))
    usual_gain_s = comes * (usual_s - pieces * profile.capacity / profile.pace)  # below 0: time to spare
    own_gain_s = usual_gain_s + comes * extra_s
    after_s = np.cumsum(usual_gain_s) + pd.Series(comes * extra_s).groupby(batch).cumsum().to_numpy()
    lowest_s = pd.Series(after_s - own_gain_s).groupby(batch).cummin().to_numpy()
    peak_s = batches.highest(after_s - lowest_s)
    return np.where(parts > 1, np.maximum(batches.sums(own_gain_s) - peak_s, 0), 0)


def _matching(finding: Finding, previous: Ints, opens: Mask, meets: Meets) -> Floats:
    """Return each product's chance of being of the finding's kind."""
    chance = meets(finding, finding.conditions)
    if not finding.after:
        return chance
    return chance * _carried(np.where(previous >= 0, meets(finding, finding.after)[previous], 0), opens)


def _blanks(
    findings: list[Finding], matches: dict[str, Floats], attributes: pd.DataFrame, batches: Batches
) -> dict[str, Mask]:
    """Return, by attribute, the batches in which a blank leaves it open whether a finding applies."""
    blank: dict[str, Mask] = {}
    for finding in findings:
        for name in (condition.attribute for condition in finding.conditions):
            empty = batches.sums((matches[finding.id] > 0) & attributes[name].isna().to_numpy()) > 0
            blank[name] = empty | blank.get(name, False)
    return blank


def _chance(attributes: pd.DataFrame, conditions: tuple[Condition, ...], model: Model) -> Floats:
    """Return each product's chance of meeting the conditions: 1 or 0, or for a blank its share in history."""
    chance = np.ones(len(attributes))
    for condition in conditions:
        blank = attributes[condition.attribute].isna().to_numpy()
        chance *= np.where(
            blank, _share(condition, model.attributes[condition.attribute]), condition.matches(attributes)
        )
    return chance


def _share(condition: Condition, domain: Domain) -> float:
    """Return the share of past products that met a condition."""
    values, shares = domain.sample()
    return max(
        float(np.dot(condition.matches(pd.DataFrame({condition.attribute: values})), shares)),
        LEAST_BLANK_CHANCE,
    )


def _previous(comes: Mask) -> Ints:
    """Return, for each product, the last one before it that comes to the machine, or -1."""
    return np.append(-1, np.maximum.accumulate(np.where(comes, np.arange(len(comes)), -1))[:-1])


def _carried(values: Floats, opens: Mask) -> Floats:
    """Give each product the value of the one that opened its stretch of the batch."""
    return values[np.maximum.accumulate(np.where(opens, np.arange(len(opens)), 0))]
