"""Promptness: whether a machine that is free and has work waiting may be taken to have begun it."""

import numpy as np

from simulator.accounts.machine import Machine
from simulator.flow.queues import Queue
from simulator.log import Floats
from simulator.thresholds.accounts import ALWAYS_PROMPT

_RECENT = 20_000  # visits that are looked at
_MOMENTS = 5_000  # at which the machine is sampled


def promptness(machine: Machine) -> float:
    """Return the share of its free servers that were at work, at moments when there was work for them.

    A pause that passes for a set-up counts as work.
    """
    visits = machine.visits
    spells = machine.spells
    rows = np.flatnonzero(~visits.first & ~np.isnan(visits.end))[-_RECENT:]
    if not len(rows):
        return 1.0
    first_report = visits.end.copy()
    if len(spells) > len(visits):
        np.fmin.at(first_report, spells.visit, spells.end)
    longest_s = max((transfer.longest_s for transfer in machine.transfers), default=0)
    ready = np.minimum(machine.ready[rows], visits.arrival[rows] + longest_s)
    first_report = first_report[rows]
    span = machine.calendar.working([ready.min(), first_report.max()])
    moments = machine.calendar.clock(np.linspace(span[0], span[1], _MOMENTS))

    def count(begin: Floats, end: Floats) -> Floats:
        return Queue.of_spans(begin, np.maximum(end, begin), np.ones(len(begin))).at(moments)

    free = np.maximum(round(machine.workload.capacity) - count(first_report, visits.end[rows]), 0)
    could_work = np.minimum(count(ready, first_report), free)
    in_batches = len(machine.runs) < len(visits) / 2
    setup_s = min(float(np.mean(machine.runs.setup_s)), machine.tolerances.pause_s) if in_batches else 0.0
    did_work = np.minimum(count(np.maximum(visits.start[rows] - setup_s, ready), first_report), could_work)
    share = float(did_work.sum() / could_work.sum()) if could_work.any() else 1.0
    return 1.0 if share >= ALWAYS_PROMPT else round(share, 2)
