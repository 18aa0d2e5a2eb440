"""The cause of a live surge, and the record of what was on the machine."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from daemon.documents import number
from daemon.service.queues.spans import merged
from daemon.service.site import Site
from daemon.store import Db, surges
from daemon.store.loading import bearing_on, load_log
from daemon.store.surges import StoredSurge
from simulator.history import History, Machine
from simulator.log import Ints, Products
from simulator.mining.causes import Explanation, explain_surges
from simulator.mining.findings import Finding
from simulator.model import Model

_MOST_BATCHES, _MOST_PRODUCTS = 20, 60


def explain(site: Site, db: Db, unexplained: Sequence[StoredSurge]) -> list[StoredSurge]:
    """Store each surge with its cause, and return them in order of start."""
    current = [found for one in unexplained if (found := surges.by_id(db, one.id or 0))]
    explained = []
    for since, until in merged(map(_surroundings, current), 0):
        here = sorted(
            (one for one in current if since <= one.surge.start <= until), key=lambda one: one.surge.start
        )
        explained += [surges.save(db, one) for one in _explained(site, db, here, since, until)]
    return explained


def details(
    explanation: Explanation, machine: Machine, products: Products, model: Model | None
) -> dict[str, Any]:
    """Return the time lost by cause, and the batches that were on the machine, costliest first."""
    runs, visits = machine.runs, machine.visits
    findings = [one for one in model.flagging if one.machine == machine.name] if model else []
    batches, costliest = [], np.argsort(-explanation.run_lost_s, kind="stable")[:_MOST_BATCHES]
    for place in costliest:
        run = explanation.runs[place]
        own = explanation.visits[runs.of_visit[explanation.visits] == run]
        names = products.ids[visits.product[own]].tolist()
        batch = None if products.batch is None else products.batch[visits.product[own[0]]]
        batches.append(
            {
                "batch": batch if isinstance(batch, str) else names[0],
                "products": len(own),
                "product_ids": names[:_MOST_PRODUCTS],
                "lost_s": max(round(explanation.run_lost_s[place]), 0),
                "attributes": _known(runs.attributes.iloc[run].dropna().to_dict()),
            }
        )
    _name_findings(batches, explanation.runs[costliest], machine, findings)
    return {
        "lost_s": {cause: round(lost_s) for cause, lost_s in explanation.lost_s.items()},
        "batches": batches,
    }


def _name_findings(
    batches: list[dict[str, Any]], runs: Ints, machine: Machine, findings: list[Finding]
) -> None:
    both = np.r_[runs, machine.runs.previous[runs]]
    previous = np.r_[
        np.where(both[len(runs) :] < 0, -1, len(runs) + np.arange(len(runs))), np.full(len(runs), -1)
    ]
    attributes = machine.runs.attributes.take(both).reset_index(drop=True)
    covered = {one.id: one.covers(attributes, previous) for one in findings[:_MOST_BATCHES]}
    for place, batch in enumerate(batches):
        batch["findings"] = [id for id, mask in covered.items() if mask[place]]


def _known(attributes: dict[Any, Any]) -> dict[str, str | float]:
    return {
        name: value if isinstance(value, str) else number(float(value)) for name, value in attributes.items()
    }


def _surroundings(stored: StoredSurge) -> tuple[float, float]:
    return stored.surge.start - 1.5 * stored.limit.window_s, stored.surge.start + stored.limit.window_s / 2


def _explained(site: Site, db: Db, here: list[StoredSurge], since: float, until: float) -> list[StoredSurge]:
    known = site.knowledge(db)
    loaded = load_log(db, bearing_on(since, until), site.read_options, known.learnt)
    if loaded is None:
        return here
    history = History(loaded.log, site.options.shifts)
    flows = site.presumption(db).apply(loaded.log, loaded.until).flows
    slowdowns = (*known.model.findings, *known.model.harmless) if known.model else ()

    def one(stored: StoredSurge) -> StoredSurge:
        surge = stored.surge
        machine = history.machines.get(surge.machine)
        if machine is None or not len(machine.visits):  # it has done nothing for all that time
            lost_s = {"inflow": 0, "stoppage": stored.limit.window_s, "products": 0}
            return replace(
                stored, surge=replace(surge, cause="stoppage"), details={"lost_s": lost_s, "batches": []}
            )
        machine = replace(machine, visits=flows[surge.machine].standing(surge.start))
        (why,) = explain_surges([surge], machine, known.survey.profile(machine, stored.limit), slowdowns)
        return replace(stored, surge=why.surge, details=details(why, machine, history.products, known.model))

    return [one(stored) for stored in here]
