"""Telling apart what a machine's pauses are: set-up, handling, or the product's transport."""

from typing import NamedTuple

import numpy as np

from simulator.log import Floats, Mask
from simulator.model.plant import Spread, spread_of
from simulator.thresholds.plant import ENOUGH_PAUSES, LONG_THERE_QUANTILE


class Pauses(NamedTuple):
    """As in a `Station`."""

    setup_s: Spread
    handling_s: Spread
    transport_s: Spread


def learn_pauses(pause_s: Floats, queued_s: Floats, switches: Mask) -> Pauses:
    """Split the pauses ahead of some visits, which are NaN where something else held the machine up.

    A pause that also comes when the product has long been there holds the server. Any other is transport.
    `queued_s` is how long each product had been there when a server fell free. `switches` mark new batches.
    """
    if (~switches).sum() < ENOUGH_PAUSES:  # every job is its own batch, so set-up and handling are one
        switches = np.zeros_like(switches)
    known = ~np.isnan(pause_s)
    within_batch = known & ~switches
    when_idle_s = pause_s[within_batch & (queued_s <= 0)]
    long_s = np.quantile(when_idle_s, LONG_THERE_QUANTILE) if len(when_idle_s) else 0
    long_there = within_batch & (queued_s > long_s)
    handling_s = _less(pause_s[long_there], 0) if long_there.sum() >= ENOUGH_PAUSES else (0.0,)
    mean_handling_s = float(np.mean(handling_s))
    transport_s = _less(when_idle_s, mean_handling_s)
    on_the_way_s = np.maximum(np.mean(transport_s) - queued_s, 0)
    set_up = known & switches
    if (set_up & (queued_s > 0)).sum() >= ENOUGH_PAUSES:  # these show best that it holds the server
        set_up &= queued_s > 0
    return Pauses(_less((pause_s - on_the_way_s)[set_up], mean_handling_s), handling_s, transport_s)


def _less(values: Floats, amount: float) -> Spread:
    """Return the spread of what is left once the mean is lowered by `amount`, with nothing below 0."""
    mean = float(values.mean()) if len(values) else 0.0
    if mean <= amount:
        return (0.0,)
    kept = np.maximum(values, 0)
    return spread_of(kept * (mean - amount) / kept.mean())
