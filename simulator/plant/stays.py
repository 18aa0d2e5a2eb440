"""A stand-in for the simulation: each step of a route takes what visits to its machine have taken.

It knows nothing of today's queues. It does better than the simulation where waits have reasons that the
log does not hold, such as an order that is put aside until it is wanted.
"""

import numpy as np

from simulator.flow.journeys import grouped
from simulator.log import Floats
from simulator.plant.draws import Seed, draw_gaps, draw_journeys, releases
from simulator.plant.orders import Orders


def finishes_by_stays(orders: Orders, seed: Seed, replications: int) -> Floats:
    """Return when each real product is done, in working seconds from the begin: a row a replication."""
    rng, plant, underway = np.random.default_rng(seed), orders.plant, orders.underway
    drawn = [draw_journeys(orders, orders.planned, rng, all_open=True) for _ in range(replications)]
    cell = np.concatenate(
        [number * orders.real + one.product.astype(np.int64) for number, one in enumerate(drawn)]
    )
    machine = plant.routes.machine_of[np.concatenate([one.step for one in drawn])]
    stood_s, begun_s = np.zeros((2, replications, orders.real))
    age_s, batch = -orders.working(underway.arrival), orders.batches.of_product[orders.planned]
    for number, one in enumerate(drawn):
        stood_s[number, underway.product[one.standing]] = np.maximum(age_s[one.standing], 0)
        begun_s[number, orders.planned] = releases(orders, draw_gaps(plant.timing.pace, batch, rng, False))
    left_s = stood_s.ravel()[cell] * (np.diff(cell, prepend=-1) != 0)
    order, bounds = grouped(machine, len(plant.stations))
    for station, here in zip(plant.stations, np.split(order, bounds[1:-1]), strict=True):
        left_s[here] = station.stay.draw(rng, left_s[here]) if station.stay else 0
    return begun_s + np.bincount(cell, left_s, begun_s.size).reshape(begun_s.shape)
