from datetime import date
from itertools import groupby

import numpy as np
import pandas as pd
import pytest

from simulator.history import History
from simulator.hours.shifts import Shifts
from simulator.log import Log, Products
from simulator.options import Options
from simulator.surges.detector import Limit
from simulator.surges.profiles import profile_machine
from simulator.wording import moment

ALWAYS = Shifts()


def at(log, machine, shifts=ALWAYS):
    return History(log, Options(shifts=shifts)).machines[machine]


def profile(machine):
    return profile_machine(machine, Limit(10, 3600))


def clock(times):
    return [f"{moment(time, 'Europe/Prague'):%H:%M}" for time in times]


def test_a_wait_across_the_change_to_summer_time_is_twenty_minutes(log_of):
    log = log_of("""
        D1,saw,2025-03-30T01:40+01:00,2025-03-30T01:50+01:00
        D1,press,2025-03-30T03:10+02:00,2025-03-30T03:20+02:00""")
    assert profile(at(log, "press")).wait_s == 20 * 60


def test_steps_at_one_instant_follow_their_numbers_and_nobody_waits(log_of):
    log = log_of(
        "D1,drill,08:00,08:00,30\nD1,saw,08:00,08:00,10\nD1,press,08:00,08:00,20",
        "product,machine,start,end,step",
    )
    machines = History(log).machines
    assert {name: bool(one.visits.first[0]) for name, one in machines.items()} == {
        "saw": True,
        "press": False,
        "drill": False,
    }
    assert [(profile(one).wait_s, one.queue.peak) for one in machines.values()] == [(0, 0)] * 3


def test_partial_reports_are_one_visit_whose_work_leaves_out_the_gap(log_of):
    press = at(log_of("D1,press,09:00,09:07\nD1,press,08:00,08:05"), "press")
    assert (clock(press.visits.start), clock(press.visits.end), press.work_s.tolist()) == (
        ["08:00"],
        ["09:07"],
        [12 * 60],
    )


def test_a_row_with_its_own_arrival_is_a_new_visit(log_of):
    log = log_of(
        "D1,press,08:00,08:05,07:50\nD1,press,09:00,09:07,08:30", "product,machine,start,end,arrival"
    )
    assert (profile(at(log, "press")).visits, profile(at(log, "press")).wait_s) == (2, 40 * 60)


def test_another_operation_on_the_same_machine_is_a_new_visit_with_its_own_wait(log_of):
    log = log_of(
        "D1,mill,rough,08:00,08:05\nD1,mill,,08:30,08:35\nD1,mill,finish,08:35,08:50",
        "product,machine,operation,start,end",
    )
    visits = at(log, "mill").visits
    assert list(zip(visits.operation, clock(visits.arrival), clock(visits.start), strict=True)) == [
        ("rough", "08:00", "08:00"),
        ("finish", "08:05", "08:30"),
    ]


def test_the_table_carries_quantity_planned_time_context_and_the_visit_before(log_of):
    log = log_of(
        "W1,saw,08:00,08:30,40,25,Ann\nW1,drill,09:00,09:10,40,12,Bob",
        "order,machine,start,end,Order Qty,Planned minutes,Operator",
    )
    drill, saw = (History(log).visits[[row]] for row in (0, 1))
    assert (drill.quantity, drill.weight, drill.planned_s, drill.context["Operator"][0]) == (
        40,
        1,
        720,
        "Bob",
    )
    assert (drill.previous, saw.previous) == (1, -1)


def test_rework_makes_a_second_visit(log_of):
    log = log_of("D1,press,08:00,08:05\nD1,check,08:10,08:15\nD1,press,08:30,08:35")
    assert clock(at(log, "press").visits.arrival) == ["08:00", "08:15"]


def test_an_overlapping_step_arrives_no_later_than_it_starts(log_of):
    assert profile(at(log_of("D1,saw,08:00,09:00\nD1,press,08:30,09:10"), "press")).wait_s == 0


def test_a_row_without_an_end_is_in_work(log_of):
    visits = at(log_of("D1,saw,08:00,08:05\nD2,saw,08:10,"), "saw").visits
    assert np.isnan(visits.end).tolist() == [False, True]
    assert not visits.estimated_end.any()


