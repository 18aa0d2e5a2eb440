"""A stand-in for the simulation: each step of a route takes what visits to its machine have taken.

It knows nothing of today's queues. It does better than the simulation where waits have reasons that the
log does not hold, such as an order that is put aside until it is wanted.
"""

import numpy as np

from simulator.flow.journeys import grouped
from simulator.log import Floats
from simulator.plant.draws import Seed
from simulator.plant.journeys import DrawnRoutes, draw_gaps, draw_routes, releases
from simulator.plant.orders import Orders

_VISITS_AT_ONCE = 500_000


def finishes_by_stays(orders: Orders, seed: Seed, replications: int) -> Floats:
    """Return when each real product is done, in working seconds from the begin: a row a replication."""
    rng = np.random.default_rng(seed)
    finishes = []
    drawn: list[DrawnRoutes] = []
    for left in reversed(range(replications)):
        drawn.append(draw_routes(orders, orders.planned, rng, all_open=True))
        if not left or sum(len(one.product) for one in drawn) >= _VISITS_AT_ONCE:
            finishes.append(_finishes(orders, drawn, rng))
            drawn = []
    return np.concatenate(finishes)


def _finishes(orders: Orders, drawn: list[DrawnRoutes], rng: np.random.Generator) -> Floats:
    plant = orders.plant
    underway = orders.underway
    age_s = np.maximum(-orders.working(underway.arrival), 0)
    batch = orders.batches.of_product[orders.planned]
    stood_s = np.zeros((len(drawn), orders.real))
    release_s = np.zeros((len(drawn), orders.real))
    for number, routes in enumerate(drawn):
        stood_s[number, underway.product[routes.standing]] = age_s[routes.standing]
        release_s[number, orders.planned] = releases(orders, draw_gaps(plant.timing.pace, batch, rng, False))

    # From here on there is a row for each visit of every replication.
    cell = np.concatenate([np.int64(number * orders.real) + one.product for number, one in enumerate(drawn)])
    order, bounds = grouped(np.concatenate([one.machine for one in drawn]), len(plant.stations))
    lasted_s = stood_s.ravel()[cell] * (np.diff(cell, prepend=-1) != 0)
    left_s = np.zeros(len(cell))
    for station, here in zip(plant.stations, np.split(order, bounds[1:-1]), strict=True):
        if station.stay:
            left_s[here] = station.stay.draw(rng, lasted_s[here])
    return release_s + np.bincount(cell, left_s, release_s.size).reshape(release_s.shape)
