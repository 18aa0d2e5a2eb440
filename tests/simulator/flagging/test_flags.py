from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from simulator.analysis import analyze
from simulator.flagging.flags import flag_batches
from simulator.log import Products
from simulator.model import Verdict
from simulator.options import Options

PLAIN = {
    "swing": "left", "series": "Alba", "wood": "spruce", "window": "solid", "finish": "matt", "shade": "sand",
    "handle": "lever", "height_mm": 1985.0, "width_mm": 860.0,
}  # fmt: skip
ARCHED = {"wood": "ash", "window": "arched"}


def plan_of(*batches):
    """Each batch is its size and how it differs from a plain door."""
    rows = [
        PLAIN | differs | {"batch": f"B{place}"}
        for place, (size, differs) in enumerate(batches)
        for _ in range(size)
    ]
    table = pd.DataFrame(rows).astype(
        {name: "category" if isinstance(v, str) else float for name, v in PLAIN.items()}
    )
    return Products(table.index.astype("str"), table[list(PLAIN)], pd.Categorical(table["batch"]))


@pytest.fixture
def model(doors_analysis):
    return doors_analysis.model


def test_a_large_slow_batch_is_flagged_with_its_machine_time_and_finding(model):
    plain, large, small = flag_batches(plan_of((20, {}), (20, ARCHED), (2, ARCHED)), model)
    assert [one.status for one in (plain, large, small)] == ["clear", "flagged", "clear"]
    assert plain.risk < 0.01 and plain.risk < small.risk < 0.5 < large.risk
    assert large.machine == "milling"
    assert large.extra_s == pytest.approx(20 * 27 * 5, rel=0.1)
    assert large.findings == tuple(one.id for one in model.findings if one.machine == "milling")


def test_a_changeover_follows_the_doors_that_reach_the_machine(model):
    graphite, ivory, uncoated = {"shade": "graphite"}, {"shade": "ivory"}, {"finish": "melamine"}
    flags = flag_batches(
        plan_of((9, graphite), (9, uncoated), (9, ivory), (9, ivory), (9, graphite), (9, ivory | uncoated)),
        model,
    )
    assert [one.flagged for one in flags] == [False, False, True, False, False, False]
    assert flags[2].extra_s == pytest.approx(1500, rel=0.1)


def test_an_unseen_value_is_reported_and_not_called_clear(model):
    teak, wide = flag_batches(plan_of((5, {"wood": "teak"}), (1, {"height_mm": 3000.0})), model)
    assert (teak.status, teak.unseen) == ("unknown", {"wood": "teak"})
    assert (wide.status, wide.unseen) == ("unknown", {"height_mm": "3000"})


def test_a_blank_that_matters_is_weighed_by_how_common_the_value_is(model):
    known, blank, harmless = flag_batches(
        plan_of((20, ARCHED), (20, ARCHED | {"wood": None}), (20, {"wood": None})), model
    )
    assert blank.blank == ("wood",)
    assert blank.risk == pytest.approx(0.2 * known.risk, rel=0.2)
    assert harmless.status == "clear"


def test_a_dismissed_or_inactive_finding_flags_nothing(model):
    dismissed = replace(model, verdicts={one.id: Verdict(False) for one in model.findings})
    gone = replace(model, findings=tuple(replace(one, until=model.last) for one in model.findings))
    assert [flag_batches(plan_of((20, ARCHED)), one)[0].flagged for one in (model, dismissed, gone)] == [
        True,
        False,
        False,
    ]


def test_classic_flags_a_batch_from_four_matching_products(doors_analysis):
    model = analyze(doors_analysis.history, Options(method="classic", machines=("milling",))).model
    assert [one.flagged for one in flag_batches(plan_of((3, ARCHED), (4, ARCHED)), model)] == [False, True]


def test_a_missing_quantity_is_the_usual_one(doors_analysis):
    model, plan = doors_analysis.model, plan_of((1, ARCHED))
    by_orders = replace(model, timing=replace(model.timing, quantity=40.0))
    assert flag_batches(plan, by_orders) == flag_batches(replace(plan, quantity=np.array([40.0])), model)
