from functools import partial

import numpy as np
import pandas as pd
import pytest
from job_shop import MONDAY

from simulator.analysis import analyze
from simulator.history import History
from simulator.hours.shifts import Shifts
from simulator.options import Options


def jobs(machine, starts_h, minutes):
    start = MONDAY + pd.to_timedelta(np.asarray(starts_h, float), unit="h").round("s")
    end = start + pd.to_timedelta(minutes, unit="min")
    names = [f"{machine}{number}" for number in range(len(start))]
    return pd.DataFrame({"product": names, "machine": machine, "start": start, "end": end})


def shift(days, first_h, last_h, step_h=0.25):
    return [24 * day + hour for day in days for hour in np.arange(first_h, last_h, step_h)]


def workdays(weeks, first=0):
    return [day for day in range(7 * first, 7 * (first + weeks)) if day % 7 < 5]


def closed_at(machine, day, hour):
    time = (MONDAY + pd.Timedelta(days=day, hours=hour)).timestamp()
    return machine.calendar.between(time, time + 1) == 0


@pytest.fixture
def read_jobs(read_rows):
    """Reads jobs that are each a product of their own, which a log must say."""
    return partial(read_rows, columns={"product": "product"})


def test_each_pool_of_a_shop_gets_its_own_week(shop_analysis):
    weeks = {name: one.norms.week for name, one in shop_analysis.model.machines.items()}
    assert weeks["hob"].spelt() == ["Mon-Fri 06:00-22:00"]
    assert weeks["check"].weekly_s == pytest.approx(40 * 3600, rel=0.03)


def test_a_machine_that_works_alone_at_night_is_not_closed_with_the_rest(read_rows):
    by_day = [jobs(f"m{number}", shift(workdays(6), 6, 14), 10) for number in range(20)]
    nights = np.cumsum(np.random.default_rng(0).uniform(2, 3, 400))
    furnace = History(read_rows(pd.concat([*by_day, jobs("furnace", nights, 110)]))).machines["furnace"]
    assert furnace.hours.week.weekly_s == 168 * 3600


@pytest.mark.parametrize("seed", range(10))
def test_a_machine_that_works_at_random_times_is_never_closed(read_jobs, seed):
    rng = np.random.default_rng(seed)
    starts = np.sort(rng.uniform(0, 24 * 70, rng.integers(40, 900)))
    clock = jobs("clock", np.arange(0, 24 * 70, 0.7), 5)
    lathe = History(read_jobs(pd.concat([jobs("lathe", starts, 20), clock]))).machines["lathe"]
    assert not len(lathe.calendar.closed - lathe.hours.out_of_service)


def test_times_booked_on_the_hour_do_not_make_the_minutes_between_closed(read_rows):
    press = History(read_rows(jobs("press", shift(workdays(8), 6, 14, 1), 60))).machines["press"]
    assert set(press.work_s) == {3600}


def test_a_job_that_lies_across_the_night_rests_and_overtime_is_work(read_rows):
    usual = jobs("saw", shift(workdays(4), 6, 13.75), 12)
    across, overtime = jobs("saw", [24 + 13.9], 16 * 60 + 8), jobs("saw", [72 + 18], 12)
    rows = pd.concat([usual, across.assign(product="across"), overtime.assign(product="late")])
    history = History(read_rows(rows))
    saw = history.machines["saw"]
    work_s = dict(zip(history.products.ids[saw.visits.product], saw.work_s, strict=True))
    assert work_s["late"] == 12 * 60 and work_s["across"] <= 10 * 60


def test_hours_that_change_are_learnt_for_each_part_of_the_history(read_jobs):
    starts = shift(workdays(10), 6, 22) + shift(workdays(10, first=10), 6, 14)
    rows = pd.concat([jobs("mill", starts, 12), jobs("oven", np.arange(0, 24 * 140, 0.5), 20)])
    mill = History(read_jobs(rows)).machines["mill"]
    assert [closed_at(mill, day, 18.23) for day in (8, 120)] == [False, True]
    assert mill.hours.week.spelt() == ["Mon-Fri 06:00-14:00"]


def test_one_machine_of_a_pool_may_work_fewer_hours_than_the_other(read_jobs):
    rows = pd.concat([jobs("P1", shift(workdays(4), 6, 22), 14), jobs("P2", shift(workdays(4), 6, 14), 14)])
    press = analyze(read_jobs(rows, groups={"press": ["P1", "P2"]}), Options()).model.machines["press"]
    assert press.time_s.hours_s == pytest.approx(20 * 24 * 3600, rel=0.01)


def test_hours_that_are_set_hold_for_a_pool_or_one_of_its_machines(shop, read_rows):
    nights = Shifts.parse(["Mon-Sun 00:00-24:00"])
    log = read_rows(shop[0])
    for name in ("hob", "hob B"):
        machines = History(log, Options(machine_shifts={name: nights})).machines
        assert [closed_at(machines[one], 5, 12) for one in ("hob", "deburr")] == [False, True]


def test_waiting_for_a_machine_that_came_later_is_closed_time_and_is_pointed_out(read_rows):
    saw = jobs("saw", shift(workdays(4), 6, 14), 12)
    laser = jobs("laser", shift(workdays(1, first=3), 6, 14), 12).assign(product=saw["product"])
    analysis = analyze(read_rows(pd.concat([saw, laser])), Options())
    profile = analysis.model.machines["laser"]
    assert profile.waiting_s.stoppage == 0 and profile.time_s.utilisation > 0.7
    assert profile.waiting_s.closed >= profile.waiting_s.out_of_service > 0.8 * profile.wait_s
    assert any("laser" in note and "not have been in service" in note for note in analysis.notes)


def test_a_machine_that_records_only_dates_gets_no_time_account_and_no_blame(shop, read_rows):
    rows = shop[0]
    last = rows[rows["machine"] == "check"].groupby("order").tail(1)
    day = last["end"].dt.ceil("D")
    packed = last.assign(machine="pack", operation="pack", start=day, end=day + pd.Timedelta("1h"))
    analysis = analyze(read_rows(pd.concat([rows, packed])), Options())
    pack = analysis.model.machines["pack"]
    assert (pack.time_s, pack.waiting_s.away) == (None, pack.wait_s)
    assert any("pack have a date and no time" in note for note in analysis.notes)
