import signal
import threading
import time
from datetime import UTC, datetime
from functools import partial

import pandas as pd
import pytest
from flow_line import flow_line, history, hour
from servers import eventually

from daemon.service.jobs import PeriodicJob, scheduled
from daemon.service.learning.child import run_apart
from daemon.service.learning.mining import is_due

SHIFTS = {"shifts": ["Mon-Fri 06:00-14:00"]}


def test_a_failed_mining_run_keeps_the_last_model(make_rig, door_tables, monkeypatch):
    rig, (rows, products) = make_rig(), door_tables
    rig.post("products", products[:2000])
    rig.post("events", rows[:9000])
    rig.mine()
    model = rig.client.get("/api/v1/model").content
    monkeypatch.setitem(rig.service.settings.mining.__dict__, "timeout", 0)
    answer = rig.client.post("/api/v1/mine")
    assert answer.status_code == 500 and "mining.timeout" in answer.json()["error"]
    assert "mining.timeout" in rig.get("status")["last_mining"]["error"]
    assert rig.client.get("/api/v1/model").content == model


def test_asking_to_mine_too_early_is_no_failed_run(make_rig):
    rig = make_rig()
    assert (rig.client.post("/api/v1/mine").status_code, rig.get("status")["last_mining"]) == (400, None)


@pytest.fixture
def due(make_rig, monkeypatch):
    """Says whether mining is due some seconds later, and then lets it run."""
    monkeypatch.setattr("daemon.service.learning.mining.run_apart", lambda work, *_: work())

    def due(after_s):
        due.rig.now += after_s
        with due.rig.service.reading() as tx:
            answer = is_due(due.rig.service.site, tx)
        due.rig.service.miner.mine_if_due()
        return answer

    due.rig = make_rig()
    return due


def test_mining_is_due_with_enough_history_then_on_schedule_or_when_the_rows_double(due):
    rows, trace = flow_line(24, gap_s=120), []
    for until, hours in ((2, 0), (10, 0), (11, 1), (11, 6), (11, 7), (23, 0)):
        due.rig.now = max(due.rig.now * bool(trace), hour(until).timestamp())
        history(due.rig, rows, until)
        trace.append(due(3600 * hours))
    assert trace == [False, True, False, True, False, True]


def test_mining_waits_while_history_loads_and_uses_what_comes_after(due, door_tables):
    (rows, products), rig, trace = door_tables, due.rig, []
    for part in (rows[:20_000], rows[20_000:40_000]):
        rig.post("events", part)
        trace.append(due(3))
    trace.append(due(20))
    rig.post("events", rows[40_000:])
    trace += [due(3), due(20), due(20)]
    assert (trace, rig.get("findings")) == ([False, False, True, False, True, False], [])
    rig.post("products", products)
    assert (due(20), due(20)) == (True, False) and rig.get("findings")
    last = [one for one in rig.get("surges") if one["cause"] == "products" and one["machine"] == "milling"][
        -1
    ]
    assert pd.Timestamp(last["start"]) > pd.Timestamp(rig.get("status")["event_time"]) - pd.Timedelta(days=1)
    assert any(batch["findings"] for batch in rig.get(f"surges/{last['id']}")["batches"])


@pytest.mark.parametrize("set_back_s", [3600, -50 * 365 * 86400])
def test_jobs_go_on_when_the_computer_s_clock_is_set(monkeypatch, set_back_s):
    job, real_s, back_s = PeriodicJob("tick", tuple, every_s=0.05), time.time, [0]

    class SetBack(datetime):
        @classmethod
        def now(cls, zone=None):
            return datetime.fromtimestamp(time.time(), zone)

    monkeypatch.setattr("time.time", lambda: real_s() - back_s[0])
    monkeypatch.setattr("apscheduler.schedulers.base.datetime", SetBack)
    with scheduled([job]):
        runs = eventually(lambda: job.runs)
        back_s[0] = set_back_s
        eventually(lambda: job.runs > runs + 5, within_s=20)


def test_the_service_is_unhealthy_while_a_job_is_stuck(make_rig):
    rig, release = make_rig(), threading.Event()
    job = rig.service.jobs["hung"] = PeriodicJob("hung", release.wait, every_s=0.01, limit_s=0.05)
    assert rig.client.get("/-/healthy").status_code == 200
    with scheduled([job]):
        time.sleep(0.1)
        answer = rig.client.get("/-/healthy")
        release.set()
    assert (answer.status_code, answer.text) == (503, "the job hung is stuck\n")


def test_a_child_is_deaf_to_ctrl_c_from_its_first_moment():
    blocked = partial(signal.pthread_sigmask, signal.SIG_BLOCK, ())
    assert (run_apart(blocked, 60, threading.Event()), blocked()) == ({signal.SIGINT}, set())


def test_a_job_that_fails_says_so_and_runs_again():
    outcomes = iter([0, 1])
    job = PeriodicJob("divide", lambda: 1 / next(outcomes), every_s=1)
    job.run()
    assert "ZeroDivisionError" in job.error
    job.run()
    assert (job.error, job.runs, job.failures) == (None, 2, 1)


def at(rig, day, hour, minute=0, send=False):
    """Set the wall clock to a time in June 2026, whose first day is a Monday. Return the source's state."""
    now = datetime(2026, 6, day, hour, minute, tzinfo=UTC)
    rig.now = now.timestamp()
    if send:
        rig.post("events", f"product,machine,end\nD{rig.now},saw,{now.isoformat()}\n")
    rig.service.jobs["watch"].run()
    return rig.get("status")["sources"][0]["state"]


def test_silence_counts_only_in_working_hours_and_is_announced_once(make_rig):
    rig = make_rig(calendar=SHIFTS, alerts={"silent_after": "30m"})
    story = [
        at(rig, 5, 13, 50, send=True),
        at(rig, 6, 12),
        at(rig, 8, 6, 15),
        at(rig, 8, 6, 25),
        at(rig, 8, 9),
    ]
    assert [*story, at(rig, 8, 10, send=True)] == ["ok", "idle", "ok", "silent", "silent", "ok"]
    assert [(one.type, one.data["source"], one.data["silent_s"]) for one in rig.alerts()] == [
        ("source.silent", "http", 35 * 60)
    ]


def test_a_source_is_held_to_its_own_rhythm(make_rig):
    rig = make_rig(calendar=SHIFTS)
    for day in (1, 2, 3):
        at(rig, day, 23, send=True)
    assert [at(rig, 4, 13), at(rig, 5, 13), at(rig, 9, 7)] == ["ok", "ok", "silent"]
