import numpy as np
import pandas as pd
import pytest

from simulator.analysis import analyze
from simulator.options import Options
from simulator.reading import read_log

MONDAY = pd.Timestamp("2026-03-02 06:00")
LIMIT = {"threshold": 20, "window": "1h"}


def line(count, stopped=None, laminate_every=0):
    """A door a minute through saw and paint, 30 s at each. Paint stands still between two minutes."""
    rows, free = [], 0
    for door in range(count):
        rows.append((f"D{door}", "saw", 60 * door, 60 * door + 30))
        if not laminate_every or door // 5 % laminate_every:
            start = max(60 * door + 30, free)
            start = 60 * stopped[1] if stopped and 60 * stopped[0] <= start < 60 * stopped[1] else start
            rows.append((f"D{door}", "paint", start, free := start + 30))
    table = pd.DataFrame(rows, columns=["product", "machine", "start", "end"]).sort_values(
        "end", kind="stable"
    )
    return table.assign(
        **{name: MONDAY + pd.to_timedelta(table[name], unit="s") for name in ("start", "end")}
    )


def feed(rig, rows, since, until, step=10):
    for minute in range(since, until, step):
        low, high = (MONDAY + pd.Timedelta(minutes=one) for one in (minute, min(minute + step, until)))
        rig.post("events", rows[(rows["end"] > low) & (rows["end"] <= high)])


def totals(machines):
    return {one["machine"]: (one["visits"], round(one["wait_s"]), one["peak_queue"]) for one in machines}


def analyzed(path, **options):
    analysis = analyze(read_log(path).log, Options(**options))
    return analysis, totals(vars(profile) for profile in analysis.model.machines.values())


def post_shuffled(rig, rows, pieces, seed):
    rng = np.random.default_rng(seed)
    parts = np.array_split(np.arange(len(rows)), pieces)
    for number in rng.permutation([*range(pieces), *range(0, pieces, 4)]):
        rig.post("events", rows.iloc[parts[number]])


def test_a_breakdown_is_announced_while_the_products_still_wait_and_closed_when_they_are_through(make_rig):
    rig, rows = make_rig(detection=LIMIT), line(600, stopped=(300, 390))
    feed(rig, rows, 0, 300, step=100)
    feed(rig, rows, 300, 330)
    (started,) = rig.alerts()
    assert (started.type, started.machine, started.data["cause"]) == ("surge.started", "paint", "stoppage")
    assert started.data["start"] == "2026-03-02T11:22:00+00:00"
    assert "paint" in started.data["summary"] and started.data["url"].endswith(
        f"/surges/{started.data['id']}"
    )
    assert rig.machine("paint")["queue"] == 29  # 30 have come, and one is taken to be in work

    feed(rig, rows, 330, 450)
    (surge,) = rig.get("surges")
    assert (surge["id"], surge["start"]) == (started.data["id"], "2026-03-02T11:21:00+00:00")
    assert surge["end"] and rig.machine("paint")["queue"] > 20 and len(rig.alerts()) == 1

    feed(rig, rows, 450, 600)
    assert [(one.type, one.data["id"]) for one in rig.alerts()[1:]] == [("surge.ended", surge["id"])]


def test_a_breakdown_in_the_first_hour_does_not_unlearn_the_route(make_rig):
    rig = make_rig(detection=LIMIT)
    feed(rig, line(60, stopped=(10, 100)), 0, 50, step=5)
    assert [(one.type, one.machine) for one in rig.alerts()] == [("surge.started", "paint")]


