"""Learning by which rule a machine picks its next job, from the jobs that it could have picked."""

from bisect import bisect_right
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rulemine.conditions import Condition
from simulator.accounts.machine import Machine
from simulator.log import Floats, Ints, Mask, Products
from simulator.model.plant import DispatchRule
from simulator.thresholds.plant import (
    FEWEST_PICKS,
    FIRST_COME_SHARE,
    JOBS_AHEAD,
    MOST_RULE_VALUES,
    PUT_ASIDE_FROM,
    PUT_ASIDE_QUANTILE,
    PUT_ASIDE_SAMPLE,
    RECENT_PICKS,
    RULE_ATTRIBUTES_TRIED,
    RULE_EVIDENCE_NATS,
)

_FIRST_COME = DispatchRule()
_OBEYED = np.linspace(0, 1, 21)[:-1]  # the shares of picks that a rule may decide, among which one is chosen


def learn_rule(machine: Machine, products: Products, rows: slice) -> DispatchRule:
    """Return the rule that best explains the picks of some of the machine's visits."""
    ready = machine.ready[rows]
    if machine.hours.dates_only or np.mean(ready >= np.maximum.accumulate(ready)) >= FIRST_COME_SHARE:
        return _FIRST_COME
    picks = _Picks(machine, products, rows)
    if len(picks) < FEWEST_PICKS or picks.explained_by(_FIRST_COME).mean() >= FIRST_COME_SHARE:
        return _FIRST_COME
    orders = [_FIRST_COME, DispatchRule("newest"), DispatchRule("shortest"), *picks.likely_same()]
    if products.due is not None:
        orders.append(DispatchRule("due"))
    rules = [replace(rule, first=first) for first in (None, *picks.likely_first()) for rule in orders]
    fits = {rule: picks.fit(rule) for rule in rules}

    def score(rule: DispatchRule) -> float:
        return fits[rule].log_likelihood - RULE_EVIDENCE_NATS * ((rule.order != "arrival") + bool(rule.first))

    best = max(rules, key=score)
    aside_after = _aside_after(machine.visits.arrival[rows][-PUT_ASIDE_SAMPLE:])
    return replace(best, obeyed=fits[best].obeyed, aside_after=aside_after)


def _aside_after(arrival: Floats) -> int:
    """Return how often nearly all jobs were passed over at most. `arrival` is in order of start."""
    taken: list[float] = []
    passed_over = []
    for came in arrival.tolist():
        place = bisect_right(taken, came)
        passed_over.append(len(taken) - place)
        taken.insert(place, came)
    return max(int(np.quantile(passed_over, PUT_ASIDE_QUANTILE)), PUT_ASIDE_FROM)


class _Fit(NamedTuple):
    log_likelihood: float
    obeyed: float  # the share of the picks that the rule decides


class _Attribute(NamedTuple):
    """An attribute with few values, as positions in `values` or -1."""

    values: list[Any]
    own: Ints  # of each job
    last: Ints  # of the job that the machine did before the pick


