"""What the pictures of a finding need from a history, thinned so that the service can keep it."""

import numpy as np

from daemon.documents.base import Document
from simulator.accounts.machine import Machine
from simulator.analysis import Analysis
from simulator.log import Floats, Mask
from simulator.mining.findings import Finding
from simulator.model import Model
from simulator.surges.profiles import usual

MOST_FINDINGS = 30  # on a page, each with a chart; the classic method has hundreds
MOST_SLOWDOWNS = 10
_MOST_MATCHING = 250  # points in a chart; more would only cover each other
_MOST_OTHERS = 500


class TimeSample(Document):
    """Some of the times of a group of batches."""

    batches: int
    median_s: float
    starts: list[float]
    took_s: list[float]


class Evidence(Document):
    """The times of the batches that match a finding and of the others, and how many started a surge."""

    matching: TimeSample
    others: TimeSample
    both: int  # batches that match and started a surge
    match_only: int
    surge_only: int


def shown_findings(model: Model) -> tuple[Finding, ...]:
    """Return the findings and then the slowdowns that pages show, in the order of their numbers."""
    return (*model.findings[:MOST_FINDINGS], *model.slowdowns[:MOST_SLOWDOWNS])


def evidence_documents(analysis: Analysis) -> dict[str, Evidence]:
    """Return the evidence of those shown, by id. Rework has no times to picture."""
    return {
        one.id: _evidence(one, analysis) for one in shown_findings(analysis.model) if one.loses != "rework"
    }


def _evidence(finding: Finding, analysis: Analysis) -> Evidence:
    machine = analysis.history.machines[finding.machine]
    runs = machine.runs
    took_s = _times_s(finding, machine)
    matches = finding.covers(runs.attributes, runs.previous)
    held = finding.holds_for(runs)
    culprits = [one.culprit for one in analysis.explanations if one.surge.machine == finding.machine]
    surged = np.isin(np.arange(len(runs)), [run for run in culprits if run is not None])
    return Evidence(
        matching=_group(runs.start, took_s, matches, held, _MOST_MATCHING),
        others=_group(runs.start, took_s, ~matches, held, _MOST_OTHERS),
        both=int((held & matches & surged).sum()),
        match_only=int((held & matches & ~surged).sum()),
        surge_only=int((held & ~matches & surged).sum()),
    )


def _times_s(finding: Finding, machine: Machine) -> Floats:
    """Return each run's set-up, or its work as if it were a visit of the usual size and operation."""
    if finding.loses == "setup" and not finding.in_work:
        return machine.runs.setup_s
    return machine.run_levels * usual(machine.usual_s)


def _group(start: Floats, took_s: Floats, members: Mask, held: Mask, most: int) -> TimeSample:
    """Return a sample of the times of some runs.

    The sample is even in order of time and blind to the values, so that it flatters nothing.
    """
    known = np.flatnonzero(members & ~np.isnan(took_s))
    sample = known[np.linspace(0, len(known) - 1, min(most, len(known))).round().astype(int)]
    return TimeSample(
        batches=len(known),
        median_s=usual(took_s[members & held]),
        starts=start[sample].round().tolist(),
        took_s=took_s[sample].round(2).tolist(),
    )
