"""What is particular to an SQLite file as a source."""

import sqlite3
from contextlib import closing

import pytest
from connected import poll
from sql_log import TABLE, counts, sql

from daemon.service.intake import Intake
from daemon.sources.sql import source as sql_source


def test_an_sqlite_file_is_read_and_never_made(connect, tmp_path):
    file = tmp_path / "the mes #1.db"
    service = connect(sql(url=f"sqlite:///{file}"))
    assert (poll(service)["state"], file.exists()) == ("down", False)
    with closing(sqlite3.connect(file)) as db:
        db.executescript(f"{TABLE}; INSERT INTO log VALUES (1, '007', 'saw', '2025-05-05 08:00', NULL, NULL)")
    assert counts(poll(service)) == (1, 1, None)


@pytest.fixture
def sqlite_mes(tmp_path, monkeypatch):
    """The plant's own connection to an empty file. It waits for no lock."""
    monkeypatch.setenv("MES_URL", f"sqlite:///{tmp_path / 'mes.db'}")
    with closing(sqlite3.connect(tmp_path / "mes.db", timeout=0, isolation_level=None)) as db:
        db.executescript(f"PRAGMA synchronous = OFF; {TABLE}; CREATE INDEX ids ON log (id)")
        yield db


def fill(db, rows):
    db.execute(f"""
        WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {rows})
        INSERT INTO log SELECT n, 'D' || n, 'saw', datetime('2025-05-05', n || ' minutes'), NULL, NULL
        FROM numbers
    """)


def test_the_plant_can_write_to_sqlite_while_rows_are_stored(sqlite_mes, connect, monkeypatch):
    def write_then_take(*arguments, **options):
        sqlite_mes.execute("UPDATE log SET changed = coalesce(changed, 0) + 1 WHERE id = 1")
        take(*arguments, **options)

    take = Intake.take
    fill(sqlite_mes, 6500)
    monkeypatch.setattr(Intake, "take", write_then_take)
    monkeypatch.setattr(sql_source, "_TAKEN_AT_ONCE", 2000)
    assert counts(poll(connect(sql()))) == (6500, 6500, None)


def test_a_slow_query_on_sqlite_is_cut_off(sqlite_mes, connect):
    fill(sqlite_mes, 1000)
    query = "SELECT sum(a.id * b.id * c.id % d.id) row_id FROM log a, log b, log c, log d"
    assert "raise timeout" in poll(connect(sql(query=query, timeout="1s")))["error"]


def test_text_in_sqlite_that_is_no_utf_8_stops_nothing(sqlite_mes, connect):
    fill(sqlite_mes, 3)
    sqlite_mes.execute("UPDATE log SET product = CAST(x'54FC72' AS text) WHERE id = 2")
    assert counts(poll(connect(sql()))) == (3, 3, None)
