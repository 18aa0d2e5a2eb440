import pandas as pd
import pytest

LIVE = pd.Timestamp("2026-03-17")


def batch(name, wood="ash", window="arched", size=20, first=0):
    usual = {"series": "Alba", "finish": "matt", "shade": "sand", "handle": "lever", "swing": "left"}
    ids = [f"{name}-{number}" for number in range(first, first + size)]
    sizes = {"height_mm": 1985, "width_mm": 860}
    return pd.DataFrame({"product": ids, "batch": name, "wood": wood, "window": window, **usual, **sizes})


@pytest.fixture
def loaded(make_rig, door_tables):
    rows, products = door_tables
    rows = rows[rows["end"] < LIVE]
    rig = make_rig(alerts={"since": rows["end"].max().isoformat()})
    rig.post("products", products[products["product"].isin(rows["product"])])
    rig.post("events", rows)
    return rig


def flagged(rig):
    return [one.data["batch"] for one in rig.alerts("batch.flagged")]


def test_a_batch_is_flagged_once_however_it_becomes_known(loaded):
    rig = loaded
    early = rig.post("plan", pd.concat([batch("EARLY"), batch("FINE", wood="birch")]))
    assert early["batches"] == [] and early["notes"]
    rig.post("products", batch("LISTED"))
    rig.mine()
    assert flagged(rig) == ["EARLY", "LISTED"]
    findings = [one.data["id"] for one in rig.alerts("finding.new")]
    assert findings == [one["id"] for one in rig.get("findings")] != []

    answer = rig.post("plan", pd.concat([batch("FINE", wood="birch"), batch("EARLY"), batch("PLANNED")]))
    assert [(one["batch"], one["flagged"], one["machine"]) for one in answer["batches"]] == [
        ("FINE", False, None),
        ("EARLY", True, "milling"),
        ("PLANNED", True, "milling"),
    ]
    rig.post("products", batch("LATER"))
    rig.post("products", batch("LATER", first=20))
    for number in range(2):
        seen = batch("SEEN", size=1, first=number)
        rig.post(
            "events", seen.assign(machine="cutting", start="2026-03-17 07:00", end=f"2026-03-17 07:0{number}")
        )
        assert flagged(rig)[-1] == "SEEN"
    rig.restart()
    rig.mine()
    assert flagged(rig) == ["EARLY", "LISTED", "PLANNED", "LATER", "SEEN"]
    assert len(rig.alerts("finding.new")) == len(findings)
    progress = {one["batch"]: one["progress"] for one in rig.get("flags")["batches"]}
    assert (progress["PLANNED"], progress["SEEN"]) == ("coming", "under way")


def test_a_plan_of_ids_alone_is_judged_by_what_was_listed_and_erases_none_of_it(loaded):
    loaded.mine()
    listed = batch("LISTED")
    loaded.post("products", listed[["product", "batch", "wood"]])
    loaded.post("products", listed.drop(columns=["batch", "wood"]))
    (judged,) = loaded.post("plan", listed[["product"]])["batches"]
    assert (judged["batch"], judged["flagged"], judged["blank"]) == ("LISTED", True, [])
    assert loaded.post("products", listed)["duplicates"] == len(listed)


def test_a_batch_that_the_next_plan_leaves_out_is_no_longer_coming(loaded):
    loaded.mine()
    coming = []
    for names in ("AB", "BC", "D", "DA"):
        loaded.post("plan", pd.concat(map(batch, names)))
        coming.append("".join(sorted(one["batch"] for one in loaded.get("flags")["batches"])))
    assert (coming, flagged(loaded)) == (["AB", "BC", "D", "AD"], [*"ABCD"])


def test_a_plan_with_a_row_a_batch_counts_its_pieces(loaded, monkeypatch):
    monkeypatch.setattr("daemon.service.learning.forecasting.run_apart", lambda work, *_: work())
    woods = {"A": "ash", "B": "birch", "C": "birch"}
    plan = pd.concat(batch(name, wood, size=1) for name, wood in woods.items()).drop(columns="product")
    loaded.post("plan", plan)
    loaded.mine()
    assert "no quantity" in loaded.client.get("/plan").text
    assert loaded.client.post("/api/v1/plan", content=plan.to_csv(index=False)).status_code == 400
    judged = loaded.post("plan", plan.iloc[[0, 1, 0, 2]].assign(Qty=20))["batches"]
    assert [(one["batch"], one["products"]) for one in judged] == [("A", 40), ("B", 20), ("C", 20)]
    assert len(loaded.post("resequence")["order"]) == 80
    again = loaded.post("plan", loaded.client.get("/api/v1/resequence.csv").content)["batches"]
    assert (sum(one["products"] for one in again), flagged(loaded)) == (80, ["A"])
    loaded.post("plan", plan.iloc[[0, 1, 2]].assign(product=["X", "X/2", "X/3"], Qty=[40, 60, 60]))
    assert loaded.post("resequence")["changed"]
    assert loaded.post("plan", loaded.client.get("/api/v1/resequence.csv").content)["accepted"] > 3


