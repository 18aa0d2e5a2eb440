"""Checking finish times: which method did best on past forecasts, and how its draws are to be corrected."""

import numpy as np

from simulator.history import History
from simulator.log import Floats, Mask
from simulator.model.plant import Plant
from simulator.model.survey import Survey
from simulator.model.validation import Correction, FinishCheck, FinishMethod
from simulator.plant.finishes import USUAL_METHOD
from simulator.plant.learning.hindcasts import Hindcasts, hindcast
from simulator.thresholds.plant import (
    BIAS_TRUST,
    BIASES,
    FEWEST_FINISHED,
    HALF_TRUSTED_PRODUCTS,
    RANGE_QUANTILES,
    SIMULATION_HANDICAP,
    SPREADS,
    STAYS_HANDICAP,
)

_HANDICAPS: dict[FinishMethod, float] = {
    USUAL_METHOD: 1,
    "past stays": STAYS_HANDICAP,
    "simulation": SIMULATION_HANDICAP,
}
_LEVELS = np.array(RANGE_QUANTILES)[:, None]
_COVERAGE = round(
    RANGE_QUANTILES[-1] - RANGE_QUANTILES[0], 9
)  # the share of finishes that a range should hold


def check_finishes(
    history: History, survey: Survey, plant: Plant, since: float, fits: bool
) -> FinishCheck | None:
    """Check the finish times of a plant that was learnt from the time before `since`.

    `fits` says whether its queues do. Return None if too few products were done since.
    """
    cases = hindcast(history, survey, plant, since, fits)
    if cases is None or cases.finished < FEWEST_FINISHED:
        return None
    method = min(cases.forecast_s, key=lambda one: _loss(cases.forecast_s[one], cases) * _HANDICAPS[one])
    forecast_s = cases.forecast_s[method]
    likely = history.calendar.clock(cases.origin + np.minimum(forecast_s[1], cases.horizon_s))
    true = history.calendar.clock(cases.origin + cases.true_s)
    return FinishCheck(
        method=method,
        correction=_correction(forecast_s, cases, fits),
        products=cases.finished,
        error_s=round(float(np.abs(likely - true)[_telling(forecast_s, cases)].mean())),
        within=round(_within(forecast_s, cases), 3),
    )


def _correction(forecast_s: Floats, cases: Hindcasts, fits: bool) -> Correction:
    """Return the best bias and the least spread that holds enough finishes, each as far as it is trusted."""
    bias = min(BIASES, key=lambda one: _loss(Correction(one).applied(forecast_s), cases))
    # Where the simulation fits, its errors come from what strikes all products at once, and a few days
    # understate those. So its ranges are never narrowed.
    spreads = [one for one in SPREADS if one >= 1 or not fits]
    enough = (
        one for one in spreads if _within(Correction(bias, one).applied(forecast_s), cases) >= _COVERAGE
    )
    spread = next(enough, spreads[-1])
    trust = cases.finished / (cases.finished + HALF_TRUSTED_PRODUCTS)
    return Correction(round(bias ** (BIAS_TRUST * trust), 3), round(spread**trust, 3))


def _telling(forecast_s: Floats, cases: Hindcasts) -> Mask:
    """Mark the cases in which the truth or the forecast lies before the end of the log."""
    return np.asarray(np.minimum(cases.true_s, forecast_s[1]) < cases.horizon_s)


def _within(forecast_s: Floats, cases: Hindcasts) -> float:
    low_s, _, high_s = np.minimum(forecast_s, cases.horizon_s)
    return float(((low_s <= cases.true_s) & (cases.true_s <= high_s))[_telling(forecast_s, cases)].mean())


def _loss(forecast_s: Floats, cases: Hindcasts) -> float:
    """Return the pinball loss of the three quantiles. The log's end cuts both them and the truth short."""
    off_s = cases.true_s - np.minimum(forecast_s, cases.horizon_s)
    return float(np.maximum(_LEVELS * off_s, (_LEVELS - 1) * off_s).mean())
