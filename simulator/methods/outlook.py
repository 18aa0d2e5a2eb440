"""What each batch of a plan is expected to do at each machine, going by the findings that it matches."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rulemine import Condition
from simulator.flow.batches import Batches
from simulator.log import Floats, Ints, Mask, Products
from simulator.methods.method import Outlook
from simulator.model import Model
from simulator.model.domains import Domain
from simulator.model.risk import extra_seconds, pressure


def outlooks(plan: Products, attributes: pd.DataFrame, batches: Batches, model: Model) -> Iterator[Outlook]:
    """Yield one for each machine that has a finding."""
    if not model.flagging:
        return
    quantity = plan.quantities(model.timing.quantity)
    comes = model.routes.visit_chances(attributes)
    for machine, findings in model.flagging_by_machine.items():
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
            extra_s += batches.sums(extra_seconds(finding, profile, quantity * chance, opens * chance))
            no_match *= 1 - likeliest
            matched[finding.id] = likeliest > 0
            for name in (condition.attribute for condition in finding.conditions):
                empty = batches.sums((chance > 0) & attributes[name].isna().to_numpy()) > 0
                blank[name] = empty | blank.get(name, False)
        if_matched_s = extra_s / np.maximum(1 - no_match, 1e-9)
        risk = (1 - no_match) * model.risk.risk(pressure(profile, batches.sums(quantity), if_matched_s))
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
