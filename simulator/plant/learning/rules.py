"""Learning by which rule a machine picks its next job, from the jobs that it could have picked."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rulemine.conditions import Condition
from simulator.accounts.machine import Machine
from simulator.log import Floats, Ints, Mask, Products
from simulator.model.plant import Rule

IN_TURN = 0.9  # of its picks are the oldest job: the machine works first come, first served
FEWEST_PICKS = 20
EVIDENCE = 8.0  # nats by which a rule must explain the picks better than a simpler one
NEARLY_ALL, FEWEST_PASSES = 0.98, 10  # a job that is passed over more often than both say has been put aside
MOST_VALUES = 30  # of an attribute that a rule may go by

_PICKS, _AHEAD, _TRIED, _RECENT = 800, 300, 2, 2_000
_OBEYED = np.linspace(0, 1, 21)[:-1]


def learn_rule(machine: Machine, products: Products, rows: Ints) -> Rule:
    """Learn from the picks of some visits, which are in order of start."""
    ready = machine.ready[rows]
    if machine.hours.dates_only or np.mean(ready >= np.maximum.accumulate(ready)) >= IN_TURN:
        return Rule()
    picks = _Picks(machine, products, rows)
    if len(picks.waiting) < FEWEST_PICKS or picks.kept(Rule()).mean() >= IN_TURN:
        return Rule()
    orders = [Rule(), Rule("newest"), Rule("shortest"), *picks.likely_same()]
    orders += [] if products.due is None else [Rule("due")]
    rules = [replace(rule, first=first) for first in (None, *picks.likely_first()) for rule in orders]
    fits = {rule: picks.fit(rule) for rule in rules}
    best = max(rules, key=lambda one: fits[one][0] - EVIDENCE * ((one.order != "arrival") + bool(one.first)))
    return replace(
        best, obeyed=fits[best][1], aside_after=_aside_after(machine.visits.arrival[rows][-_RECENT:])
    )


def _aside_after(arrival: Floats) -> int:
    """Return how often nearly all jobs were passed over at most. `arrival` is in order of start."""
    passed = np.tril(arrival[None, :] > arrival[:, None], -1).sum(axis=1)
    return max(int(np.quantile(passed, NEARLY_ALL)), FEWEST_PASSES)


class _Picks:
    """A row for each job that surely waited when the machine made a pick, oldest first within each pick."""

    def __init__(self, machine: Machine, products: Products, rows: Ints) -> None:
        visits, (earliest, ready) = machine.visits, machine.ready_between
        picked = rows[~visits.first[rows] & (rows > 0)][-_PICKS:]
        others = np.minimum(picked[:, None] + np.arange(_AHEAD), len(visits) - 1)
        waits = (ready[others] <= visits.start[picked, None]) & (
            visits.start[others] > visits.start[picked, None]
        )
        waits &= np.diff(others, prepend=-1) > 0
        waits[:, 0] = waits.any(axis=1)
        pick, place = np.nonzero(waits)
        # Where the log leaves it open which of two was there first, the picked one is taken to have been.
        order = np.lexsort((np.where(place, ready[others[pick, place]], earliest[others[pick, place]]), pick))
        pick, job = pick[order], others[pick, place][order]
        self.chosen: Mask = job == picked[pick]
        self.pick = pd.factorize(pick)[0]
        self.waiting = np.bincount(self.pick)
        self.begins = np.cumsum(self.waiting) - self.waiting
        self.own, self.last = visits.product[job], visits.product[picked[pick] - 1]
        self.usual_s, self.products = machine.usual_s[job], products

    def kept(self, rule: Rule) -> Mask:
        """Mark the picks that a rule would have made too."""
        rank = self._rank(rule)
        later = np.zeros(len(rank), bool)
        if rule.first:
            later = ~rule.first.matches(self.products.attributes[[rule.first.attribute]].take(self.own))
        return np.asarray(self.chosen[np.lexsort((rank, later, self.pick))[self.begins]])

    def fit(self, rule: Rule) -> tuple[float, float]:
        """Return the log-likelihood of the picks, and the share of them that the rule decides."""
        likelihood = np.log(np.outer(_OBEYED, self.kept(rule)) + np.outer(1 - _OBEYED, 1 / self.waiting)).sum(
            axis=1
        )
        return float(likelihood.max()), round(float(_OBEYED[likelihood.argmax()]), 2)

    def likely_same(self) -> list[Rule]:
        """Return the attributes in which a picked job most often matches the last."""
        lift = {
            name: self._lift(codes[: len(self.own)] == codes[len(self.own) :])
            for name, codes, _ in self._coded()
        }
        return [Rule("same", name) for name in sorted(lift, key=lambda name: -lift[name])[:_TRIED]]

    def likely_first(self) -> list[Condition]:
        """Return the values whose jobs are most often picked."""
        lift = {}
        for name, codes, values in self._coded():
            own = codes[: len(self.own)] + 1
            picked, expected = (
                np.bincount(own, one, len(values) + 1)[1:] for one in (self.chosen, self._even)
            )
            scores = (picked - expected) / np.sqrt(expected + 1)
            lift[Condition(name, (values[scores.argmax()],))] = scores.max()
        return sorted(lift, key=lambda condition: -lift[condition])[:_TRIED]

    @property
    def _even(self) -> Floats:
        """Each job's chance, if any were picked."""
        return 1 / self.waiting[self.pick]

    def _lift(self, marked: Mask) -> float:
        expected = float(self._even[marked].sum())
        return float((self.chosen[marked].sum() - expected) / np.sqrt(expected + 1))

    def _coded(self) -> Iterator[tuple[str, Ints, list[Any]]]:
        """Yield each attribute with few values: the codes of the jobs and then of the last ones."""
        for name, column in self.products.attributes.items():
            codes, values = pd.factorize(column.array[np.r_[self.own, self.last]])
            if 1 < len(values) <= MOST_VALUES:
                yield str(name), codes, list(np.asarray(values).tolist())

    def _rank(self, rule: Rule) -> Floats:
        if rule.order == "due" and self.products.due is not None:
            return np.asarray(np.nan_to_num(self.products.due[self.own], nan=np.inf))
        if rule.order == "same":
            column = self.products.attributes[rule.attribute].array
            return np.asarray(column[self.own] != column[self.last], float)
        if rule.order == "shortest":
            return np.asarray(self.usual_s)
        return np.arange(len(self.own), dtype=np.float64) * (-1 if rule.order == "newest" else 1)
