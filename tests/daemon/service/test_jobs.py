import signal
import threading
import time
from datetime import UTC, datetime
from functools import partial

from daemon.service.jobs import Job, schedule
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


def test_mining_is_due_with_enough_history_then_on_schedule_or_when_the_rows_double(
    make_rig, door_tables, monkeypatch
):
    monkeypatch.setattr("daemon.service.learning.mining.run_apart", lambda work, *_: work())
    rig, rows, trace = make_rig(), door_tables[0], []
    for until, hours in ((500, 0), (5000, 0), (6000, 1), (6000, 6), (6000, 7), (12_000, 0)):
        rig.post("events", rows[:until])
        rig.now += 3600 * hours
        with rig.service.reading() as tx:
            trace.append(is_due(rig.service.site, tx))
        rig.service.miner.mine_if_due()
    assert trace == [False, True, False, True, False, True]


def test_the_service_is_unhealthy_while_a_job_is_stuck(make_rig):
    rig, release = make_rig(), threading.Event()
    job = rig.service.jobs["hung"] = Job("hung", release.wait, every_s=0.01, limit_s=0.05)
    assert rig.client.get("/-/healthy").status_code == 200
    scheduler = schedule([job])
    time.sleep(0.1)
    answer = rig.client.get("/-/healthy")
    release.set()
    scheduler.shutdown()
    assert (answer.status_code, answer.text) == (503, "the job hung is stuck\n")


def test_a_child_is_deaf_to_ctrl_c_from_its_first_moment():
    blocked = partial(signal.pthread_sigmask, signal.SIG_BLOCK, ())
    assert (run_apart(blocked, 60, threading.Event()), blocked()) == ({signal.SIGINT}, set())


def test_a_job_that_fails_says_so_and_runs_again():
    outcomes = iter([0, 1])
    job = Job("divide", lambda: 1 / next(outcomes), every_s=1)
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
