"""Findings and slowdowns in order of the waiting that they cause, each with its evidence."""

from collections.abc import Mapping
from dataclasses import dataclass

from daemon.documents.evidence import Evidence, shown_findings
from daemon.documents.findings import FindingDocument, finding_document
from daemon.pages.charts import Chart, evidence_chart
from daemon.pages.simplex import Point, label_place, simplex_place
from simulator.mining.findings import Finding
from simulator.model import Model


@dataclass(frozen=True)
class FindingView:
    """A finding as a page shows it: numbered, with its chart and its place in the triangle."""

    rank: int
    document: FindingDocument
    measure: str  # what its chart shows
    jams: bool  # it is a finding proper, and not only a slowdown
    evidence: Evidence | None
    chart: Chart | None
    place: Point | None
    label: Point | None


def finding_views(model: Model, evidence: Mapping[str, Evidence]) -> list[FindingView]:
    """Return the findings and slowdowns that pages show, in order."""
    places = {id: simplex_place(one.both, one.match_only, one.surge_only) for id, one in evidence.items()}
    taken = [place for place in places.values() if place]

    def view(rank: int, finding: Finding) -> FindingView:
        own = evidence.get(finding.id)
        jams = finding in model.findings
        place = places.get(finding.id) if jams else None
        measure = (
            "Set-up time" if finding.loses == "setup" and not finding.in_work else "Time for a like visit"
        )
        chart = evidence_chart(finding, own, model.timezone) if own else None
        label = place and label_place(place, taken)
        taken.extend([label] if label else [])
        return FindingView(rank, finding_document(finding, model), measure, jams, own, chart, place, label)

    return [view(rank, finding) for rank, finding in enumerate(shown_findings(model), 1)]


def ranks(model: Model | None) -> dict[str, int]:
    """Return the number under which each finding is shown, by id."""
    return {one.id: rank for rank, one in enumerate(shown_findings(model), 1)} if model else {}
