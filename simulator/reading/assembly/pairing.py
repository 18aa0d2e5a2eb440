"""Joining the rows that each tell part of one job: its arrival, its start, its end."""

from dataclasses import replace

import numpy as np

from rulemine.compiled import lazy_kernel
from simulator.log import Floats, Ints, Log, Mask

_ARRIVES, _WHOLE, _STARTS, _ENDS, _ABORTS = range(5)  # also their order within one instant
_DROPPED = -1


def join_parts(log: Log, aborted: Mask | None) -> Log:
    """Complete each open row with the row that ends it, and give it the arrival that led to it.

    An end with no start stays a row of its own. An abort ends the work or the wait, and is otherwise nothing.
    """
    started = ~np.isnan(log.start)
    ended = ~np.isnan(log.end)
    if ended.all() and aborted is None and (started.all() or not started.any()):
        return log
    if started.all() and not ended.any():
        return log
    unfinished = np.zeros(len(log.products), bool)
    unfinished[log.product[~ended if aborted is None else ~ended | aborted]] = True
    rows = np.flatnonzero(unfinished[log.product])
    kind = np.select([started & ended, started, ended], [_WHOLE, _STARTS, _ENDS], _ARRIVES)[rows]
    if aborted is not None:
        kind[aborted[rows]] = _ABORTS
    time = np.where(started[rows], log.start[rows], log.end[rows])
    if log.arrival is not None:
        time = np.where(kind == _ARRIVES, log.arrival[rows], time)
    job = log.product[rows].astype(np.int64) * len(log.machines) + log.machine[rows]
    order = np.lexsort((kind, time, job))
    return _merged(log, rows[order], _owners(job[order], time[order], kind[order]))


@lazy_kernel
def _owners(job: Ints, time: Floats, kind: Ints) -> Ints:
    """Return for each row, sorted by job and time, the row that it becomes part of."""
    owner = np.arange(len(job))
    running = np.empty(len(job), np.int64)  # a stack of the starts that have no end yet
    depth = 0
    waiting = -1  # the arrival that has no start yet
    whole = -1  # the latest row with both a start and an end
    for row in range(len(job)):
        if row and job[row] != job[row - 1]:
            depth = 0
            waiting = -1
            whole = -1
        if kind[row] == _ARRIVES:
            if waiting < 0:
                waiting = row
            owner[row] = waiting
        elif kind[row] == _STARTS and whole >= 0 and time[whole] == time[row]:
            owner[row] = whole
        elif kind[row] >= _ENDS and depth:
            depth -= 1
            if depth and time[running[depth]] == time[row]:  # one job ends just as the next begins
                running[depth - 1], running[depth] = running[depth], running[depth - 1]
            owner[row] = running[depth]
        else:
            if kind[row] == _ABORTS:
                owner[row] = _DROPPED
            elif kind[row] == _WHOLE:
                whole = row
            elif kind[row] == _STARTS:
                running[depth] = row
                depth += 1
            if waiting >= 0:
                owner[waiting] = owner[row]
                waiting = -1
    return owner


def _merged(log: Log, rows: Ints, owner: Ints) -> Log:
    """Fill the blanks of each owner from its parts, and drop the parts."""
    keep = np.ones(len(log), bool)
    keep[rows] = owner == np.arange(len(rows))
    parts = np.flatnonzero(~keep[rows] & (owner != _DROPPED))
    source = rows[parts]
    target = rows[owner[parts]]
    filled = {}
    for name in ("end", "arrival", "quantity", "step", "planned_s", "next_machine"):
        if (column := getattr(log, name)) is not None:
            known = column >= 0 if name == "next_machine" else ~np.isnan(column)
            gaps = known[source] & ~known[target]
            filled[name] = column.copy()
            filled[name][target[gaps]] = column[source[gaps]]
    return replace(log, **filled).take(keep)
