"""What the commands that read a log give."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from daemon.documents.base import Document, Number, Time
from daemon.documents.findings import FindingDocument, Found, finding_document, found_document
from daemon.documents.machines import MachineDocument, PlantDocument, machine_document, plant_document
from daemon.documents.surges import SurgeDocument
from simulator.analysis import Analysis
from simulator.mining.findings import Finding
from simulator.reading import Reading, Rejected

if TYPE_CHECKING:
    from simulator.comparison import Comparison


class RowCounts(Document):
    """What became of a log's rows."""

    read: int
    rejected: int
    duplicates: int


class ReadingDocument(Document):
    """How a log was read: its rows, and the use of each column."""

    rows: RowCounts
    rejected_rows: list[Rejected]
    columns: dict[str, str]
    attributes: list[str]
    context: list[str]
    left_out: dict[str, str]
    products: int


class AnalysisDocument(Found, PlantDocument, ReadingDocument):
    """What `analyze --json` writes."""

    machines: list[MachineDocument]
    surges: list[SurgeDocument]
    notes: list[str]


class AnalysisTogether(AnalysisDocument):
    """What `analyze --together --json` writes."""

    findings_together: list[FindingDocument]


class ChangeDocument(Document):
    """One measure of one machine, before and after a date."""

    machine: str
    measure: Literal["piece", "setup", "wait"]
    subject: str = Field(description="The measure in words.")
    changed: bool
    before: Number = Field(description="Seconds.")
    after: Number
    interval: tuple[Number, Number] = Field(description="The least and the most that after less before is.")
    p_value: float
    sentence: str


class ComparisonDocument(Document):
    """All machines, before and after a date."""

    at: Time
    changes: list[ChangeDocument] = Field(description="Those of the comparisons that show a clear change.")
    comparisons: list[ChangeDocument]


def analysis_document(
    reading: Reading, analysis: Analysis, notes: Sequence[str], together: Sequence[Finding] | None
) -> AnalysisDocument:
    """Return an analysis as JSON shows it."""
    model = analysis.summary
    document = AnalysisDocument.of(
        plant_document(model),
        found_document(model),
        zone=model.timezone,
        rows=RowCounts(
            read=reading.rows_read, rejected=reading.rejected_count, duplicates=reading.duplicates
        ),
        rejected_rows=reading.rejected,
        columns=reading.roles | reading.details,
        attributes=reading.attributes,
        context=list(reading.log.context),
        left_out=reading.left_out,
        products=int(analysis.history.made.sum()),
        machines=[machine_document(profile) for profile in model.machines.values()],
        surges=analysis.surges,
        notes=notes,
    )
    if together is None:
        return document
    return AnalysisTogether.of(document, findings_together=[finding_document(one, model) for one in together])


def comparison_document(comparisons: Iterable["Comparison"], at: float, timezone: str) -> ComparisonDocument:
    """Return the comparisons around the time `at` as JSON shows them."""
    each = [ChangeDocument.of(one, interval=(one.low, one.high)) for one in comparisons]
    changes = [one for one in each if one.changed]
    return ComparisonDocument.of(zone=timezone, at=at, changes=changes, comparisons=each)
