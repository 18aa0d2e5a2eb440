"""Promptness: whether a machine that is free and has work waiting may be taken to have begun it."""

import numpy as np

from simulator.accounts.machine import Machine
from simulator.flow.queues import Queue
from simulator.log import Floats

ALWAYS = 0.85  # from this share on, the rest is put down to mishaps

_RECENT, _MOMENTS = 20_000, 5_000


def promptness(machine: Machine) -> float:
    """Return the share of its free servers that were at work, at moments when there was work for them.

    A pause that passes for a set-up counts as work.
    """
    visits, spells = machine.visits, machine.spells
    rows = np.flatnonzero(~visits.first & ~np.isnan(visits.end))[-_RECENT:]
    if not len(rows):
        return 1.0
    first_report = visits.end.copy()
    if len(spells) > len(visits):
        np.fmin.at(first_report, spells.visit, spells.end)
    longest_s = max((transfer.longest_s for transfer in machine.transfers), default=0)
    ready, first_report = (
        np.minimum(machine.ready[rows], visits.arrival[rows] + longest_s),
        first_report[rows],
    )
    span = machine.calendar.working([ready.min(), first_report.max()])
    moments = machine.calendar.clock(np.linspace(span[0], span[1], _MOMENTS))

    def count(begin: Floats, end: Floats) -> Floats:
        return Queue.of_spans(begin, np.maximum(end, begin), np.ones(len(begin))).at(moments)

    free = np.maximum(round(machine.workload.capacity) - count(first_report, visits.end[rows]), 0)
    could = np.minimum(count(ready, first_report), free)
    set_up_s = min(float(np.mean(machine.runs.setup_s)), machine.tolerances.pause_s) * (
        len(machine.runs) < len(visits) / 2
    )
    did = np.minimum(count(np.maximum(visits.start[rows] - set_up_s, ready), first_report), could)
    share = float(did.sum() / could.sum()) if could.any() else 1.0
    return 1.0 if share >= ALWAYS else round(share, 2)