def test_the_pieces_of_a_planned_row_leave_the_plan_as_they_begin(loaded, monkeypatch):
    monkeypatch.setattr("daemon.service.learning.forecasting.run_apart", lambda work, *_: work())
    loaded.mine()
    plan = pd.concat(batch(name, "birch", size=1) for name in "AB").drop(columns="product")
    loaded.post("plan", plan.assign(Qty=20))
    begun = batch("A", "birch", size=15)
    loaded.post("events", begun.assign(machine="cutting", start="2026-03-17 07:00", end="2026-03-17 07:01"))
    assert len(loaded.post("resequence")["order"]) == 25
    assert "Every product of this plan has begun" not in loaded.client.get("/plan").text
    rest = pd.concat([batch("A", "birch", size=5, first=15), batch("B", "birch")])
    loaded.post("events", rest.assign(machine="cutting", start="2026-03-17 07:01", end="2026-03-17 07:02"))
    assert "Every product of this plan has begun" in loaded.client.get("/plan").text


def test_old_products_that_the_log_lacks_are_not_taken_for_coming_ones(loaded, door_tables):
    loaded.mine()
    loaded.post("products", pd.concat([batch("OLD"), door_tables[1][:5], batch("NEW")]))
    assert flagged(loaded) == ["NEW"]


def test_the_plan_is_forecast_from_the_queues_as_they_stand(loaded, door_tables, monkeypatch):
    monkeypatch.setattr("daemon.service.learning.forecasting.run_apart", lambda work, *_: work())
    rig, (rows, products) = loaded, door_tables
    assert "mine first" in rig.client.post("/api/v1/forecast").json()["error"]
    rig.mine()
    assert "no plan" in rig.client.post("/api/v1/resequence").json()["error"]
    today = products[products["product"].isin(rows["product"][rows["start"] >= LIVE])][:60]
    sawn = rows[rows["product"].isin(today["product"][:40]) & (rows["machine"] == "cutting")]
    rig.post("plan", pd.concat([today, batch("SLOW", size=40)]))
    rig.post("events", sawn)
    rig.service.forecaster.forecast_if_due()
    forecast = rig.get("forecast")
    machines = {one["machine"]: one for one in forecast["machines"]}
    assert forecast["start"] == rig.get("status")["event_time"] and forecast["underway"] >= 40
    assert machines["gluing"]["peak_queue"]["p10"] >= rig.machine("gluing")["queue"] - 2 >= 30
    assert "SLOW" in machines["milling"]["batches"]
    assert 'queuewatch_forecast_surge_probability{machine="milling"} 1.0' in rig.client.get("/metrics").text
    rig.post("forecast")
    assert [one.machine for one in rig.alerts("surge.forecast")].count("milling") == 1

    order = rig.post("resequence")["order"]
    assert sorted(order) == sorted([*today["product"][40:], *batch("SLOW", size=40)["product"]])
    file = rig.client.get("/api/v1/resequence.csv").content.decode("utf-8-sig")
    assert [line.split(",")[0].strip('"') for line in file.splitlines()[1:]] == order


def test_a_plan_that_comes_during_a_search_gets_the_proposal(loaded, monkeypatch):
    plans = [batch("LATER", "birch")]

    def search(work, *_):
        found = work()
        if plans:
            loaded.now += 1
            loaded.post("plan", plans.pop())
        return found

    monkeypatch.setattr("daemon.service.learning.forecasting.run_apart", search)
    loaded.mine()
    loaded.post("plan", batch("FIRST", "birch"))
    assert loaded.post("resequence")["order"][0] == "LATER-0"
    assert "LATER-0" in loaded.client.get("/api/v1/resequence.csv").text


def test_a_schedule_with_machines_and_times_is_a_plan_and_a_log_is_not(loaded, door_tables):
    schedule = batch("NEXT").assign(machine="cutting", start="2026-03-17 07:00", end="2026-03-17 08:00")
    assert loaded.post("plan", schedule)["accepted"] == 20
    for rows in (door_tables[0][:1], door_tables[0][-200:]):
        assert "is an event log" in loaded.client.post("/api/v1/plan", content=rows.to_csv(index=False)).text


def test_the_plan_page_follows_what_is_listed_later_of_its_products(loaded):
    rig = loaded
    rig.mine()
    rig.post("products", batch("NEXT", wood="birch"))
    rig.post("plan", batch("NEXT").drop(columns="wood"))
    assert "milling" not in rig.client.get("/plan").text
    rig.post("products", batch("NEXT", wood="ash"))
    assert "milling" in rig.client.get("/plan").text
