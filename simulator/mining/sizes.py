"""The size and cost of each slowdown: its runs against those of the same time that nothing slows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rulemine.measures import overlap
from rulemine.subgroups import winsorised_mean
from rulemine.thresholds import SAME_KIND_OVERLAP
from simulator.accounts.machine import Machine
from simulator.log import Floats, Mask
from simulator.mining.findings import Slowdown
from simulator.surges.profiles import usual
from simulator.thresholds.findings import (
    COMMON_RETURNS,
    FEWEST_RUNS_TO_MEASURE,
    PART_OF_THE_ROUTE,
)


def measure_slowdowns(slowdowns: list[Slowdown], machine: Machine, returns: Floats | None) -> list[Slowdown]:
    """Return the slowdowns with their sizes. Batches that are slow both to set up and to make are one."""
    runs = machine.runs
    joined = list[Slowdown]()
    for one in _each_measured(slowdowns, machine, returns):
        for place, other in enumerate(joined):
            same = overlap(one.affected(runs), other.affected(runs)) >= SAME_KIND_OVERLAP
            if same and (other.loses, one.loses) == ("work", "setup"):
                joined[place] = replace(other, extra_setup_s=one.extra_setup_s)
                break
        else:
            joined.append(one)
    return [replace(one, lost_s=float(lost_by_visit(one, machine).sum())) for one in joined]


def lost_by_visit(slowdown: Slowdown, machine: Machine) -> Floats:
    """Return the machine time that a slowdown took on each visit."""
    runs = machine.runs
    affected = slowdown.affected(runs)
    rows = np.flatnonzero(affected[runs.of_visit])
    normal = usual(machine.run_levels[~affected]) or 1
    extra = slowdown.slowdown - 1 + (slowdown.rework - slowdown.usual_rework) * (machine.passes[rows] == 0)
    lost_s = np.zeros(len(machine.visits))
    lost_s[rows] = machine.usual_s[rows] * normal * extra / machine.workload.load
    lost_s[runs.opener[affected]] += slowdown.extra_setup_s
    return lost_s


def _each_measured(slowdowns: list[Slowdown], machine: Machine, returns: Floats | None) -> Iterator[Slowdown]:
    """Yield each slowdown with its size, but for returns that are no rework."""
    runs = machine.runs
    for slowdown in slowdowns:
        values = {"work": machine.run_levels, "setup": runs.setup_s, "rework": returns}[slowdown.loses]
        if values is None:
            continue
        others = [one for one in slowdowns if one is not slowdown and one.loses == slowdown.loses]
        known = ~np.isnan(values)
        alone = known & ~np.any([~known, *(one.affected(runs) for one in others)], axis=0)
        covered = slowdown.covers(runs.attributes, runs.previous) & known
        held = slowdown.holds_for(runs)
        own = _if_enough(covered & held & alone, covered & held)
        normal = _if_enough(~covered & held & alone, ~(covered & held) & known)
        sized = _sized(_counted(slowdown, machine, values, covered), machine, values, own, normal)
        on_its_route = sized.rework >= PART_OF_THE_ROUTE and not sized.context
        if not on_its_route and sized.usual_rework <= COMMON_RETURNS:
            yield sized


def _counted(slowdown: Slowdown, machine: Machine, values: Floats, covered: Mask) -> Slowdown:
    """Add how many batches it was seen in, how common its context is, and how they do since it has gone."""
    runs = machine.runs
    without_context = replace(slowdown, context=()).covers(runs.attributes, runs.previous)
    slowdown = replace(
        slowdown,
        batches=len(np.unique(runs.batch[covered & slowdown.holds_for(runs)])),
        context_share=float(covered.sum() / without_context.sum()) if slowdown.context else 1.0,
    )
    if (
        slowdown.until is None
        or slowdown.loses == "rework"
        or not (covered & (runs.start > slowdown.until)).any()
    ):
        return slowdown
    later = runs.start > slowdown.until
    peers = _if_enough(~covered & later, ~covered)
    return replace(slowdown, slowdown_now=usual(values[covered & later]) / max(usual(values[peers]), 1e-3))


def _sized(slowdown: Slowdown, machine: Machine, values: Floats, own: Mask, normal: Mask) -> Slowdown:
    """Add the size of a slowdown: its `own` runs against the `normal` ones."""
    if slowdown.loses == "rework":
        return replace(slowdown, rework=float(values[own].mean()), usual_rework=float(values[normal].mean()))
    own_level = winsorised_mean(values[own])
    normal_level = winsorised_mean(values[normal])
    if slowdown.loses == "setup":
        return replace(slowdown, extra_setup_s=own_level - normal_level)
    runs = machine.runs
    if slowdown.after and np.median(runs.visits[own]) == 1:
        # A changeover that is logged as part of an order adds a time, whatever the order's size.
        usual_s = machine.usual_s[runs.opener[own]]
        extra_s = winsorised_mean((values[own] - normal_level) * usual_s)
        return replace(slowdown, loses="setup", in_work=True, extra_setup_s=extra_s)
    return replace(slowdown, slowdown=own_level / max(normal_level, 1e-3))


def _if_enough(preferred: Mask, otherwise: Mask) -> Mask:
    """Return the preferred runs if there are enough to measure, and else the others."""
    return preferred if preferred.sum() >= FEWEST_RUNS_TO_MEASURE else otherwise
