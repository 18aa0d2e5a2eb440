"""The service's own affairs: receipts, its state, and what it has done."""

from typing import Literal

from pydantic import Field

from daemon.documents.base import Document, Time, Whole
from daemon.documents.flags import BatchDocument
from simulator.reading import Rejected
from simulator.wording import without_options

SourceState = Literal["waiting", "ok", "idle", "silent", "down"]
DeliveryState = Literal["pending", "sent", "failed"]


class Problem(Document):
    error: str
    plain: str = Field(description="The same for a page: without advice on options and settings.")
    unclear: str | None = Field(description="The parameter that would settle what is open, if one would.")

    @classmethod
    def saying(cls, error: str, unclear: str | None = None) -> dict[str, object]:
        return cls(error=error, plain=without_options(error), unclear=unclear).model_dump()


class RowOutcomes(Document):
    accepted: int
    duplicates: int
    rejected: int
    replaced: int = Field(description="Earlier rows that the accepted ones correct.")


class ReceiptDocument(RowOutcomes):
    rejections: list[Rejected] = Field(description="The first twenty rejected rows.")


class PlanReceipt(ReceiptDocument):
    batches: list[BatchDocument]
    notes: list[str]


class SourceStatus(RowOutcomes):
    source: str
    state: SourceState
    error: str | None
    rows_at: Time | None


class Silence(Document):
    source: str
    since: Time
    silent_s: Whole = Field(description="In working time.")


class HookStatus(Document):
    hook: str
    pending: int
    error: str | None


class JobStatus(Document):
    job: str
    stuck: bool
    error: str | None
    succeeded_at: Time | None


class MiningRunDocument(Document):
    at: Time
    took_s: float
    rows: int
    findings: int | None
    error: str | None


class Status(Document):
    version: str
    events: int = Field(description="Rows stored.")
    alerts_pending: int = Field(description="Deliveries owed.")
    event_time: Time | None
    alerts_since: Time
    last_mining: MiningRunDocument | None
    store_error: str | None
    sources: list[SourceStatus]
    hooks: list[HookStatus]
    jobs: list[JobStatus]


class RejectionDocument(Document):
    at: Time
    source: str
    file: str
    line: int = Field(description="0 stands for a whole file or message.")
    column: str | None
    reason: str


class DeliveryDocument(Document):
    id: str
    type: str
    summary: str
    at: Time
    hook: str
    state: DeliveryState
    attempts: int
    error: str | None


class JournalDocument(Document):
    rejections: list[RejectionDocument]
    mining_runs: list[MiningRunDocument]
    deliveries: list[DeliveryDocument]
