import json

import numpy as np
import pytest
from job_shop import Shop

from simulator.plant.doors import ARCHED_ASH, as_tables, door_log


@pytest.fixture(scope="module")
def slow_ben():
    return Shop(
        slow=lambda step, job: 4 if job["operator"] == "deburr Ben" else 1, minutes={"deburr": 45}
    ).run()[0]


def test_names_are_on_the_pages_but_in_no_alert_or_metric(make_rig, slow_ben):
    rig = make_rig()
    rig.post("events", slow_ben)
    rig.mine()
    assert "Ben" in rig.get("findings")[0]["sentence"] and "Ben" in rig.client.get("/findings").text
    sent = json.dumps([vars(alert) for alert in rig.alerts()], default=str) + rig.client.get("/metrics").text
    assert sent.count("operator is (name hidden)") >= 2 and "Ben" not in sent


def test_a_setting_hides_names_everywhere_also_those_of_earlier_findings(make_rig, slow_ben):
    rig = make_rig()
    rig.post("events", slow_ben)
    rig.mine()
    rig.restart(reading={"hide_people": True})
    rig.mine()
    assert "operator is person " in rig.get("findings")[0]["sentence"]
    for path in ("/findings", "/api/v1/findings", "/api/v1/model", "/api/v1/journal"):
        assert "Ben" not in rig.client.get(path).text


def test_the_api_compares_as_the_command_does(make_rig, shop, queuewatch, tmp_path):
    shop[0].to_csv(tmp_path / "log.csv", index=False)
    rig = make_rig()
    rig.post("events", shop[0])
    expected = json.loads(
        queuewatch("compare", tmp_path / "log.csv", "--at", "2026-03-16", "--json", "-").out
    )
    assert rig.get("compare", at="2026-03-16") == expected
    assert rig.client.get("/api/v1/compare?at=2020-01-01").status_code == 400


def test_a_person_who_stays_with_a_product_is_hidden_under_a_german_header(make_rig):
    events, products = as_tables(door_log(days=8, slow=[ARCHED_ASH]))
    is_slow = (products["wood"] == "ash") & (products["window"] == "arched")
    rig = make_rig()
    rig.post("products", products[["product", "batch"]].assign(Prüfer=np.where(is_slow, "Novak", "Weber")))
    rig.post("events", events)
    rig.mine()
    metrics = rig.client.get("/metrics").text
    assert "Prüfer is (name hidden)" in metrics and "Novak" not in metrics
