"""Learning a whole plant's timing: each machine, and the pace at which work is released."""

from collections.abc import Sequence

import numpy as np

from simulator.history import History
from simulator.log import Floats, Mask
from simulator.mining.findings import Slowdown
from simulator.model.plant import Pace, Timing, mishap_of, spread_of
from simulator.plant.learning.stations import fit_station
from simulator.routing.routes import Routes
from simulator.units import HOUR

_VISITS = 400_000  # recent ones, shared among the machines
_FEWEST_VISITS = 5_000
_RELEASES = 60_000
_SHORTEST_STRETCH = 30


def learn_timing(history: History, routes: Routes, slowdowns: Sequence[Slowdown]) -> Timing:
    """`slowdowns` are all that held at any time, so that none passes for usual work."""
    recent = max(_VISITS // len(history.machines), _FEWEST_VISITS)
    stations = {name: fit_station(one, slowdowns, recent).station for name, one in history.machines.items()}
    entries = [history.machines[name].visits for name in _entries(routes)]
    quantities = np.concatenate([np.empty(0), *(visits.weight[-recent:] for visits in entries)])
    return Timing(
        pace=_pace(history, release_times(history, routes)),
        stations=stations,
        quantity=float(np.median(quantities)) if len(quantities) else 1.0,
        sized_by=None if history.counts_pieces else history.products.sized_by,
        sees_first_queue=not any(visits.first[-recent:].any() for visits in entries),
    )


def release_times(history: History, routes: Routes) -> Floats:
    """Return when each product first came to a machine at which ways begin, or infinity."""
    release = np.full(len(history.products), np.inf)
    for name in _entries(routes):
        visits = history.machines[name].visits
        np.minimum.at(release, visits.product, visits.arrival)
    return release


def _entries(routes: Routes) -> list[str]:
    return sorted({name for way in routes.first for name in way.to})


def _pace(history: History, release: Floats) -> Pace:
    products = np.argsort(release, kind="stable")[: np.isfinite(release).sum()][-_RELEASES:]
    gaps = np.diff(history.calendar.working(release[products]))
    if not gaps.any():
        return Pace(gap_s=(0.0,), batch_gap_s=(0.0,))
    batch = history.batches.of_product[products]
    opens = np.zeros(len(products), bool)
    opens[np.unique(batch, return_index=True)[1]] = True
    stretch = max(round(HOUR / 2 / gaps.mean()), _SHORTEST_STRETCH)
    stretches = len(gaps) // stretch
    if stretches < 5:
        return _calm_pace(gaps, opens[1:], stretch, np.empty(0), np.empty(0))
    gap, opener = (values[-stretches * stretch :].reshape(-1, stretch) for values in (gaps, opens[1:]))
    totals = gap.sum(axis=1)
    off = np.abs(totals - np.median(totals))
    calm = off <= max(6 * np.median(off), 0.03 * np.median(totals))
    calm |= not totals[calm].any()
    return _calm_pace(gap[calm].ravel(), opener[calm].ravel(), stretch, totals[calm], totals[~calm])


def _calm_pace(gaps: Floats, opens: Mask, stretch: int, calm_s: Floats, other_s: Floats) -> Pace:
    """A line with a takt makes up for a late release, so its gaps are narrowed until they add up as seen."""
    steadiness = min(calm_s.std() / (gaps.std() * stretch**0.5), 1) if len(calm_s) and gaps.std() else 1
    within, between = (gaps[mask] if mask.any() else gaps for mask in (~opens, opens))
    return Pace(
        gap_s=spread_of(within.mean() + steadiness * (within - within.mean())),
        batch_gap_s=spread_of(between.mean() + steadiness * (between - between.mean())),
        stretch=stretch,
        rushes=mishap_of(other_s / (stretch * gaps.mean()), len(calm_s) + len(other_s)),
    )
