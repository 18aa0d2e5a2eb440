"""Telling mishaps from the usual run of things."""

import numpy as np

from simulator.log import Floats, Mask
from simulator.model.plant import Mishap, spread_of

_REACH = 10
_MISHAP_STEPS = 8


def far_above(values: Floats, least: float) -> Mask:
    """Return the values that exceed `least` and lie far beyond the bulk, however widely that spreads.

    >>> far_above(np.r_[np.arange(20.0), 900], least=0).nonzero()[0].tolist()
    [20]
    """
    known = values[~np.isnan(values)]
    if not len(known):
        return np.zeros(len(values), bool)
    middle, high = np.quantile(known[:: 1 + len(known) // 5000], [0.5, 0.9])
    return np.asarray(values > max(middle + _REACH * (high - middle), least))


def mishap_of(sizes: Floats, occasions: int) -> Mishap:
    return Mishap(len(sizes) / occasions, spread_of(sizes, _MISHAP_STEPS)) if len(sizes) else Mishap()
