"""What a reader must know to take a result rightly: estimates, blind spots and thin evidence."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from simulator.history import History, Machine
from simulator.mining.causes import Explanation
from simulator.model import Model
from simulator.units import DAY
from simulator.wording import counted, duration, listed

ENOUGH_BATCHES = 200  # about the fewest in which a cause that affects one batch in twenty can show
_NAMED = 4
_SAMPLE = 20_000


def notes_on(
    history: History, explanations: Sequence[Explanation], model: Model, unwatched: Sequence[str]
) -> list[str]:
    return [
        *([f"Surges were not sought at {listed(unwatched, _NAMED)}."] if unwatched else []),
        *estimate_notes(history),
        *_blind_spots(history, model),
        *_thin_evidence(history, explanations, model),
    ]


def estimate_notes(history: History) -> Iterator[str]:
    visits = [machine.visits for machine in history.machines.values()]
    if starts := sum(one.estimated_starts for one in visits):
        yield (
            f"The start of {counted(starts, 'visit')} is estimated, as the later of the product's arrival "
            "and the machine's previous end. Their waits, and the surges that follow from those, are "
            "estimates too."
        )
    if ends := sum(one.estimated_ends for one in visits):
        yield (
            f"The end of {counted(ends, 'visit')} is estimated, as the earlier of the product's and the "
            "machine's next start. Their work times, and the waits after them, are estimates too."
        )
    times = np.concatenate([one.start[:100] for one in visits])
    if len(np.unique(times % DAY)) <= 2 < len(np.unique(times)):  # two: summer time
        yield "The log has dates without times of day, so waits and work count in whole days."
    if history.products.batch is None and len(history.batches) < 0.9 * len(history.products):
        batches = counted(len(history.batches), "batch")
        yield f"There is no batch column, so runs of alike products count as {batches}."


def _blind_spots(history: History, model: Model) -> Iterator[str]:
    delays = {
        name: _unrecorded_s(machine, model.machines[name].work_s)
        for name, machine in history.machines.items()
    }
    delays = {name: delay_s for name, delay_s in sorted(delays.items(), key=lambda pair: -pair[1]) if delay_s}
    if places := [f"{name} ({duration(delay_s)})" for name, delay_s in delays.items()]:
        yield (
            f"Products wait even while the machine is free at {listed(places, _NAMED)}. "
            "That is transport, set-up or a workplace that records nothing, and it is counted in those "
            "queues. An arrival column would tell them apart."
        )


def _unrecorded_s(machine: Machine, work_s: float) -> float:
    """Return the working time that even the luckiest tenth of products wait at a free machine."""
    visits = machine.visits
    later = np.flatnonzero(~visits.first[-_SAMPLE:]) + max(len(visits) - _SAMPLE, 0)
    if len(later) < 10:
        return 0.0
    waits = machine.calendar.between(visits.arrival[later], visits.start[later])
    least_s = float(np.quantile(waits, 0.1))
    stood_free = np.mean(machine.workload.pause_s[later] > 0) > 0.2
    return least_s if stood_free and least_s > max(work_s / 2, 60) else 0.0


def _thin_evidence(history: History, explanations: Sequence[Explanation], model: Model) -> Iterator[str]:
    if not explanations:
        yield (
            "No watched queue grew past its threshold, so there is nothing to explain. "
            "A lower threshold shows smaller surges."
        )
        return
    if not model.attributes:
        yield (
            "The products have no attributes, so no cause can be named. "
            "Add a products file: a row a product, a column an attribute."
        )
        return
    explained = {finding.machine for finding in model.findings}
    surges = [one.surge for one in explanations if one.surge.machine not in explained]
    open_cases = {
        name: len(history.machines[name].runs) for name, _ in Counter(s.machine for s in surges).most_common()
    }
    jammed = {surge.machine for surge in surges if surge.cause == "products"}
    if few := [f"{name} ({runs})" for name, runs in open_cases.items() if runs < ENOUGH_BATCHES]:
        yield (
            f"There are too few batches to rule out a cause at {listed(few, _NAMED)}. "
            f"A longer history would help: about {ENOUGH_BATCHES} batches a machine show a common cause."
        )
    if many := [name for name, runs in open_cases.items() if runs >= ENOUGH_BATCHES and name in jammed]:
        yield (
            f"Slow batches caused surges at {listed(many, _NAMED)}, but no attribute marks them out. "
            "It may be ordinary variation, or something that is not recorded, such as a tool or "
            "a lot of material."
        )
