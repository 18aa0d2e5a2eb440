"""What a job shop adds to the engine: hours, rules, time away, full buffers and products under way."""

from dataclasses import replace

import numpy as np
import pytest

from rulemine.conditions import Condition
from simulator.hours.shifts import Shifts
from simulator.mining.findings import Slowdown
from simulator.model.plant import Away, DispatchRule, Mishap, Station
from simulator.plant.draws import draw_times
from simulator.plant.engine import simulate
from simulator.plant.orders import Orders
from simulator.plant.remedies import without_slowdown
from simulator.plant.underway import Underway
from simulator.routing.routes import Way

HOUR, DAY = 3600, 86400
RED = Condition("colour", ("red",))


def run(plant, products, begin=0.0, underway=None):
    orders = Orders(plant, products, begin, underway or Underway())
    return simulate(orders, draw_times(orders, 0))


def waiting(machine, *arrivals, **more):
    count = len(arrivals)
    return Underway(
        np.arange(count), [machine] * count, np.array(arrivals, float), np.full(count, np.nan), **more
    )


def test_each_machine_works_its_own_hours_and_an_outside_step_runs_through_the_night(line, products_of):
    days = Station(work_s=(3 * HOUR,), hours=Shifts.parse(["08:00-10:00"]))
    plated = Station(work_s=(HOUR,), transfers=(Away("saw", (RED,), (DAY,)),))
    trace = run(line(saw=days, test=plated), products_of("ab", colour=["red", "blue"]))
    assert (trace.end / HOUR).tolist() == [24 + 9, 48 + 10, 48 + 10, 48 + 11]


@pytest.mark.parametrize(
    ("rule", "order"),
    [
        (DispatchRule(), "abcd"),
        (DispatchRule("newest"), "adcb"),
        (DispatchRule("due"), "acdb"),
        (DispatchRule("shortest"), "adbc"),
        (DispatchRule("same", "wood"), "acbd"),
        (DispatchRule("due", first=RED), "abcd"),
    ],
)
def test_a_machine_picks_by_its_rule(line, products_of, rule, order):
    products = products_of("abcd", colour=["blue", "red", "blue", "blue"], wood=["oak", "fir", "oak", "fir"])
    products = replace(products, due=np.array([1.0, 9, 2, 3]), quantity=np.array([5.0, 2, 3, 1]))
    trace = run(line(press=Station(work_s=(10,), rule=rule)), products)
    assert "".join("abcd"[one] for one in np.argsort(trace.start)) == order


def test_a_rule_that_is_not_kept_starves_nobody_more_than_chance_does(line, products_of):
    trace = run(
        line((11,), press=Station(work_s=(2, 18), rule=DispatchRule(obeyed=0))), products_of(np.arange(5000))
    )
    assert np.mean(np.diff(trace.start) < 0) > 0.2 and trace.wait_s.max() < 200 * trace.wait_s.mean()


def test_a_full_buffer_holds_up_the_machine_before_it(line, products_of):
    trace = run(line(saw=Station(work_s=(10,)), press=Station(work_s=(100,), buffer=1)), products_of("aaaaa"))
    assert trace.start[trace.machine == 0].tolist() == [0, 10, 20, 110, 210]
    assert trace.start[trace.machine == 1].tolist() == [10, 110, 210, 310, 410]


def test_machines_that_block_each_other_still_finish(line, products_of):
    plant = line(saw=Station(work_s=(10,), buffer=1), press=Station(work_s=(30,), buffer=1))
    back = (Way((), {}), Way((), {"saw": 1}, (Condition("press", max=1),)))
    plant = replace(plant, routes=replace(plant.routes, after=plant.routes.after | {"press": back}))
    trace = run(plant, products_of("a" * 8))
    assert len(trace.end) == 32 and np.isfinite(trace.end).all()


def test_a_job_that_has_been_put_aside_waits_until_there_is_no_other(line, products_of):
    plant = line(press=Station(work_s=(10,), rule=DispatchRule(aside_after=10)))
    trace = run(plant, products_of("abc"), 100, waiting("press", 0, 50, 60, passed_over=np.array([30, 1, 0])))
    assert trace.start.tolist() == [120, 100, 110]


@pytest.mark.parametrize(("silent_s", "left_s"), [(40, 60), (150, 25), (1000, 4100)])
def test_a_silent_machine_is_into_its_job_or_has_broken_down(line, products_of, silent_s, left_s):
    plant = line(press=Station(work_s=(100,), breakdowns=Mishap(0.01, (500, 5000))))
    underway = waiting("press", 0, silent_since={"press": np.array([2000.0 - silent_s])})
    assert run(plant, products_of("a"), 2000, underway).end.tolist() == [2000 + left_s]


def test_a_product_is_at_each_place_by_its_chance_or_is_done(line, products_of):
    plant = line(saw=Station(work_s=(1,)), press=Station(work_s=(1,)))
    places = Underway(
        np.zeros(2, int), ["saw", "press"], np.zeros(2), np.full(2, np.nan), chance=np.array([0.2, 0.5])
    )
    orders = Orders(plant, products_of("a"), 0, places)
    visits = np.bincount([len(draw_times(orders, seed).product) for seed in range(600)]) / 600
    assert visits.tolist() == pytest.approx([0.3, 0.5, 0.2], abs=0.06)


def test_mended_rework_takes_out_the_loops_and_leaves_the_other_draws(line, products_of):
    rework = Slowdown(machine="saw", conditions=(RED,), loses="rework", rework=0.5)
    plant = line(slowdowns=(rework,), saw=Station(work_s=(8, 9, 10)), test=Station(work_s=(1, 2, 3)))
    back = (Way((), {}), Way((RED,), {"saw": 0.5}))
    plant = replace(plant, routes=replace(plant.routes, after=plant.routes.after | {"test": back}))
    products = products_of(np.arange(200), colour=["red", "blue"] * 100)
    given, mended = (
        draw_times(Orders(one, products, 0), 0) for one in (plant, without_slowdown(plant, rework))
    )
    assert len(given.product) > 500 and mended.machine.tolist() == [0, 1] * 200
    assert mended.work_s[mended.product % 2 == 1].tolist() == given.work_s[given.product % 2 == 1].tolist()
