"""Machines that go on under another name."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from simulator.log import Floats, Ints, Log
from simulator.reading.assembly.bookings import Bookings
from simulator.reading.reuse.rule import Passages
from simulator.thresholds.live import FEWEST_RENAMED_VISITS, RENAMED_FEEDERS_SHARE, RENAMED_SILENCE_SHARE


def predecessor(log: Log, new: str, silent: list[str]) -> str | None:
    """Return which of the machines that have been `silent` since `new` began has handed its work to it.

    `log` holds the products from around that time. The two must get their work from the same machines, and
    the old one must have been silent for much of the time that it took for as many visits.
    """
    visits = _visits_by_machine(log)
    after = visits.get(new)
    if after is None or len(after.time) < FEWEST_RENAMED_VISITS:
        return None
    alike = [name for name in silent if name in visits and _took_over(after, visits[name], len(log.machines))]
    return max(alike, key=lambda name: visits[name].time[-1], default=None)


class _Visits(NamedTuple):
    """One machine's, in order of time."""

    time: Floats
    # The machine before. For a product's first visit it is the machine after, plus the number of machines.
    neighbour: Ints


def _visits_by_machine(log: Log) -> dict[str, _Visits]:
    """Return the visits of the products that were seen at more than one machine."""
    passages = Passages.of(Bookings.of(log.product, log.machine, log.start, log.end, log.arrival))
    begins_visit = passages.opens | passages.moves
    machine = passages.rows.machine[begins_visit]
    time = passages.rows.last[begins_visit]
    first = passages.opens[begins_visit]
    neighbour = np.where(first, len(log.machines) + np.roll(machine, -1), passages.came_from[begins_visit])
    linked = np.flatnonzero(~(first & np.roll(first, -1)))
    linked = linked[np.argsort(time[linked], kind="stable")]
    rows_of = {name: linked[machine[linked] == number] for number, name in enumerate(log.machines)}
    return {name: _Visits(time[rows], neighbour[rows]) for name, rows in rows_of.items()}


def _took_over(new: _Visits, old: _Visits, machines: int) -> bool:
    old_time = old.time[-len(new.time) :]
    if len(old_time) < FEWEST_RENAMED_VISITS:
        return False
    if new.time[-1] - old_time[-1] < RENAMED_SILENCE_SHARE * np.ptp(old_time):
        return False
    old_shares = np.bincount(old.neighbour[-len(old_time) :], minlength=2 * machines) / len(old_time)
    new_shares = np.bincount(new.neighbour, minlength=2 * machines) / len(new.time)
    return bool(np.minimum(old_shares, new_shares).sum() >= RENAMED_FEEDERS_SHARE)


def with_successors(
    groups: Mapping[str, tuple[str, ...]], successors: Mapping[str, str]
) -> dict[str, tuple[str, ...]]:
    """Pool each machine with its earlier names, under its latest or in the group that was set for one.

    >>> with_successors({"saws": ("saw",)}, {"saw": "saw 2", "A": "B", "B": "C"})
    {'saws': ('saw', 'saw 2'), 'C': ('A', 'B', 'C')}
    """
    pools = dict(groups)
    stated = {name for members in groups.values() for name in members}
    for old, new in successors.items():
        if new not in stated:
            pool = next((name for name, members in pools.items() if old in members), old)
            members = pools.pop(pool, (old,))
            pools[pool if pool in groups else new] = (*members, new)
    return pools
