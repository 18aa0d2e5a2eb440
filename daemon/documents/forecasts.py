"""Forecasts, and proposed orders of a plan."""

from typing import Literal

from pydantic import Field

from daemon.documents.base import Document, Number, Time, Whole
from simulator.log import Products
from simulator.model.validation import FinishCheck, FinishMethod
from simulator.plant.advice import Advice, Kind
from simulator.plant.finishes import ProductForecast
from simulator.plant.forecast import MachineForecast, Range
from simulator.plant.ordering.changes import Part
from simulator.plant.ordering.resequence import Proposal
from simulator.plant.prospects import Prospects


class NumberRange(Document):
    """The 10th, 50th and 90th percentile of a figure over the replications."""

    p10: Number
    p50: Number
    p90: Number


class TimeRange(Document):
    """The 10th, 50th and 90th percentile of a time over the replications."""

    p10: Time
    p50: Time
    p90: Time


class QueueBand(Document):
    """A level for each of the forecast's `times`."""

    p10: list[Number]
    p50: list[Number]
    p90: list[Number]


class MachineOutlook(Document):
    """A machine's likely peak queue, and its chance of a surge."""

    machine: str
    peak_queue: NumberRange
    surge_probability: Number
    surge_at: TimeRange | None
    batches: list[str]


class JamDocument(Document):
    """A batch that may be behind a surge, and when that would start."""

    batch: str
    probability: Number
    at: TimeRange


class MachineOutlookOverTime(MachineOutlook):
    """A machine's outlook, with its queue over time and the batches that may jam it."""

    jams: list[JamDocument] = Field(default_factory=list)
    queue: QueueBand


class OrderDocument(Document):
    """An open or planned product."""

    product: str
    batch: str
    finish: TimeRange
    due: Time | None
    late_probability: Number | None
    open_probability: Number
    state: str
    machine: str | None = None
    machine_probability: Number | None = None
    since: Time | None = None
    there_s: Whole | None = None


class LateBatch(Document):
    """A batch, and its chance of being late."""

    batch: str
    probability: Number


class ValidationDocument(Document):
    """How well the plant model reproduced recent days of the log."""

    fit: Literal["good", "fair", "poor"]
    days: int
    products: int
    peak_error: float
    lead_time_error: float
    queue_errors: dict[str, float]
    finish: FinishCheck | None = None


class RemedyDocument(Document):
    """A change to the plant, and the lead time and waiting that it would save."""

    kind: Kind
    machine: str
    action: str
    finding: str | None
    lead_time_s: Whole
    interval_s: tuple[Whole, Whole]
    wait_s: Whole
    sentence: str


class AdviceDocument(Document):
    """The remedies that would help most, or why none can be named."""

    remedies: list[RemedyDocument]
    lead_time_s: Whole | None
    why_none: str | None


class _Totals(Document):
    finish: TimeRange
    time_left_s: Whole
    wait_s: Whole
    late_products: Number


class UnchangedForecast(_Totals):
    """The same work without the changes of a what-if."""

    machines: list[MachineOutlook]


class ForecastDocument(_Totals):
    """When the work will be done, and which queues it will build."""

    start: Time
    planned: int
    underway: Number
    products: list[OrderDocument]
    method: FinishMethod
    replications: int
    machines: list[MachineOutlookOverTime]
    times: list[Time]
    late: list[LateBatch]
    trust: ValidationDocument | None
    notes: list[str]
    changes: list[str]
    before: UnchangedForecast | None
    advice: AdviceDocument | None


class LiveForecast(ForecastDocument):
    """A forecast by the service, with when it was made."""

    made_at: Time


class MoveDocument(Document):
    """One change to a plan's order: a batch that is moved or split."""

    batch: str
    parts: list[Part]
    sentence: str


class Gain(Document):
    """A figure as planned and in the new order, with the range of the gain."""

    before: Number
    after: Number
    gain: NumberRange


class FinishGain(Document):
    """The plan's finish as planned and in the new order, with the range of the gain."""

    before: Time
    after: Time
    gain_s: NumberRange


class ProposalDocument(Document):
    """A better order for a plan, and what it gains."""

    order: list[str]
    changed: bool
    order_matters: bool = True
    moves: list[MoveDocument]
    surges: Gain
    wait_s: Gain
    late_batches: Gain
    finish: FinishGain
    replications: int
    trust: ValidationDocument | None
    notes: list[str]


def forecast_document(prospects: Prospects, timezone: str) -> ForecastDocument:
    """Return a forecast, with any what-if and advice, as JSON shows it."""
    forecast = prospects.forecast
    return ForecastDocument.of(
        forecast,
        prospects,
        zone=timezone,
        products=[_order(one) for one in forecast.products],
        machines=[_machine(one, timezone) for one in forecast.machines],
        times=forecast.times.tolist(),
        late=[LateBatch(batch=name, probability=chance) for name, chance in forecast.late.items()],
        advice=prospects.advice and advice_document(prospects.advice),
    )


def proposal_document(proposal: Proposal, plan: Products, timezone: str) -> ProposalDocument:
    """Return a proposed order as JSON shows it."""
    return ProposalDocument.of(
        proposal,
        zone=timezone,
        order=plan.ids[proposal.order].tolist(),
        changed=bool(proposal.changes),
        moves=[MoveDocument.of(change, sentence=str(change)) for change in proposal.changes],
        finish=FinishGain.of(proposal.finish, zone=timezone, gain_s=proposal.finish.gain),
    )


def _order(product: ProductForecast) -> dict[str, object]:
    """Return the fields of an `OrderDocument`, which `of` would be slow to gather for a long plan."""
    fields = vars(product) | {"finish": Range(*product.finish), "state": product.state}
    del fields["place"]
    if place := product.place:
        fields.update(machine=place.machine, machine_probability=place.probability)
        fields.update(since=place.since, there_s=place.there_s)
    return fields


def _machine(machine: MachineForecast, timezone: str) -> MachineOutlookOverTime:
    return MachineOutlookOverTime.of(machine, zone=timezone, queue=Range(*machine.queue.tolist()))


def advice_document(advice: Advice) -> AdviceDocument:
    """Return the remedies, each with its sentence."""
    return AdviceDocument.of(
        advice, remedies=[RemedyDocument.of(one, sentence=str(one)) for one in advice.remedies]
    )
