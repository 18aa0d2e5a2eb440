"""What a reader must know to take a result rightly: estimates, blind spots and thin evidence."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from simulator.history import History
from simulator.mining.causes import Explanation
from simulator.model import Model
from simulator.thresholds.overview import (
    ENOUGH_BATCHES,
    NOTED_BATCHES_A_PRODUCT,
    NOTED_MACHINE_SHARE,
    NOTED_PLANT_SHARE,
)
from simulator.units import DAY
from simulator.wording import counted, listed

_NAMED = 4  # machines in a sentence


def notes_on(
    history: History, explanations: Sequence[Explanation], model: Model, unwatched: Sequence[str]
) -> list[str]:
    """Return all the notes on an analysis, as sentences."""
    return [
        *([f"Surges were not sought at {listed(unwatched, _NAMED)}."] if unwatched else []),
        *estimate_notes(history),
        *_blind_spots(history, model),
        *_thin_evidence(history, explanations, model),
    ]


def estimate_notes(history: History) -> Iterator[str]:
    """Say which times and batches are estimated and not recorded."""
    visits = history.visits
    if starts := int(visits.estimated_start.sum()):
        yield (
            f"The start of {counted(starts, 'visit')} is estimated, as the later of the product's arrival "
            "and the machine's previous end. Their waits, and the surges that follow from those, are "
            "estimates too."
        )
    if ends := int(visits.estimated_end.sum()):
        yield (
            f"The end of {counted(ends, 'visit')} is estimated, as the earlier of the product's and the "
            "machine's next start. Their work times, and the waits after them, are estimates too."
        )
    if 2 * (starts + ends) > len(visits):
        yield "Idle time and transport may pass for work, so each utilisation is only an upper bound."
    times = np.concatenate([machine.visits.start[:100] for machine in history.machines.values()])
    if len(np.unique(times % DAY)) <= 2 < len(np.unique(times)):  # two: summer time
        yield "The log has dates without times of day, so waits and work count in whole days."
    if history.products.batch is None and len(history.batches) < NOTED_BATCHES_A_PRODUCT * len(
        history.products
    ):
        batches = counted(len(history.batches), "batch")
        yield f"There is no batch column, so runs of alike products count as {batches}."


def _blind_spots(history: History, model: Model) -> Iterator[str]:
    """Say where the log cannot show why products waited."""
    waits = {name: one.waiting_s for name, one in model.machines.items() if one.waiting_s and one.wait_s}
    dated = [name for name, machine in history.machines.items() if machine.hours.dates_only]
    if dated and len(dated) < len(history.machines):
        yield (
            f"The rows of {listed(dated, _NAMED)} have a date and no time of day. So there is no time "
            "account, and the waits there count as away, for want of a known reason."
        )
    all_s = sum(one.wait_s for one in model.machines.values())
    away = sorted((name for name in waits if name not in dated), key=lambda name: -waits[name].away)
    if places := [
        f"{name} ({waits[name].away / model.machines[name].wait_s:.0%} of its waiting)"
        for name in away
        if waits[name].away
        >= max(NOTED_MACHINE_SHARE * model.machines[name].wait_s, NOTED_PLANT_SHARE * all_s)
    ]:
        yield (
            f"Products seem not to have been there to be worked on at {listed(places, _NAMED)}: the machine "
            "was free and did not take them. That may be transport, a hold, or an outside step that records "
            "nothing. It counts in those queues; an arrival column would leave it out."
        )
    if absent := [
        name
        for name, one in waits.items()
        if one.out_of_service >= NOTED_MACHINE_SHARE * model.machines[name].wait_s
    ]:
        yield (
            f"Much of the waiting at {listed(absent, _NAMED)} came before the machine's first row, "
            "when it may not have been in service. That counts as closed."
        )


def _thin_evidence(history: History, explanations: Sequence[Explanation], model: Model) -> Iterator[str]:
    """Say why surges have no finding, and what would help."""
    if not explanations:
        yield ("No watched queue grew past its threshold. A lower threshold shows smaller surges.")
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
            "It may be ordinary variation, or something that is not recorded, such as tool wear."
        )
