"""Learning a job shop, and forecasting it from its open orders."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from simulator.analysis import analyze
from simulator.errors import InputError
from simulator.history import History
from simulator.live.underway import work_in_history
from simulator.log import Log
from simulator.model import Model
from simulator.model.plant import DispatchRule, Station
from simulator.options import Options
from simulator.plant.advice import advise
from simulator.plant.draws import draw_times
from simulator.plant.engine import simulate
from simulator.plant.forecast import forecast
from simulator.plant.learning.timing import learn_timing
from simulator.plant.ordering.resequence import resequence
from simulator.plant.orders import Orders
from simulator.plant.scenario import Scenario
from simulator.plant.valves import valve_plant, valve_rows
from simulator.routing.learning import learn_routes

CUT = pd.Timestamp("2026-07-08 12:00")


@pytest.fixture(scope="module")
def rows():
    return valve_rows(weeks=30, seed=1)


@pytest.fixture(scope="module")
def analysis(rows, read_rows):
    return analyze(read_rows(rows[rows["end"] <= CUT]), Options())


def from_the_plant(history, model):
    products, underway = work_in_history(history, model, Options())
    return products, Scenario(start=history.last, underway=underway, usual_work=True, disruptions=True)


def test_hours_rules_and_the_outside_step_are_learnt_back(analysis):
    learnt, true = analysis.model.timing.stations, valve_plant().timing.stations
    for name in ("lathes", "mill", "test bench"):
        assert learnt[name].hours.spelt() == true[name].hours.spelt()
        assert (learnt[name].rule.order, learnt[name].rule.first) == ("due", true[name].rule.first)
        assert learnt[name].rule.obeyed >= 0.8 and learnt[name].servers == true[name].servers
    assert learnt["packing"].rule == DispatchRule()
    plating = [one for one in learnt["test bench"].transfers if one.conditions]
    assert {str(one.conditions[0]) for one in plating} == {"coating is zinc"}
    assert [np.mean(one.clock_s) for one in plating] == pytest.approx([2 * 86400] * len(plating), rel=0.15)
    assert Model.from_json(analysis.checked_model.to_json(), "model.json") == analysis.checked_model


@pytest.mark.parametrize(
    "press", [Station(work_s=(5, 50), rule=DispatchRule("same", "wood")), Station(work_s=(20, 40), buffer=3)]
)
def test_a_rule_that_saves_set_ups_and_a_small_buffer_are_learnt_back(line, products_of, press):
    wood = np.random.default_rng(0).choice(["oak", "fir", "ash"], 3000)
    plant = line(
        (1, 59), sees_first_queue=False, saw=Station(work_s=(1,)), drill=Station(work_s=(12,)), press=press
    )
    orders = Orders(plant, products_of(np.arange(3000), wood=wood), 0.0)
    trace = simulate(orders, draw_times(orders, 1))
    history = History(
        Log(orders.products, plant.machines, trace.product, trace.machine, trace.start, trace.end)
    )
    learnt = learn_timing(history, learn_routes(history), ()).stations["press"]
    assert (learnt.rule.order, learnt.rule.attribute, learnt.buffer) == (
        press.rule.order,
        press.rule.attribute,
        press.buffer,
    )


def forecasts_and_truths(rows, read_rows):
    """Yield p10, p50, p90, the true finish and the time of the forecast, for the open orders of some days."""
    model = analyze(read_rows(rows[rows["end"] <= CUT]), Options()).checked_model
    done = rows.groupby("order")["end"].max()
    for cut in pd.date_range(CUT, periods=8, freq="8D"):
        known = rows[rows["end"] <= cut]
        history = History(read_rows(known), known=model.norms)
        products, scenario = from_the_plant(history, model)
        listed = [one for one in forecast(products, model, scenario).products if one.open_probability >= 0.5]
        assert {one.product for one in listed} == set(done.index[done > cut]) & set(known["order"])
        yield from ((*one.finish, done[one.product].timestamp(), history.last) for one in listed)


def test_finish_times_beat_a_plain_guess_and_their_ranges_hold(read_rows):
    """The orders of one day miss together, as one breakdown holds them all up. So it takes several shops."""
    cases = [one for seed in (1, 2, 3) for one in forecasts_and_truths(valve_rows(30, seed=seed), read_rows)]
    low, likely, high, true, now = np.array(cases).T
    assert 0.7 <= np.mean((low <= true) & (true <= high)) <= 0.95
    assert np.abs(likely - true).mean() < 0.6 * np.abs(np.median(true - now) - (true - now)).mean()


def test_the_advice_is_what_the_true_shop_gains_by(analysis, rows):
    products, scenario = from_the_plant(analysis.history, analysis.model)
    best = advise(products, analysis.checked_model, scenario).remedies
    shift = next(one for one in best if (one.kind, one.machine) == ("shift", "test bench"))
    plant = valve_plant()
    bench = replace(plant.timing.stations["test bench"], hours=plant.shifts)
    longer = replace(
        plant, timing=replace(plant.timing, stations=plant.timing.stations | {"test bench": bench})
    )

    def lead_s(log):
        return (
            (log.groupby("order")["end"].max() - log.groupby("order")["start"].min()).mean().total_seconds()
        )

    assert 0.5 < shift.lead_time_s / (lead_s(rows) - lead_s(valve_rows(30, seed=1, plant=longer))) < 2
    assert not {"saw", "welding"} & {one.machine for one in best}


def test_a_large_plant_that_fits_badly_saves_on_queues_and_not_on_finishes(analysis, monkeypatch):
    monkeypatch.setattr("simulator.plant.forecast.FORECAST_VISITS", 1)
    monkeypatch.setattr("simulator.plant.stays._VISITS_AT_ONCE", 100)
    model = analysis.checked_model
    products, scenario = from_the_plant(analysis.history, model)
    poor = replace(model, trust=replace(model.trust, peak_error=1, finish=None))
    fitting, rough = (forecast(products, one, scenario) for one in (model, poor))
    assert (fitting.replications, rough.replications, rough.method) == (5, 20, "past stays")
    assert "queues come from only 2 replications" in rough.notes[-1] and "only" not in fitting.notes[-1]
    assert all(one.finish[0] < one.finish[2] for one in rough.products)


def test_a_part_of_a_name_will_do_if_it_fits_one_thing(analysis):
    model = analysis.model
    changes = Scenario(more_servers=("BENCH",), fixed=("duplex",)).changes(model)
    assert changes == ["another server at test bench", f"finding {model.found[0].id} at lathes mended"]
    with pytest.raises(InputError, match="'ing' fits more than one machine: packing and welding"):
        Scenario(more_servers=("ing",)).changes(model)


def test_where_releases_are_far_apart_their_order_hardly_matters(analysis):
    products = analysis.history.products.take(np.arange(12))
    plan = replace(products, due=None, release=analysis.history.last + 7 * 86400.0 * np.arange(12))
    proposal = resequence(plan, analysis.model)
    assert not proposal.changes and not proposal.order_matters


def test_the_command_starts_from_the_log_and_adds_the_plan_less_what_has_begun(queuewatch, rows, tmp_path):
    known = rows[(rows["end"] <= CUT) & (rows["start"] > CUT - pd.Timedelta("50D"))]
    known.to_csv(tmp_path / "log.csv", index=False)
    coming = rows[rows["end"] > CUT].drop_duplicates("order")[:40].drop(columns=["machine", "start", "end"])
    coming.to_csv(tmp_path / "plan.csv", index=False)
    words = (
        "forecast",
        tmp_path / "plan.csv",
        "--log",
        tmp_path / "log.csv",
        "--add-server",
        "lath",
        "--no-advice",
    )
    answer = json.loads(queuewatch(*words, "--json", "-").out)
    states = {one["product"]: one["state"] for one in answer["products"]}
    assert len(states) == len(answer["products"])
    assert {name for name in states if states[name] == "planned"} == set(coming["order"]) - set(
        known["order"]
    )
    assert answer["wait_s"] < answer["before"]["wait_s"]
    shown = queuewatch(*words).out
    assert all(
        part in shown for part in ("in the plant at", "With another server at lathes", "Before", "Late")
    )


@pytest.mark.parametrize("words", [(), ("plan.csv",), ("--log", "log.csv", "--model", "model.json")])
def test_the_command_says_what_it_starts_from(queuewatch, words):
    refused = queuewatch("forecast", *words)
    assert refused.status == 2 and "--log" in refused.err


def test_a_log_of_a_few_rows_gets_a_forecast_that_claims_little(queuewatch, tmp_path):
    rows = "order,machine,start,end\nA,saw,2026-03-02 08:00,2026-03-02 09:00\nB,saw,2026-03-02 09:00,\n"
    (tmp_path / "log.csv").write_text(rows)
    done = queuewatch("forecast", "--log", tmp_path / "log.csv")
    assert done.status == 0 and "begun on saw" in done.out and "has not been checked" in done.out
