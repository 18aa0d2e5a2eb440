"""The plant as one service sees it: its settings, its clock, and what has been learnt of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple
from uuid import uuid4
from zoneinfo import ZoneInfo

import pyarrow as pa

from daemon.documents.base import Document
from daemon.settings import Settings
from daemon.settings.hooks import AlertType
from daemon.store import Transaction
from simulator.accounts.machine import learnt_pools
from simulator.errors import InputError
from simulator.flagging.flags import Flag, flag_batches
from simulator.flow.pools import pool_names
from simulator.hours.shifts import Shifts
from simulator.live.presumption import Presumption
from simulator.live.reporting import Reporting
from simulator.model import Model
from simulator.model.survey import Survey
from simulator.reading import Learnt, Plan, ReadOptions, Table
from simulator.surges.detector import Limit
from simulator.units import DAY


class Message(NamedTuple):
    """What an alert says."""

    about: Document
    summary: str  # for a person


@dataclass(frozen=True)
class Knowledge:
    """What has been learnt of the plant, as of one revision."""

    survey: Survey  # the model, unless there is none yet or the plant has changed since
    model: Model | None  # None before the first mining run
    revision: str | None

    @cached_property
    def learnt(self) -> Learnt:
        """How new rows must be read, for their columns to mean what they meant in the history."""
        return self.survey.learnt

    @cached_property
    def for_routes(self) -> Learnt:
        """Only the attributes that bear on where a product is."""
        survey = self.survey
        transfers = (one for norms in survey.norms.values() for one in norms.transfers)
        names = {*survey.routes.deciding, *(one.attribute for way in transfers for one in way.conditions)}
        names |= {survey.routes.partial.sized_by or ""}
        return {name: values for name, values in self.learnt.items() if name in names}


@dataclass(frozen=True)
class JudgedPlan:
    """The current plan and its flags, with all that they were worked out from."""

    table: Table
    options: ReadOptions
    model: Model
    as_sent: Plan
    listed: pa.Table  # the columns that it lacks and that products files have given
    plan: Plan  # with those columns

    @cached_property
    def flags(self) -> list[Flag]:
        """The judgement of each batch."""
        return flag_batches(self.plan.products, self.model)

    def was_read_from(self, table: Table, options: ReadOptions, model: Model) -> bool:
        """Say whether reading this table would give `as_sent` again."""
        same_table = table.name == self.table.name and table.data.equals(self.table.data)
        return same_table and options == self.options and model is self.model


def stored_model(tx: Transaction) -> Model | None:
    """Return the model that the store holds, or None before the first mining run."""
    file = tx.state.model
    return Model.from_json(file, "the stored model") if file else None


class Site:
    """One plant's settings and wall clock, with a cache of what the store has learnt of it."""

    def __init__(self, settings: Settings, now: Callable[[], float]) -> None:
        self.now = now
        self.judged_plan: JudgedPlan | None = None  # the last that `current_plan` gave
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        """Take other settings, and forget what was worked out under the last."""
        self.settings = settings
        self.timezone = settings.timezone or "UTC"
        self.options = settings.options()
        self.read_options = settings.read_options()
        nothing = Survey(shifts=self.options.shifts or Shifts(timezone=self.timezone))
        self._known = self._unknown = Knowledge(nothing, None, None)

    def since(self, tx: Transaction) -> float:
        """Return the time before which all is history, to be recorded and not announced."""
        stated = self.settings.alerts.since
        if stated is None:
            return tx.state.first_start or self.now()
        return stated.replace(tzinfo=stated.tzinfo or ZoneInfo(self.timezone)).timestamp()

    def has_caught_up(self, tx: Transaction) -> bool:
        """Say whether the loading of history is over: the log reaches to within a long weekend of `since`."""
        return bool(tx.state.clock >= self.since(tx) - 4 * DAY)

    def knowledge(self, tx: Transaction) -> Knowledge:
        """Return the survey and the model that `tx` holds.

        They are parsed once for each revision, and an undone transaction leaves no trace here.
        """
        known = self._known
        revision = tx.state.revision
        if revision is None:
            return self._unknown
        if revision != known.revision:
            model = stored_model(tx)
            survey = tx.state.survey or model or Survey()
            survey = replace(survey, shifts=self.options.shifts or survey.shifts)
            self._known = known = Knowledge(survey, model, revision)
        return known

    def mined_model(self, tx: Transaction) -> Model:
        """Return the model, for work that cannot do without one."""
        if (model := self.knowledge(tx).model) is None:
            raise InputError("nothing has been mined yet; send a log and mine first")
        return model

    def learn(self, tx: Transaction, learnt: Survey) -> None:
        """Keep a model, or a survey, which stands in for the model's own until the next mining run."""
        if isinstance(learnt, Model):
            tx.state.model = learnt.to_json()
        else:
            tx.state.survey = learnt
        tx.state.revision = uuid4().hex

    def limit(self, tx: Transaction, machine: str) -> Limit | None:
        """Return what counts as a surge at a machine, or None while too little is known."""
        return self.knowledge(tx).survey.limit(machine, self.options)

    def watches(self, tx: Transaction, machine: str) -> bool:
        """Say whether surges are sought at a machine."""
        return self.options.watches(machine, self.knowledge(tx).survey.members(machine))

    def pool_of(self, tx: Transaction) -> dict[str, str]:
        """Return the name of the queue of each machine that has a row."""
        machines = list(tx.machines.ids())
        norms = self.knowledge(tx).survey.norms
        stated = tx.decisions.for_stored(self.read_options).stated_pools(machines)
        pooled = pool_names(stated, learnt_pools(norms))
        return {machine: pooled.get(machine, machine) for machine in machines}

    def reporting(self, tx: Transaction) -> dict[str, list[Reporting]]:
        """Return how the machines of each queue report."""
        pool_of = self.pool_of(tx)
        pools = dict[str, list[Reporting]]()
        for machine, reporting in tx.machines.reporting().items():
            pools.setdefault(pool_of[machine], []).append(reporting)
        return pools

    def presumption(self, tx: Transaction) -> Presumption:
        """Return the rules by which products are presumed to wait in this plant."""
        pool_of = self.pool_of(tx)
        reports_starts = dict[str, bool]()
        for machine, reports in tx.machines.report_starts().items():
            reports_starts[pool_of[machine]] = reports or reports_starts.get(pool_of[machine], False)
        survey = self.knowledge(tx).survey
        drop_after_s = self.settings.detection.drop_after
        return Presumption(survey, self.options, pool_of, reports_starts, drop_after_s)

    def announce(self, tx: Transaction, type: AlertType, subject: str, message: Message, page: str) -> None:
        """Raise an alert. `page` is the path at which a person can see more."""
        linked = message.about.model_dump(mode="json") | {
            "summary": message.summary,
            "url": self.settings.server.url + page,
        }
        tx.outbox.enqueue(self.settings.alerts, type, subject, linked, self.now())
