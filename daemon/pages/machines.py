"""One machine over a span of time: its queue, its surges and what they cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest

from daemon.pages.charts import Chart, queue_chart
from daemon.pages.rendering import CAUSES
from daemon.store.surges import StoredSurge
from simulator.log import Floats


@dataclass(frozen=True)
class CauseLoss:
    """What one cause of surges has cost."""

    cause: str
    surges: int  # that it was the main cause of
    lost_s: float  # in the windows that led up to all surges


@dataclass(frozen=True)
class MachineView:
    """A machine's chart, with the figures that stand beside it."""

    name: str
    chart: Chart
    peak: float
    surges: int
    marked: int
    losses: list[CauseLoss]


def machine_view(
    name: str,
    thinned: tuple[Floats, Floats],
    until: float,
    surges: Sequence[StoredSurge],
    zone: str,
    most_marked: int,
) -> MachineView:
    """Return a machine's chart and its figures.

    `thinned` holds the starts of periods, and the highest queue in each.
    """
    times, peaks = thinned
    marked = largest(surges, most_marked)
    chart = queue_chart(times, peaks, until, marked, zone)
    return MachineView(name, chart, float(peaks.max()), len(surges), len(marked), losses(surges))


def largest(surges: Sequence[StoredSurge], most: int) -> list[StoredSurge]:
    """Return the surges that grew most, the largest first."""
    return nlargest(most, surges, key=lambda one: one.surge.growth)


def losses(surges: Sequence[StoredSurge]) -> list[CauseLoss]:
    """Return the causes that took any time, or made a surge."""
    each = [
        CauseLoss(
            cause,
            sum(one.surge.cause == cause for one in surges),
            sum(one.lost_s.get(cause, 0) for one in surges),
        )
        for cause in CAUSES
    ]
    return [one for one in each if one.surges or one.lost_s]
