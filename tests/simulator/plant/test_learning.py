from dataclasses import replace

import numpy as np
import pytest

from rulemine.conditions import Condition
from simulator.analysis import analyze
from simulator.history import History
from simulator.hours.shifts import Shifts
from simulator.log import Log
from simulator.mining.findings import Slowdown
from simulator.model import Model
from simulator.model.plant import Mishap, Station
from simulator.options import Options
from simulator.plant.doors import TAKT_S, door_log, door_plant
from simulator.plant.draws import draw_times
from simulator.plant.engine import simulate
from simulator.plant.learning.timing import learn_timing
from simulator.plant.learning.validation import validate_plant
from simulator.plant.orders import Orders
from simulator.reading import read_log
from simulator.routing.learning import learn_routes
from simulator.routing.routes import Way

QUICK = Station(work_s=(1,))


def relearnt(plant, products):
    orders = Orders(plant, products, 0.0)
    trace = simulate(orders, draw_times(orders, 1, disruptions=True))
    history = History(
        Log(products, plant.machines, trace.product, trace.machine, trace.start, trace.end),
        Options(shifts=Shifts()),
    )
    return learn_timing(history, learn_routes(history), plant.slowdowns)


def piece_s(station):
    return np.mean(station.work_s) * np.mean(station.variation)


def test_the_door_line_is_learnt_back_without_its_slow_kinds_and_mishaps(model):
    for name, true in door_plant().timing.stations.items():
        learnt = model.timing.stations[name]
        assert learnt.servers == true.servers
        assert piece_s(learnt) == pytest.approx(piece_s(true), rel=0.02)
        assert np.mean(learnt.setup_s) == pytest.approx(np.mean(true.setup_s), rel=0.1)
        assert np.mean(learnt.handling_s) + np.mean(learnt.transport_s) < 0.5
    assert np.mean(model.timing.pace.gap_s) == pytest.approx(TAKT_S, rel=0.01)
    assert min(model.timing.pace.rushes.size) == pytest.approx(0.4, abs=0.05)


def test_a_log_of_ends_alone_gives_the_same_times():
    log = door_log(5, slow=())
    history = History(replace(log, start=np.full(len(log), np.nan)))
    milling = learn_timing(history, learn_routes(history), ()).stations["milling"]
    true = door_plant().timing.stations["milling"]
    assert piece_s(milling) == pytest.approx(piece_s(true), rel=0.03)
    assert np.mean(milling.setup_s) == pytest.approx(np.mean(true.setup_s), rel=0.1)


def test_handling_transport_set_ups_and_breakdowns_are_told_apart(line, products_of):
    press = Station(
        work_s=(20,), setup_s=(40,), handling_s=(5,), transport_s=(30,), breakdowns=Mishap(0.005, (900,))
    )
    plant = line((5, 5, 5, 200), saw=QUICK, press=press)
    learnt = relearnt(plant, products_of(np.arange(6000) // 10)).stations["press"]
    means = [np.mean(part) for part in (learnt.work_s, learnt.setup_s, learnt.handling_s, learnt.transport_s)]
    assert means == pytest.approx([20, 40, 5, 30], rel=0.05)
    assert (learnt.breakdowns.chance, np.mean(learnt.breakdowns.size)) == pytest.approx((0.005, 900), rel=0.4)


def test_odd_batches_are_kept_apart_from_usual_work(line, products_of):
    press = Station(work_s=(9, 10, 11), odd_batches=Mishap(0.05, (4,)))
    learnt = relearnt(line((30,), saw=QUICK, press=press), products_of(np.arange(5000) // 5)).stations[
        "press"
    ]
    assert piece_s(learnt) == pytest.approx(10, rel=0.02)
    assert (learnt.odd_batches.chance, np.mean(learnt.odd_batches.size)) == pytest.approx((0.05, 4), rel=0.3)


def test_an_oven_is_one_server_with_a_load(line, products_of):
    plant = line((20,), saw=QUICK, oven=Station(work_s=(100,), load=5))
    learnt = relearnt(plant, products_of(np.arange(500) // 10)).stations["oven"]
    assert (learnt.servers, learnt.load, piece_s(learnt)) == (1, 5, pytest.approx(100))


@pytest.mark.parametrize("overlap", ["add", "multiply", "largest"])
def test_how_two_slowdowns_combine_is_learnt(line, products_of, overlap):
    slow = tuple(
        Slowdown(machine="press", conditions=(Condition(name, ("1",)),), slowdown=3) for name in "ab"
    )
    batch = np.arange(600) // 5
    doors = products_of(batch, a=(batch % 3).astype(str), b=(batch % 4).astype(str))
    plant = line((60,), slowdowns=slow, saw=QUICK, press=Station(work_s=(10,), overlap=overlap))
    assert relearnt(plant, doors).stations["press"].overlap == overlap


def test_the_plant_is_saved_with_the_model(model):
    assert Model.from_json(model.to_json(), "model.json").plant == model.plant


def test_the_true_plant_earns_trust_and_a_wrong_one_does_not():
    history = History(door_log(5, seed=2))
    plant = replace(door_plant(), routes=learn_routes(history))
    assert validate_plant(history, plant, history.first).fit == "good"
    assert validate_plant(history, replace(plant, slowdowns=()), history.first).fit == "poor"


def test_a_breakdown_from_before_the_replayed_days_does_not_strike_again(line, products_of):
    """Each product goes out to be hardened between its two visits to the press."""
    plant = line((60,), press=Station(work_s=(9, 10, 11)), oven=Station(work_s=(10,), away_s=(20_000,)))
    after = {
        "press": (Way((), {"oven": 1}), Way((), {}, (Condition("press", min=2),))),
        "oven": plant.routes.first,
    }
    plant = replace(plant, routes=replace(plant.routes, after=after))
    products = products_of(np.arange(1000) // 100)
    orders = Orders(plant, products, 0.0)
    draws = draw_times(orders, 1)
    draws.work_s[3 * 250] += 3000  # it ends at about 18,000 s, and its product comes back at about 38,000 s
    trace = simulate(orders, draws)
    log = Log(products, plant.machines, trace.product, trace.machine, trace.start, trace.end)
    history = History(log, Options(shifts=Shifts()))
    assert history.machines["press"].stops.in_jobs
    plant = replace(plant, routes=learn_routes(history))
    assert validate_plant(history, plant, 30_000).queue_errors["press"] < 20


def test_a_log_of_a_few_rows_gives_a_model_that_is_not_checked(log_of):
    analysis = analyze(log_of("D1,saw,08:00,08:10\nD1,press,08:10,\nD2,saw,08:10,08:10"), Options())
    assert Model.from_json(analysis.checked_model.to_json(), "model.json").trust is None


@pytest.mark.parametrize("name", ["Production_Data.csv", "receipt.csv"])
def test_logs_of_work_that_is_not_done_in_turn_fit_badly(public_data, name):
    model = analyze(read_log(public_data / name).log, Options()).checked_model
    assert Model.from_json(model.to_json(), name).trust.fit == "poor"
