"""The current plan, simulated from the queues as they stand: its forecast, and a better order."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from time import time
from typing import TypeVar

import numpy as np

from daemon.alerts import outbox
from daemon.documents import Document, iso
from daemon.planning import forecast_document, plan_file, proposal_document
from daemon.service import messages
from daemon.service.flagging import begun_of, current_plan
from daemon.service.learning.child import run_apart
from daemon.service.site import Site
from daemon.settings import Settings
from daemon.store import Db, Store, queues, reading, state
from daemon.store.loading import bearing_on, load_log
from simulator.errors import InputError
from simulator.live.underway import with_work_in_plant
from simulator.log import Ints, Products
from simulator.model import Model
from simulator.plant.forecast import forecast
from simulator.plant.ordering.resequence import Freedom, resequence
from simulator.plant.scenario import Scenario
from simulator.reading import Plan

Result = TypeVar("Result")


class Forecaster:
    def __init__(self, site: Site, store: Store, stopping: threading.Event) -> None:
        self._site, self._store, self._stopping = site, store, stopping
        self._turn = threading.Lock()
        self._tried: tuple[list[object], int, float] = ([], 0, 0.0)  # on what basis, with which rows, when

    def forecast(self, what_if: Scenario | None = None) -> Document:
        """Forecast now. Unless it is a what-if, the result is kept, and its likely surges are announced."""
        if what_if is not None:
            return self._apart(partial(_forecast, what_if=what_if))
        with reading(self._store.path) as db:
            self._tried = basis, *_ = _basis(db), state.get(db, "rows_taken"), self._site.now()
        document = self._apart(partial(_forecast, what_if=Scenario()))
        with self._store.writing() as db:
            if state.get(db, "plan") == basis[0]:
                state.put(db, "forecast", document)
                _announce(self._site, db, document)
        return document

    def resequence(self, freedom: Freedom) -> Document:
        """Propose an order for what has not begun. It is kept, with its plan file, until the next plan."""
        with reading(self._store.path) as db:
            plan = state.get(db, "plan")
        document, file = self._apart(partial(_resequence, freedom=freedom))
        with self._store.writing() as db:
            if state.get(db, "plan") == plan:
                state.put(db, "proposal", document)
                state.put(db, "proposal_file", file)
        return document

    def forecast_if_due(self) -> None:
        """That is at once for a new plan or model, and on schedule while rows come in."""
        basis, rows, at = self._tried
        with reading(self._store.path) as db:
            moved_on = state.get(db, "rows_taken") != rows
            due = _basis(db) != basis or (
                moved_on and abs(self._site.now() - at) >= self._site.settings.forecast.every
            )
            if not (due and all(_basis(db)) and self._site.knowledge(db).model) or self._turn.locked():
                return
            unbegun = len(_open_plan(self._site, db)[1])
            tried = _basis(db), state.get(db, "rows_taken"), self._site.now()
        if unbegun:
            self.forecast()
            return
        with self._store.writing() as db:
            state.put(db, "forecast", None)
        self._tried = tried

    def _apart(self, work: Callable[["_Situation"], Result]) -> Result:
        settings = self._site.settings
        with reading(self._store.path) as db:
            _open_plan(self._site, db)  # says what is missing, without the wait for a process
        with self._turn:
            return run_apart(
                partial(_in_child, work, self._store.path, settings), settings.mining.timeout, self._stopping
            )


@dataclass(frozen=True)
class _Situation:
    model: Model
    plan: Plan
    unbegun: Ints  # positions in the plan
    products: Products  # those in the plant, and then the unbegun ones
    scenario: Scenario


def _basis(db: Db) -> list[object]:
    return [state.get(db, "plan"), state.get(db, "revision")]


def _open_plan(site: Site, db: Db) -> tuple[Plan, Ints, Model]:
    model = site.knowledge(db).model
    if model is None and state.get(db, "plan"):
        raise InputError("nothing has been mined yet; send a log and mine first")
    if model is None or (plan := current_plan(site, db, model)) is None:
        raise InputError("there is no plan yet; send one first")
    return plan, np.flatnonzero(~begun_of(site, db, plan)), model


def _in_child(work: Callable[[_Situation], Result], path: Path, settings: Settings) -> Result:
    site = Site(settings, time)
    with reading(path) as db:
        plan, unbegun, model = _open_plan(site, db)
        clock, presumption = state.get(db, "clock"), site.presumption(db)
        window_s = max(profile.limit.window_s for profile in model.machines.values())
        past = {name: queues.load_queue(db, name, clock - window_s, clock) for name in model.machines}
        loaded = load_log(db, bearing_on(clock - window_s, np.inf), site.read_options, model.learnt)
    products, scenario = plan.products.take(unbegun), Scenario(start=clock)
    if loaded:
        plant = presumption.apply(loaded.log, loaded.until)
        products, underway = with_work_in_plant(products, loaded.log.products, plant, clock, past)
        scenario = replace(scenario, underway=underway)
    if not len(products):
        raise InputError("every product of the plan has been made; send a new plan")
    return work(_Situation(model, plan, unbegun, products, scenario))


def _forecast(now: _Situation, what_if: Scenario) -> Document:
    scenario = replace(what_if, start=now.scenario.start, underway=now.scenario.underway)
    document = forecast_document(forecast(now.products, now.model, scenario), now.model.timezone)
    return document | {
        "underway": len(scenario.underway.product),
        "made_at": iso(round(time()), now.model.timezone),
    }


def _resequence(now: _Situation, freedom: Freedom) -> tuple[Document, bytes]:
    if not len(now.unbegun):
        raise InputError("every product of the plan has begun, so there is nothing left to put in order")
    proposal, ahead = (
        resequence(now.products, now.model, freedom, now.scenario),
        len(now.scenario.underway.product),
    )
    in_plan = replace(
        proposal, given=now.unbegun[proposal.given - ahead], order=now.unbegun[proposal.order - ahead]
    )
    return proposal_document(in_plan, now.plan.products, now.model.timezone), plan_file(now.plan, in_plan)


def _announce(site: Site, db: Db, document: Document) -> None:
    """Once for each machine and the batches behind its surge, and never from a model that fits badly."""
    if (document["trust"] or {}).get("fit") == "poor" or not site.has_caught_up(db):
        return
    plan = state.get(db, "plan")["at"]
    for machine in document["machines"]:
        name = machine["machine"]
        subjects = [f"forecast {name} {behind}" for behind in machine["batches"] or [plan]]
        likely = machine["surge_probability"] >= site.settings.forecast.alert_from
        if likely and site.watches(db, name) and not any(outbox.was_raised(db, one) for one in subjects):
            site.announce(db, "surge.forecast", subjects[0], messages.surge_forecast(machine), "/plan")
