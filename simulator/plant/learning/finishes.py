"""Checking finish times: open products are forecast at past moments, and compared with what happened."""

from dataclasses import dataclass, replace

import numpy as np

from simulator.history import History
from simulator.log import Floats, Ints, Mask
from simulator.model.plant import Plant
from simulator.model.survey import Survey
from simulator.model.validation import Correction, FinishCheck, Method
from simulator.plant.draws import draw_times
from simulator.plant.engine import simulate
from simulator.plant.finishes import LEVELS, USUAL_METHOD, quantiles, time_left
from simulator.plant.mix import with_usual_work
from simulator.plant.orders import Orders
from simulator.plant.underway import as_planned, silent_since, underway_at
from simulator.routing.gaps import PATIENCE_GAPS
from simulator.routing.moves import heard_of
from simulator.routing.routes import Routes
from simulator.routing.wip import Wip, last_visits, locate

MOMENTS = 8
FEWEST_PRODUCTS = 20  # that were done after one of those
HELD = 0.8  # of the finishes are to lie within their range
HALF_TRUSTED = 100  # products: a correction that rests on so many is applied by half
# Factors on each method's error. A few calm days flatter the simulation alone, whose ranges are narrowest.
HANDICAPS: dict[Method, float] = {USUAL_METHOD: 1, "past stays": 1.15, "simulation": 1.5}

_VISITS, _MOST_AT_ONCE = 100_000, 10_000  # simulated in all, and in one replication
_REPLICATIONS, _FEWEST_REPLICATIONS, _STAYS = 15, 6, 20
_LEVELS = np.array(LEVELS)[:, None]
_BIASES, _SPREADS = 2 ** np.linspace(-1, 1, 13), 2 ** (np.arange(-4, 9) / 6)


@dataclass(frozen=True)
class _Cases:
    """A column for each product that was open at a moment. Times are working seconds from that."""

    product: Ints
    origin: Floats  # that moment, on the plant's working clock
    true_s: Floats  # cut short at the end of the log
    horizon_s: Floats  # that end
    said_s: dict[Method, Floats]  # p10, p50 and p90


def check_finishes(
    history: History, survey: Survey, plant: Plant, since: float, fits: bool
) -> FinishCheck | None:
    """Check a plant that was learnt from the time before `since`. `fits` says whether its queues do."""
    done = _done(history, survey)
    first, last = history.calendar.working([since, history.last])
    moments = history.calendar.clock(np.linspace(first, last, MOMENTS + 1)[:-1])
    cases = _joined([_at(history, survey, plant, float(now), done, fits) for now in moments])
    finished = len(np.unique(cases.product[cases.true_s < cases.horizon_s]))
    if finished < FEWEST_PRODUCTS:
        return None
    losses = {method: _loss(said_s, cases) for method, said_s in cases.said_s.items()}
    method = min(losses, key=lambda one: losses[one] * HANDICAPS[one])
    said_s = cases.said_s[method]
    bias = min(_BIASES.tolist(), key=lambda one: _loss(Correction(one).applied(said_s), cases))
    # Where the simulation fits, its errors come from what strikes all products at once, and a few days
    # understate those. So its ranges are never narrowed.
    spreads = _SPREADS[fits <= _SPREADS].tolist()
    spread = next(
        (one for one in spreads if _within(Correction(bias, one).applied(said_s), cases) >= HELD), spreads[-1]
    )
    trust = finished / (finished + HALF_TRUSTED)
    left_s = np.array([np.minimum(said_s[1], cases.horizon_s), cases.true_s])
    likely, true = history.calendar.clock(cases.origin + left_s)
    return FinishCheck(
        method=method,
        correction=Correction(round(bias ** (trust / 2), 3), round(spread**trust, 3)),
        products=finished,
        error_s=round(float(np.abs(likely - true)[_telling(said_s, cases)].mean())),
        within=round(_within(said_s, cases), 3),
    )


def _telling(said_s: Floats, cases: _Cases) -> Mask:
    """Leave out the cases in which the truth and the forecast both lie beyond the end of the log."""
    return np.asarray(np.minimum(cases.true_s, said_s[1]) < cases.horizon_s)


