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
    """Why a request failed."""

    error: str
    plain: str = Field(description="The same for a page: without advice on options and settings.")
    unclear: str | None = Field(description="The parameter that would settle what is open, if one would.")

    @classmethod
    def saying(cls, error: str, unclear: str | None = None) -> dict[str, object]:
        """Return the body of an answer with this error."""
        return cls(error=error, plain=without_options(error), unclear=unclear).model_dump()


class RowOutcomes(Document):
    """What became of some rows."""

    accepted: int
    duplicates: int
    rejected: int
    replaced: int = Field(description="Earlier rows that the accepted ones correct.")


class ReceiptDocument(RowOutcomes):
    """What became of the rows of one request."""

    rejections: list[Rejected] = Field(description="The first twenty rejected rows.")


class PlanReceipt(ReceiptDocument):
    """What became of a plan's rows, and the judgement of its batches."""

    batches: list[BatchDocument]
    notes: list[str]


class SourceStatus(RowOutcomes):
    """A source's state, and what became of all its rows."""

    source: str
    state: SourceState
    error: str | None
    rows_at: Time | None


class Silence(Document):
    """A source that has brought no rows for too long."""

    source: str
    since: Time
    silent_s: Whole = Field(description="In working time.")


class HookStatus(Document):
    """What a hook owes, and why its last attempt failed."""

    hook: str
    pending: int
    error: str | None


class JobStatus(Document):
    """How a periodic job is doing."""

    job: str
    stuck: bool
    error: str | None
    succeeded_at: Time | None


class MiningRunDocument(Document):
    """One mining run, and how it ended."""

    at: Time
    took_s: float
    rows: int
    findings: int | None
    error: str | None


class Status(Document):
    """The state of the service: its store, sources, hooks and jobs."""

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
    """A row that could not be used, and why."""

    at: Time
    source: str
    file: str
    line: int = Field(description="0 stands for a whole file or message.")
    column: str | None
    reason: str


class DeliveryDocument(Document):
    """One alert at one hook."""

    id: str
    type: str
    summary: str
    at: Time
    hook: str
    state: DeliveryState
    attempts: int
    error: str | None


class JournalDocument(Document):
    """The latest rejected rows, mining runs and deliveries."""

    rejections: list[RejectionDocument]
    mining_runs: list[MiningRunDocument]
    deliveries: list[DeliveryDocument]