class _Picks:
    """The recent picks among several jobs, with a row for each job that surely waited at each."""

    def __init__(self, machine: Machine, products: Products, rows: slice) -> None:
        visits = machine.visits
        earliest, latest = machine.ready_between
        picked = np.arange(max(rows.start, 1), rows.stop)
        picked = picked[~visits.first[picked]][-RECENT_PICKS:]
        picked, self._pick, later = _waiting_at(picked, visits.start, latest)
        self._is_chosen: Mask = later == 0
        self._chosen = np.flatnonzero(self._is_chosen)  # the first row of each pick
        self._waiting = np.bincount(self._pick)
        self._products = products
        job = picked[self._pick] + later
        self._product = visits.product[job]
        self._last_product = visits.product[picked - 1]  # by pick
        self._usual_s = machine.usual_s[job]
        # Where the log leaves it open which of two was there first, the picked one is taken to have been.
        self._older: Mask = latest[job] < earliest[picked][self._pick]
        self._older &= ~self._is_chosen
        self._outranks: dict[tuple[str, str | None], Mask] = {}
        self._urgent: dict[Condition, Mask] = {}

    def __len__(self) -> int:
        return len(self._chosen)

    def explained_by(self, rule: DispatchRule) -> Mask:
        """Mark the picks that a rule would have made too."""
        order = (rule.order, rule.attribute)
        if order not in self._outranks:
            self._outranks[order] = self._ahead_of_chosen(rule)
        preferred = self._outranks[order]
        if rule.first:
            urgent = self._urgent[rule.first]
            preferred = np.where(urgent == self._of_chosen(urgent), preferred, urgent)
        return np.asarray(~np.logical_or.reduceat(preferred, self._chosen))

    def fit(self, rule: DispatchRule) -> _Fit:
        """Return how well a rule explains the picks, if the machine otherwise takes any job."""
        explained = self.explained_by(rule)
        by_chance = np.outer(1 - _OBEYED, 1 / self._waiting[explained])
        likelihood = np.log(_OBEYED[:, None] + by_chance).sum(axis=1)
        others = self._waiting[~explained]
        likelihood += len(others) * np.log(1 - _OBEYED) - np.log(others).sum()
        return _Fit(float(likelihood.max()), round(float(_OBEYED[likelihood.argmax()]), 2))

    def likely_same(self) -> list[DispatchRule]:
        """Return a rule for each of the attributes in which a picked job most often matches the last."""
        lifts = {name: self._lifts(one.own == one.last, 2)[1] for name, one in self._attributes.items()}
        likeliest = sorted(lifts, key=lambda name: -lifts[name])[:RULE_ATTRIBUTES_TRIED]
        return [DispatchRule("same", name) for name in likeliest]

    def likely_first(self) -> list[Condition]:
        """Return the values whose jobs are most often picked, at most one of an attribute."""
        best_lifts = {}
        for name, attribute in self._attributes.items():
            lifts = self._lifts(attribute.own + 1, len(attribute.values) + 1)[1:]
            condition = Condition(name, (attribute.values[lifts.argmax()],))
            best_lifts[condition] = lifts.max()
            self._urgent[condition] = attribute.own == lifts.argmax()
        return sorted(best_lifts, key=lambda condition: -best_lifts[condition])[:RULE_ATTRIBUTES_TRIED]

    def _lifts(self, group: Ints | Mask, groups: int) -> Floats:
        """Return by how many standard deviations each group of jobs is picked more often than by chance."""
        picked = np.bincount(group[self._chosen], minlength=groups)
        expected = np.bincount(group, self._chance, groups)
        return np.asarray((picked - expected) / np.sqrt(expected + 1))

    @cached_property
    def _chance(self) -> Floats:
        return np.repeat(1 / self._waiting, self._waiting)

    @cached_property
    def _attributes(self) -> dict[str, _Attribute]:
        place, products = pd.factorize(np.r_[self._product, self._last_product])
        own, last = np.split(place, [len(self._product)])
        attributes = {}
        for name, column in self._products.attributes.items():
            codes, values = pd.factorize(column.array[products])
            if 1 < len(values) <= MOST_RULE_VALUES:
                attributes[str(name)] = _Attribute(values.tolist(), codes[own], codes[last][self._pick])
        return attributes

    def _ahead_of_chosen(self, rule: DispatchRule) -> Mask:
        """Mark the jobs that a rule's order puts ahead of the one that was picked. Ties go to the older."""
        if rule.order == "arrival":
            return self._older
        if rule.order == "newest":
            return ~self._older & ~self._is_chosen
        rank = self._usual_s
        if rule.order == "due" and self._products.due is not None:
            rank = np.nan_to_num(self._products.due[self._product], nan=np.inf)
        elif rule.attribute:
            attribute = self._attributes[rule.attribute]
            rank = ((attribute.own != attribute.last) | (attribute.own < 0)).astype(float)
        chosen_rank = self._of_chosen(rank)
        return np.asarray((rank < chosen_rank) | (rank == chosen_rank) & self._older)

    def _of_chosen(self, column: NDArray[Any]) -> NDArray[Any]:
        """Give each row the value of the job that was picked instead."""
        return np.repeat(column[self._chosen], self._waiting)


def _waiting_at(picked: Ints, start: Floats, ready: Floats) -> tuple[Ints, Ints, Ints]:
    """Return the `picked` visits at whose start others waited, and a row for each that did, its own first.

    A row has a position among those picks, and how many visits later the job was started.
    """
    never = np.full(JOBS_AHEAD, np.inf)
    ready_ahead = sliding_window_view(np.r_[ready, never], JOBS_AHEAD)[picked]
    start_ahead = sliding_window_view(np.r_[start, never], JOBS_AHEAD)[picked]
    now = start[picked, None]
    waits = (ready_ahead <= now) & (start_ahead > now)
    had_choice = waits.any(axis=1)
    waits[:, 0] = True
    pick, later = np.nonzero(waits[had_choice])
    return picked[had_choice], pick, later
