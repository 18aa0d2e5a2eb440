"""Which kinds of batch cost a machine time, in their work or in the set-up ahead of it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from rulemine.conditions import Condition
from rulemine.subgroups import Subgroup, find_subgroups, trimmed_mean
from simulator.accounts.machine import Machine
from simulator.accounts.runs import Runs
from simulator.log import Floats, Mask
from simulator.mining.findings import Kind, Slowdown, overlap
from simulator.mining.relapses import with_relapses
from simulator.surges.profiles import usual

ALPHA = 0.01  # the chance of any false finding in the whole plant, in one mining run
_BRISK = 0.3  # the quantile that stands for a normal batch, even if most batches are slow
_SAME_BATCHES = 0.7
_PERIOD, _OWN, _BEFORE = "period", "own ", "before "


def find_slowdowns(machine: Machine, searched: int) -> list[Slowdown]:
    """`searched` is the number of machines that share the plant's chance of a false finding."""
    runs = machine.runs
    if runs.attributes.empty:
        return []
    before = runs.attributes.reindex(runs.previous).reset_index(drop=True)
    table = pd.concat([runs.attributes.add_prefix(_OWN), before.add_prefix(_BEFORE)], axis=1)
    table[_PERIOD] = runs.start
    searches = 2 * searched
    found: list[Slowdown] = []
    for loses, ratios in _outcomes(runs):
        subgroups = find_subgroups(table, ratios, ALPHA / searches, context=[_PERIOD])
        slowdowns = [_slowdown(machine.name, loses, subgroup, searches) for subgroup in subgroups]
        found += with_relapses(slowdowns, runs, ratios)
    return _joined(
        [_measured(one, runs, (other for other in found if other is not one)) for one in found], runs
    )


def _outcomes(runs: Runs) -> Iterator[tuple[Literal["work", "setup"], Floats]]:
    timed = runs.work_s[runs.work_s > 0]
    if len(timed):
        yield "work", np.where(runs.work_s > 0, runs.work_s, np.nan) / np.quantile(timed, _BRISK)
    batch_s = _batch_s(runs)  # a set-up matters in proportion to the batch that follows it
    yield "setup", (runs.setup_s + batch_s) / (np.quantile(runs.setup_s, _BRISK) + batch_s)


def _batch_s(runs: Runs) -> float:
    return max(usual(runs.work_s * runs.quantity), 1.0)


def _slowdown(machine: str, loses: Literal["work", "setup"], subgroup: Subgroup, searches: int) -> Slowdown:
    kind = _kind(machine, subgroup.conditions)
    period = next((c for c in subgroup.conditions if c.attribute == _PERIOD), Condition(_PERIOD))
    since, until = (min(period.values), max(period.values)) if period.values else (period.min, period.max)
    return Slowdown(
        machine=machine,
        conditions=kind.conditions,
        after=kind.after,
        loses=loses,
        since=None if since is None else float(since),
        until=None if until is None else float(until),
        p_value=subgroup.p_value * searches,
        alternatives=tuple(_kind(machine, other) for other in subgroup.alternatives),
    )


def _kind(machine: str, conditions: tuple[Condition, ...]) -> Kind:
    own, before = (
        tuple(
            replace(c, attribute=c.attribute.removeprefix(prefix))
            for c in conditions
            if c.attribute.startswith(prefix)
        )
        for prefix in (_OWN, _BEFORE)
    )
    return Kind(machine=machine, conditions=own, after=before or None)


def _measured(slowdown: Slowdown, runs: Runs, others: Iterable[Slowdown]) -> Slowdown:
    """Compare its runs with those of the same period that nothing slows."""
    values = runs.work_s if slowdown.loses == "work" else runs.setup_s
    known = values > 0 if slowdown.loses == "work" else ~np.isnan(values)
    alone = known.copy()
    for other in (other for other in others if other.loses == slowdown.loses):
        alone &= ~other.affected(runs)
    covered, held = slowdown.covers(runs.attributes, runs.previous) & known, slowdown.holds_for(runs)
    own = _first_enough(covered & held & alone, covered & held)
    normal_s = usual(values[_first_enough(~covered & held & alone, ~(covered & held))])
    own_s = trimmed_mean(values[own])
    slowdown = replace(slowdown, batches=len(np.unique(runs.batch[covered & held])))
    if slowdown.until is not None and (later := covered & (runs.start > slowdown.until)).any():
        peers = _first_enough(~covered & (runs.start > slowdown.until), ~covered)
        slowdown = replace(slowdown, slowdown_now=usual(values[later]) / max(usual(values[peers]), 1e-3))
    if slowdown.loses == "setup":
        extra_s = own_s - normal_s
        return replace(slowdown, extra_setup_s=extra_s, lost_s=extra_s * int((covered & held).sum()))
    lost_s = (own_s - normal_s) * float(runs.quantity[covered & held].sum())
    return replace(slowdown, slowdown=own_s / max(normal_s, 1e-3), lost_s=lost_s)


def _joined(slowdowns: list[Slowdown], runs: Runs) -> list[Slowdown]:
    """Batches that are slow both to set up and to make are one finding. Those of work come first."""
    joined: list[Slowdown] = []
    for one in slowdowns:
        for place, other in enumerate(joined):
            if (
                one.loses != other.loses
                and overlap(one.affected(runs), other.affected(runs)) >= _SAME_BATCHES
            ):
                joined[place] = replace(
                    other, extra_setup_s=one.extra_setup_s, lost_s=other.lost_s + one.lost_s
                )
                break
        else:
            joined.append(one)
    return joined


def _first_enough(preferred: Mask, otherwise: Mask) -> Mask:
    return preferred if preferred.sum() >= 3 else otherwise
