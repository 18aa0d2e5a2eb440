"""Sums over a pool's visits: what its hours were spent on, and what its products waited for."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from simulator.accounts.machine import Machine
from simulator.accounts.stretches import Stretches
from simulator.log import State

TIME_KINDS = ("run", "setup", "down", "idle")
WAIT_KINDS = ("away", "closed", "stoppage", "busy")


@dataclass(frozen=True)
class TimeAccount:
    """Seconds within the hours of a machine, or of all in a pool. The first four add up to the hours."""

    run: float
    setup: float  # as recorded
    down: float  # as recorded
    idle: float
    stalled: float  # the part of idle during which work waited

    @property
    def hours_s(self) -> float:
        """All its working hours, in seconds."""
        return self.run + self.setup + self.down + self.idle

    @property
    def utilisation(self) -> float:
        """The share of the hours spent running or setting up."""
        return (self.run + self.setup) / self.hours_s if self.hours_s else 0.0


@dataclass(frozen=True)
class WaitTotals:
    """A pool's seconds of waiting by reason: the sums of the columns of `Waits`."""

    away: float = 0.0
    closed: float = 0.0
    stoppage: float = 0.0
    busy: float = 0.0
    overtaken: float = 0.0
    out_of_service: float = 0.0


def time_account(machine: Machine, first: float, last: float) -> TimeAccount | None:
    """Return the account from `first` to `last`, or None where the log cannot tell work from idleness."""
    workload = machine.workload
    stops = machine.stops
    visits = machine.visits
    if not len(visits) or machine.hours.dates_only or np.mean(visits.first & visits.estimated_start) > 0.5:
        return None

    def machine_s(stretches: Stretches, servers: np.ndarray) -> float:
        return float((stretches.lengths / servers[stretches.member]).sum())

    hours_s = sum(float(member.calendar.between(first, last)) for member in machine.hours.members)
    held_s = machine_s(Stretches.joined(stops.in_jobs, stops.blocked_in_jobs), workload.member_servers)
    paused_s = machine_s(Stretches.joined(stops.pauses, stops.blocked_pauses), workload.firm_servers)
    run_s, setup_s, down_s = (float(workload.taken_s[state]) for state in State)
    run_s = max(run_s - held_s, 0)
    idle_s = max(hours_s - run_s - setup_s - down_s, 0)
    return TimeAccount(
        *(round(one) for one in (run_s, setup_s, down_s, idle_s, min(held_s + paused_s, idle_s)))
    )


def recorded_kinds(accounts: Iterable[TimeAccount]) -> list[str]:
    """Return the kinds worth showing. A zero for set-ups that a log does not record would mislead."""
    accounts = list(accounts)
    return [
        kind for kind in TIME_KINDS if kind in ("run", "idle") or any(getattr(one, kind) for one in accounts)
    ]


def wait_totals(machine: Machine) -> WaitTotals:
    """Add up a pool's waiting by reason."""
    return WaitTotals(
        **{kind: round(float(column.sum()), 3) for kind, column in vars(machine.waits()).items()}
    )
