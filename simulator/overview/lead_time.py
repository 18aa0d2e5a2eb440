"""Lead time, from a product's first arrival to its last end, and what it was spent on."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from simulator.accounts.machine import Machine
from simulator.accounts.totals import WAIT_KINDS
from simulator.history import History
from simulator.surges.profiles import Profile
from simulator.threads import each


@dataclass(frozen=True)
class LeadTime:
    """A product's time from its first arrival to its last end, in clock seconds."""

    mean_s: float
    median_s: float
    p90_s: float
    parts_s: dict[str, float]  # of the mean: work, interrupted, away, closed, stoppage and busy
    cut_short: float  # the share of the products that may have been under way when the log began or ended


def measure_lead_time(history: History, profiles: Mapping[str, Profile]) -> LeadTime:
    """Measure lead time, and split it into work and each kind of waiting.

    `interrupted` is the time from a visit's start to its end that was not work.
    """
    begun, done = history.product_spans
    started = done >= begun
    begun = begun[started]
    done = done[started]
    if not len(done):
        return LeadTime(0.0, 0.0, 0.0, {}, 0.0)
    work_s, on_machines_s = np.sum(each(_on_machine_s, history.machines.values(), history.rows), axis=0)
    waits = [profile.waiting_s for profile in profiles.values() if profile.waiting_s]
    parts_s = {"work": work_s, "interrupted": on_machines_s - work_s}
    parts_s |= {kind: sum(getattr(one, kind) for one in waits) for kind in WAIT_KINDS}
    lead_s = done - begun
    # With an arrival column, a product is away until its next arrival, or may wait in two places at once.
    parts_s["away"] += max(lead_s.sum() - sum(parts_s.values()), 0)
    scale = lead_s.mean() / max(sum(parts_s.values()), 1e-9)
    median_s, p90_s = np.quantile(lead_s, [0.5, 0.9]).round(1).tolist()
    return LeadTime(
        mean_s=round(float(lead_s.mean()), 1),
        median_s=median_s,
        p90_s=p90_s,
        parts_s={kind: round(float(seconds * scale), 1) for kind, seconds in parts_s.items()},
        cut_short=round(float(history.cut_short[started].mean()), 3),
    )


def _on_machine_s(machine: Machine) -> tuple[float, float]:
    """Return a pool's work and its clock time from start to end. Steps that overlap count once."""
    visits = machine.visits
    span_s = machine.workload.until - visits.start
    work_s = np.minimum(machine.net_work_s(), span_s)
    own_s = np.maximum(span_s - visits.overlap_s, 0)
    return float((work_s * own_s / np.maximum(span_s, 1e-9)).sum()), float(own_s.sum())
