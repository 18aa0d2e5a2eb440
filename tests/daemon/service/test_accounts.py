import json

import pandas as pd
import pytest

ACCOUNT = ("members", "visits", "wait_s", "hours", "utilisation", "time_s", "waiting_s", "p90_wait_s")


def accounts(machines):
    return {one["machine"]: [one[key] for key in ACCOUNT] for one in machines}


def test_the_api_and_the_metrics_say_what_analyze_says(make_rig, shop, queuewatch, tmp_path):
    rows, rig = shop[0], make_rig()
    rows.to_csv(tmp_path / "log.csv", index=False)
    expected = json.loads(queuewatch("analyze", tmp_path / "log.csv", "--json", "-").out)
    for first in (0, 3, 40, 900):
        rig.post("events", rows[first : {0: 3, 3: 40, 40: 900}.get(first)])
    rig.mine()
    assert accounts(rig.get("machines")) == accounts(expected["machines"])
    overview = rig.get("overview")
    assert all(overview[key] == expected[key] for key in overview.keys() - {"since", "until"})
    metrics = rig.client.get("/metrics").text
    assert 'queuewatch_constraint{machine="hob"} 1.0' in metrics and '"hob A"' not in metrics
    assert "hob A and hob B" in rig.client.get("/machine?name=hob").text


def test_before_any_row_nothing_is_known(make_rig):
    overview = make_rig().get("overview")
    assert (overview["constraint"], overview["lead_time"], overview["since"]) == (None, None, None)


def test_states_that_are_set_later_apply_to_stored_rows_which_stay_duplicates(make_rig):
    rows = """product,machine,start,end,Art
        A,saw,2026-03-02 08:00,2026-03-02 08:20,R
        A,saw,2026-03-02 08:20,2026-03-02 09:00,F"""
    rig = make_rig()
    rig.post("events", rows)
    rig.restart(reading={"columns": {"state": "Art"}, "states": {"R": "setup"}})
    assert rig.post("events", rows)["duplicates"] == 2
    rig.mine()
    assert rig.machine("saw")["time_s"] == {"run": 2400, "setup": 1200, "down": 0, "idle": 0}


def test_a_breakdown_that_names_no_product_is_stored_once_and_counted(make_rig):
    rig, head = make_rig(), "product,machine,start,end,state\n"
    broken = head + ",saw,2026-03-02 08:20,2026-03-02 09:00,down\n"
    assert [rig.post("events", broken)["accepted"] for _ in range(2)] == [1, 0]
    rig.post("events", head + "A,saw,2026-03-02 09:00,2026-03-02 09:10,run\n")
    rig.mine()
    assert (rig.machine("saw")["visits"], rig.machine("saw")["time_s"]["down"]) == (1, 2400)


@pytest.mark.parametrize("pooled_first", [False, True])
def test_an_alert_goes_on_under_a_new_pool_and_ends_where_it_was_announced(make_rig, pooled_first):
    groups = [{}, {"presses": ["P1"]}][:: -1 if pooled_first else 1]
    rig = make_rig(detection={"threshold": 20, "window": "1h"}, reading={"groups": groups[0]})
    waiting = pd.DataFrame(
        {"product": range(30), "machine": "P1", "arrival": "2026-03-02 08:00", "start": ""}
    )
    rig.post("events", waiting)
    rig.restart(reading={"groups": groups[1]})
    old, new = ["P1", "presses"][:: -1 if pooled_first else 1]
    assert (
        [one["machine"] for one in rig.get("machines")]
        == [one["machine"] for one in rig.get("surges")]
        == [new]
    )
    starts = pd.date_range("2026-03-02 09:30", periods=30, freq="min")
    rig.post("events", waiting.assign(start=starts, end=starts + pd.Timedelta(minutes=1)))
    assert [(one.type, one.machine, one.data["machine"]) for one in rig.alerts("surge")] == [
        ("surge.started", old, old),
        ("surge.ended", old, new),
    ]


def test_the_batches_of_a_surge_add_up_to_its_shares(make_rig, door_tables):
    rig = make_rig()
    rig.post("products", door_tables[1])
    rig.post("events", door_tables[0][:15_000])
    surges = [rig.get(f"surges/{one['id']}") for one in rig.get("surges")]
    assert {one["cause"] for one in surges} >= {"products"}
    for one in surges:
        assert one["lost_s"][one["cause"]] == max(one["lost_s"].values())
        listed_s = sum(batch["lost_s"] for batch in one["batches"])
        assert listed_s + one["other_batches_s"] == one["lost_s"]["products"] + one["lost_s"]["size"]
