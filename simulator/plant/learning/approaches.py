"""Learning how products come to a machine: their time away, the room for them, and their whole stay."""

from dataclasses import replace
from functools import partial

import numpy as np

from rulemine.conditions import matches
from simulator.accounts.machine import Machine
from simulator.accounts.transfers import transfer_taken
from simulator.history import History
from simulator.log import Floats, Ints
from simulator.model.plant import Away, Spread, Station, spread_of
from simulator.routing.gaps import Gaps
from simulator.thresholds.model import AWAY_STEPS
from simulator.thresholds.plant import FEWEST_STAYS


def with_approach(station: Station, machine: Machine, history: History, rows: slice, until: float) -> Station:
    """Add what some of the machine's visits, which began by `until`, show of the way to it."""
    visits = machine.visits
    transfers, away_s = _time_away(machine, history, rows)
    ended = rows.start + np.flatnonzero(visits.end[rows] <= until)
    stay_s = history.calendar.between(visits.arrival[ended] + visits.overlap_s[ended], visits.end[ended])
    span_s = float(history.calendar.between(history.first, min(until, history.last)))
    return replace(
        station,
        transfers=transfers,
        away_s=away_s,
        buffer=_buffer(machine, history),
        stay=Gaps.of(np.maximum(stay_s, 0), span_s) if len(ended) else None,
        left_s=_left_s(machine, ended, stay_s, history, until) if len(ended) >= FEWEST_STAYS else None,
    )


def _time_away(machine: Machine, history: History, rows: slice) -> tuple[tuple[Away, ...], Spread]:
    """Return the time away on each of the machine's transfers, and where none of those fits."""
    visits = machine.visits
    came = rows.start + np.flatnonzero(visits.previous[rows] >= 0)
    away_s = machine.ready[came] - visits.arrival[came]
    source = history.visits.pool[visits.previous[came]]
    meeting = partial(matches, history.products.attributes)
    taken = transfer_taken(machine.transfers, source, history.pools.names, meeting, visits.product[came])
    transfers = []
    for number, transfer in enumerate(machine.transfers):
        own_s = away_s[taken == number]
        clock_s = spread_of(own_s, AWAY_STEPS) if len(own_s) else (transfer.usual_s,)
        transfers.append(Away(transfer.source, transfer.conditions, clock_s))
    return tuple(transfers), spread_of(away_s[taken < 0], AWAY_STEPS)


def _left_s(machine: Machine, rows: Ints, stay_s: Floats, history: History, until: float) -> float:
    """Return the median time until a product that is found at the machine is done.

    A look at the plant finds each visit in proportion to its length, and on average half way through.
    """
    done = np.minimum(history.product_spans[1][machine.visits.product[rows]], until)
    after_s = history.calendar.between(machine.visits.end[rows], done)
    weights = np.maximum(stay_s, 1e-9)
    return round(float(np.quantile(after_s + weights / 2, 0.5, weights=weights, method="inverted_cdf")))


def _buffer(machine: Machine, history: History) -> int | None:
    """Return the ceiling of its queue, if that has been seen to hold up another machine."""
    floor = history.floor
    buffer = next((one for one in floor.buffers if one.pool == machine.pool), None)
    if buffer is None:
        return None
    previous = machine.visits.previous
    feeders = np.unique(floor.visits.pool[previous[previous >= 0]])
    stops = [history.machines[floor.pools.names[pool]].stops for pool in feeders]
    paused = sum(len(one.blocked_pauses) for one in stops)
    in_jobs = sum(len(one.blocked_in_jobs) for one in stops)
    if not paused + in_jobs:
        return None
    ceiling = float(np.median(machine.queue.at(buffer.full.begin)) / np.median(machine.visits.weight))
    # Without exit scans, the product that cannot leave its machine counts in the queue.
    return max(round(ceiling) - (paused > in_jobs), 1)
