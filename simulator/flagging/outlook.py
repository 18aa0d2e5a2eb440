"""What each batch of a plan is expected to do at each machine, going by the findings that it matches."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulemine import Condition
from simulator.flagging.domains import Domain
from simulator.flagging.risk import extra_seconds, pressure
from simulator.flow.batches import Batches
from simulator.log import Floats, Ints, Mask, Products
from simulator.mining import classic
from simulator.mining.findings import Finding
from simulator.model import Model

_NAMED = 5  # classic findings listed for a batch


@dataclass(frozen=True)
class Outlook:
    """What each batch is expected to do at one machine."""

    machine: str
    risk: Floats
    extra_s: Floats
    matched: dict[str, Mask]  # by finding
    blank: dict[str, Mask]  # by attribute


def outlooks(plan: Products, attributes: pd.DataFrame, batches: Batches, model: Model) -> list[Outlook]:
    """Return one for each machine that has a finding. `attributes` are the plan's, completed."""
    judge = _judge_classic if model.method == "classic" else _judge
    return list(judge(plan, attributes, batches, model))


def classic_counts(attributes: pd.DataFrame, batches: Batches, model: Model) -> Floats:
    """Return how many products of each batch match an itemset of the classic method."""
    return _sums(batches, classic.matching_products(attributes, model.flagging))


def _by_machine(model: Model) -> Iterator[tuple[str, list[Finding]]]:
    for machine in dict.fromkeys(finding.machine for finding in model.flagging):
        yield machine, [finding for finding in model.flagging if finding.machine == machine]


def _judge_classic(
    plan: Products, attributes: pd.DataFrame, batches: Batches, model: Model
) -> Iterator[Outlook]:
    for machine, findings in _by_machine(model):
        counts = _sums(batches, classic.matching_products(attributes, findings))
        strongest = [finding for finding in findings if len(finding.conditions) > 1][:_NAMED]
        matched = {f.id: _sums(batches, classic.matching_products(attributes, [f])) > 0 for f in strongest}
        yield Outlook(machine, counts, np.zeros(len(batches)), matched, {})


def _judge(plan: Products, attributes: pd.DataFrame, batches: Batches, model: Model) -> Iterator[Outlook]:
    if not model.flagging:
        return
    quantity = plan.quantities(model.timing.quantity)
    comes = model.routes.visit_chances(attributes)
    for machine, findings in _by_machine(model):
        profile, visits = model.machines[machine], comes[machine].to_numpy()
        previous = _previous(visits >= visits.max() / 2)
        opens = (previous < 0) | (batches.of_product[previous] != batches.of_product)
        extra_s, no_match = np.zeros(len(batches)), np.ones(len(batches))
        matched: dict[str, Mask] = {}
        blank: dict[str, Mask] = {}
        for finding in findings:
            chance = visits * _chance(attributes, finding.conditions, model)
            if finding.after:
                before = np.where(previous >= 0, _chance(attributes, finding.after, model)[previous], 0)
                chance *= _carried(before, opens)
            likeliest = np.zeros(len(batches))
            np.maximum.at(likeliest, batches.of_product, chance)
            extra_s += _sums(batches, extra_seconds(finding, profile, quantity * chance, opens * chance))
            no_match *= 1 - likeliest
            matched[finding.id] = likeliest > 0
            for name in (condition.attribute for condition in finding.conditions):
                empty = _sums(batches, (chance > 0) & attributes[name].isna().to_numpy()) > 0
                blank[name] = empty | blank.get(name, False)
        if_matched_s = extra_s / np.maximum(1 - no_match, 1e-9)
        risk = (1 - no_match) * model.risk.risk(pressure(profile, _sums(batches, quantity), if_matched_s))
        yield Outlook(machine, risk, extra_s, matched, blank)


def _chance(attributes: pd.DataFrame, conditions: tuple[Condition, ...], model: Model) -> Floats:
    """Return 1 or 0 for a product, unless a cell is blank: that meets a condition as often as history did."""
    chance = np.ones(len(attributes))
    for condition in conditions:
        blank = attributes[condition.attribute].isna().to_numpy()
        chance *= np.where(
            blank, _share(condition, model.attributes[condition.attribute]), condition.matches(attributes)
        )
    return chance


def _share(condition: Condition, domain: Domain) -> float:
    values, shares = domain.sample()
    return max(float(np.dot(condition.matches(pd.DataFrame({condition.attribute: values})), shares)), 0.01)


def _previous(comes: Mask) -> Ints:
    """Return, for each product, the last one before it that comes to the machine, or -1."""
    return np.append(-1, np.maximum.accumulate(np.where(comes, np.arange(len(comes)), -1))[:-1])


def _carried(values: Floats, opens: Mask) -> Floats:
    """Give each product the value of the one that opened its stretch of the batch."""
    return values[np.maximum.accumulate(np.where(opens, np.arange(len(opens)), 0))]


def _sums(batches: Batches, values: Floats | Mask) -> Floats:
    return np.bincount(batches.of_product, values, len(batches)).astype(float)
