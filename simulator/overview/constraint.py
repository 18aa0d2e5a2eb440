"""The constraint: the machine whose speeding up would shorten lead time most.

A machine holds the plant back during its active periods, in which it works without waiting for anything
(Roser, Nakano and Tanaka 2001). Time saved early in such a period is passed on to every product that
follows in it. So each pool is replayed a little faster, and credited with what its products would gain.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from simulator.accounts.machine import Machine
from simulator.accounts.savings import SavingsReplay
from simulator.history import History
from simulator.log import Floats
from simulator.surges.profiles import Profile, busiest_first
from simulator.threads import each
from simulator.thresholds.overview import (
    BUSIEST_MACHINES,
    LEAST_UTILISATION,
    NEARLY_AS_BUSY,
    SHORTEST_MONTH_S,
    SPEED_UP,
)


@dataclass(frozen=True)
class MonthlyConstraint:
    """The machine that held the plant back most in one month."""

    month: str  # as 2025-04
    machine: str
    share: float  # of what speeding up each machine in turn would have saved in that month


@dataclass(frozen=True)
class Constraint:
    """The machine that holds the plant back most, and what speeding up each machine would save."""

    machine: str | None = None  # None if no product ever waits for a busy machine
    saves_s: tuple[tuple[str, float], ...] = ()  # lead time a product, by machine, the most first
    months: tuple[MonthlyConstraint, ...] = ()
    unseen: tuple[str, ...] = ()  # first machines that are about as busy, the busiest first


def find_constraint(history: History, profiles: Mapping[str, Profile], timezone: str) -> Constraint:
    """Rank the machines by the lead time that speeding each up would save, in all and by month."""
    months, edges = _months(history.first, history.last, timezone)
    names = list(history.machines)
    gains = each(
        lambda machine: _gains_s(machine, profiles[machine.name], edges),
        history.machines.values(),
        history.rows,
    )
    queued_s, own_s = np.array(gains).transpose(1, 0, 2)
    gain_s = (queued_s + own_s) * (queued_s.sum(axis=1, keepdims=True) > 0)
    total_s = gain_s.sum(axis=1) / history.made.sum()
    ranked = [number for number in np.argsort(-total_s, kind="stable") if total_s[number] > 0]
    machine = names[ranked[0]] if ranked else None
    monthly = (
        MonthlyConstraint(month, names[gains_s.argmax()], round(float(gains_s.max() / gains_s.sum()), 3))
        for month, gains_s, length_s in zip(months, gain_s.T, np.diff(edges), strict=True)
        if gains_s.any() and length_s >= SHORTEST_MONTH_S
    )
    saves_s = tuple((names[number], round(float(total_s[number]), 1)) for number in ranked)
    return Constraint(machine, saves_s, tuple(monthly), _unseen(profiles, machine))


def _months(first: float, last: float, timezone: str) -> tuple[list[str], Floats]:
    """Return the months of a history, and the times between which each lies in it."""
    ends = pd.to_datetime([first, last], unit="s", utc=True).tz_convert(timezone).tz_localize(None)
    months = pd.period_range(ends[0], ends[1], freq="M")
    begins = months[1:].to_timestamp().tz_localize(timezone, ambiguous=True, nonexistent="shift_forward")
    return [str(month) for month in months], np.r_[first, [begin.timestamp() for begin in begins], last]


def _gains_s(machine: Machine, profile: Profile, edges: Floats) -> tuple[Floats, Floats]:
    """Return, by month, how much sooner its visits would end: by less waiting, and by less work."""
    visits = machine.visits
    saved_s = SPEED_UP * machine.net_work_s() * machine.workload.timed
    queued_s, own_s = SavingsReplay(machine, profile.waiting_s).gains_s(saved_s)
    bounds = np.r_[np.searchsorted(visits.start, edges[:-1]), len(visits)]
    queued_by, own_by = (np.diff(np.r_[0, np.cumsum(one)][bounds]) for one in (queued_s, own_s))
    return queued_by, own_by


def _unseen(profiles: Mapping[str, Profile], constraint: str | None) -> tuple[str, ...]:
    """Return the first machines, among the busiest, that are about as loaded as the constraint."""
    account = profiles[constraint].time_s if constraint else None
    least = max(NEARLY_AS_BUSY * account.utilisation if account else 0, LEAST_UTILISATION)
    return tuple(
        one.machine
        for one in busiest_first(profiles.values())[:BUSIEST_MACHINES]
        if one.machine != constraint and not one.shows_queue and not one.estimated
        if one.time_s and one.time_s.utilisation >= least
    )
