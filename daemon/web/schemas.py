"""The shapes of the API's answers, for its OpenAPI description."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from simulator.overview.constraint import MonthlyConstraint
from simulator.overview.lead_time import LeadTime
from simulator.reading import Rejected
from simulator.surges.detector import Cause


class Problem(BaseModel):
    error: str


class Receipt(BaseModel):
    accepted: int
    duplicates: int
    rejected: int
    rejections: list[Rejected] = Field(description="The first twenty rejected rows.")


class Batch(BaseModel):
    batch: str
    products: int
    flagged: bool
    status: Literal["flagged", "unknown", "clear"]
    risk: float = Field(description="The chance that it starts a surge.")
    machine: str | None
    extra_s: float
    reason: Literal["products", "size"] | None = Field(None, description="A slow kind, or a large order.")
    size_s: float = Field(0, description="What a large order takes beyond a typical one.")
    findings: list[str]


class PlanReceipt(Receipt):
    batches: list[Batch]
    notes: list[str]


class Flag(Batch):
    flagged_at: datetime
    progress: Literal["coming", "under way", "made"]


class Surge(BaseModel):
    id: int = Field(description="It stays the same when late rows move the start.")
    machine: str
    start: datetime
    end: datetime | None
    growth: float
    cause: Cause | None
    queue_before: float
    threshold: float
    window_s: int
    drained: datetime | None = Field(description="When the queue was back near where it began.")
    withdrawn: bool
    lost_s: dict[Cause, float] | None


class Machine(BaseModel):
    machine: str
    members: list[str] = Field(description="The machines that share this queue.")
    visits: int
    wait_s: float
    peak_queue: float
    threshold: float | None = Field(description="Null until there is enough history to learn it from.")
    window_s: int | None
    queue: float | None = Field(
        description="The number expected to wait at the event clock; null if not known."
    )
    queue_known: bool = Field(description="If false, most products reach it unseen, and more may wait.")
    queue_work_s: float | None
    growth: float | None
    servers: int | None
    watched: bool
    surge: Surge | None = Field(description="The latest surge whose queue has not drained.")
    hours: list[str] | None = Field(description="This and all below it are from the last mining run.")
    utilisation: float | None
    time_s: dict[Literal["run", "setup", "down", "idle"], float] | None
    stalled_s: float | None = Field(description="The part of idle during which work waited.")
    waiting_s: dict[Literal["away", "closed", "stoppage", "busy"], float] | None
    overtaken_s: float | None = Field(description="The part of busy that went to later arrivals.")
    out_of_service_s: float | None = Field(description="The part of closed before or long after its rows.")
    mean_wait_s: float | None
    median_wait_s: float | None
    p90_wait_s: float | None


class Overview(BaseModel):
    since: datetime | None
    until: datetime | None
    constraint: str | None = Field(description="The machine whose speeding up would shorten lead time most.")
    constraint_by_month: list[MonthlyConstraint]
    constraint_may_be: list[str] = Field(description="First machines, whose queues the log cannot show.")
    speed_up_saves_s: dict[str, float] = Field(description="Lead time a product, if a fifth faster.")
    lead_time: LeadTime | None


class Finding(BaseModel):
    id: str
    machine: str
    active: bool
    conditions: list[dict[str, Any]]
    after: list[dict[str, Any]] | None
    sentence: str
    support: float
    baseline_support: float
    pcs: float
    p_value: float | None
    loses: Literal["work", "setup", "rework"]
    lost_s: float
    waiting_s: float


class Findings(BaseModel):
    findings: list[Finding]
    slowdowns: list[Finding] = Field(description="Real, but behind no surge so far.")
    notes: list[str]


class Comparison(BaseModel):
    machine: str
    measure: Literal["piece", "setup", "wait"]
    changed: bool
    before: float = Field(description="Seconds.")
    after: float
    interval: tuple[float, float] = Field(description="The least and the most that after less before may be.")
    p_value: float
    sentence: str


class Changes(BaseModel):
    at: datetime
    changes: list[Comparison] = Field(description="Those of the comparisons that show a clear change.")
    comparisons: list[Comparison]


class Status(BaseModel):
    version: str
    events: int = Field(description="Rows stored.")
    alerts_pending: int = Field(description="Deliveries owed.")
    event_time: datetime | None
    store_error: str | None
    last_mining: dict[str, Any] | None
    sources: list[dict[str, Any]]
    hooks: list[dict[str, Any]]
    jobs: list[dict[str, Any]]


def answers(model: type[BaseModel], listed_as: str | None = None) -> dict[int | str, dict[str, Any]]:
    """Describe a route that answers with one `model`, or with a list of them under a key."""
    if listed_as:
        fields: dict[str, Any] = {listed_as: (list[model], ...)}  # type: ignore[valid-type]
        model = create_model(listed_as.title(), **fields)
    return {200: {"model": model}}


_TEXT = {"schema": {"type": "string"}}
_RECORDS = {"schema": {"type": "array", "items": {"type": "object"}}}
ROWS = {
    "requestBody": {
        "required": True,
        "description": "A table. Its format is told from its content, and its columns from their headers.",
        "content": {"text/csv": _TEXT, "application/x-ndjson": _TEXT, "application/json": _RECORDS},
    }
}
