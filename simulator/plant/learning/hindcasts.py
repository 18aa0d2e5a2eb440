"""Hindcasts: the open products are forecast at past moments, from what was known then."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simulator.history import History
from simulator.log import Floats, Ints, Mask
from simulator.model.plant import Plant
from simulator.model.survey import Survey
from simulator.model.validation import FinishMethod
from simulator.plant.draws import draw_times
from simulator.plant.engine import simulate
from simulator.plant.finishes import quantiles, time_left
from simulator.plant.mix import with_usual_work
from simulator.plant.orders import Orders
from simulator.plant.underway import Underway, as_planned, silent_since, underway_at
from simulator.routing.moves import heard_of
from simulator.routing.routes import Routes
from simulator.routing.wip import Wip, last_visits, locate
from simulator.thresholds.plant import (
    CHECK_VISITS,
    CHECKED_MOMENTS,
    FEWEST_CHECK_REPLICATIONS,
    FEWEST_FINISHED,
    LIKELY_OPEN_CHANCE,
    MOST_CHECK_REPLICATIONS,
    MOST_OPEN_VISITS,
)
from simulator.thresholds.routing import PATIENCE_GAPS


@dataclass(frozen=True)
class Hindcasts:
    """A column for each product that was open at a moment. Times are working seconds from that."""

    product: Ints
    origin: Floats  # that moment, on the plant's working clock
    true_s: Floats  # cut short at the end of the log
    horizon_s: Floats  # that end
    forecast_s: dict[FinishMethod, Floats]  # p10, p50 and p90

    @cached_property
    def finished(self) -> int:
        """How many of the products were done before the log ended."""
        return len(np.unique(self.product[self.true_s < self.horizon_s]))


def hindcast(history: History, survey: Survey, plant: Plant, since: float, fits: bool) -> Hindcasts | None:
    """Forecast at some moments from `since` on, or return None if too few products were done to judge by.

    Of a plant that is too large to simulate so often, a sample of the products is forecast by past stays.
    """
    first, last = history.calendar.working([since, history.last])
    moments = history.calendar.clock(np.linspace(first, last, CHECKED_MOMENTS + 1)[:-1]).tolist()
    done = _done(history, survey)
    open_at = [(history.product_spans[0] <= now) & (done > now) for now in moments]
    open_visits = max(map(np.count_nonzero, open_at)) * len(history.visits) // history.made.sum()
    sampled = np.arange(len(done)) % (1 + open_visits // MOST_OPEN_VISITS) == 0
    if np.count_nonzero(np.any(open_at, axis=0) & sampled & (done < history.last)) < FEWEST_FINISHED:
        return None
    return _joined([_at(history, survey, plant, now, done, sampled, fits) for now in moments])


def _done(history: History, survey: Survey) -> Floats:
    """Return each product's last end, or the log's if it is more likely than not to be still open."""
    done = history.product_spans[1].copy()
    wip, chance = _placed(history, survey, survey.routes, history.last)
    done[np.bincount(history.visits.product[wip.row], chance, len(done)) > LIKELY_OPEN_CHANCE] = history.last
    return done


def _placed(history: History, survey: Survey, routes: Routes, now: float) -> tuple[Wip, Floats]:
    """Return where the products between machines may have been at a moment, and each place's chance."""
    longest_s = max((gaps.longest_s for gaps in routes.gaps.values()), default=0)
    since = float(history.calendar.clock(history.calendar.working(now) - PATIENCE_GAPS * longest_s))
    wip = locate(history, routes, last_visits(history, now, since), survey.in_turn, survey.pool_of)
    return wip, wip.chances_after(history.calendar.between(wip.since, now))


def _underway(
    history: History, survey: Survey, routes: Routes, now: float, sampled: Mask
) -> tuple[Ints, Underway]:
    """Return the sampled products that were thought to be in the plant at a moment, and where."""
    visits = history.visits
    wip, chance = _placed(history, survey, routes, now)
    in_work = np.flatnonzero((visits.start <= now) & (visits.end > now))
    known = in_work[(heard_of(history, in_work) <= now) & sampled[visits.product[in_work]]]
    chosen, underway = underway_at(
        history, routes, now, known, wip, chance * sampled[visits.product[wip.row]]
    )
    return chosen, replace(underway, silent_since=silent_since(history, survey.prompt, now))


def _at(
    history: History, survey: Survey, plant: Plant, now: float, done: Floats, sampled: Mask, fits: bool
) -> Hindcasts:
    chosen, underway = _underway(history, survey, plant.routes, now, sampled)
    products = as_planned(history, chosen)
    horizon_s = float(history.calendar.between(now, history.last))
    if sampled.all():
        orders = with_usual_work(plant, products, now, underway, min(plant.timing.mix.lead_s, horizon_s))
        simulated = _simulated(orders)
    else:
        orders = Orders(plant, products, now, underway)
        simulated = None
    draws = time_left(orders, simulated, 0, fits)
    was_open = done[chosen] > now
    return Hindcasts(
        product=chosen[was_open],
        origin=np.full(was_open.sum(), float(history.calendar.working(now))),
        true_s=history.calendar.between(now, done[chosen][was_open]),
        horizon_s=np.full(was_open.sum(), horizon_s),
        forecast_s={method: quantiles(left_s[:, was_open]) for method, left_s in draws.items()},
    )


def _simulated(orders: Orders) -> Floats:
    """Return when each real product is done, a row a replication."""
    first = draw_times(orders, 0, disruptions=True)
    affordable = CHECK_VISITS // CHECKED_MOMENTS // max(len(first.product), 1)
    count = np.clip(affordable, FEWEST_CHECK_REPLICATIONS, MOST_CHECK_REPLICATIONS)
    others = (draw_times(orders, seed, disruptions=True) for seed in range(1, count))
    return np.array([simulate(orders, draws).finish()[: orders.real] for draws in (first, *others)])


def _joined(parts: list[Hindcasts]) -> Hindcasts:
    return Hindcasts(
        product=np.concatenate([one.product for one in parts]),
        origin=np.concatenate([one.origin for one in parts]),
        true_s=np.concatenate([one.true_s for one in parts]),
        horizon_s=np.concatenate([one.horizon_s for one in parts]),
        forecast_s={
            method: np.concatenate([one.forecast_s[method] for one in parts], axis=1)
            for method in parts[0].forecast_s
        },
    )
