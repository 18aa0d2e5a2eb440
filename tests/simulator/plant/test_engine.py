import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rulemine.conditions import Condition
from simulator.hours.shifts import Shifts
from simulator.mining.findings import Slowdown
from simulator.model.plant import Mishap, Station, spread_of
from simulator.plant.draws import draw_times
from simulator.plant.engine import simulate
from simulator.plant.orders import Orders
from simulator.plant.underway import Underway

BLACK, WHITE = (Condition("colour", ("black",)),), (Condition("colour", ("white",)),)


def run(plant, products, begin=0.0, underway=None, order=None, seed=0, disruptions=False):
    orders = Orders(plant, products, begin, underway or Underway())
    return simulate(orders, draw_times(orders, seed, disruptions), order)


def spans(trace):
    return list(zip(trace.start.round(2).tolist(), trace.end.round(2).tolist(), strict=True))


def exponential(mean):
    return spread_of(-mean * np.log((np.arange(100_000) + 0.5) / 100_000), steps=2000)


def prague(text):
    return pd.Timestamp(text, tz="Europe/Prague").timestamp()


@pytest.mark.parametrize("servers", [1, 3])
def test_waits_match_queueing_theory(line, products_of, servers):
    """M/M/1 and M/M/c, by Erlang's C formula."""
    work_s, load = 60, 0.6 * servers
    station = Station(work_s=(work_s,), variation=exponential(1), servers=servers)
    trace = run(line(exponential(work_s / load), press=station), products_of(np.zeros(120_000)), seed=7)
    all_busy = load**servers / math.factorial(servers) / (1 - load / servers)
    must_wait = all_busy / (all_busy + sum(load**k / math.factorial(k) for k in range(servers)))
    waits = trace.wait_s[1000:]
    assert np.mean(waits > 0) == pytest.approx(must_wait, rel=0.04)
    assert waits.mean() == pytest.approx(must_wait * work_s / (servers - load), rel=0.08)


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("2025-05-09 13:50", "2025-05-12 06:20"),
        ("2025-03-28 13:50", "2025-03-31 06:20"),  # the clocks go forward in between
        ("2025-05-09 13:30", "2025-05-09 14:00"),
    ],
)
def test_half_an_hour_of_work_begun_on_friday_waits_for_monday(line, products_of, start, end):
    shifts = Shifts.parse(["Mon-Fri 06:00-14:00"], timezone="Europe/Prague")
    trace = run(line(shifts=shifts, press=Station(work_s=(1800,))), products_of("a"), prague(start))
    assert spans(trace) == [(prague(start), prague(end))]


def test_a_set_up_is_paid_whenever_the_batch_changes(line, products_of):
    plant = line(press=Station(work_s=(10,), setup_s=(5,)))
    assert spans(run(plant, products_of("aab"))) == [(5, 15), (15, 25), (30, 40)]
    assert spans(run(plant, products_of("aab"), order=np.array([0, 2, 1]))) == [(5, 15), (35, 45), (20, 30)]


def test_a_changeover_is_paid_in_one_direction_also_within_a_batch(line, products_of):
    cleaning = Slowdown(machine="paint", conditions=WHITE, after=BLACK, loses="setup", extra_setup_s=100)
    doors = products_of("abcdd", colour=["white", "black", "white", "black", "white"])
    trace = run(line(slowdowns=(cleaning,), paint=Station(work_s=(10,))), doors)
    assert spans(trace) == [(0, 10), (10, 20), (120, 130), (130, 140), (240, 250)]
    assert trace.lost_s.tolist() == [0, 0, 100, 0, 100]


def test_a_batch_can_be_slow_because_of_the_one_before(line, products_of):
    smearing = Slowdown(machine="paint", conditions=WHITE, after=BLACK, slowdown=3)
    doors = products_of("abbc", colour=["black", "white", "white", "white"])
    trace = run(line(slowdowns=(smearing,), paint=Station(work_s=(10,))), doors)
    assert spans(trace) == [(0, 10), (10, 40), (40, 70), (70, 80)]


def test_a_slowdown_holds_only_in_its_period(line, products_of):
    worn = Slowdown(machine="paint", conditions=BLACK, slowdown=2, since=100, until=200)
    doors = replace(products_of("abc", colour=["black"] * 3), release=np.array([0.0, 150, 300]))
    trace = run(line(slowdowns=(worn,), paint=Station(work_s=(10,))), doors)
    assert spans(trace) == [(0, 10), (150, 170), (300, 310)]


def test_an_oven_takes_a_load_at_once(line, products_of):
    trace = run(line(oven=Station(work_s=(60,), load=3)), products_of("aaaa"))
    assert spans(trace) == [(0, 60), (0, 60), (0, 60), (60, 120)]


def test_transport_holds_the_product_and_not_the_machine(line, products_of):
    plant = line(saw=Station(work_s=(10,)), press=Station(work_s=(10,), transport_s=(100,)))
    assert spans(run(plant, products_of("aa"))) == [(0, 10), (110, 120), (10, 20), (120, 130)]


def test_work_grows_with_quantity_and_a_blank_release_follows_the_one_before(line, products_of):
    orders = replace(
        products_of("abc"), quantity=np.array([3, np.nan, 2]), release=np.array([0, 500, np.nan])
    )
    assert spans(run(line((60,), saw=Station(work_s=(10,))), orders)) == [(0, 30), (500, 510), (560, 580)]


def test_products_under_way_go_first_and_carry_on_from_where_they_are(line, products_of):
    plant = line(saw=Station(work_s=(10,)), press=Station(work_s=(100,)))
    standing = Underway(
        np.arange(4),
        ["press", "press", "press", "laser"],
        np.array([950.0, 900, 800, 0]),
        np.array([np.nan, np.nan, 970, np.nan]),
    )
    trace = run(plant, products_of("aaaaa"), begin=1000, underway=standing)
    assert trace.product.tolist() == [0, 1, 2, 4, 4]
    assert spans(trace) == [(1170, 1270), (1070, 1170), (1000, 1070), (1000, 1010), (1270, 1370)]


def test_breakdowns_happen_only_when_asked_for(line, products_of):
    plant = line(press=Station(work_s=(10,), breakdowns=Mishap(0.1, (100,))))
    assert run(plant, products_of("a" * 2000)).end.max() == pytest.approx(20_000)
    assert run(plant, products_of("a" * 2000), disruptions=True).end.max() == pytest.approx(40_000, rel=0.1)
