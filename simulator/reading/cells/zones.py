"""The offsets of a time zone from UTC, for many times at once."""

import numpy as np
import pandas as pd

from simulator.log import Floats, Ints
from simulator.units import MINUTE

_STEP_S = 15 * MINUTE  # clocks change, and zones differ, by multiples of this


def offsets_at_utc(times: Floats, timezone: str) -> Floats:
    """Return how many seconds a zone's clocks are ahead of UTC at these times."""
    step, moments = _distinct_steps(times)
    shown = moments.tz_localize("UTC").tz_convert(timezone).tz_localize(None)
    return np.asarray((shown - moments).total_seconds())[step]


def offsets_at_local(wall_s: Floats, timezone: str) -> tuple[Floats, Floats]:
    """Return the offsets from UTC that give the earlier and the later reading of local times.

    A time that spring skips gets the offset before the change, as a clock left alone shows it.
    """
    step, wall = _distinct_steps(wall_s)
    readings = [
        wall.tz_localize(timezone, ambiguous=np.full(len(wall), summer), nonexistent="shift_backward")
        for summer in (True, False)
    ]
    offsets = [(one.tz_localize(None) - one.tz_convert(None)).total_seconds().to_numpy() for one in readings]
    return np.maximum(*offsets)[step], np.minimum(*offsets)[step]


def _distinct_steps(times: Floats) -> tuple[Ints, pd.DatetimeIndex]:
    """Return each time's place among the distinct quarters of an hour, and when those begin."""
    step, steps = pd.factorize(times // _STEP_S)
    return step, pd.to_datetime(steps.astype("int64") * _STEP_S, unit="s")
