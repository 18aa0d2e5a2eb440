"""Rows that come again, or under an id that was used before."""

import pandas as pd
import pytest
from flow_line import ROUTE, flow_line
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from daemon.store.selections import active_since
from simulator.errors import InputError
from simulator.reading import ReadOptions, read_log, read_table

HEAD = "row_id,product,machine,start,end\n"


def visits(rig):
    return {one["machine"]: one["visits"] for one in rig.get("machines") if one["visits"]}


def booking(machine):
    return f"{HEAD}1,D1,{machine},2026-03-02 08:00,2026-03-02 08:10\n"


def test_exports_that_each_number_their_rows_from_1_erase_nothing(make_rig):
    rig, rows = make_rig(), flow_line(2)
    for _, part in rows.groupby([rows["end"].dt.floor("30min"), "machine"]):
        assert rig.post("events", part.assign(row_id=range(1, len(part) + 1)))["replaced"] == 0
    assert visits(rig) == dict.fromkeys(ROUTE, 120)


def test_a_correction_is_counted_and_can_be_put_back(make_rig):
    rig, story = make_rig(), []
    for machine in ("saw", "press", "saw", "saw"):
        receipt = rig.post("events", booking(machine))
        story.append((receipt["accepted"], receipt["replaced"], *visits(rig)))
    assert story == [(1, 0, "saw"), (1, 1, "press"), (1, 1, "saw"), (0, 0, "saw")]
    assert 'queuewatch_rows_total{outcome="replaced",source="http"} 2.0' in rig.client.get("/metrics").text


@pytest.mark.parametrize(
    ("deliveries", "left"),
    [
        ("a:saw b:press a:drill", {"drill", "press"}),
        ("a:saw b:saw", {"saw"}),
        ("a:saw b:saw b:drill a:saw", {"drill"}),
        ("a:saw b:drill a:drill", {"drill"}),
        ("b:drill a:saw a:drill", {"drill"}),
    ],
)
def test_a_row_id_holds_within_its_source(make_rig, deliveries, left):
    rig = make_rig()
    for source, machine in (one.split(":") for one in deliveries.split()):
        rig.service.feed(source).take("events", read_table(booking(machine).encode()))
    assert set(visits(rig)) == left


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(st.integers(1, 2), st.sampled_from(["saw", "press", "drill"])), min_size=1, max_size=6)
)
def test_the_last_word_on_each_booking_holds_as_on_the_command_line(make_rig, tmp_path, words):
    rig, lines = (
        make_rig(),
        [f"{n},D{n},{machine},2026-03-02 0{n}:00,2026-03-02 0{n}:10\n" for n, machine in words],
    )
    for line in lines:
        rig.post("events", HEAD + line)
    (tmp_path / "log.csv").write_text(HEAD + "".join(lines))
    with rig.service.reading() as tx:
        stored = tx.load.log(active_since(0), ReadOptions()).log
    for log in (
        stored,
        read_log(tmp_path / "log.csv", None, ReadOptions(columns={"product": "product"})).log,
    ):
        found = sorted(
            zip(log.products.ids[log.product], (log.machines[one] for one in log.machine), strict=True)
        )
        assert found == sorted((f"D{n}", machine) for n, machine in dict(words).items())


@pytest.mark.parametrize("exact_first", [True, False])
def test_an_export_without_its_seconds_counts_once(make_rig, exact_first):
    rig, alone, rows = make_rig(), make_rig(), flow_line(2)
    cut = rows.assign(start=rows["start"].dt.floor("min"), end=rows["end"].dt.floor("min"))
    receipts = [rig.post("events", part) for part in ((rows, cut) if exact_first else (cut, rows))]
    alone.post("events", rows)
    assert (rig.get("status")["events"], visits(rig)) == (480, visits(alone))
    assert rig.machine("press")["wait_s"] == alone.machine("press")["wait_s"]
    assert receipts[1]["duplicates" if exact_first else "replaced"] == 480


@pytest.mark.parametrize("offset", ["", "+00:00"])
def test_a_change_of_zone_reads_stored_local_times_again(make_rig, offset):
    hourly = "".join(
        f"D1,saw,2026-03-02 0{n}:00{offset},2026-03-02 0{n}:30{offset},2026-03-09\n" for n in range(5)
    )
    rig, rows = make_rig(), "product,machine,start,end,due\n" + hourly
    if offset:
        rows = rows.replace(",due", "").replace(",2026-03-09", "")
    rig.post("events", rows)
    rig.restart(timezone="Europe/Prague")
    assert rig.post("events", rows)["duplicates"] == rig.get("status")["events"] == 5
    assert rig.get("status")["event_time"] == f"2026-03-02T0{5 if offset else 4}:30:00+01:00"


def test_a_zone_is_not_changed_under_rows_that_do_not_say_how_they_were_written(make_rig):
    rig = make_rig()
    rig.post("events", booking("saw"))
    with rig.service.store.writing() as tx:
        tx.state._db.execute("UPDATE events SET local = NULL")
    with pytest.raises(InputError, match='Keep timezone = "UTC"'):
        rig.restart(timezone="Europe/Prague")
    rig.restart(timezone="UTC")
    rig.post("events", booking("press").replace("1,D1", "2,D2"))
    rig.restart(timezone="Europe/Prague")
    assert rig.post("events", booking("saw"))["duplicates"] == 1


def test_autumns_two_hours_are_told_apart_as_they_come_and_when_they_come_again(make_rig):
    rig = make_rig(timezone="Europe/Prague", detection={"threshold": 10, "window": "30m"})
    rig.now += 365 * 86400
    rows = flow_line(5, start=pd.Timestamp("2026-10-24 22:00", tz="UTC"))
    wait = pd.to_timedelta(rows["machine"].map(ROUTE.index) * 25, unit="min")
    rows = rows.assign(start=rows["start"] + wait, end=rows["end"] + wait).sort_values("end")
    local = {
        side: rows[side].dt.tz_convert("Europe/Prague").dt.tz_localize(None) for side in ("start", "end")
    }
    parts = [part for _, part in rows.assign(**local).groupby(rows["end"].dt.floor("15min"))]
    for part in parts:
        rig.post("events", part)
    assert [rig.post("events", part)["accepted"] for part in parts[7:17]] == [0] * 10
    assert max(one["peak_queue"] for one in rig.get("machines")) <= 27
    assert [one for one in rig.get("surges") if one["start"] > "2026-10-25T02"] == []
