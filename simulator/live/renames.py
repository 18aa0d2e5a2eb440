"""Machines that go on under another name."""

from collections.abc import Mapping

import numpy as np

from simulator.log import Ints, Log
from simulator.reading.assembly.bookings import Bookings
from simulator.reading.reuse.rule import Passages

FEWEST_VISITS = 8  # of the new name, before it is taken for the old
ALIKE = 0.7  # the overlap of the machines that feed the two


def predecessor(log: Log, new: str, silent: list[str]) -> str | None:
    """Return which of the machines that have been `silent` since `new` began has handed its work to it.

    `log` holds the products from around that time. The two must get their work from the same machines, and
    the old one must have been silent for longer than it took for as many visits.
    """
    passages = Passages.of(Bookings.of(log.product, log.machine, log.start, log.end, log.arrival))
    visits = passages.opens | passages.moves
    machine, time, first = passages.rows.machine[visits], passages.rows.last[visits], passages.opens[visits]
    # Where products begin, it is the machine after that tells.
    source = np.where(first, len(log.machines) + np.roll(machine, -1), passages.came_from[visits])
    linked = ~(first & np.roll(first, -1))
    machine, time, source = machine[linked], time[linked], source[linked]

    def own(name: str) -> Ints:
        rows = np.flatnonzero(machine == (log.machines.index(name) if name in log.machines else -1))
        return rows[np.argsort(time[rows])]

    def likeness(name: str) -> float:
        before = own(name)[-len(after) :]
        if len(before) < FEWEST_VISITS or time[after[-1]] - time[before[-1]] < np.ptp(time[before]) / 2:
            return 0.0
        shares = (
            np.bincount(source[one], minlength=2 * len(log.machines)) / len(one) for one in (before, after)
        )
        return float(np.minimum(*shares).sum())

    if len(after := own(new)) < FEWEST_VISITS:
        return None
    alike = [name for name in silent if likeness(name) >= ALIKE]
    return max(alike, key=lambda name: time[own(name)[-1]], default=None)


def with_successors(
    groups: Mapping[str, tuple[str, ...]], successors: Mapping[str, str]
) -> dict[str, tuple[str, ...]]:
    """Pool each machine with its earlier names, under its latest or in the group that was set for one.

    >>> with_successors({"saws": ("saw",)}, {"saw": "saw 2", "A": "B", "B": "C"})
    {'saws': ('saw', 'saw 2'), 'C': ('A', 'B', 'C')}
    """
    pools, stated = dict(groups), {name for members in groups.values() for name in members}
    for old, new in successors.items():
        if new not in stated:
            pool = next((name for name, members in pools.items() if old in members), old)
            members = pools.pop(pool, (old,))
            pools[pool if pool in groups else new] = (*members, new)
    return pools
