"""Surges, and what was on the machine."""

from pydantic import Field

from daemon.documents.base import Document, Number, Time, Whole
from simulator.surges.detector import Cause


class SurgeDocument(Document):
    """A sudden growth of a machine's queue."""

    machine: str
    start: Time
    end: Time | None = Field(description="When it stopped growing.")
    growth: Number
    cause: Cause | None


class LiveSurge(SurgeDocument):
    """A surge as the service follows it."""

    id: int = Field(description="It stays the same when late rows move the start.")
    queue_before: Number
    threshold: Number
    window_s: int
    drained: Time | None = Field(description="When the queue was back near where it began.")
    withdrawn: bool
    lost_s: dict[Cause, Whole] | None


class SurgeList(Document):
    """Surges in order of start."""

    surges: list[LiveSurge]


class BatchOnMachine(Document):
    """A batch that the machine worked on before a surge, and the time that it lost."""

    batch: str
    products: int
    product_ids: list[str] = Field(description="The first sixty.")
    lost_s: Whole
    size_s: Whole = 0
    attributes: dict[str, str | int | float]
    findings: list[str]


class SurgeInDetail(LiveSurge):
    """A surge, with the batches that were on its machine."""

    batches: list[BatchOnMachine] = Field(description="The twenty costliest.")
    other_batches_s: Number
