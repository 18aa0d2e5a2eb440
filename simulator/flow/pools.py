"""Pools: machines that do the same work and share a queue."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simulator.flow.alike import by_operations, by_routes
from simulator.flow.journeys import Journeys
from simulator.log import Ints, Log
from simulator.thresholds.flow import NAMING_SHARE
from simulator.wording import in_natural_order

Members = Mapping[str, tuple[str, ...]]  # a pool's name, and those of its machines

_SHORTEST_NAME = 3  # letters that machines' names must share, to name their pool
_MOST_JOINED_NAMES = 3  # as in "A + B + C"
_NUMBER = re.compile(r"[ _#./-]*\d+$|[ _#./-]+\w$")  # as in "lathe 12" and "press-B"


@dataclass(frozen=True)
class Pools:
    """The pool of each machine with a visit. A lone machine is a pool of one, under its own name."""

    members: dict[str, tuple[str, ...]]  # in order of name
    machines: tuple[str, ...]  # of the log
    stated: frozenset[str]  # the pools that the user set

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of the pools, in order."""
        return tuple(self.members)

    @cached_property
    def of_machine(self) -> Ints:
        """The position in `names` of each of the log's machines, or -1."""
        place = {one: number for number, members in enumerate(self.members.values()) for one in members}
        return np.array([place.get(machine, -1) for machine in self.machines], np.int32)


def find_pools(log: Log, journeys: Journeys, known: Members | None) -> Pools:
    """Group the log's machines into pools.

    Those that the user set come first. The other machines go by `known`, or else by what the log shows: a
    work-centre column; without one, the operations; and without those, the routes.
    """
    visits = np.bincount(journeys.machine, minlength=len(log.machines))
    busiest_first = np.argsort(-visits, kind="stable")[: np.count_nonzero(visits)].tolist()
    stated = {machine for members in log.pools.values() for machine in members}
    if known is None:
        known = _found(log, journeys, [one for one in busiest_first if log.machines[one] not in stated])
    pool_of = pool_names(log.pools, known)
    members = dict[str, tuple[str, ...]]()
    for machine in sorted((log.machines[one] for one in busiest_first), key=in_natural_order):
        name = pool_of.get(machine, machine)
        members[name] = (*members.get(name, ()), machine)
    return Pools(dict(sorted(members.items())), log.machines, frozenset(log.pools))


def pool_names(stated: Members, learnt: Members) -> dict[str, str]:
    """Return the pool of each machine that is listed. What the user set goes ahead of what was learnt.

    >>> pool_names({"P3": ("P3",)}, {"press": ("P1", "P2", "P3")})
    {'P1': 'press', 'P2': 'press', 'P3': 'P3'}
    """
    kept = [(name, members) for name, members in learnt.items() if name not in stated]
    return {machine: name for name, members in (*kept, *stated.items()) for machine in members}


def _found(log: Log, journeys: Journeys, free: list[int]) -> Members:
    """Return the pools among the `free` machines, which come busiest first."""
    centres: dict[str, list[int]] = {}
    for number in (number for number in free if log.machines[number] in log.centres):
        centres.setdefault(log.centres[log.machines[number]], []).append(number)
    rest = [number for number in free if log.machines[number] not in log.centres]
    alike = (
        by_operations(journeys, rest)
        if _names_work(log)
        else by_routes(journeys, log.products.attributes, rest)
    )
    proposals = [([name], pool) for name, pool in centres.items()]
    proposals += [(_names_for(pool, log, journeys), pool) for pool in alike if len(pool) > 1]
    found: dict[str, tuple[str, ...]] = {}
    for names, pool in (proposal for proposal in proposals if len(proposal[1]) > 1):
        members = tuple(sorted((log.machines[number] for number in pool), key=in_natural_order))
        taken = {*log.machines, *log.pools, *found} - set(members)
        found[next((name for name in names if name not in taken), f"{log.machines[pool[0]]} pool")] = members
    return found


def _names_work(log: Log) -> bool:
    """Tell whether the operations say what is done. Numbers like 10 and 20 give only their order."""
    return log.operation is not None and not all(name.isdecimal() for name in log.operation.categories)


def _names_for(pool: list[int], log: Log, journeys: Journeys) -> list[str]:
    """Return names that would suit a pool, the best first."""
    names = []
    if log.operation is not None and journeys.operation is not None and _names_work(log):
        counts = np.bincount(journeys.operation[np.isin(journeys.machine, pool)] + 1)
        if counts[1:].max(initial=0) >= NAMING_SHARE * counts.sum():
            names.append(str(log.operation.categories[int(counts[1:].argmax())]))
    members = sorted((log.machines[number] for number in pool), key=in_natural_order)
    stem, *other_stems = {_NUMBER.sub("", name) for name in members}
    if len(stem) >= _SHORTEST_NAME and not other_stems:
        names.append(stem)
    return [*names, " + ".join(members)] if len(members) <= _MOST_JOINED_NAMES else names
