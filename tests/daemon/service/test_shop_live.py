"""The service in a job shop, whose log shows only finished work."""

import json

import pandas as pd
import pytest

from simulator.plant.valves import valve_rows

CUT = pd.Timestamp("2026-05-20 12:00")


def truly_waiting(rows, now):
    rows = rows.sort_values(["order", "start"])
    coming = rows[rows["start"] > now].groupby("order")["machine"].first()
    last = rows[rows["start"] <= now].groupby("order").last().reindex(coming.index)
    return coming[(last["end"] <= now) & (last["machine"] != coming)].value_counts()


def test_orders_wait_where_their_routes_lead_and_the_first_queue_is_not_known(make_rig):
    rig, rows, sent, off, waited = make_rig(), valve_rows(weeks=16), pd.Timestamp(0), 0, 0
    for cut in pd.date_range(CUT, periods=8, freq="49h"):
        now = rows["end"][rows["end"] <= cut].max()
        rig.post("events", rows[(rows["end"] > sent) & (rows["end"] <= now)])
        said, true = {one["machine"]: one["queue"] for one in rig.get("machines")}, truly_waiting(rows, now)
        assert said.pop("saw") is None
        off += sum(abs(queue - true.get(name, 0)) for name, queue in said.items())
        sent, waited = now, waited + true.sum()
    assert waited > 50 and off < 0.15 * waited
    metrics, page = rig.client.get("/metrics").text, rig.client.get("/").text
    assert 'queue_products{machine="saw"}' not in metrics and 'queue_products{machine="mill"}' in metrics
    assert "Not known" in page and "between machines" in page
    assert "does not show products arrive" in rig.client.get("/machine?name=saw").text


def test_before_any_route_is_known_the_products_between_machines_are_counted(make_rig):
    rig = make_rig()
    rig.post("events", "order,machine,end\nA,saw,2026-03-02 08:00\nB,saw,2026-03-02 08:30\n")
    answer = rig.client.get("/api/v1/machines").json()
    assert (answer["machines"][0]["queue"], answer["between_machines"]) == (None, 2)


def test_open_orders_are_forecast_without_a_plan_and_a_late_one_is_announced_once(make_rig, monkeypatch):
    monkeypatch.setattr("daemon.service.learning.forecasting.run_apart", lambda work, *_: work())
    monkeypatch.setattr("simulator.plant.scenario.MOST_REPLICATIONS", 20)
    rig, rows = make_rig(alerts={"since": "2026-05-20T00:00"}), valve_rows(weeks=16).assign(due="2026-12-01")
    first = rows[rows["end"] <= CUT].query("machine == 'saw' and coating == 'zinc'")["order"].iloc[-1]
    rows.loc[rows["order"] == first, "due"] = "2026-05-20"
    rig.post("events", rows[rows["end"] <= CUT])
    rig.mine()
    rig.service.forecaster.forecast_if_due()
    forecast = rig.get("forecast")
    assert forecast["planned"] == 0 and forecast["advice"]["remedies"] and len(forecast["products"]) > 5
    rig.post("forecast?advice=false")
    (alert,) = rig.alerts("order.late")
    assert alert.data["summary"].startswith(
        f"Order {first} is due by the end of Wed 20 May, and will be late"
    )
    assert 0.7 <= rig.get("forecast")["late_products"] <= 1 and not rig.alerts("surge.forecast")
    assert "\nqueuewatch_late_products " in rig.client.get("/metrics").text


def test_the_real_shop_is_not_shown_empty(make_rig, public_data):
    rig, rows = make_rig(), pd.read_csv(public_data / "Production_Data.csv")
    rig.post("events", rows[rows["Complete Timestamp"] < "2012/02/15"])
    rig.mine()
    assert sum(one["queue"] or 0 for one in rig.get("machines")) == pytest.approx(42, rel=0.3)


def test_the_shop_demo_tells_its_story(queuewatch, monkeypatch, tmp_path):
    monkeypatch.setattr("daemon.demo.stage.PORT", 0)
    monkeypatch.setattr("daemon.server.running.stop_on_signal", list)
    told = queuewatch("demo", "shop", "--json", tmp_path / "demo.json").out
    assert all(
        part in told for part in ("alloy is duplex", "not known", "Late", "another shift at test bench")
    )
    assert json.loads((tmp_path / "demo.json").read_text())["forecast"]["products"]


def test_the_orders_pages_answer_between_a_new_plan_and_its_forecast(make_rig, monkeypatch):
    monkeypatch.setattr("daemon.service.learning.forecasting.run_apart", lambda work, *_: work())
    rig, rows = make_rig(), valve_rows(weeks=4)
    rig.post("events", rows[rows["end"] <= rows["end"].quantile(0.8)])
    rig.mine()
    order = rig.post("forecast?advice=false")["products"][0]["product"]
    rig.post("plan", "order,alloy\nnew,bronze\n")
    assert "come with the next forecast" in rig.client.get("/orders").text
    assert rig.client.get("/order", params={"name": order}).status_code == 200


def test_a_log_from_the_start_page_gives_the_queues_and_surges_of_a_posted_one(make_rig, monkeypatch):
    monkeypatch.setattr("daemon.service.learning.mining.run_apart", lambda work, *_: work())
    rows = valve_rows(weeks=12).query("end <= '2026-05-13 12:00'")
    posted, uploaded = (make_rig(alerts={"since": "2026-06-01T00:00"}) for _ in range(2))
    posted.post("events", rows)
    posted.mine()
    uploaded.client.put("/start/files/events", content=rows.to_csv(index=False))
    uploaded.client.post("/start/choices", json={"then": "load"})

    def seen(rig):
        surges = [(one["machine"], one["start"], one["cause"]) for one in rig.get("surges")]
        return surges, [(one["machine"], one["queue"], one["wait_s"]) for one in rig.get("machines")]

    assert seen(uploaded) == seen(posted)
    assert uploaded.get("surges") and not uploaded.alerts()
