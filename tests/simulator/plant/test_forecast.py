from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from simulator.errors import InputError
from simulator.flow.queues import Queue
from simulator.plant.doors import TAKT_S, door_plant, door_products
from simulator.plant.forecast import forecast
from simulator.plant.scenario import Scenario
from simulator.plant.underway import Underway

MONDAY = pd.Timestamp("2026-04-06 07:00", tz="UTC").timestamp()


def at(machine, result):
    return next(one for one in result.machines if one.machine == machine)


def waiting(count, machine):
    return Underway(np.arange(count), [machine] * count, np.full(count, MONDAY), np.full(count, np.nan))


def test_slow_batches_bring_a_surge_soon_after_their_release_and_are_named(model, plan_with):
    result = forecast(plan_with(5, 6), model, Scenario(start=MONDAY))
    milling = result.machines[0]
    assert (milling.machine, milling.surge_probability, set(milling.batches)) == ("milling", 1, {"B5", "B6"})
    assert 60 * TAKT_S < milling.surge_at.p50 - MONDAY < 60 * TAKT_S + 3600
    assert milling.queue[1].max() == pytest.approx(milling.peak_queue.p50, abs=3)
    assert result.finish.p10 > MONDAY + 240 * TAKT_S


def test_each_jam_has_its_own_batches_and_time(model, plan_with):
    twice = plan_with(1, 2).take(np.r_[:240, 36:240, 36:240, :240])
    plan = replace(twice, batch=pd.Categorical([f"B{place // 12}" for place in range(len(twice))]))
    jams = at("milling", forecast(plan, model, Scenario(start=MONDAY))).jams
    due_s = {one.batch: one.at.p50 - MONDAY for one in jams}
    assert list(due_s) == ["B1", "B2", "B55", "B56"]
    assert 12 * TAKT_S < due_s["B1"] < 12 * TAKT_S + 3600 < 660 * TAKT_S < due_s["B55"]


def test_a_plan_without_slow_batches_is_calm_and_starts_on_the_next_morning(model, plan_with):
    result = forecast(plan_with(), model)
    assert [one.surge_probability for one in result.machines] == [0] * 5
    assert result.start > model.last
    assert pd.Timestamp(result.start, unit="s").strftime("%H:%M") == "07:00"
    assert result.notes[0].startswith("The model fits the log well.")


def test_the_learnt_plant_forecasts_what_the_true_one_does(model):
    true = door_plant()
    oracle = replace(model, routes=true.routes, timing=true.timing)
    plan = door_products(700, seed=9)
    said, real = (forecast(plan, one, Scenario(seed=seed)) for seed, one in enumerate((model, oracle)))
    for one in real.machines:
        assert at(one.machine, said).peak_queue.p50 == pytest.approx(one.peak_queue.p50, rel=0.15, abs=2)


def test_a_seed_gives_one_forecast(model, plan_with):
    first, again, other = (forecast(plan_with(5), model, Scenario(seed=seed)).finish for seed in (1, 1, 2))
    assert first == again != other


def test_fixing_the_finding_or_adding_a_server_shortens_the_queue(model, plan_with):
    (finding,) = (one.id for one in model.findings if one.machine == "milling")
    scenarios = Scenario(), Scenario(more_servers=("milling",)), Scenario(fixed=(finding,))
    as_is, helped, fixed = (
        at("milling", forecast(plan_with(5, 6), model, s)).peak_queue.p50 for s in scenarios
    )
    assert as_is > 1.5 * helped > 3 * fixed


@pytest.mark.parametrize("scenario", [Scenario(more_servers=("laser",)), Scenario(fixed=("laser",))])
def test_a_what_if_on_something_unknown_is_refused(model, plan_with, scenario):
    with pytest.raises(InputError, match=r"the model has no \w+ 'laser'; it has"):
        forecast(plan_with(), model, scenario)


def test_planned_releases_set_the_start_and_the_pace(model, plan_with):
    result = forecast(plan_with(release=MONDAY + 15.0 * np.arange(240)), model)
    assert result.start == MONDAY
    assert at("gluing", result).surge_probability == 1
    assert at("gluing", result).batches == ()


def test_a_standing_queue_counts_but_is_no_new_surge(model, plan_with):
    milling = at(
        "milling", forecast(plan_with(), model, Scenario(start=MONDAY, underway=waiting(60, "milling")))
    )
    assert (milling.queue[1, 0], milling.surge_probability) == (pytest.approx(60, abs=2), 0)


def test_growth_just_before_the_start_counts_towards_a_surge(model, plan_with):
    plan = plan_with(0).take(np.arange(28))
    standing = waiting(17, "milling")
    grown = replace(standing, queues={"milling": Queue(np.array([MONDAY - 300]), np.array([17.0]))})
    level, risen = (forecast(plan, model, Scenario(start=MONDAY, underway=one)) for one in (standing, grown))
    assert (at("milling", level).surge_probability, at("milling", risen).surge_probability) == (0, 1)


def test_nothing_planned_and_nothing_under_way_is_an_empty_forecast(model, plan_with):
    result = forecast(plan_with().take(np.arange(0)), model, Scenario(start=MONDAY))
    assert (result.machines, result.finish.p90) == ((), MONDAY)


def test_batches_that_will_miss_their_due_time_are_named_and_a_due_day_lasts_all_day(model, plan_with):
    due = np.r_[np.full(228, np.nan), np.full(12, MONDAY + 3600)]
    assert forecast(plan_with(due=due), model, Scenario(start=MONDAY)).late == {"B19": 1}
    assert forecast(plan_with(due=due - 8 * 3600), model, Scenario(start=MONDAY)).late == {}


def test_an_unseen_value_is_pointed_out(model, plan_with):
    plan = plan_with(3)
    plan.attributes["wood"] = plan.attributes["wood"].cat.rename_categories({"ash": "teak"})
    assert "may hide a slowdown in B3." in forecast(plan, model).notes[1]


def test_a_release_mistyped_by_years_is_refused(model, plan_with):
    with pytest.raises(InputError, match="over two years"):
        forecast(plan_with(release=np.r_[np.full(239, MONDAY), MONDAY + 1e9]), model)