def test_products_that_skip_a_machine_are_not_counted_in_its_queue(make_rig):
    rig, rows = make_rig(detection=LIMIT), line(700, stopped=(600, 690), laminate_every=2)
    surface = ["veneer" if door // 5 % 2 else "laminate" for door in range(700)]
    batch = [f"B{door // 5}" for door in range(700)]
    rig.post(
        "products",
        pd.DataFrame({"product": [f"D{i}" for i in range(700)], "batch": batch, "surface": surface}),
    )
    feed(rig, rows, 0, 600, step=600)
    feed(rig, rows, 600, 630)
    assert (rig.machine("paint")["queue"], rig.alerts()) == (14, [])


def test_scrap_that_never_turns_up_is_no_surge(make_rig):
    rig, rows = make_rig(detection=LIMIT), line(600)
    door = rows["product"].str[1:].astype(int)
    rows = rows[(rows["machine"] == "saw") | (door < 300) | (door % 2 == 0)]
    feed(rig, rows, 0, 300, step=300)
    feed(rig, rows, 300, 600, step=30)
    assert rig.machine("paint")["queue"] <= 10 and rig.get("surges") == []


def test_next_machine_is_believed_and_a_product_is_dropped_after_the_set_time(make_rig):
    rig = make_rig(detection={"drop_after": "2h"}, calendar={"shifts": ["00:00-24:00"]})
    head = "product,machine,start,end,next_machine\n"
    rig.post("events", head + "D0,oven,2026-03-02 07:00,,\n")
    rig.post(
        "events", head + "".join(f"D{i},saw,2026-03-02 08:0{i},2026-03-02 08:0{i},oven\n" for i in (1, 2, 3))
    )
    rig.post("events", head + "D4,saw,2026-03-02 08:04,2026-03-02 08:05,stock\n")
    assert {one["machine"]: one["queue"] for one in rig.get("machines")} == {"oven": 3, "saw": None}
    rig.post("events", head + "D5,saw,2026-03-02 10:02,2026-03-02 10:02:30,stock\n")
    assert rig.machine("oven")["queue"] == 1


def arrivals(first, count, time):
    rows = "".join(f"D{number},press,2026-03-02 {time},,\n" for number in range(first, first + count))
    return "product,machine,arrival,start,end\n" + rows


def test_a_queue_that_grows_across_two_restarts_is_one_alert(make_rig):
    rig = make_rig(detection={"threshold": 100, "window": "1h"})
    rig.post("events", arrivals(0, 10, "06:00"))
    rig.post("events", arrivals(10, 60, "08:30"))
    rig.restart()
    rig.post("events", arrivals(70, 50, "08:55"))
    rig.restart()
    rig.post("events", arrivals(120, 1, "08:57"))
    assert [(one.type, one.data["growth"]) for one in rig.alerts()] == [("surge.started", 110)]


def test_a_second_surge_on_a_queue_that_never_eased_is_the_same_jam(make_rig):
    rig = make_rig(detection=LIMIT)
    for first, count, time in ((0, 30, "08:00"), (30, 1, "10:00"), (31, 30, "11:00")):
        rig.post("events", arrivals(first, count, time))
    assert (len(rig.get("surges")), len(rig.alerts())) == (2, 1)


def test_an_alert_is_taken_back_when_late_rows_show_that_nothing_waited(make_rig):
    rig, rows = make_rig(detection=LIMIT), line(400)
    late = (rows["machine"] == "paint") & (rows["end"] > MONDAY + pd.Timedelta(minutes=300))
    feed(rig, rows[~late], 0, 300, step=300)
    feed(rig, rows[~late], 300, 400, step=50)
    rig.post("events", rows[late])
    assert [(one.type, one.data["withdrawn"]) for one in rig.alerts()] == [
        ("surge.started", False),
        ("surge.ended", True),
    ]
    assert rig.get("surges") == []


def test_loading_and_mining_old_history_announces_nothing(make_rig, door_tables):
    rig, (rows, products) = make_rig(alerts={}), door_tables
    rig.post("products", products)
    rig.post("events", rows[:45_000])
    rig.mine()
    rig.post("events", rows[45_000:])
    assert rig.get("surges") and rig.get("findings") and rig.alerts() == []


def test_no_threshold_is_learnt_from_a_few_hours(make_rig):
    rig, rows = make_rig(), line(900)
    feed(rig, rows, 0, 120, step=120)
    assert rig.machine("paint")["threshold"] is None
    feed(rig, rows, 120, 900, step=390)
    assert (rig.machine("paint")["threshold"], rig.machine("paint")["window_s"]) == (15, 3600)


def ends_only(rows):
    return rows.drop(columns="start")


def lifecycle(rows):
    parts = [
        rows.assign(time=rows[side], lifecycle=word)
        for side, word in (("start", "start"), ("end", "complete"))
    ]
    return pd.concat(parts, ignore_index=True).drop(columns=["start", "end"])


@pytest.mark.parametrize("form", [pd.DataFrame.copy, ends_only, lifecycle])
def test_rows_in_any_order_give_what_analyze_gives(make_rig, door_tables, tmp_path, form):
    rows, products = door_tables
    rows = form(rows[rows["product"].isin(products["product"][:1200])])
    rows.to_csv(tmp_path / "log.csv", index=False)
    analysis, expected = analyzed(tmp_path / "log.csv", threshold=20, window_s=3600)
    rig = make_rig(detection=LIMIT)
    rig.post("products", products[:1200])
    stragglers = np.random.default_rng(1).choice(len(rows), 12, replace=False)
    post_shuffled(rig, rows.drop(rows.index[stragglers]).sample(frac=1, random_state=2), pieces=6, seed=2)
    for row in stragglers:
        rig.post("events", rows.iloc[[row]])
    leeway = 0.01 if form is ends_only else 0  # estimated starts rest on the servers that a window shows
    assert totals(rig.get("machines")) == {
        name: pytest.approx(one, rel=leeway) for name, one in expected.items()
    }
    found = [(one["machine"], pd.Timestamp(one["start"]).timestamp()) for one in rig.get("surges")]
    assert sorted(found) == sorted((one.machine, one.start) for one in analysis.surges) != []


def test_a_real_log_in_shuffled_pieces_gives_what_analyze_gives(make_rig, public_data):
    path = public_data / "Production_Data.csv"
    rig, rows = make_rig(), pd.read_csv(path, dtype=str, keep_default_na=False)
    post_shuffled(rig, rows, pieces=10, seed=3)  # whole pieces, as rows with equal times go by file order
    found = totals(rig.get("machines"))
    assert found == analyzed(path)[1] and found["Quality Check 1"] == (853, 60_683_400, 19)


def test_a_chart_of_any_span_keeps_the_peak(make_rig):
    rig = make_rig()
    rig.post("events", line(600, stopped=(300, 390)))
    for since in ("2026-03-02T06:00", "2025-03-02T06:00"):
        chart = rig.get("queue", machine="paint", since=since, points=7)
        assert max(chart["peaks"]) == rig.machine("paint")["peak_queue"] == 90 and len(chart["times"]) <= 8


def test_changed_groups_are_applied_to_stored_history(make_rig):
    rig = make_rig()
    rig.post("events", line(50))
    rig.restart(reading={"groups": {"finishing": ["paint"]}})
    assert {one["machine"]: one["visits"] for one in rig.get("machines")} == {"finishing": 50, "saw": 50}
