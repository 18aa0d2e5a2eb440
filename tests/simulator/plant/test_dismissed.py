"""What a person has dismissed leaves the plant model, and so forecasts and new orders."""

from dataclasses import replace

import numpy as np
import pytest

from rulemine import Condition
from simulator.model import Verdict
from simulator.model.plant import Station
from simulator.plant.draws import draw_times
from simulator.plant.forecast import forecast
from simulator.plant.ordering.resequence import resequence
from simulator.plant.orders import Orders
from simulator.routing.routes import Routes, Way


@pytest.fixture
def finding(model):
    return next(one for one in model.findings if one.machine == "milling")


def test_a_dismissed_finding_jams_no_forecast_and_moves_no_batch(model, finding, plan_with):
    plan = plan_with(5, 6)
    dismissed = model.with_verdict(finding.id, Verdict(accepted=False))
    assert set(model.plant.slowdowns) - set(dismissed.plant.slowdowns) == {finding}
    assert forecast(plan, model).machines[0].surge_probability == 1
    assert forecast(plan, dismissed).machines[0].surge_probability == 0
    assert resequence(plan, model).changes and not resequence(plan, dismissed).changes


def test_an_accepted_finding_stays_and_a_verdict_can_be_taken_back(model, finding):
    dismissed = model.with_verdict(finding.id, Verdict(accepted=False))
    assert dismissed.with_verdict(finding.id, None).plant == model.plant
    assert model.with_verdict(finding.id, Verdict(accepted=True)).plant == model.plant


def test_dismissed_rework_leaves_the_routes(model, finding, line, products_of):
    oak = (Condition("wood", ("oak",)),)
    rework = replace(finding, machine="test", conditions=oak, slowdown=1, rework=0.5, usual_rework=0)
    after = {"test": (Way(oak, {"repair": 0.5}),), "repair": (Way((), {"test": 1}),)}
    reworking = replace(
        model,
        findings=(rework,),
        slowdowns=(),
        routes=Routes(("test", "repair"), (Way((), {"test": 1}),), after),
        timing=line(test=Station(work_s=(1,)), repair=Station(work_s=(1,))).timing,
    )
    products = products_of(np.arange(200), wood=["oak"] * 200)

    def visits(model):
        return len(draw_times(Orders(model.plant, products, 0.0), 0).product)

    assert visits(reworking) == pytest.approx(600, rel=0.2)
    assert visits(reworking.with_verdict(rework.id, Verdict(accepted=False))) == 200