def test_with_end_times_only_starts_are_estimated(log_of):
    log = log_of("D1,saw,08:00\nD2,saw,08:02\nD1,press,08:10\nD2,press,08:20", "product,machine,end")
    visits = at(log, "press").visits
    assert (clock(visits.start), visits.estimated_start.sum()) == (["08:00", "08:10"], 2)
    assert (visits.start - visits.arrival).tolist() == [0, 8 * 60]


def test_with_start_times_only_a_visit_ends_when_the_product_or_the_machine_moves_on(log_of):
    log = log_of("D1,saw,08:00\nD2,saw,08:05\nD1,press,08:20\nD2,press,08:30", "product,machine,start")
    saw = at(log, "saw").visits
    assert (clock(saw.end), saw.estimated_end.sum()) == (["08:05", "08:30"], 2)


def test_end_times_alone_show_the_two_servers_of_the_gluing_station(doors):
    ends_only = Log(
        doors.products, doors.machines, doors.product, doors.machine, doors.start * np.nan, doors.end
    )
    true, estimated = (profile(at(log, "gluing", None)) for log in (doors, ends_only))
    assert estimated.servers == true.servers == 2
    assert estimated.work_s == pytest.approx(true.work_s, rel=0.05)


def test_back_to_back_jobs_do_not_overlap(log_of):
    log = log_of("D1,press,09:00,09:20\nD2,press,09:20,09:40\nD3,press,09:10,09:50")
    assert profile(at(log, "press")).most_at_once == 2


def test_an_oven_load_is_busy_once(log_of):
    oven = profile(at(log_of("D1,oven,10:00,11:00\nD2,oven,10:00,11:00\nD3,oven,10:00,11:00"), "oven"))
    assert (oven.visits, oven.busy_s, oven.servers, oven.capacity) == (3, 3600, 1, 3)


def test_a_named_quantity_counts_in_the_queue(log_of):
    rows, header = "O1,saw,08:00,08:10,40\nO1,press,09:00,09:10,40", "product,machine,start,end,pieces"
    assert at(log_of(rows, header), "press").queue.peak == 1
    assert at(log_of(rows, header, columns={"quantity": "pieces"}), "press").queue.peak == 40


def test_a_wait_over_a_holiday_is_given_in_clock_and_in_working_hours(log_of):
    log = log_of("D1,saw,2025-04-30 13:00,2025-04-30 13:30\nD1,press,2025-05-02 06:30,2025-05-02 07:00")
    shifts = Shifts.parse(["Mon-Fri 06:00-14:00"], holidays=[date(2025, 5, 1)], timezone="Europe/Prague")
    press = profile(at(log, "press", shifts))
    assert (press.wait_s, press.working_wait_s) == (41 * 3600, 3600)


def plain_visits(rows):
    """The definition, a product at a time."""
    for _, own in groupby(sorted(rows), key=lambda row: row[0]):
        latest = None
        for machine, reports in groupby(own, key=lambda row: row[4]):
            reports = list(reports)
            start, end = reports[0][1], max(row[2] for row in reports)
            yield machine, start if latest is None else min(latest, start), start
            latest = end if latest is None else max(latest, end)


@pytest.mark.parametrize("seed", range(20))
def test_visits_and_queues_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    count, kinds = 150, int(rng.integers(1, 30))
    product, machine = rng.integers(0, kinds, count), rng.integers(0, 3, count)
    start = rng.integers(0, 200, count).astype(float)
    end = start + rng.integers(0, 15, count)
    products = Products(pd.Index(range(kinds)).astype("str"), pd.DataFrame(index=range(kinds)))
    history = History(Log(products, ("0", "1", "2"), product, machine, start, end), Options(shifts=ALWAYS))
    expected = list(plain_visits(zip(product, start, end, range(count), machine, strict=True)))
    for name, found in history.machines.items():
        spans = sorted((arrival, begun) for where, arrival, begun in expected if where == int(name))
        assert sorted(zip(found.visits.arrival, found.visits.start, strict=True)) == spans
        levels = [sum(arrival <= time < begun for arrival, begun in spans) for time in range(220)]
        assert found.queue.at(np.arange(220)).tolist() == levels
        assert (
            found.queue.peaks(np.arange(0.0, 221, 20)).tolist()
            == np.reshape(levels, (-1, 20)).max(1).tolist()
        )
