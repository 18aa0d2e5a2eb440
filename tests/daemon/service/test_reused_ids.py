"""Carriers, serial numbers and batch names that come round again."""

import numpy as np
import pandas as pd
import pytest
from flow_line import flow_line, history, replay


def carriers(count):
    return lambda number: f"C{number % count}"


def totals(rig):
    return {one["machine"]: (one["visits"], one["wait_s"], one["peak_queue"]) for one in rig.get("machines")}


@pytest.mark.parametrize("live_from", [3, 14])
def test_carriers_give_what_unique_ids_give_however_they_come(make_rig, live_from):
    rig, unique, rows = make_rig(), make_rig(), flow_line(14, carriers(300))
    unique.post("events", flow_line(14))
    history(rig, rows, live_from)
    replay(rig, rows, live_from, 15, minutes=20)
    assert rig.post("events", rows)["accepted"] == 0
    assert (totals(rig), rig.alerts()) == (totals(unique), [])


def test_a_late_machine_s_rows_find_their_use_of_the_id(make_rig):
    rig, unique, rows = make_rig(), make_rig(), flow_line(8, carriers(100))
    unique.post("events", flow_line(8))
    late = (rows["machine"] == "press") & (rows.index > 1200)
    rig.post("events", rows[~late])
    rig.post("events", rows[late])
    assert totals(rig) == totals(unique)


def test_switching_it_off_joins_the_stored_uses(make_rig):
    rig = make_rig()
    rig.post("events", flow_line(6, carriers(100)))
    rig.restart(reading={"reused_ids": False})
    assert rig.machine("saw")["visits"] == 360 and rig.machine("saw")["peak_queue"] > 90


OAK = np.random.default_rng(3).random(400) < 0.1


def listed(numbers, name, batches=10**6):
    woods = ["oak" if OAK[number // 20] else "pine" for number in numbers]
    names = [f"B{number // 20 % batches}" for number in numbers]
    return pd.DataFrame({"product": map(name, numbers), "batch": names, "wood": woods})


def oak_plant(make_rig, name, batches=10**6, products_first=True):
    rig = make_rig(alerts={"since": "2026-03-05T00:00"})
    rows = flow_line(72, name, lambda number, at, _: 1 if at != "press" else 4 if OAK[number // 20] else 0.8)
    parts = [("products", listed(range(72 * 60), name, batches)), ("events", rows)]
    for kind, table in parts if products_first else parts[::-1]:
        rig.post(kind, table)
    rig.mine()
    assert [one["conditions"] for one in rig.get("findings")] == [[{"attribute": "wood", "values": ["oak"]}]]
    return rig


def flagged(rig):
    return [one.data["batch"] for one in rig.alerts("batch")]


def oak(batch, name, first=0):
    return pd.DataFrame({"product": map(name, range(first, first + 20)), "batch": batch, "wood": "oak"})


@pytest.mark.parametrize("products_first", [True, False])
def test_each_use_of_an_id_has_its_own_row_of_the_products_file(make_rig, products_first):
    rig = oak_plant(make_rig, carriers(600), batches=72, products_first=products_first)
    assert rig.post("products", listed(range(72 * 60), carriers(600), 72))["accepted"] == 0
    rig.post("products", oak("B1", carriers(600), 200))
    assert flagged(rig) == ["B1"]


def test_a_plan_with_ids_that_were_made_is_flagged_and_changes_no_finding(make_rig):
    name = "P{}".format
    rig = oak_plant(make_rig, name)
    before = rig.get("findings")
    rig.post("plan", listed(range(1000), name))  # as an ERP lists orders that are done
    assert flagged(rig) == []
    rig.post("plan", pd.concat(oak(f"X{batch}", name, 20 * batch) for batch in range(30)))
    rig.mine()
    assert (len(flagged(rig)), rig.get("findings")) == (30, before)
    waited = rig.machine("saw")["wait_s"]
    rig.post("events", "product,machine,start,end\nP0,saw,2026-03-05 01:00,2026-03-05 01:01\n")
    progress = {one["batch"]: one["progress"] for one in rig.get("flags")["batches"]}
    assert (progress["X0"], progress["X1"], rig.machine("saw")["wait_s"]) == ("under way", "coming", waited)


def test_a_batch_name_of_yesterday_is_flagged_again_today(make_rig):
    rig = oak_plant(make_rig, "P{}".format)
    for day in (6, 7):
        name = f"D{day}-{{}}".format
        for _ in range(2):
            rig.post("plan", oak("B1", name))
        rig.post("events", flow_line(1 / 3, name, start=pd.Timestamp(2026, 3, day)))
    assert flagged(rig) == ["B1", "B1"]


def test_a_plan_without_ids_is_judged_as_on_the_command_line(make_rig):
    rig = oak_plant(make_rig, "P{}".format)
    for woods in (["pine"] * 20 + ["oak"] * 20, ["oak"] * 20 + ["pine"] * 20):
        answer = rig.post("plan", pd.DataFrame({"wood": woods}))
        assert [one["flagged"] for one in answer["batches"]] == [woods[0] == "oak", woods[0] != "oak"]
    assert flagged(rig) == ["line 22", "line 2"]
    assert rig.client.post("/api/v1/plan", content="town\nBrno\n").status_code == 400
