"""Flags: which batches of a plan will jam which machine (association-based classification)."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from rulemine import Condition, fill
from simulator.flagging.domains import Domain
from simulator.flagging.risk import extra_seconds, pressure
from simulator.flow.batches import Batches, group_batches
from simulator.log import Floats, Ints, Mask, Products
from simulator.mining import classic
from simulator.mining.findings import Finding
from simulator.model import Model

FLAG_FROM = 0.15  # a missed jam costs far more than a second look at a batch
_NAMED = 5  # classic findings listed for a batch


@dataclass(frozen=True)
class Assumption:
    """A blank that an accepted rule filled."""

    attribute: str
    value: str | float
    rule: str  # its id


@dataclass(frozen=True)
class Flag:
    """The judgement of one batch, flagged or not."""

    batch: str
    products: int
    flagged: bool
    risk: float  # the chance that it starts a surge; for classic, matching products over c, up to 1
    machine: str | None
    extra_s: float  # expected, at that machine
    findings: tuple[str, ...]
    unseen: dict[str, str]  # values that history says nothing about, by attribute
    blank: tuple[str, ...]  # attributes that are empty, and on which its risk depends
    assumed: tuple[Assumption, ...] = ()
    time_class: str | None = None  # low, medium or high

    @property
    def status(self) -> Literal["flagged", "unknown", "clear"]:
        return "flagged" if self.flagged else "unknown" if self.unseen or self.blank else "clear"


@dataclass(frozen=True)
class _AtMachine:
    """What each batch is expected to do at one machine."""

    machine: str
    risk: Floats
    extra_s: Floats
    matched: dict[str, Mask]  # by finding
    blank: dict[str, Mask]  # by attribute


def flag_batches(plan: Products, model: Model) -> list[Flag]:
    """Judge each batch of the plan, in planned order. Inactive and dismissed findings flag nothing."""
    if not len(plan):
        return []
    batches = group_batches(plan)
    attributes, assumed = _completed(plan.attributes.reindex(columns=list(model.attributes)), batches, model)
    classes = (
        model.time_classes
        and model.time_classes.explain(attributes.iloc[batches.first])["prediction"].tolist()
    )
    judge = _judge_classic if model.method == "classic" else _judge
    places = list(judge(plan, attributes, batches, model))
    risks = np.array([np.zeros(len(batches)), *(place.risk for place in places)])
    if model.method == "classic":
        risk = np.minimum(classic_counts(attributes, batches, model) / classic.C, 1)
        flagged = risk >= 1
    else:
        risk = 1 - (1 - model.risk.background) * np.prod(1 - risks, axis=0)
        flagged = 1 - np.prod(1 - risks, axis=0) >= FLAG_FROM
    unseen, sizes = _unseen(attributes, batches, model), np.bincount(batches.of_product)
    flags = []
    for batch, (name, worst) in enumerate(
        zip(batches.names(plan), risks.argmax(axis=0).tolist(), strict=True)
    ):
        touched = sorted(
            (place for place in places if place.risk[batch]), key=lambda place: -place.risk[batch]
        )
        flags.append(
            Flag(
                batch=name,
                products=int(sizes[batch]),
                flagged=bool(flagged[batch]),
                risk=float(risk[batch]),
                machine=touched[0].machine if worst else None,
                extra_s=float(touched[0].extra_s[batch]) if worst else 0.0,
                findings=tuple(id for place in touched for id, mask in place.matched.items() if mask[batch]),
                unseen=unseen.get(batch, {}),
                blank=tuple(
                    sorted({name for place in touched for name, mask in place.blank.items() if mask[batch]})
                ),
                assumed=tuple(assumed.get(batch, ())),
                time_class=classes[batch] if classes else None,
            )
        )
    return flags


def classic_counts(attributes: pd.DataFrame, batches: Batches, model: Model) -> Floats:
    """Return how many products of each batch match an itemset of the classic method."""
    return _sums(batches, classic.matching_products(attributes, model.flagging))


def _completed(
    attributes: pd.DataFrame, batches: Batches, model: Model
) -> tuple[pd.DataFrame, dict[int, list[Assumption]]]:
    if not model.accepted_rules:
        return attributes, {}
    filled = fill(attributes, model.accepted_rules)
    fills = filled.fills.assign(row=batches.of_product[filled.fills["row"]]).drop_duplicates(
        ["row", "attribute", "value"]
    )
    assumed = defaultdict(list)
    for batch, attribute, value, rule in fills.itertuples(index=False):
        assumed[batch].append(Assumption(attribute, value, rule.id))
    return filled.table, assumed


def _by_machine(model: Model) -> Iterator[tuple[str, list[Finding]]]:
    for machine in dict.fromkeys(finding.machine for finding in model.flagging):
        yield machine, [finding for finding in model.flagging if finding.machine == machine]


def _judge_classic(
    plan: Products, attributes: pd.DataFrame, batches: Batches, model: Model
) -> Iterator[_AtMachine]:
    for machine, findings in _by_machine(model):
        counts = _sums(batches, classic.matching_products(attributes, findings))
        strongest = [finding for finding in findings if len(finding.conditions) > 1][:_NAMED]
        matched = {f.id: _sums(batches, classic.matching_products(attributes, [f])) > 0 for f in strongest}
        yield _AtMachine(machine, counts, np.zeros(len(batches)), matched, {})


def _judge(plan: Products, attributes: pd.DataFrame, batches: Batches, model: Model) -> Iterator[_AtMachine]:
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
        yield _AtMachine(machine, risk, extra_s, matched, blank)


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


def _unseen(attributes: pd.DataFrame, batches: Batches, model: Model) -> dict[int, dict[str, str]]:
    """A new order number is no news, unless a finding turns on such numbers."""
    decisive = {condition.attribute for finding in model.flagging for condition in finding.conditions}
    unseen: dict[int, dict[str, str]] = {}
    for name, domain in model.attributes.items():
        if name in decisive or not domain.often_new:
            rows = np.flatnonzero(domain.unseen(attributes[name]))
            for batch, value in zip(
                batches.of_product[rows].tolist(), attributes[name].iloc[rows], strict=True
            ):
                unseen.setdefault(batch, {})[name] = f"{value:g}" if domain.numeric else value
    return unseen
