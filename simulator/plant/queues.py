"""The forecast for one machine: its queue, its surges, and the batches behind them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simulator.log import Floats
from simulator.plant.outcomes import Outcome, PlayedSurge
from simulator.plant.ranges import Range
from simulator.thresholds.plant import (
    BEHIND_SURGE_SHARE,
    LEAST_JAM_CHANCE,
    MOST_BEHIND_SURGE,
    RANGE_QUANTILES,
)


@dataclass(frozen=True)
class Jam:
    """A batch that loses much of the time in a surge."""

    batch: str
    probability: float
    at: Range  # the start of that surge, in the replications that have one


@dataclass(frozen=True)
class MachineForecast:
    """The queue and the surges that are to be expected at one machine."""

    machine: str
    peak_queue: Range
    surge_probability: float  # that at least one surge starts
    surge_at: Range | None  # the start of the first, in the replications that have one
    batches: tuple[str, ...]  # those that lose the most time in its surges, worst first
    jams: tuple[Jam, ...]  # in order of time
    queue: Floats  # rows p10, p50 and p90 of the highest queue from each of the forecast's `times`


def forecast_machine(
    name: str, number: int, outcomes: Sequence[Outcome], edges: Floats, batch_names: Sequence[str]
) -> MachineForecast:
    """Sum up the outcomes at the plant's machine with this number. Its queue is given between the `edges`."""
    queues = [outcome.queues[number] for outcome in outcomes]
    surges = [outcome.surges[number] for outcome in outcomes]
    firsts = [own[0].start for own in surges if own]
    peaks = [queue.peaks(edges) if len(queue.times) else np.zeros(len(edges) - 1) for queue in queues]
    return MachineForecast(
        machine=name,
        peak_queue=Range.of([queue.peak for queue in queues]),
        surge_probability=len(firsts) / len(outcomes),
        surge_at=Range.of(firsts) if firsts else None,
        batches=_worst_batches(surges, batch_names),
        jams=_jams(surges, batch_names),
        queue=np.quantile(peaks, RANGE_QUANTILES, axis=0, method="nearest"),
    )


def _worst_batches(surges: Sequence[Sequence[PlayedSurge]], names: Sequence[str]) -> tuple[str, ...]:
    """Return the batches that lose the most time in all these surges, worst first."""
    lost_s = np.zeros(len(names))
    for own in surges:
        for surge in own:
            lost_s[surge.batches] += surge.lost_s
    worst = np.argsort(-lost_s, kind="stable")[:MOST_BEHIND_SURGE]
    return tuple(names[batch] for batch in worst if lost_s[batch] > BEHIND_SURGE_SHARE * lost_s.max())


def _jams(surges: Sequence[Sequence[PlayedSurge]], names: Sequence[str]) -> tuple[Jam, ...]:
    """Gather, over the replications, the first surge that each batch is behind."""
    starts = defaultdict(list)
    for own in surges:
        first: dict[int, float] = {}
        for surge in own:
            behind = surge.lost_s > BEHIND_SURGE_SHARE * surge.lost_s.max(initial=0)
            for batch in surge.batches[behind].tolist():
                first.setdefault(batch, surge.start)
        for batch, start in first.items():
            starts[batch].append(start)
    jams = [
        Jam(names[batch], len(own) / len(surges), Range.of(own))
        for batch, own in starts.items()
        if len(own) / len(surges) >= LEAST_JAM_CHANCE
    ]
    return tuple(sorted(jams, key=lambda jam: jam.at.p50))
