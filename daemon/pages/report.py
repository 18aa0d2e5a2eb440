"""An analysis as one HTML file that needs no network. Its size does not grow with the history."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nlargest

import numpy as np

from daemon.documents.evidence import evidence_documents
from daemon.documents.forecasts import AdviceDocument
from daemon.pages.answer import three_sentences
from daemon.pages.assets import allowed, asset, policy
from daemon.pages.findings import finding_views, ranks
from daemon.pages.machines import MachineView, largest, losses, machine_view
from daemon.pages.overview import overview_view
from daemon.pages.reasons import surge_reason
from daemon.pages.rendering import render
from daemon.service.queues.causes import details
from daemon.sheets import culprit_batch
from daemon.store.surges import StoredSurge, SurgeDetails
from simulator.analysis import Analysis
from simulator.reading import Reading
from simulator.surges.profiles import Profile
from simulator.units import MINUTE

_MOST_CHARTED = 40  # machines; the three limits below are shared among them
_POINTS = 60_000  # of queues; with these limits the report can be mailed, however long the log
_MARKED = 3_000  # surges in the charts
_OPENED = 120  # surges with their batches
_MOST_OPENED = 10  # surges of one machine


@dataclass(frozen=True)
class _Section:
    view: MachineView
    profile: Profile
    opened: list[StoredSurge]  # the largest surges, with the batches that were on the machine
    brief: list[tuple[StoredSurge, str | None]]  # the other marked ones, with the batch that did most


def report_file(reading: Reading, analysis: Analysis, notes: Sequence[str], advice: AdviceDocument) -> bytes:
    """Return the report, with its styles and scripts inside it."""
    model = analysis.model
    surges: dict[str, list[StoredSurge]] = {name: [] for name in model.machines}
    for id, one in enumerate(analysis.explanations):
        limit = model.machines[one.surge.machine].limit
        surges[one.surge.machine].append(
            StoredSurge(one.surge, limit, details=SurgeDetails(one.lost_s), id=id)
        )
    profiles = sorted(model.machines.values(), key=lambda one: (-len(surges[one.machine]), -one.wait_s))
    queued = [one for one in profiles if one.peak_queue and one.machine not in analysis.unwatched]
    constraint = model.constraint.machine if model.constraint else None
    charted = sorted(queued, key=lambda one: one.machine != constraint)[:_MOST_CHARTED]
    style = asset("base.css") + asset("parts.css")
    scripts = [asset("plotly.js"), asset("charts.js")]
    return render(
        "report.html",
        zone=model.timezone,
        model=model,
        reading=reading,
        products=int(analysis.history.made.sum()),
        plant=overview_view(model, advice),
        answer=three_sentences(model, analysis.surges),
        findings=finding_views(model, evidence_documents(analysis)),
        ranks=ranks(model),
        reason=surge_reason,
        losses=losses([one for own in surges.values() for one in own]),
        profiles=profiles,
        surges=surges,
        unwatched=analysis.unwatched,
        sections=[_section(analysis, one, surges[one.machine], len(charted)) for one in charted],
        notes=notes,
        style=style,
        scripts=scripts,
        policy=policy(" ".join(map(allowed, scripts)), allowed(style)),
    ).encode()


def _section(analysis: Analysis, profile: Profile, surges: list[StoredSurge], among: int) -> _Section:
    history = analysis.history
    model = analysis.model
    machine = history.machines[profile.machine]
    until = history.last + MINUTE
    points = int(min(_POINTS // max(among, 6), (until - history.first) / MINUTE))
    edges = np.linspace(history.first, until, points + 1)
    thinned = edges[:-1], machine.queue.peaks(edges)
    listed = largest(surges, min(_OPENED // among, _MOST_OPENED))
    highest = nlargest(
        1,
        surges,
        key=lambda one: machine.queue.changes(one.surge.start - MINUTE, one.surge.end or until).peak,
    )
    opened = [
        replace(one, details=details(analysis.explanations[one.id or 0], machine, model))
        for one in [*listed, *(one for one in highest if one not in listed)]
    ]
    view = machine_view(profile.machine, thinned, until, surges, model.timezone, _MARKED // among)
    told = {one.id for one in opened}
    brief = [
        (one, culprit_batch(history, analysis.explanations[one.id or 0]))
        for one in largest(surges, view.marked)
        if one.id not in told
    ]
    return _Section(view, profile, opened, brief)
