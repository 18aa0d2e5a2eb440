"""Learning how products come to a machine: their time away, the room for them, and their whole stay."""

from dataclasses import replace
from functools import partial

import numpy as np

from rulemine.conditions import matches
from simulator.accounts.machine import Machine
from simulator.accounts.transfers import transfer_taken
from simulator.flow.visits import Visits
from simulator.history import History
from simulator.log import Floats, Ints
from simulator.model.plant import Away, Station, spread_of
from simulator.routing.gaps import Gaps

FEWEST_VISITS = 20  # to tell what is usually left from a machine on

_STEPS = 16


def with_approach(station: Station, machine: Machine, history: History, rows: Ints, until: float) -> Station:
    """Add what some of the machine's visits, which began by `until`, show of the way to it."""
    visits = machine.visits[rows]
    came = visits.previous >= 0
    away_s = (machine.ready[rows] - visits.arrival)[came]
    source, meeting = (
        history.visits.pool[visits.previous[came]],
        partial(matches, history.products.attributes),
    )
    taken = transfer_taken(machine.transfers, source, history.pools.names, meeting, visits.product[came])
    transfers = (
        Away(one.source, one.conditions, spread_of(own_s, _STEPS) if len(own_s) else (one.usual_s,))
        for number, one in enumerate(machine.transfers)
        for own_s in [away_s[taken == number]]
    )
    ended = visits.end <= until
    stay_s = history.calendar.between(visits.arrival + visits.overlap_s, visits.end)[ended]
    span_s = float(history.calendar.between(history.first, min(until, history.last)))
    return replace(
        station,
        transfers=tuple(transfers),
        away_s=spread_of(away_s[taken < 0], _STEPS),
        buffer=_buffer(machine, history),
        stay=Gaps.of(np.maximum(stay_s, 0), span_s) if ended.any() else None,
        left_s=_left_s(visits[ended], stay_s, history, until),
    )


def _left_s(visits: Visits, stay_s: Floats, history: History, until: float) -> float | None:
    """A look at the plant finds each visit by its length, and on average half way through."""
    if len(visits) < FEWEST_VISITS:
        return None
    after_s = history.calendar.between(
        visits.end, np.minimum(history.product_spans[1][visits.product], until)
    )
    weights = np.maximum(stay_s, 1e-9)
    return round(float(np.quantile(after_s + weights / 2, 0.5, weights=weights, method="inverted_cdf")))


def _buffer(machine: Machine, history: History) -> int | None:
    """Return the ceiling of its queue, if that has been seen to hold up another machine."""
    floor = history.floor
    buffer = next((one for one in floor.buffers if one.pool == machine.pool), None)
    if buffer is None:
        return None
    before = np.unique(floor.visits.pool[machine.visits.previous[machine.visits.previous >= 0]])
    stops = [history.machines[floor.pools.names[pool]].stops for pool in before]
    paused, in_jobs = (
        sum(len(getattr(one, kind)) for one in stops) for kind in ("blocked_pauses", "blocked_in_jobs")
    )
    ceiling = np.median(machine.queue.at(buffer.full.begin)) / np.median(machine.visits.weight)
    # Without exit scans, the product that cannot leave its machine counts in the queue.
    return max(round(ceiling) - (paused > in_jobs), 1) if paused + in_jobs else None
