"""Learning from a log how its ids come round.

A product that is sent back for rework also returns to the start. Reuse differs in that nearly every id
returns, and only after many other products, or again and again. The thresholds are set by judgement, and
tested on simulated lines and shops and on the public logs.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from simulator.log import Floats, Ints, Log, Mask
from simulator.reading.assembly.bookings import Bookings
from simulator.reading.reuse.rule import Passages, Reuse
from simulator.units import DAY, HOUR

CLEAR = 0.9  # of a machine's visits must begin a product for it to be an entry, or be the last for an end
FEWEST_RETURNS = 3  # from which reuse can be the rule, if they come after a long rest
FEWEST_LAPS = 20  # the same, if they come at once or anywhere
LEAD_TIMES = 3  # a product that is unseen for this many is not the same
RESTS_S = DAY, 30 * DAY  # the least for a lone return: without rework at the entry, and with it
ALIKE = 0.7  # the overlap from which two spreads over the machines count as the same

_SAMPLE = 100_000  # rows


def learn_reuse(log: Log) -> Reuse:
    """Learn from a log in which all the uses of an id are still one product."""
    if len(log.machines) < 2 or not len(log):
        return Reuse()
    rows = np.flatnonzero(log.product % (1 + len(log) // _SAMPLE) == 0) if len(log) > _SAMPLE else slice(None)
    arrival = None if log.arrival is None else log.arrival[rows]
    passages = Passages.of(
        Bookings.of(log.product[rows], log.machine[rows], log.start[rows], log.end[rows], arrival)
    )
    reuse = _entries_and_exits(passages, log.machines)
    if not reuse.entries:
        absence_s = _absence_s(passages, len(log.machines))
        return Reuse(absence_s=absence_s, is_rule=absence_s is not None)
    returns = reuse.returns(passages, log.machines)
    lead_s = float(np.quantile(_spans(passages, returns, passages.rows.first, passages.rows.last), 0.9))
    rested = _rested(passages, returns)
    if returns.sum() >= FEWEST_RETURNS and _most_return(passages, returns) and rested.mean() > 0.5:
        rest_s = float(np.quantile(passages.gap_s[returns][rested], 0.1)) / 2
        return replace(reuse, rest_s=min(rest_s, lead_s), absence_s=max(rest_s, lead_s), is_rule=True)
    steps = [one[rows][passages.order] for one in _steps(log)]
    if _goes_in_laps(passages, returns, steps, [log.machines.index(name) for name in reuse.entries]):
        return replace(reuse, is_rule=True)
    has_rework = len(rested) and (~rested | (passages.gap_s[returns] < DAY)).mean() >= 0.5
    return replace(reuse, rest_s=max(RESTS_S[bool(has_rework)], LEAD_TIMES * lead_s))


def _entries_and_exits(passages: Passages, names: tuple[str, ...]) -> Reuse:
    machine, came_from, moves = passages.rows.machine, passages.came_from, passages.moves

    def count(where: Ints) -> Floats:
        return np.bincount(where, minlength=len(names)).astype(float)

    visits = np.maximum(count(machine[passages.opens | moves]), 1)
    first, last = count(machine[passages.opens]), count(came_from[passages.opens])
    common = visits >= 0.01 * visits.max()
    entry = first / visits >= 0.5 * (first / visits)[common].max()
    exit = (last / visits >= 0.1 * (last / visits)[common].max()) & ~entry
    entry &= (first + count(machine[moves & exit[came_from]])) / visits >= CLEAR
    end = exit & ((last + count(came_from[moves & entry[machine]])) / visits >= CLEAR)
    if first[entry].sum() < first.sum() / 4:
        return Reuse()
    entries, exits, ends = (
        tuple(sorted(names[one] for one in np.flatnonzero(own))) for own in (entry, exit, end)
    )
    return Reuse(entries, exits, ends)


def _spans(passages: Passages, cuts: Mask, first: Floats, last: Floats) -> Floats:
    """Return how long each use lasts, if ids are cut at these rows."""
    heads = np.flatnonzero(passages.opens | cuts)
    return np.asarray(np.maximum.reduceat(last, heads) - first[heads])


def _rested(passages: Passages, returns: Mask) -> Mask:
    """Mark the returns that follow a long rest. It is counted in rows, so that a night is none."""
    rank = np.argsort(np.argsort(passages.rows.first, kind="stable")).astype(float)
    usual = np.quantile(_spans(passages, returns, rank, rank), 0.9)
    return np.asarray((rank - np.roll(rank, 1))[returns] > 2 * usual)


def _most_return(passages: Passages, returns: Mask) -> bool:
    """Say whether half the ids have come back that have been away for as long as that usually takes."""
    left = np.roll(passages.rows.last, 1)[passages.opens]
    overdue = left < passages.rows.last.max() - np.median(passages.gap_s[returns])
    return bool(returns.sum() >= overdue.sum())


def _steps(log: Log) -> list[Ints | Floats]:
    """Return the columns that would tell the passes of a route with loops apart."""
    operation = None if log.operation is None else log.operation.codes
    return [one for one in (log.machine, operation, log.step) if one is not None]


def _goes_in_laps(passages: Passages, returns: Mask, steps: list[Ints | Floats], entries: list[int]) -> bool:
    """Say whether the same few ids go round and round for the whole log, as the pallets of a loop do."""
    rows, opens = passages.rows, passages.opens
    if (
        returns.sum() < max(FEWEST_LAPS, 2 * opens.sum())
        or np.isin(rows.machine[opens], entries).mean() < 0.8
    ):
        return False
    stay_s = np.median(_spans(passages, opens, rows.first, rows.last))
    visits = pd.DataFrame(dict(enumerate(steps))).assign(id=rows.product)[opens | passages.moves]
    in_a_lap = visits.assign(id=np.cumsum(opens | returns)[opens | passages.moves])
    repeats = visits.duplicated().mean() > 0.5 and in_a_lap.duplicated().mean() < 0.2
    return bool(repeats and stay_s >= (rows.last.max() - rows.first.min()) / 2)


def _absence_s(passages: Passages, machines: int) -> float | None:
    """For a plant without clear entries, find a length of gap that parts many ids into whole journeys."""
    rows, opens = passages.rows, passages.opens
    gap_s = np.where(opens, 0, passages.gap_s)

    def alike(one: Ints, other: Ints) -> bool:
        shares = (np.bincount(own, minlength=machines) / len(own) for own in (one, other))
        return bool(np.minimum(*shares).sum() >= ALIKE)

    absence_s = float(gap_s.max())
    while (absence_s := absence_s / 2) >= HOUR:
        cuts = gap_s >= absence_s
        if (
            cuts.sum() >= max(FEWEST_LAPS, opens.sum() / 5)
            and (gap_s >= absence_s / 2).sum() <= 1.05 * cuts.sum()
            and np.quantile(_spans(passages, cuts, rows.first, rows.last), 0.9) < absence_s
            and (passages.moves & ~cuts).sum() >= 2 * (opens | cuts).sum()
            and alike(rows.machine[cuts], rows.machine[opens])
            and alike(passages.came_from[cuts], passages.came_from[opens])
        ):
            return absence_s
    return None
