"""Machines, and the plant as a whole."""

from typing import Literal

from pydantic import Field

from daemon.documents.base import Document, Number, Time
from daemon.documents.surges import LiveSurge
from simulator.accounts.totals import TIME_KINDS, WAIT_KINDS
from simulator.model import Survey
from simulator.overview.constraint import Constraint, MonthlyConstraint
from simulator.overview.lead_time import LeadTime
from simulator.surges.profiles import Profile


class AccountDocument(Document):
    """Where a machine's time and its products' waiting went. What is not known is null."""

    hours: list[str] | None = None
    utilisation: Number | None = None
    time_s: dict[Literal["run", "setup", "down", "idle"], Number] | None = None
    stalled_s: Number | None = Field(default=None, description="The part of idle during which work waited.")
    waiting_s: dict[Literal["away", "closed", "stoppage", "busy"], Number] | None = None
    overtaken_s: Number | None = Field(default=None, description="The part of busy spent on later arrivals.")
    out_of_service_s: Number | None = Field(
        default=None, description="The part of closed before or long after its rows."
    )
    mean_wait_s: Number | None = None
    median_wait_s: Number | None = None
    p90_wait_s: Number | None = None


class _Named(Document):
    machine: str
    members: list[str] = Field(description="The machines that share this queue.")
    servers: int | None
    threshold: Number | None = Field(description="Null until there is enough history to learn it from.")
    window_s: int | None


class _Totals(_Named):
    visits: int
    wait_s: Number
    peak_queue: Number


class MachineDocument(AccountDocument, _Totals):
    """A machine over a whole log."""

    working_wait_s: Number
    busy_s: Number
    most_at_once: int


class QueueDocument(_Named):
    """A machine as it stands."""

    watched: bool
    queue: Number | None = Field(description="The number expected to wait; null if not known.")
    queue_known: bool = Field(description="If false, most products reach it unseen, and more may wait.")
    queue_work_s: int | None
    growth: Number | None
    as_of: Time = Field(description="The time of those figures: as far as the rows that bear on them are in.")
    lag_s: Number = Field(description="How far its rows are usually behind those of other machines.")
    surge: LiveSurge | None = Field(description="The latest surge whose queue has not drained.")


class LiveMachine(AccountDocument, QueueDocument, _Totals):
    """A machine as it stands, with the totals of all stored history and the last mining run's account."""


class MachineList(Document):
    """Every machine as it stands."""

    machines: list[LiveMachine]
    between_machines: Number


class PlantDocument(Document):
    """The plant's constraint, and where its lead time goes."""

    constraint: str | None = Field(description="The machine whose speeding up would shorten lead time most.")
    constraint_by_month: list[MonthlyConstraint]
    constraint_may_be: list[str] = Field(description="First machines, whose queues the log cannot show.")
    speed_up_saves_s: dict[str, float] = Field(description="Lead time a product, if a fifth faster.")
    lead_time: LeadTime | None


class Overview(PlantDocument):
    """The plant, with the span of history that the last mining run saw."""

    since: Time | None
    until: Time | None


class QueueHistory(Document):
    """A machine's queue over time, thinned for a chart."""

    machine: str
    times: list[Time]
    peaks: list[float] = Field(description="The highest queue from each time to the next.")


def machine_document(profile: Profile) -> MachineDocument:
    """Return a machine's totals and accounts over a whole log."""
    return MachineDocument.of(account_document(profile), profile.limit, profile)


def account_document(profile: Profile | None) -> AccountDocument:
    """Return a machine's time and waiting accounts, all null if they are not known."""
    if profile is None or profile.norms is None or profile.waiting_s is None:
        return AccountDocument()
    account = profile.time_s
    waiting = profile.waiting_s
    return AccountDocument.of(
        profile,
        hours=profile.norms.week.spelt(),
        utilisation=account and account.utilisation,
        time_s=account and {kind: getattr(account, kind) for kind in TIME_KINDS},
        stalled_s=account and account.stalled,
        waiting_s={kind: getattr(waiting, kind) for kind in WAIT_KINDS},
        overtaken_s=waiting.overtaken,
        out_of_service_s=waiting.out_of_service,
        mean_wait_s=profile.wait_s / profile.visits if profile.visits else None,
    )


def plant_document(survey: Survey) -> PlantDocument:
    """Return the constraint and the lead time of a survey."""
    constraint = survey.constraint or Constraint()
    return PlantDocument.of(
        constraint=constraint.machine,
        constraint_by_month=constraint.months,
        constraint_may_be=constraint.unseen,
        speed_up_saves_s=dict(constraint.saves_s),
        lead_time=survey.lead_time,
    )
