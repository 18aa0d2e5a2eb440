"""Causes that are planted in a job shop, and in a conveyor that blocks."""

import numpy as np
import pandas as pd
import pytest
import simpy
from job_shop import MONDAY, Shop

from rulemine.conditions import Condition
from simulator.analysis import analyze
from simulator.history import History
from simulator.mining.findings import Kind
from simulator.mining.sentences import sentence
from simulator.options import Options


@pytest.fixture
def found(read_rows):
    def mine(rows, **options):
        return analyze(read_rows(rows, **options), Options()).model.found

    return mine


def said(findings):
    return [(one.machine, one.loses, one.described()) for one in findings]


def tough(at, factor):
    return lambda step, job: factor if step == at and job["steel"] == "42CrMo4" else 1


def test_large_orders_are_no_cause(shop_analysis):
    assert shop_analysis.model.found == ()


def test_a_mild_cause_in_a_pool_is_one_finding_of_the_right_size(found):
    (one,) = found(Shop(minutes={"hob": 120}, slow=tough("hob", 1.5)).run()[0])
    assert said([one]) == [("hob", "work", "orders where steel is 42CrMo4")]
    assert one.slowdown == pytest.approx(1.5, rel=0.08)
    assert (one.since, one.until, one.paused) == (None, None, None)


def test_the_slowdown_at_the_constraint_comes_first_although_another_loses_more_in_proportion(found):
    def slow(step, job):
        return tough("cut", 2.2)(step, job) * tough("hob", 1.5)(step, job)

    first, second = found(Shop(minutes={"cut": 15, "hob": 140}, slow=slow).run()[0])
    assert (first.machine, second.machine) == ("hob", "cut")
    assert first.waiting_s > 5 * second.waiting_s


def test_a_slow_operator_is_not_taken_for_the_orders_that_they_mostly_get(found):
    def slow(step, job):
        if step == "deburr" and job["steel"] == "C45" and job["teeth"] % 5:
            job["operator"] = "deburr Ben"
        return 1.8 if job["operator"] == "deburr Ben" else 1

    rows = Shop(minutes={"deburr": 35}, slow=slow).run()[0]
    assert said(found(rows)) == [("deburr", "work", "orders where operator is deburr Ben")]
    assert said(found(rows, include=["operator"])) == said(found(rows))
    (hidden,) = found(rows, hide_people=True)
    assert "Ben" not in sentence(hidden, "UTC") and "operator is person " in hidden.described()


def test_rework_is_laid_to_the_machine_that_does_it_again_and_not_to_the_check(found):
    shop = Shop(
        minutes={"deburr": 30}, again=lambda step, job: 0.02 + 0.4 * (tough("deburr", 2)(step, job) - 1)
    )
    (one,) = found(shop.run()[0])
    assert said([one]) == [("deburr", "rework", "orders where steel is 42CrMo4")]
    assert one.rework == pytest.approx(0.42, abs=0.1)


def test_an_order_that_comes_back_from_an_outside_step_to_an_idle_machine_is_no_set_up(found):
    def again(step, job):  # before its rework, a hardened order goes straight to the check
        return 0 if step != "deburr" else 0.25 if job["steel"] == "42CrMo4" else 0.02

    shop = Shop(days=120, minutes={"cut": 25, "hob": 120, "deburr": 40}, again=again)
    assert said(found(shop.run()[0])) == [("deburr", "rework", "orders where steel is 42CrMo4")]


def test_a_changeover_that_is_logged_as_work_is_a_set_up(found):
    last = {}

    def slow(step, job):
        turned = step == "cut" and (last.get("steel"), job["steel"]) == ("42CrMo4", "C45")
        last.update(job if step == "cut" else {})
        return 1 + turned * 2 * 32 / (8 + job["quantity"])  # an hour more, whatever the size

    (one,) = found(Shop(slow=slow).run()[0])
    assert said([one]) == [("cut", "setup", "orders where steel is C45, after one where steel is 42CrMo4")]
    assert one.extra_setup_s == pytest.approx(3600, rel=0.15)


def test_recorded_set_ups_are_mined_as_set_ups(found, shop):
    rows = shop[0].assign(state="run")
    first = rows[rows["machine"] == "cut"].drop_duplicates("order")
    minutes = np.where(first["steel"] == "C45", 25, 3) * np.random.default_rng(0).lognormal(
        0, 0.2, len(first)
    )
    setups = first.assign(
        state="setup", end=first["start"], start=first["start"] - minutes * pd.Timedelta("1min")
    )
    (one,) = found(pd.concat([rows, setups]).sort_values("end"))
    assert said([one]) == [("cut", "setup", "orders where steel is C45")]
    assert not one.in_work and one.extra_setup_s == pytest.approx(22 * 60, rel=0.2)


def test_orders_of_no_quantity_do_no_harm(found, shop):
    rows = shop[0].copy()
    rows["quantity"] = rows["quantity"].mask(rows["teeth"] % 9 == 0, 0).mask(rows["teeth"] % 9 == 1)
    assert found(rows) == found(rows, columns={"quantity": "quantity"}) == ()


def conveyor(exit_scans):
    """Three stations with room for two between them. The last is five times as slow on red batches."""
    env, rng, rows = simpy.Environment(), np.random.default_rng(0), []
    names = ("wash", "prime", "lacquer")
    buffers = [simpy.Store(env), simpy.Store(env, 2), simpy.Store(env, 2), simpy.Store(env)]
    for batch in range(250):
        kind = {
            "batch": f"B{batch}",
            "colour": rng.choice(["red", *"abcdefghi"]),
            "size": rng.choice(["S", "L"]),
        }
        buffers[0].items += [kind | {"product": f"{batch}-{piece}"} for piece in range(12)]

    def station(number):
        while True:
            piece, start = (yield buffers[number].get()), env.now
            slow = 5 if number == 2 and piece["colour"] == "red" else 1
            yield env.timeout((60, 50, 50)[number] * slow * rng.lognormal(0, 0.05))
            done = env.now
            yield buffers[number + 1].put(piece)
            rows.append(
                piece | {"machine": names[number], "start": start, "end": env.now if exit_scans else done}
            )

    for number in range(3):
        env.process(station(number))
    env.run()
    table = pd.DataFrame(rows)
    return table.assign(
        **{at: MONDAY + pd.to_timedelta(table[at].round(), unit="s") for at in ("start", "end")}
    )


@pytest.mark.parametrize("exit_scans", [False, True])
def test_on_a_conveyor_the_machine_that_holds_the_others_up_is_blamed(found, exit_scans):
    assert said(found(conveyor(exit_scans))) == [("lacquer", "work", "batches where colour is red")]


def test_a_long_set_of_values_is_shortened():
    kind = Kind(machine="saw", conditions=(Condition("part", tuple(f"P{n}" for n in range(40))),))
    assert kind.described() == "batches where part is P0, P1, P2 or one of 37 more"


def test_a_furnace_that_stood_before_an_order_came_was_not_being_set_up_for_it(log_of):
    rows = "A,oven,07:00,08:00,09:00\nB,oven,08:30,12:00,13:00\nC,oven,11:00,11:00,12:00"
    oven = History(log_of(rows, header="product,machine,arrival,start,end")).machines["oven"]
    assert oven.runs.setup_s[1:].tolist() == [0, 0]
