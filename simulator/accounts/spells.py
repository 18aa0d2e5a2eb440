"""Spells: the stretches in which a machine was taken up, by a whole visit or by one of its reports."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from simulator.flow.journeys import Reports
from simulator.flow.visits import Visits
from simulator.log import Floats, Ints, MachineRows, Mask, State


@dataclass(frozen=True)
class Spells:
    """The spells of one pool, in order of start."""

    visit: Ints  # positions in the pool's visits
    machine: Ints
    start: Floats
    end: Floats  # NaN if it was never reported
    state: Ints
    new_from: Floats  # its start, or the end of the visit's earlier spells if those overlap it

    def __len__(self) -> int:
        return len(self.visit)

    def __getitem__(self, rows: slice | Ints | Mask) -> Self:
        return type(self)(*(getattr(self, one.name)[rows] for one in fields(self)))


def gather_spells(visits: Visits, reports: Reports, booked: MachineRows) -> Spells:
    """Return a pool's spells. A row that names no product goes with the next visit to its machine."""
    running = np.broadcast_to(np.int8(State.RUN), len(visits))
    rows = np.arange(len(visits), dtype=np.int32)
    whole = Spells(rows, visits.machine, visits.start, visits.end, running, visits.start)
    if not len(visits) or not (len(reports.visit) or len(booked.machine)):
        return whole
    in_parts = np.zeros(len(visits), bool)
    in_parts[reports.visit] = True
    machine = visits.machine[reports.visit]
    parts = (
        whole[~in_parts],
        Spells(reports.visit, machine, reports.start, reports.end, reports.state, reports.new_from),
        Spells(
            _next_visits(visits, booked), booked.machine, booked.start, booked.end, booked.state, booked.start
        ),
    )
    spells = Spells(*(np.concatenate([getattr(part, one.name) for part in parts]) for one in fields(Spells)))
    return spells[np.lexsort((spells.end, spells.start))]


def _next_visits(visits: Visits, booked: MachineRows) -> Ints:
    """Return the visit that is in work when each row begins, or else the next, or else the last."""
    following = np.zeros(len(booked.machine), np.int32)
    for machine in np.unique(booked.machine):
        own = np.flatnonzero(visits.machine == machine)
        rows = booked.machine == machine
        ends = np.maximum.accumulate(np.fmax(visits.end[own], visits.start[own]))
        following[rows] = own[np.minimum(np.searchsorted(ends, booked.start[rows], "right"), len(own) - 1)]
    return following
