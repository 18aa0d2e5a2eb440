"""What each second of a wait was spent on: the first of away, closed, a stoppage and busy that holds."""

from dataclasses import dataclass

import numpy as np

from rulemine.compiled import lazy_kernel
from simulator.accounts.hours import PoolHours
from simulator.accounts.stretches import Stretches
from simulator.accounts.workload import Workload
from simulator.flow.queues import Queue
from simulator.flow.visits import Visits
from simulator.log import Floats, Ints


@dataclass(frozen=True)
class Waits:
    """Each visit's wait by reason, in clock seconds. The first four add up to the wait."""

    away: Floats  # not there yet: transport, cooling, an outside or unrecorded step
    closed: Floats  # outside the machine's hours
    stoppage: Floats  # it should have run and did not; in a pool, the share of the machines that stood
    busy: Floats  # it worked on others
    overtaken: Floats  # the part of busy that went to products which came later
    out_of_service: Floats  # the part of closed before the machine's first row or long after its last


def split_waits(
    visits: Visits, ready: Floats, workload: Workload, stops: Stretches, hours: PoolHours
) -> Waits:
    """Split each visit's wait by reason, given when it was `ready` and when the pool's machines stood."""
    open_s = hours.calendar.between(ready, visits.start)
    standing = _standing_share(stops, workload, hours)
    stoppage = np.minimum(standing.area(visits.start) - standing.area(ready), open_s)
    busy = open_s - stoppage
    return Waits(
        away=ready - visits.arrival,
        closed=np.maximum(visits.start - ready - open_s, 0),
        stoppage=stoppage,
        busy=busy,
        overtaken=np.minimum(_overtaken_s(ready, workload), busy),
        out_of_service=hours.out_of_service.within(ready, visits.start),
    )


def _standing_share(stops: Stretches, workload: Workload, hours: PoolHours) -> Queue:
    """Return, over time, the share of the pool's open servers that stand."""
    standing = stops.level()
    opens = [member.calendar.open for member in hours.members]
    servers = Queue.of_spans(
        np.concatenate([one.begin for one in opens]),
        np.concatenate([one.end for one in opens]),
        np.repeat(workload.firm_servers, [len(one) for one in opens]).astype(float),
    )
    times = np.union1d(standing.times, servers.times[1:-1])
    return Queue(times, np.minimum(standing.at(times) / np.maximum(servers.at(times), 1), 1))


def _overtaken_s(ready: Floats, workload: Workload) -> Floats:
    """Return the pool's time that went, ahead of each visit, to those that were ready after it."""
    served = workload.served
    ready = ready[served]
    overtaken_s = np.zeros(len(served))
    if (ready[1:] < ready[:-1]).any():
        rank = np.empty(len(served), np.int64)
        rank[np.argsort(ready, kind="stable")] = np.arange(len(served))[::-1]
        work_s = (workload.run_s + workload.setup_s)[served] / workload.capacity
        overtaken_s[served] = _earlier_with_lower_rank(rank, work_s)
    return overtaken_s


@lazy_kernel
def _earlier_with_lower_rank(rank: Ints, values: Floats) -> Floats:
    """Sum, for each row, the values of the rows before it that have a lower rank (a Fenwick tree)."""
    tree = np.zeros(len(rank) + 1)
    sums = np.zeros(len(rank))
    for row in range(len(rank)):
        node = rank[row]
        while node:
            sums[row] += tree[node]
            node &= node - 1
        node = rank[row] + 1
        while node < len(tree):
            tree[node] += values[row]
            node += node & -node
    return sums
