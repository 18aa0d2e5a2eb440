"""One product's way through the plant: each of its visits, and what became of the time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from simulator.accounts.machine import Machine
from simulator.accounts.totals import WAIT_KINDS
from simulator.history import History


@dataclass(frozen=True)
class Step:
    """A visit that has started."""

    pool: str
    machine: str
    operation: str | None
    arrival: float
    start: float
    end: float | None  # None while in work
    first: bool  # its wait is not known
    estimated: bool  # its start or its end is
    waiting_s: dict[str, float]  # by kind; they add up to its wait
    on_machine_s: dict[str, float]  # work and interrupted; they add up to the time from its start on


def way_of(history: History, product: str) -> list[Step]:
    """Return the product's visits in order of start. The history must hold all that went on meanwhile."""
    number = history.products.ids.get_loc(product)
    assert isinstance(number, int)
    steps = [step for machine in history.machines.values() for step in _steps(machine, number)]
    return sorted(steps, key=lambda step: (step.start, step.arrival))


def _steps(machine: Machine, product: int) -> Iterator[Step]:
    visits = machine.visits
    rows = np.flatnonzero(visits.product == product)
    if not len(rows):
        return
    waits = machine.waits()
    span_s = machine.workload.until - visits.start
    work_s = np.minimum(machine.net_work_s(), span_s)
    for row in rows.tolist():
        operation = None if visits.operation is None else visits.operation[row]
        yield Step(
            pool=machine.name,
            machine=machine.floor.pools.machines[visits.machine[row]],
            operation=operation if isinstance(operation, str) else None,
            arrival=float(visits.arrival[row]),
            start=float(visits.start[row]),
            end=None if np.isnan(visits.end[row]) else float(visits.end[row]),
            first=bool(visits.first[row]),
            estimated=bool(visits.estimated_start[row] or visits.estimated_end[row]),
            waiting_s={kind: float(getattr(waits, kind)[row]) for kind in WAIT_KINDS},
            on_machine_s={"work": float(work_s[row]), "interrupted": float(span_s[row] - work_s[row])},
        )
