"""Flags in a job shop, where a batch is one order."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from job_shop import Shop

from simulator.analysis import analyze
from simulator.flagging.flags import flag_batches
from simulator.log import Products
from simulator.options import Options
from simulator.plant.draws import draw_times
from simulator.plant.scenario import Scenario


@pytest.fixture(scope="module")
def model(read_rows):
    def slow(step, job):
        return (
            (2.5 if job["steel"] == "42CrMo4" else 1) * (2 if job["teeth"] > 75 else 1)
            if step == "deburr"
            else 1
        )

    return analyze(read_rows(Shop(days=100, minutes={"deburr": 40}, slow=slow).run()[0]), Options()).model


def plan_of(*orders):
    table = pd.DataFrame(orders, columns=["steel", "teeth", "quantity"]).assign(treatment="none")
    table = table.astype({"steel": "category", "treatment": "category", "teeth": float, "quantity": float})
    ids = pd.Index([f"N{number}" for number in range(len(table))])
    return Products(ids, table, pd.Categorical(ids), sized_by="quantity")


def test_a_flag_says_whether_the_size_or_the_kind_would_jam(model):
    plain, large, slow = flag_batches(
        plan_of(("C45", 30, 20), ("C45", 30, 1500), ("42CrMo4", 85, 150)), model
    )
    assert not plain.flagged
    assert (large.flagged, large.reason, large.findings) == (True, "size", ())
    assert (slow.flagged, slow.reason, slow.machine, len(slow.findings)) == (True, "products", "deburr", 2)


def test_with_two_findings_at_once_the_flag_costs_what_the_simulator_loses(model):
    plan = plan_of(("42CrMo4", 85, 60))
    orders = Scenario().orders(plan, model)
    lost_s = np.mean([draw_times(orders, seed).slowed_s.sum() for seed in range(200)])
    assert flag_batches(plan, model)[0].extra_s == pytest.approx(lost_s, rel=0.06)


def test_the_risk_from_which_a_batch_is_flagged_is_a_setting(model):
    plan = plan_of(("42CrMo4", 85, 60))
    risk = flag_batches(plan, model)[0].risk
    flagged = [flag_batches(plan, replace(model, flag_from=risk * share))[0].flagged for share in (0.9, 1.1)]
    assert flagged == [True, False]
