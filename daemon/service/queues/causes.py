"""The cause of a live surge, and the record of what was on the machine."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from daemon.documents.base import number
from daemon.documents.surges import BatchOnMachine
from daemon.service.queues.spans import merged
from daemon.service.site import Site
from daemon.store import Transaction
from daemon.store.selections import bearing_on
from daemon.store.surges import StoredSurge, SurgeDetails
from simulator.accounts.machine import Machine
from simulator.hours.shifts import Shifts
from simulator.log import Ints
from simulator.mining.causes import Explanation, explain_surges
from simulator.mining.findings import Finding
from simulator.model import Model, Survey
from simulator.surges.detector import Cause
from simulator.units import DAY

_MOST_BATCHES = 20  # kept with each surge, the costliest first, as years of surges are stored
_MOST_PRODUCTS = 60  # ids kept of each of those


def explain(site: Site, tx: Transaction, unexplained: Sequence[StoredSurge]) -> list[StoredSurge]:
    """Store each surge with its cause, and return them in order of start."""
    current = [found for one in unexplained if (found := tx.surges.by_id(one.id or 0))]
    explained = []
    for since, until in merged(map(_surroundings, current), 0):
        here = sorted(
            (one for one in current if since <= one.surge.start <= until), key=lambda one: one.surge.start
        )
        explained += [tx.surges.save(one) for one in _explained(site, tx, here, since, until)]
    return explained


def details(explanation: Explanation, machine: Machine, model: Model | None) -> SurgeDetails:
    """Return the time lost by cause, and the batches that were on the machine, costliest first."""
    runs = machine.runs
    products = machine.floor.products
    lost_s = explanation.run_lost_s + explanation.run_size_s
    costliest = np.argsort(-lost_s, kind="stable")[:_MOST_BATCHES]
    shown = explanation.runs[costliest]
    findings = [one for one in model.flagging if one.machine == machine.name] if model else []
    covering = _findings_of(shown, machine, findings)
    attributes = _attributes_of(shown, machine)
    batches = []
    for rank, place in enumerate(costliest):
        own = machine.visits.product[explanation.visits[runs.of_visit[explanation.visits] == shown[rank]]]
        names = products.ids[own[:_MOST_PRODUCTS]].tolist()
        batch = None if products.batch is None else products.batch[own[0]]
        batches.append(
            BatchOnMachine(
                batch=batch if isinstance(batch, str) else names[0],
                products=len(own),
                product_ids=names,
                lost_s=lost_s[place],
                size_s=explanation.run_size_s[place],
                attributes=attributes[rank],
                findings=covering[rank],
            )
        )
    return SurgeDetails.of(explanation.lost_s, batches)


def _findings_of(runs: Ints, machine: Machine, findings: list[Finding]) -> list[list[str]]:
    """Return the ids of the findings that cover each run."""
    both = np.r_[runs, machine.runs.previous[runs]]
    previous = np.r_[
        np.where(both[len(runs) :] < 0, -1, len(runs) + np.arange(len(runs))), np.full(len(runs), -1)
    ]
    attributes = machine.runs.attributes.take(both).reset_index(drop=True)
    covered = {one.id: one.covers(attributes, previous) for one in findings[:_MOST_BATCHES]}
    return [[id for id, mask in covered.items() if mask[place]] for place in range(len(runs))]


def _attributes_of(runs: Ints, machine: Machine) -> list[dict[str, str | float]]:
    """Return the attributes of each run's products, without the blank ones and the context."""
    known: list[dict[str, str | float]] = [{} for _ in runs]
    for name, column in machine.runs.attributes.items():
        if name in machine.runs.context:
            continue
        for own, value in zip(known, column.array[runs].tolist(), strict=True):
            if pd.notna(value):
                own[str(name)] = value if isinstance(value, str) else number(float(value))
    return known


def _surroundings(stored: StoredSurge) -> tuple[float, float]:
    return stored.surge.start - 1.5 * stored.limit.window_s, stored.surge.start + stored.limit.window_s / 2


def _explained(
    site: Site, tx: Transaction, here: list[StoredSurge], since: float, until: float
) -> list[StoredSurge]:
    known = site.knowledge(tx)
    loaded = tx.load.log(bearing_on(since, until), site.read_options, known.learnt)
    if loaded is None:
        return here
    plant = site.presumption(tx).apply(loaded.log, loaded.until)
    machines = plant.history.machines if plant.history else {}
    slowdowns = known.model.found if known.model else ()

    standing: dict[tuple[str, int, int], Machine] = {}  # most surges of a machine can share its accounts

    def one(stored: StoredSurge) -> StoredSurge:
        surge = stored.surge
        machine = machines.get(stored.surge.machine)
        if machine is None and stored.withdrawn and stored.details:
            return stored
        if machine is None or not len(machine.visits):
            return _standstill(stored, known.survey)
        visits, waiting = plant.flows[surge.machine].standing(surge.start)
        if len(visits) > len(machine.visits) or len(waiting) or len(machine.waiting):
            key = (surge.machine, len(visits), len(waiting))  # products only ever leave `waiting`
            machine = standing.setdefault(key, replace(machine, visits=visits, waiting=waiting))
        (why,) = explain_surges([surge], machine, known.survey.profile(machine, stored.limit), slowdowns)
        return replace(stored, surge=why.surge, details=details(why, machine, known.model))

    return [one(stored) for stored in here]


def _standstill(stored: StoredSurge, survey: Survey) -> StoredSurge:
    """Explain a surge at a machine that did nothing for all that time: it was closed, or else it stood."""
    surge = stored.surge
    window_s = stored.limit.window_s
    norms = survey.norms.get(surge.machine)
    week = norms.week if norms and survey.observed_s >= DAY else Shifts()
    open_s = round(
        float(week.calendar(surge.start, surge.start).between(surge.start - window_s, surge.start))
    )
    lost_s: dict[Cause, int] = dict.fromkeys(get_args(Cause), 0)
    lost_s.update({"stoppage": open_s, "closed": window_s - open_s})
    cause = max(lost_s, key=lost_s.__getitem__)
    return replace(stored, surge=replace(surge, cause=cause), details=SurgeDetails(lost_s))
