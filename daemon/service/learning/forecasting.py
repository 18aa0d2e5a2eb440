"""The plant simulated as it stands, with the current plan or else with its usual work."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from time import time
from typing import TypeVar

import numpy as np
import pandas as pd

from daemon.documents.forecasts import LiveForecast, ProposalDocument, forecast_document, proposal_document
from daemon.plan_file import plan_file
from daemon.service.learning import forecast_alerts
from daemon.service.learning.child import run_apart
from daemon.service.plan import begun_of, current_plan
from daemon.service.site import Site
from daemon.settings import Settings
from daemon.store import Store, Transaction, reading
from daemon.store.selections import bearing_on
from simulator.errors import InputError
from simulator.live.underway import work_in_plant
from simulator.log import Ints, Products
from simulator.model import Model
from simulator.plant.mix import joined
from simulator.plant.ordering.resequence import Constraints, resequence
from simulator.plant.prospects import look_ahead
from simulator.plant.scenario import Scenario
from simulator.plant.underway import Underway
from simulator.reading import Plan

Result = TypeVar("Result")

_LOOK_BACK_WINDOWS = 30  # to see how often a product that waits has been passed over


class Forecaster:
    """Makes forecasts and searches for better orders, one at a time, each in a child process."""

    def __init__(self, site: Site, store: Store, stopping: threading.Event) -> None:
        self._site = site
        self._store = store
        self._stopping = stopping
        self._turn = threading.Lock()
        self._tried: tuple[list[object], int, float] = ([], 0, 0.0)  # on what basis, with which rows, when

    def forecast(self, what_if: Scenario | None = None, advice: bool | None = None) -> LiveForecast:
        """Forecast now. Unless it is a what-if, the result is kept, and what it foresees is announced.

        Unless `advice` says otherwise, remedies are tried only where there is no plan and no what-if.
        """
        if what_if is not None:
            return self._apart(partial(_forecast, what_if=what_if, advice=bool(advice)))
        with self._store.reading() as tx:
            self._tried = basis, *_ = _basis(tx), tx.state.rows_taken, self._site.now()
        document = self._apart(partial(_forecast, what_if=Scenario(), advice=advice))
        with self._store.writing() as tx:
            if tx.state.plan == basis[0]:
                tx.state.forecast = document.model_copy(update={"products": []})
                tx.state.forecast_products = document.products
                forecast_alerts.announce(self._site, tx, document)
        return document

    def resequence(self, constraints: Constraints) -> ProposalDocument:
        """Propose an order for what has not begun. It is kept, with its plan file, until the next plan.

        If that comes during the search, the search begins again.
        """
        while True:
            with self._store.reading() as tx:
                plan = tx.state.plan
                if _open_plan(self._site, tx)[0] is None:
                    raise InputError("there is no plan yet; send one first")
            document, file = self._apart(partial(_resequence, constraints=constraints))
            with self._store.writing() as tx:
                if tx.state.plan == plan:
                    tx.state.proposal = document
                    tx.state.proposal_file = file
                    return document

    def forecast_if_due(self) -> None:
        """Forecast at once for a new plan or model, and on schedule while rows come in."""
        basis, rows, at = self._tried
        with self._store.reading() as tx:
            moved_on = tx.state.rows_taken != rows
            due = _basis(tx) != basis or (
                moved_on and abs(self._site.now() - at) >= self._site.settings.forecast.every
            )
            if not (due and self._site.knowledge(tx).model) or self._turn.locked():
                return
        self.forecast()

    def _apart(self, work: Callable[["_Situation"], Result]) -> Result:
        settings = self._site.settings
        with self._store.reading() as tx:
            _open_plan(self._site, tx)  # says what is missing, without the wait for a process
        with self._turn:
            return run_apart(
                partial(_in_child, work, self._store.path, settings), settings.mining.timeout, self._stopping
            )


@dataclass(frozen=True)
class _Situation:
    model: Model
    plan: Plan | None
    unbegun: Ints  # positions in the plan
    products: Products  # those in the plant, and then the unbegun ones
    scenario: Scenario


def _basis(tx: Transaction) -> list[object]:
    return [tx.state.plan, tx.state.revision]


def _open_plan(site: Site, tx: Transaction) -> tuple[Plan | None, Ints, Model]:
    """Return the current plan, the positions of its products that have not begun, and the model."""
    model = site.mined_model(tx)
    if (current := current_plan(site, tx)) is None:
        return None, np.empty(0, np.int64), model
    return current.plan, np.flatnonzero(~begun_of(site, tx, current.plan)), model


def _in_child(work: Callable[[_Situation], Result], path: Path, settings: Settings) -> Result:
    site = Site(settings, time)
    with reading(path) as tx:
        plan, unbegun, model = _open_plan(site, tx)
        clock = tx.state.clock
        presumption = site.presumption(tx)
        window_s = max(profile.limit.window_s for profile in model.machines.values())
        past = {name: tx.queues.load(name, clock - window_s, clock) for name in model.machines}
        oldest = max(tx.timeline.waiting_since(clock), clock - _LOOK_BACK_WINDOWS * window_s)
        since = min(clock - window_s, oldest)
        loaded = tx.load.log(bearing_on(since, np.inf), site.read_options, model.learnt)
    products = Products(pd.Index([], dtype="str"), pd.DataFrame())
    underway = Underway()
    if loaded:
        products, underway = work_in_plant(
            presumption.apply(loaded.log, loaded.until), presumption, clock, past
        )
    scenario = Scenario(start=clock, underway=underway, usual_work=not len(unbegun))
    products = joined(products, plan.products.take(unbegun)) if plan and len(unbegun) else products
    return work(_Situation(model, plan, unbegun, products, scenario))


def _forecast(now: _Situation, what_if: Scenario, advice: bool | None) -> LiveForecast:
    usual = now.scenario.usual_work
    scenario = replace(
        now.scenario,
        more_servers=what_if.more_servers,
        fixed=what_if.fixed,
        disruptions=what_if.disruptions or usual,
    )
    prospects = look_ahead(now.products, now.model, scenario, usual if advice is None else advice)
    zone = now.model.timezone
    return LiveForecast.of(forecast_document(prospects, zone), zone=zone, made_at=time())


def _resequence(now: _Situation, constraints: Constraints) -> tuple[ProposalDocument, bytes]:
    if now.plan is None or not len(now.unbegun):
        raise InputError("every product of the plan has begun, so there is nothing left to put in order")
    proposal = resequence(now.products, now.model, constraints, now.scenario)
    ahead = len(now.products) - len(now.unbegun)
    in_plan = replace(
        proposal, given=now.unbegun[proposal.given - ahead], order=now.unbegun[proposal.order - ahead]
    )
    return proposal_document(in_plan, now.plan.products, now.model.timezone), plan_file(now.plan, in_plan)
