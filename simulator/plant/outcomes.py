"""The outcome of playing some orders once: what is kept of a replication when its visits are let go."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simulator.errors import InputError
from simulator.flow.queues import Queue
from simulator.log import Floats, Ints
from simulator.model import Model
from simulator.plant.draws import Draws
from simulator.plant.engine import simulate
from simulator.plant.orders import Orders
from simulator.plant.trace import Trace
from simulator.surges.detector import Limit, Surge, SurgeDetector
from simulator.thresholds.plant import LONGEST_RUN_S, PAST_WINDOWS
from simulator.wording import duration


class PlayedSurge(NamedTuple):
    """A surge, with the real batches that lose time to slowdowns from a window before it to its end."""

    start: float
    batches: Ints
    lost_s: Floats  # by each of those


@dataclass(frozen=True)
class Outcome:
    """One replication."""

    queues: list[Queue]  # by machine
    surges: list[list[PlayedSurge]]  # by machine: those that start after the run does
    visits: Ints  # by machine
    products: int  # that made a visit
    wait_s: float  # of them all, within the machines' hours
    end: float  # when the plant is empty
    finish: Floats  # by real product
    late_s: Floats  # by batch: clock seconds by which its latest product misses its due time


def play(orders: Orders, draws: Draws, model: Model, order: Ints | None = None) -> Outcome:
    """Simulate one replication until the plant is empty, in the given order or in `order`."""
    trace = simulate(orders, draws, order)
    end = float(trace.end.max(initial=orders.begin))
    if end > orders.begin + LONGEST_RUN_S and len(orders.planned):
        raise InputError(
            f"the plan would take over two years at {duration(model.shifts.weekly_s)} of work a week; "
            "check its releases and quantities, or set the shifts when making the model"
        )
    queues = trace.queues()
    finish = trace.finish()
    real = slice(orders.real)
    late_s = np.zeros(len(orders.batches))
    np.fmax.at(late_s, orders.batches.of_product[real], finish[real] - orders.due[real])
    return Outcome(
        queues=queues,
        surges=_played_surges(trace, queues, model),
        visits=np.bincount(trace.machine, minlength=len(queues)),
        products=int(np.count_nonzero(~np.isnan(finish))),
        wait_s=float(trace.wait_s.sum()),
        end=end,
        finish=finish[real],
        late_s=late_s,
    )


def _played_surges(trace: Trace, queues: list[Queue], model: Model) -> list[list[PlayedSurge]]:
    orders = trace.orders
    slowed = np.flatnonzero((trace.lost_s > 0) & (trace.product < orders.real))
    played = []
    for number, (name, queue) in enumerate(zip(orders.plant.machines, queues, strict=True)):
        limit = model.machines[name].limit
        surges = _surges(name, queue, limit, orders)
        own = slowed[trace.machine[slowed] == number] if surges else slowed[:0]
        played.append([_with_losses(surge, limit, trace, own) for surge in surges])
    return played


def _with_losses(surge: Surge, limit: Limit, trace: Trace, slowed: Ints) -> PlayedSurge:
    during = (trace.end[slowed] > surge.start - limit.window_s) & (
        trace.start[slowed] < (surge.end or np.inf)
    )
    batch = trace.orders.batches.of_product[trace.product[slowed[during]]]
    lost_s = np.bincount(batch, trace.lost_s[slowed[during]]).astype(float)
    losing = np.flatnonzero(lost_s)
    return PlayedSurge(surge.start, losing, lost_s[losing])


def _surges(machine: str, queue: Queue, limit: Limit, orders: Orders) -> list[Surge]:
    """Return the surges that start during the run.

    Growth is counted from the queue as it was before that, so a standing queue is no surge.
    """
    past = orders.underway.queues.get(machine)
    if not len(queue.times) or (past is None and queue.peak <= limit.threshold):
        return []
    if past is None and len(orders.underway.product):
        past = Queue(np.array([orders.begin - 2.0 * limit.window_s]), queue.at([orders.begin]))
    if past is not None:
        first, last = np.searchsorted(
            past.times, [orders.begin - PAST_WINDOWS * limit.window_s, orders.begin]
        )
        before = slice(max(first - 1, 0), last)
        queue = Queue(np.r_[past.times[before], queue.times], np.r_[past.levels[before], queue.levels])
    surges = SurgeDetector(machine, limit).update(queue, queue.times[-1] + 2 * limit.window_s)
    return [surge for surge in surges if surge.start >= orders.begin]
