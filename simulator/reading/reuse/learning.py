"""Learning from a log how its ids come round.

A product that is sent back for rework also returns to the start. Reuse differs in that nearly every id
returns, and only after many other products, or again and again.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from simulator.log import Floats, Ints, Log, Mask
from simulator.reading.assembly.bookings import Bookings
from simulator.reading.reuse.rule import Passages, Reuse
from simulator.thresholds.reading import (
    ABSENCE_CLEARNESS,
    ALIKE_MACHINES,
    CLEAR_SHARE,
    COMMON_MACHINE_SHARE,
    ENTERED_SHARE,
    ENTRY_RATE,
    EXIT_RATE,
    FEWEST_LAPS,
    FEWEST_MOVES_PER_USE,
    FEWEST_RETURNS,
    IDS_PER_ABSENCE,
    LEAD_TIME_QUANTILE,
    LONE_RETURN_LEAD_TIMES,
    LONE_RETURN_S,
    LONE_RETURN_WITH_REWORK_S,
    LONG_REST_LEAD_TIMES,
    MAJORITY,
    MOSTLY,
    PALLET_STAY_SHARE,
    REPEATS_IN_A_LAP,
    RETURNS_PER_PALLET,
    REUSE_SAMPLE_ROWS,
    SHORT_REST_QUANTILE,
    SHORT_REST_SHARE,
    SHORTEST_ABSENCE_S,
)


def learn_reuse(log: Log) -> Reuse:
    """Learn when an id begins a new product, from a log in which all its uses are still one product."""
    if len(log.machines) < 2 or not len(log):
        return Reuse()
    rows = _sampled_rows(log)
    arrival = None if log.arrival is None else log.arrival[rows]
    bookings = Bookings.of(log.product[rows], log.machine[rows], log.start[rows], log.end[rows], arrival)
    passages = Passages.of(bookings)
    reuse = _entries_and_exits(passages, log.machines)
    if not reuse.entries:
        absence_s = _absence_s(passages, len(log.machines))
        return Reuse(absence_s=absence_s, is_rule=absence_s is not None)
    returns = reuse.returns(passages, log.machines)
    away_s = passages.gap_s[returns]
    lead_s = _lead_time_s(passages, returns)
    rested = _after_long_rest(passages, returns)
    if returns.sum() >= FEWEST_RETURNS and _most_return(passages, returns) and rested.mean() > MAJORITY:
        rest_s = SHORT_REST_SHARE * float(np.quantile(away_s[rested], SHORT_REST_QUANTILE))
        return replace(reuse, rest_s=min(rest_s, lead_s), absence_s=max(rest_s, lead_s), is_rule=True)
    steps = [column[rows][passages.order] for column in _steps(log)]
    if _goes_in_laps(passages, returns, steps, [log.machines.index(name) for name in reuse.entries]):
        return replace(reuse, is_rule=True)
    has_rework = len(rested) and (~rested | (away_s < LONE_RETURN_S)).mean() >= MAJORITY
    least_s = LONE_RETURN_WITH_REWORK_S if has_rework else LONE_RETURN_S
    return replace(reuse, rest_s=max(least_s, LONE_RETURN_LEAD_TIMES * lead_s))


def _sampled_rows(log: Log) -> Ints | slice:
    """Return all the rows of every so many ids."""
    if len(log) <= REUSE_SAMPLE_ROWS:
        return slice(None)
    return np.flatnonzero(log.product % (1 + len(log) // REUSE_SAMPLE_ROWS) == 0)


def _entries_and_exits(passages: Passages, names: tuple[str, ...]) -> Reuse:
    """Find the machines at which products begin, may end, and always end."""
    machine = passages.rows.machine
    came_from = passages.came_from
    moves = passages.moves

    def count(machines: Ints) -> Floats:
        return np.bincount(machines, minlength=len(names)).astype(float)

    def named(mask: Mask) -> tuple[str, ...]:
        return tuple(sorted(names[one] for one in np.flatnonzero(mask)))

    visits = np.maximum(count(machine[passages.opens | moves]), 1)
    firsts = count(machine[passages.opens])
    lasts = count(came_from[passages.opens])
    common = visits >= COMMON_MACHINE_SHARE * visits.max()
    is_entry = firsts / visits >= ENTRY_RATE * (firsts / visits)[common].max()
    is_exit = (lasts / visits >= EXIT_RATE * (lasts / visits)[common].max()) & ~is_entry
    is_entry &= (firsts + count(machine[moves & is_exit[came_from]])) / visits >= CLEAR_SHARE
    is_end = is_exit & ((lasts + count(came_from[moves & is_entry[machine]])) / visits >= CLEAR_SHARE)
    if firsts[is_entry].sum() < ENTERED_SHARE * firsts.sum():
        return Reuse()
    return Reuse(named(is_entry), named(is_exit), named(is_end))


def _spans(passages: Passages, cuts: Mask, first: Floats, last: Floats) -> Floats:
    """Return how long each use lasts, if ids are cut at these rows."""
    heads = np.flatnonzero(passages.opens | cuts)
    return np.asarray(np.maximum.reduceat(last, heads) - first[heads])


def _lead_time_s(passages: Passages, cuts: Mask) -> float:
    """Return the time within which most uses end, if ids are cut at these rows."""
    spans_s = _spans(passages, cuts, passages.rows.first, passages.rows.last)
    return float(np.quantile(spans_s, LEAD_TIME_QUANTILE))


def _after_long_rest(passages: Passages, returns: Mask) -> Mask:
    """Say of each return whether it follows a long rest. That is counted in rows, so a night is none."""
    rank = np.argsort(np.argsort(passages.rows.first, kind="stable")).astype(float)
    lead_rows = np.quantile(_spans(passages, returns, rank, rank), LEAD_TIME_QUANTILE)
    rows_away = (rank - np.roll(rank, 1))[returns]
    return np.asarray(rows_away > LONG_REST_LEAD_TIMES * lead_rows)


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
    rows = passages.rows
    opens = passages.opens
    if returns.sum() < max(FEWEST_LAPS, RETURNS_PER_PALLET * opens.sum()):
        return False
    if np.isin(rows.machine[opens], entries).mean() < MOSTLY:
        return False
    arrives = opens | passages.moves
    visits = pd.DataFrame(dict(enumerate(steps)))[arrives]
    repeats_by_id = visits.assign(id=rows.product[arrives]).duplicated().mean()
    repeats_by_lap = visits.assign(lap=np.cumsum(opens | returns)[arrives]).duplicated().mean()
    stay_s = np.median(_spans(passages, opens, rows.first, rows.last))
    stays = stay_s >= PALLET_STAY_SHARE * (rows.last.max() - rows.first.min())
    return bool(repeats_by_id > MAJORITY and repeats_by_lap < REPEATS_IN_A_LAP and stays)


def _absence_s(passages: Passages, machines: int) -> float | None:
    """For a plant without clear entries, find a length of gap that parts many ids into whole journeys."""
    opens = passages.opens
    gap_s = np.where(opens, 0, passages.gap_s)
    absence_s = float(gap_s.max())
    while (absence_s := absence_s / 2) >= SHORTEST_ABSENCE_S:
        cuts = gap_s >= absence_s
        if (
            cuts.sum() >= max(FEWEST_LAPS, opens.sum() / IDS_PER_ABSENCE)
            and (gap_s >= absence_s / 2).sum() <= ABSENCE_CLEARNESS * cuts.sum()
            and _lead_time_s(passages, cuts) < absence_s
            and (passages.moves & ~cuts).sum() >= FEWEST_MOVES_PER_USE * (opens | cuts).sum()
            and _alike(passages.rows.machine[cuts], passages.rows.machine[opens], machines)
            and _alike(passages.came_from[cuts], passages.came_from[opens], machines)
        ):
            return absence_s
    return None


def _alike(one: Ints, other: Ints, machines: int) -> bool:
    """Say whether two sets of rows are spread over the machines in much the same way."""
    shares = (np.bincount(own, minlength=machines) / len(own) for own in (one, other))
    return bool(np.minimum(*shares).sum() >= ALIKE_MACHINES)
