import pandas as pd
import pytest
from job_shop import Shop

from simulator.analysis import analyze
from simulator.hours.shifts import Shifts
from simulator.options import Options
from simulator.overview.sentences import constraint_sentences, lead_time_sentences


def lead_s(rows):
    times = rows.groupby("order").agg({"start": "min", "end": "max"})
    return (times["end"] - times["start"]).dt.total_seconds()


def said(model):
    return " ".join(constraint_sentences(model.constraint, model.machines))


@pytest.mark.parametrize(("step", "minutes"), [("hob", 195), ("deburr", 100)])
def test_the_constraint_is_the_machine_whose_speeding_up_saves_most(read_rows, step, minutes):
    rows, _ = Shop(minutes={step: minutes}).run()
    faster, _ = Shop(minutes={step: 0.8 * minutes}).run()
    model = analyze(read_rows(rows), Options()).model
    assert (
        model.constraint.machine == step != max(model.machines.values(), key=lambda one: one.wait_s).machine
    )
    assert model.constraint.saves_s[0][1] == pytest.approx(
        lead_s(rows).mean() - lead_s(faster).mean(), rel=0.5
    )


def test_a_constraint_that_moves_is_told_month_by_month(read_rows):
    early, _ = Shop(days=39, minutes={"hob": 195}).run()
    late, _ = Shop(days=39, minutes={"deburr": 100}).run()
    later = {name: late[name] + pd.Timedelta(weeks=9) for name in ("start", "end")}
    model = analyze(
        read_rows(pd.concat([early, late.assign(order=late["order"] + "b", **later)])), Options()
    ).model
    assert "Month by month it was hob (Feb 2026 to Mar 2026), then deburr (Apr 2026 to May 2026)." in said(
        model
    )


def test_a_busy_first_machine_is_named_as_a_limit_that_the_log_cannot_show(read_rows, shop_analysis):
    model = analyze(read_rows(Shop(minutes={"cut": 105}).run()[0]), Options()).model
    assert model.constraint.unseen == ("cut",) and "cannot show a queue" in said(model)
    assert shop_analysis.model.constraint.unseen == ()


def test_the_lead_time_is_that_of_the_rows_and_its_parts_add_up(shop, shop_analysis):
    lead_time, rows = shop_analysis.model.lead_time, shop[0]
    true_s = lead_s(rows)
    assert (lead_time.mean_s, lead_time.median_s, lead_time.p90_s) == pytest.approx(
        (true_s.mean(), true_s.median(), true_s.quantile(0.9)), abs=0.1
    )
    work_s = (rows["end"] - rows["start"]).dt.total_seconds().sum() / len(true_s)
    assert lead_time.parts_s["work"] == pytest.approx(work_s, rel=0.005)
    assert sum(lead_time.parts_s.values()) == pytest.approx(lead_time.mean_s, abs=1)


def test_steps_that_overlap_count_once_and_a_break_in_a_visit_is_no_work(log_of):
    log = log_of("A,saw,08:00,09:00\nA,mill,08:30,09:30\nA,pack,09:30,09:40\nA,pack,10:00,10:10")
    model = analyze(log, Options(shifts=Shifts())).model
    assert {part: seconds / 60 for part, seconds in model.lead_time.parts_s.items() if seconds} == {
        "work": 110,
        "interrupted": 20,
    }
    assert said(model).startswith("No product is seen to wait")


def test_a_log_that_is_shorter_than_most_orders_says_so(shop, read_rows):
    rows = shop[0]
    days = rows[rows["start"].between("2026-02-10", "2026-02-13")]
    assert "whole lead time is longer" in " ".join(
        lead_time_sentences(analyze(read_rows(days), Options()).model.lead_time)
    )


def test_with_end_times_only_the_constraint_is_called_an_estimate_and_hours_are_still_learnt(shop, read_rows):
    model = analyze(read_rows(shop[0].drop(columns="start")), Options()).model
    assert "rests on estimates" in said(model)
    assert model.machines["check"].norms.week.weekly_s == pytest.approx(40 * 3600, rel=0.2)
