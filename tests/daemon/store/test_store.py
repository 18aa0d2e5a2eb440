import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from daemon.store import Store, back_up, schema
from simulator.errors import InputError


def day(date, first=0, count=50):
    rows = (
        f"D{date}-{n},saw,{date} 08:00,{date} 08:10,note {date} {n}\n" for n in range(first, first + count)
    )
    return "product,machine,start,end,remark\n" + "".join(rows)


def test_a_second_service_on_the_folder_is_refused_until_the_first_is_gone(tmp_path):
    with closing(Store(tmp_path)), pytest.raises(InputError, match="another queuewatch is using"):
        Store(tmp_path)
    Store(tmp_path).close()


def test_an_older_format_is_migrated_and_a_newer_one_refused(make_rig, monkeypatch):
    rig = make_rig()
    rig.post("events", day("2026-03-02"))
    with monkeypatch.context() as later_release:
        steps = [*schema.MIGRATIONS, "ALTER TABLE machines ADD COLUMN hall DEFAULT 'A'"]
        later_release.setattr("daemon.store.database.MIGRATIONS", steps)
        rig.restart()
        with rig.service.reading() as tx:
            assert tx.state._db.execute("SELECT name, hall FROM machines").fetchall() == [("saw", "A")]
    with pytest.raises(InputError, match="upgrade"):
        rig.restart()


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "queuewatch.db").write_text("not a database at all, " * 100)
    with pytest.raises(InputError, match="restore a backup"):
        Store(tmp_path)


def test_a_full_disk_refuses_rows_whole_and_recovers_by_itself(make_rig):
    rig = make_rig()
    rig.post("events", day("2026-03-02"))
    with rig.service.store.writing() as tx:
        tx.state._db.execute("PRAGMA max_page_count = 1")  # as low as it goes: the present size
    refused = rig.client.post("/api/v1/events", content=day("2026-03-03", count=2000))
    assert refused.status_code == 507 and "full" in refused.json()["error"]
    assert (
        rig.get("status")["events"] == rig.machine("saw")["visits"] == 50 and rig.get("status")["store_error"]
    )
    with rig.service.store.writing() as tx:
        tx.state._db.execute("PRAGMA max_page_count = 1000000")
    assert rig.post("events", day("2026-03-03", count=2000))["accepted"] == 2000
    assert (rig.machine("saw")["visits"], rig.get("status")["store_error"]) == (2050, None)


def test_the_last_of_the_disk_is_kept_for_pruning(make_rig, monkeypatch):
    rig = make_rig(storage={"retention": "30d"})
    rig.post("events", day("2026-01-02"))
    rig.post("events", day("2026-03-02"))
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(total=2**40, free=2**20))
    assert rig.client.post("/api/v1/events", content=day("2026-03-03")).status_code == 507
    rig.service.jobs["retention"].run()
    assert rig.get("status")["events"] == 50


def test_retention_goes_by_event_time(make_rig):
    rig = make_rig(storage={"retention": "30d"})
    for date in ("2026-01-02", "2026-02-20", "2026-03-02"):
        rig.post("events", day(date))
    rig.now += 5 * 365 * 86400
    rig.service.jobs["retention"].run()
    assert rig.get("status")["events"] == rig.machine("saw")["visits"] == 100
    with rig.service.reading() as tx:
        assert [
            tx.state._db.execute(f"SELECT count(*) FROM {name}").fetchone()[0]
            for name in ("cells", "products")
        ] == [100, 100]
    assert "retention" in rig.post("events", day("2026-01-02"))["rejections"][0]["reason"]


def test_a_backup_made_during_a_write_restores_what_was_acknowledged(make_rig, tmp_path):
    rig, restored = make_rig(), tmp_path / "queuewatch.db"
    rig.post("events", day("2026-03-02"))
    with pytest.raises(sqlite3.OperationalError), rig.service.store.writing() as tx:
        tx.state._db.execute("DELETE FROM events")
        back_up(rig.service.store.folder, restored)
        tx.state._db.execute("an error, which undoes the transaction")
    assert make_rig(data_dir=str(tmp_path)).post("events", day("2026-03-02"))["duplicates"] == 50
    with pytest.raises(InputError, match="exists already"):
        back_up(rig.service.store.folder, restored)


def damage(rig):
    """Blank the first page of the events, as a bad sector would."""
    with closing(sqlite3.connect(rig.service.store.path)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'events'").fetchone()
    with rig.service.store.path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))


def test_a_damaged_store_is_unhealthy_takes_no_rows_gives_no_backup_and_does_not_start(make_rig, tmp_path):
    rig = make_rig()
    rig.post("events", day("2026-03-02"))
    damage(rig)
    rig.service.jobs["check"].run()
    assert rig.client.get("/-/healthy").status_code == 503 and "damaged" in rig.get("status")["store_error"]
    assert rig.client.post("/api/v1/events", content=day("2026-03-03")).status_code == 503
    with pytest.raises(InputError, match="damaged"):
        back_up(rig.service.store.folder, tmp_path / "copy.db")
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(InputError, match="restore a backup"):
        rig.restart()


def test_an_emptied_file_is_not_taken_for_a_new_store(tmp_path):
    Store(tmp_path).close()
    (tmp_path / "queuewatch.db").write_bytes(b"")
    with pytest.raises(InputError, match="empty"):
        Store(tmp_path)
