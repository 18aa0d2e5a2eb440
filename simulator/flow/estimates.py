"""Starts and ends that a log does not record, estimated from their neighbours."""

from dataclasses import dataclass

import numpy as np

from simulator.flow.journeys import Journeys, grouped
from simulator.log import Floats, Ints, Mask
from simulator.thresholds.flow import FEWEST_OVERTAKINGS, OVERTAKING_LOOK_BACK

_SAMPLE = 5_000  # recent visits that show the servers


@dataclass(frozen=True)
class Completed:
    """Journeys with all the times that can be known or estimated."""

    journeys: Journeys  # a first visit's arrival stays NaN, unless the log has one
    estimated_start: Mask
    estimated_end: Mask
    overlap_s: Floats  # clock seconds during which the product was still on an earlier visit


def complete(journeys: Journeys, machines: int) -> Completed:
    """Fill in, machine by machine, the missing ends, then the arrivals, then the missing starts."""
    start = journeys.start
    end = journeys.end
    arrival = journeys.arrival
    no_start = np.isnan(start) & ~np.isnan(end)
    no_end = np.isnan(end) & ~np.isnan(start)
    by_machine = []
    if no_start.any() or no_end.any():
        order, bounds = grouped(journeys.machine, machines)
        by_machine = np.split(order, bounds[1:-1])
    for here in by_machine:
        _estimate_ends(journeys, here)
    earlier_end = journeys.latest_earlier_ends()
    np.copyto(arrival, earlier_end, where=np.isnan(arrival))
    for here in (here for here in by_machine if no_start[here].any()):
        guessed = no_start[here]
        start[here[guessed]] = estimate_starts(arrival[here], end[here])[guessed]
    overlaps = earlier_end > start
    overlap_s = np.broadcast_to(0.0, len(start))
    if overlaps.any():
        overlap_s = np.where(overlaps, np.fmin(earlier_end, end) - start, 0)
    return Completed(journeys, no_start, no_end & ~np.isnan(end), overlap_s)


def _estimate_ends(journeys: Journeys, here: Ints) -> None:
    """Fill in the ends of those of a machine's visits that must be over.

    An end is the earlier of the product's and the machine's next start, so idle time passes for work.
    """
    missing = here[np.isnan(journeys.end[here])]
    records_ends = len(missing) < len(here) / 2
    missing = missing[~np.isnan(journeys.start[missing])]
    if not len(missing):
        return
    begun = journeys.start[missing]
    moved_on = journeys.next_time(missing)
    starts = np.r_[np.sort(journeys.start[here]), np.nan]
    end = np.fmin(moved_on, starts[np.searchsorted(starts, begun, "right")])
    if records_ends:
        end[np.isnan(moved_on)] = np.nan
    journeys.end[missing] = end


def estimate_starts(arrival: Floats, end: Floats) -> Floats:
    """Start each of a machine's visits once it has arrived and a server is free. Set-ups pass for work.

    >>> estimate_starts(np.array([0.0, 2.0]), np.array([10.0, 20.0])).tolist()
    [0.0, 10.0]
    """
    ends = np.sort(end, kind="stable")
    by_arrival = np.argsort(np.where(np.isnan(end), np.nan, arrival), kind="stable")
    servers = _servers(arrival[by_arrival], end[by_arrival])
    ahead = np.searchsorted(ends, end)
    if servers > 1:
        ahead[by_arrival] = np.arange(len(end))
    freed = np.where(ahead >= servers, ends[np.maximum(ahead - servers, 0)], np.nan)
    return np.asarray(np.fmin(np.fmax(arrival, freed), end))


def _servers(arrival: Floats, end: Floats) -> int:
    """Estimate a machine's servers from how its jobs overtake each other.

    With n servers that take jobs as they come, a job often overtakes n - 1 others and never more. A machine
    that picks its jobs freely shows no such edge, and is taken to have one server.
    """
    arrival = arrival[-_SAMPLE:]
    end = end[-_SAMPLE:]
    if np.isnan(arrival).mean() > 0.5:
        return 1
    overtaken = np.zeros(len(end), int)
    for lag in range(1, min(OVERTAKING_LOOK_BACK, len(end))):
        overtaken[lag:] += (arrival[:-lag] < arrival[lag:]) & (end[:-lag] > end[lag:])
    most = int(overtaken.max())
    return (
        most + 1
        if np.count_nonzero(overtaken == most) >= FEWEST_OVERTAKINGS and 2 * most < OVERTAKING_LOOK_BACK
        else 1
    )