def _within(said_s: Floats, cases: _Cases) -> float:
    low_s, _, high_s = np.minimum(said_s, cases.horizon_s)
    return float(((low_s <= cases.true_s) & (cases.true_s <= high_s))[_telling(said_s, cases)].mean())


def _placed(history: History, survey: Survey, routes: Routes, now: float) -> tuple[Wip, Floats]:
    """Return where the products between machines may have been at a moment, and each place's chance."""
    longest_s = max((gaps.quantiles_s[-1] for gaps in routes.gaps.values()), default=0)
    since = float(history.calendar.clock(history.calendar.working(now) - PATIENCE_GAPS * longest_s))
    wip = locate(history, routes, last_visits(history, now, since), survey.in_turn, survey.pool_of)
    return wip, wip.chances_after(history.calendar.between(wip.since, now))


def _done(history: History, survey: Survey) -> Floats:
    """Return each product's last end, or the log's if it is more likely than not to be still open."""
    done = history.product_spans[1].copy()
    wip, chance = _placed(history, survey, survey.routes, history.last)
    done[np.bincount(history.visits.product[wip.row], chance, len(done)) > 0.5] = history.last
    return done


def _at(history: History, survey: Survey, plant: Plant, now: float, done: Floats, fits: bool) -> _Cases:
    visits, (wip, chance) = history.visits, _placed(history, survey, plant.routes, now)
    in_work = np.flatnonzero((visits.start <= now) & (visits.end > now))
    known = in_work[heard_of(history, in_work) <= now]
    # Of a plant that is too large to simulate so often, a sample of the products is judged by past stays.
    every = 1 + int((len(known) + chance.sum()) * len(visits) / history.made.sum()) // _MOST_AT_ONCE
    known, chance = known[visits.product[known] % every == 0], chance * (visits.product[wip.row] % every == 0)
    chosen, underway = underway_at(history, plant.routes, now, known, wip, chance)
    underway = replace(underway, silent_since=silent_since(history, survey.prompt, now))
    horizon_s = float(history.calendar.between(now, history.last))
    for_s = min(plant.timing.mix.lead_s, horizon_s) * (every == 1)
    orders = with_usual_work(plant, as_planned(history, chosen), now, underway, for_s)
    draws = time_left(orders, _simulated(orders) if every == 1 else None, 0, _STAYS, fits)
    was_open = done[chosen] > now
    return _Cases(
        product=chosen[was_open],
        origin=np.full(was_open.sum(), float(history.calendar.working(now))),
        true_s=history.calendar.between(now, done[chosen][was_open]),
        horizon_s=np.full(was_open.sum(), horizon_s),
        said_s={method: quantiles(one[:, was_open]) for method, one in draws.items()},
    )


def _simulated(orders: Orders) -> Floats:
    """Return when each real product is done, a row a replication."""
    first = draw_times(orders, 0, disruptions=True)
    count = min(_VISITS // MOMENTS // max(len(first.product), 1), _REPLICATIONS)
    others = (
        draw_times(orders, seed, disruptions=True) for seed in range(1, max(count, _FEWEST_REPLICATIONS))
    )
    traces = (simulate(orders, draws) for draws in (first, *others))
    return np.array([trace.finish(len(orders.products))[: orders.real] for trace in traces])


def _joined(parts: list[_Cases]) -> _Cases:
    methods = [method for method in parts[0].said_s if all(method in one.said_s for one in parts)]
    product, origin, true_s, horizon_s = (
        np.concatenate([getattr(one, name) for one in parts])
        for name in ("product", "origin", "true_s", "horizon_s")
    )
    said_s = {method: np.concatenate([one.said_s[method] for one in parts], axis=1) for method in methods}
    return _Cases(product, origin, true_s, horizon_s, said_s)


def _loss(said_s: Floats, cases: _Cases) -> float:
    """Return the pinball loss of the three quantiles. The log's end cuts both them and the truth short."""
    off_s = cases.true_s - np.minimum(said_s, cases.horizon_s)
    return float(np.maximum(_LEVELS * off_s, (_LEVELS - 1) * off_s).mean())
