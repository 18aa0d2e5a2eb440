"""Machines that report late, with a wrong clock, under a new name, or not at all."""

import pandas as pd
import pytest
from flow_line import ROUTE, flow_line, history, hour, jam_at, replay

LIVE = 12
SINCE = {"since": hour(LIVE).isoformat()}


def started(rig):
    return [one.machine for one in rig.alerts("surge.started")]


def waiting_everywhere(rows, minutes=25):
    wait = pd.to_timedelta(rows["machine"].map(ROUTE.index) * minutes, unit="min")
    return rows.assign(start=rows["start"] + wait, end=rows["end"] + wait).sort_values("end")


@pytest.mark.parametrize("machine", ["press", "pack"])
@pytest.mark.parametrize("lag", ["half-hourly", "constant"])
def test_a_late_machine_is_judged_as_far_as_its_rows_are_in(make_rig, machine, lag):
    rig = make_rig(alerts=SINCE)
    rows = waiting_everywhere(flow_line(LIVE + 7, slow=jam_at(machine, LIVE + 3, LIVE + 5)), minutes=10)
    late = rows["end"].dt.ceil("30min") if lag == "half-hourly" else rows["end"] + pd.Timedelta(minutes=40)
    sent = late.where((rows["machine"] == machine) & (rows["end"] > hour(LIVE)), rows["end"])
    history(rig, rows, LIVE, sent)
    replay(rig, rows, LIVE, LIVE + 3, sent=sent)
    while_new = started(rig)
    assert while_new in ([], [machine]) and len(rig.alerts("surge.ended")) == len(while_new)
    assert 20 * 60 <= rig.machine(machine)["lag_s"] <= 41 * 60 and rig.machine("saw")["lag_s"] == 0
    replay(rig, rows, LIVE + 3, LIVE + 5, sent=sent)
    assert started(rig) == [*while_new, machine]


def test_one_outage_does_not_delay_later_alerts(make_rig):
    rig, rows = make_rig(alerts=SINCE), flow_line(LIVE + 5)
    at_pack = rows["machine"] == "pack"
    rows = rows[~at_pack | (rows["end"] < hour(LIVE + 3))]
    sent = rows["end"].mask(at_pack & rows["end"].between(hour(LIVE), hour(LIVE + 2)), hour(LIVE + 2))
    history(rig, rows, LIVE, sent)
    replay(rig, rows, LIVE, LIVE + 3.4, sent=sent)
    assert [one.type for one in rig.alerts()] == ["surge.started", "surge.ended", "surge.started"]


@pytest.mark.parametrize("all_its_rows", [False, True])
def test_one_terminal_s_misdated_rows_neither_move_the_clock_nor_raise_an_alert(make_rig, all_its_rows):
    rig, rows = make_rig(alerts=SINCE), flow_line(LIVE + 2, slow=jam_at("press", LIVE + 1, LIVE + 2))
    rig.now = hour(LIVE + 2).timestamp()
    wrong = rows[(rows["machine"] == "pack") & (rows["end"] >= hour(LIVE))].index[
        : None if all_its_rows else 5
    ]
    sent = rows["end"].copy()
    rows.loc[wrong, ["start", "end"]] += pd.Timedelta(hours=12)
    history(rig, rows, LIVE, sent)
    replay(rig, rows, LIVE, LIVE + 2, minutes=20, sent=sent)
    assert rig.get("status")["event_time"] <= f"{hour(LIVE + 2).isoformat()}+00:00"
    assert started(rig) == ["press"]


def test_the_plant_is_followed_when_the_computer_s_clock_is_set_back(make_rig):
    rig, rows = make_rig(alerts=SINCE), flow_line(LIVE + 2, slow=jam_at("press", LIVE + 1, LIVE + 2))
    history(rig, rows, LIVE)
    rig.now = hour(-24 * 365).timestamp()
    replay(rig, rows, LIVE, LIVE + 2, minutes=30)
    assert started(rig) == ["press"]


@pytest.mark.parametrize("machine", ["saw", "press", "pack"])
@pytest.mark.parametrize("mined", [False, True])
def test_a_renamed_machine_s_jam_is_announced_once_under_its_new_name(make_rig, machine, mined):
    jammed = "press" if machine == "saw" else machine
    rig, rows = make_rig(alerts=SINCE), flow_line(LIVE + 4, slow=jam_at(jammed, LIVE + 2, LIVE + 3))
    rows.loc[(rows["machine"] == machine) & (rows["start"] > hour(LIVE + 1)), "machine"] = "new"
    history(rig, rows, LIVE)
    if mined:
        rig.mine()
    replay(rig, rows, LIVE, LIVE + 3, minutes=20)
    assert [(one.type, one.machine) for one in rig.alerts("surge")] == [
        ("surge.started", "press" if machine == "saw" else "new")
    ]
    assert rig.machine("new")["members"] == ["new", machine]


def test_a_stand_in_is_a_machine_of_its_own_once_the_other_is_back(make_rig):
    rig, rows = make_rig(alerts=SINCE), flow_line(LIVE + 3)
    rows.loc[(rows["machine"] == "pack") & rows["start"].between(hour(LIVE), hour(LIVE + 1)), "machine"] = (
        "spare"
    )
    history(rig, rows, LIVE)
    replay(rig, rows, LIVE, LIVE + 3, minutes=30)
    assert (rig.machine("spare")["members"], rig.alerts()) == (["spare"], [])


def test_a_machine_that_is_left_out_is_not_blamed_for_the_next_one_s_jam(make_rig):
    rig = make_rig(alerts=SINCE)
    rows = flow_line(
        LIVE + 4,
        slow=jam_at("pack", LIVE + 2, LIVE + 3),
        route=lambda _, time: [one for one in ROUTE if one != "drill" or time < LIVE],
    )
    history(rig, rows, LIVE)
    rig.mine()
    replay(rig, rows, LIVE, LIVE + 3, minutes=20)
    assert started(rig) == ["pack"]


def test_the_alert_of_a_retired_machine_ends_for_good(make_rig):
    rig = make_rig(alerts={"since": hour(48).isoformat()})
    rows = flow_line(130, gap_s=200, route=lambda _, time: ROUTE if time < 48 else ROUTE[:-1])
    history(rig, rows, 48)
    rig.mine()
    replay(rig, rows, 48, 90, minutes=360)
    rig.mine()
    replay(rig, rows, 90, 130, minutes=600)
    assert [one.type for one in rig.alerts("surge")] == ["surge.started", "surge.ended"]
    assert "out of use" in rig.alerts("surge.ended")[0].data["summary"]
    assert not rig.machine("pack")["queue"]


def test_every_alert_ends_when_the_groups_are_changed_under_it(make_rig):
    rig, rows = make_rig(alerts=SINCE), flow_line(LIVE + 8, slow=jam_at("press", LIVE, LIVE + 1.5))
    history(rig, rows, LIVE)
    replay(rig, rows, LIVE, LIVE + 1, minutes=30)
    rig.restart(reading={"groups": {"presses": ["press", "press2"]}})
    replay(rig, rows, LIVE + 1, LIVE + 8, minutes=120)
    assert [one.type for one in rig.alerts("surge")] == ["surge.started", "surge.ended"]
    assert "drained" in rig.alerts("surge.ended")[0].data["summary"]
