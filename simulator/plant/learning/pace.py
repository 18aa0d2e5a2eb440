"""Learning the pace at which work is released, with its rushes and lulls."""

import numpy as np

from simulator.history import History
from simulator.log import Floats, Mask
from simulator.model.plant import Pace, mishap_of, spread_of
from simulator.routing.routes import Routes
from simulator.thresholds.plant import (
    FEWEST_A_RUSH,
    FEWEST_STRETCHES,
    LEAST_RUSH_SHARE,
    PACE_RELEASES,
    RUSH_DEVIATIONS,
    RUSH_S,
)


def release_times(history: History, routes: Routes) -> Floats:
    """Return when each product came to the plant, if that was at a machine at which ways begin; else inf."""
    release = np.full(len(history.products), np.inf)
    for visits in (history.machines[name].visits for name in routes.entries):
        begins = visits.previous < 0
        release[visits.product[begins]] = visits.arrival[begins]
    return release


def learn_pace(history: History, release: Floats) -> Pace:
    """Learn the pace from the last of these `release_times`."""
    products = np.argsort(release, kind="stable")[: np.isfinite(release).sum()][-PACE_RELEASES:]
    gaps: Floats = np.diff(history.calendar.working(release[products]))
    if not gaps.any():
        return Pace(gap_s=(0.0,), batch_gap_s=(0.0,))
    opens: Mask = np.zeros(len(products), bool)
    opens[np.unique(history.batches.of_product[products], return_index=True)[1]] = True
    stretch = max(round(RUSH_S / gaps.mean()), FEWEST_A_RUSH)
    stretches = len(gaps) // stretch
    if stretches < FEWEST_STRETCHES:
        return _calm_pace(gaps, opens[1:], stretch, np.empty(0), np.empty(0))
    gaps = gaps[-stretches * stretch :].reshape(-1, stretch)
    opens = opens[-stretches * stretch :].reshape(-1, stretch)
    total_s = gaps.sum(axis=1)
    off_s = np.abs(total_s - np.median(total_s))
    calm = off_s <= max(RUSH_DEVIATIONS * np.median(off_s), LEAST_RUSH_SHARE * np.median(total_s))
    calm |= not total_s[calm].any()
    return _calm_pace(gaps[calm].ravel(), opens[calm].ravel(), stretch, total_s[calm], total_s[~calm])


def _calm_pace(gaps: Floats, opens: Mask, stretch: int, calm_s: Floats, other_s: Floats) -> Pace:
    """Return the pace of the gaps in calm stretches, given how long those and the other stretches took.

    A line with a takt makes up for a late release, so its gaps are narrowed until they add up as seen.
    """
    narrowing = min(calm_s.std() / (gaps.std() * stretch**0.5), 1) if len(calm_s) and gaps.std() else 1
    within, between = (gaps[mask] if mask.any() else gaps for mask in (~opens, opens))
    return Pace(
        gap_s=spread_of(within.mean() + narrowing * (within - within.mean())),
        batch_gap_s=spread_of(between.mean() + narrowing * (between - between.mean())),
        stretch=stretch,
        rushes=mishap_of(other_s / (stretch * gaps.mean()), len(calm_s) + len(other_s)),
    )
