"""The judgement of a batch."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from daemon.documents.base import Document, Time, Whole
from simulator.flagging.flags import Assumption

BatchProgress = Literal["coming", "under way", "made"]
_Chance = Annotated[float, AfterValidator(lambda chance: round(chance, 6))]


class BatchDocument(Document):
    """The judgement of one batch."""

    batch: str
    products: int
    flagged: bool
    status: Literal["flagged", "unknown", "clear"]
    risk: _Chance = Field(description="The chance that it starts a surge.")
    machine: str | None
    extra_s: Whole
    reason: Literal["products", "size"] | None = Field(default=None, description="A slow kind, or its size.")
    size_s: Whole = Field(default=0, description="What a large order takes beyond a typical one.")
    findings: list[str]
    unseen: dict[str, str] = Field(description="Values that history has not shown, by attribute.")
    blank: list[str]
    assumed: list[Assumption] = Field(description="Blanks that accepted rules filled.")
    time_class: str | None


class BatchList(Document):
    """The judgement of each batch of a plan."""

    batches: list[BatchDocument]


class FlagDocument(BatchDocument):
    """A flagged batch, with when it was flagged and how far it has come."""

    flagged_at: Time
    progress: BatchProgress


class FlagList(Document):
    """The batches that the service has flagged."""

    batches: list[FlagDocument]
