"""How well the plant model replays the days that it was learnt from."""

from dataclasses import dataclass
from typing import Literal

GOOD, FAIR = 0.25, 0.5  # the most error that earns each word


@dataclass(frozen=True)
class Validation:
    """Errors are medians over days or products, and do not count the failure to foresee a breakdown.

    The replayed days are among those that the model was learnt from, which flatters a short log.
    """

    days: int
    products: int
    peak_error: float  # of the daily peak queues, as a share of them
    lead_time_error: float  # of a product's time in the plant, as a share of it
    queue_errors: dict[str, float]  # by machine: how far off the daily peak usually is

    @property
    def fit(self) -> Literal["good", "fair", "poor"]:
        error = max(self.peak_error, self.lead_time_error)
        return "good" if error <= GOOD else "fair" if error <= FAIR else "poor"
