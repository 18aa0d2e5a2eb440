"""What is particular to MariaDB as a source."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from connected import poll
from servers import eventually
from sql_log import counts, sql


def test_a_slow_query_ends_on_mariadb_itself(mariadb, connect):
    mariadb.run("CREATE TABLE mes.log AS SELECT seq id FROM mes.seq_1_to_1000")
    query = "SELECT sum(a.id * b.id * c.id % d.id) row_id FROM log a, log b, log c, log d"
    error = poll(connect(sql(query=query, timeout="1s")))["error"]
    running = "SELECT id FROM information_schema.processlist WHERE db = 'mes' AND command = 'Query'"
    try:
        eventually(lambda: not mariadb.run(running), within_s=20)
    finally:  # or the next test would wait for its table
        mariadb.run(*(f"KILL {id}" for (id,) in mariadb.run(running)))
    assert "raise timeout" in error


def stored_times(service, column):
    with closing(sqlite3.connect(service.store.path)) as db:
        return [time for (time,) in db.execute(f'SELECT "{column}" FROM events ORDER BY 1')]


@pytest.mark.parametrize("server_zone", ["+00:00", "-05:00", "SYSTEM"])
def test_on_mariadb_a_timestamp_is_an_instant_and_a_datetime_is_plant_time(mariadb, connect, server_zone):
    mariadb.run(
        "CREATE TABLE mes.log (id int, product text, machine text, began timestamp(3) NULL, done datetime)",
        "SET time_zone = '+00:00', sql_mode = ''",
        """INSERT INTO mes.log VALUES (1, 'D1', 'saw', '2025-05-05 06:00:00.250', '2025-05-05 08:10'),
            (2, 'D2', 'saw', NULL, '2025-05-05 08:20'), (3, 'D3', 'saw', 0, '2025-05-05 08:30')""",
        f"SET GLOBAL time_zone = '{server_zone}'",
    )
    service = connect(sql(), timezone="Europe/Prague")
    assert counts(poll(service)) == (3, 3, None)
    six = datetime(2025, 5, 5, 6, tzinfo=UTC).timestamp()
    assert stored_times(service, "start") == [0, 0, six + 0.25]
    assert stored_times(service, "end") == [six + 600, six + 1200, six + 1800]


def test_a_timestamp_is_a_cursor_through_the_hour_that_autumn_repeats(mariadb, connect, small_blocks):
    midnight = int(datetime(2025, 10, 26, tzinfo=UTC).timestamp())
    mariadb.run(
        "CREATE TABLE mes.log (product text, machine text, done timestamp NULL, KEY (done))",
        "SET time_zone = '+00:00'",
        f"""INSERT INTO mes.log SELECT concat('D', seq), 'saw', from_unixtime({midnight} + 60 * seq)
            FROM mes.seq_0_to_149""",
    )
    source = sql(query="SELECT product, machine, done AS end FROM log", cursor="end")
    service = connect(source, timezone="Europe/Prague")
    assert counts(poll(service)) == (150, 150, None)
    assert stored_times(service, "end") == [midnight + 60 * minute for minute in range(150)]
    assert poll(connect(source, timezone="Europe/Prague"))["duplicates"] == 10  # the newest block alone


def test_a_position_that_0_1_0_took_from_a_timestamp_is_read_on_from(mariadb, connect, small_blocks):
    mariadb.run(
        "CREATE TABLE mes.log (product text, machine text, done timestamp NULL)",
        """INSERT INTO mes.log SELECT concat('D', seq), 'saw', '2025-05-05 08:00' + INTERVAL seq MINUTE
            FROM mes.seq_1_to_50""",
    )
    service = connect(sql(query="SELECT product, machine, done AS end FROM log", cursor="end"))
    by_its_clock = [["datetime", f"2025-05-05 08:{minute}:00", 10] for minute in (10, 20, 30)]
    service.feed("sql").move({service.sources["sql"]._key: by_its_clock})
    assert counts(poll(service)) == (30, 30, None)
    assert counts(poll(service)) == (30, 30, None)


def test_a_query_cannot_write_on_mariadb(mariadb, connect):
    mariadb.run("CREATE SEQUENCE mes.ids")  # no rollback would undo a step of it
    assert "READ ONLY" in poll(connect(sql(query="SELECT nextval(ids) row_id")))["error"]
