"""The SQL source as it works with any database, tried on PostgreSQL."""

import random
import signal
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import count

import pytest
from connected import poll
from servers import PASSWORD
from sql_log import QUERY, TABLE, counts, sql
from sqlalchemy import Engine, event

from daemon.service.intake import Intake
from daemon.sources.sql import cursor_position
from daemon.sources.sql import source as sql_source
from simulator.errors import InputError


def insert(first, last=None):
    return f"""
        INSERT INTO log SELECT n, 'D' || n, 'saw', at, at + interval '50 s', '2025-05-06'
        FROM generate_series({first}, {last or first}) n,
            LATERAL (SELECT timestamptz '2025-05-05 08:00Z' + n * interval '1 min' AS at) times
    """


@pytest.fixture
def mes(postgres):
    postgres.run(TABLE)
    return postgres


def test_a_row_that_commits_after_a_later_one_is_counted_once(mes, connect):
    service = connect(sql())
    mes.run(insert(40))
    with mes.connect() as slow:
        slow.execute(insert(41))
        mes.run(insert(42))
        assert counts(poll(service)) == (2, 2, None)
    assert counts(poll(service)) == (3, 3, None)
    assert poll(service)["duplicates"] == 0
    assert counts(poll(connect(sql()))) == (3, 3, None)


def test_a_row_that_commits_far_behind_is_found_also_after_a_restart(mes, connect, small_blocks):
    mes.run(f"{insert(1, 40)}; {insert(42, 200)}")
    assert poll(connect(sql()))["events"] == 199
    mes.run(insert(41))
    assert counts(poll(connect(sql()))) == (200, 200, None)


def test_rows_in_any_order_of_commits_are_each_counted_once(mes, connect, small_blocks):
    rng, service = random.Random(6), connect(sql())
    ids = sorted(range(1, 151), key=lambda id: id + rng.expovariate(1 / 25))
    for first in range(0, 150, 15):
        mes.run(";".join(map(insert, ids[first : first + 15])))
        service = connect(sql()) if rng.random() < 0.3 else service
        assert counts(poll(service)) == (first + 15, first + 15, None)


def test_a_restart_reads_only_the_newest_rows_again_even_if_old_ones_were_purged(mes, connect, small_blocks):
    mes.run(insert(1, 205))
    poll(connect(sql()))
    mes.run("DELETE FROM log WHERE id < 55")
    assert poll(connect(sql()))["duplicates"] == 15


def test_stopping_the_database_in_mid_stream_loses_and_doubles_nothing(mes, connect, monkeypatch):
    mes.run(insert(1, 6500))
    monkeypatch.setattr("daemon.sources.sql.query.PAGE_ROWS", 2500)
    monkeypatch.setattr(sql_source, "_TAKEN_AT_ONCE", 2000)
    service, take, calls = connect(sql()), Intake.take, count()

    def take_then_crash(*arguments, **options):
        take(*arguments, **options)
        if next(calls) == 0:
            mes.stop(signal.SIGQUIT)

    monkeypatch.setattr(Intake, "take", take_then_crash)
    broken = poll(service)
    assert (broken["state"], 0 < broken["events"] < 6500) == ("down", True)
    assert poll(service)["error"].startswith("cannot connect to the database")
    mes.start()
    assert counts(poll(service)) == (6500, 6500, None)


def test_a_row_that_is_finished_later_is_read_again(mes, connect):
    service = connect(sql())
    mes.run(f"{insert(1, 3)}; UPDATE log SET done = NULL WHERE id = 2")
    poll(service)
    mes.run("UPDATE log SET done = began + interval '9 s' WHERE id = 2")
    assert poll(service)["accepted"] == 4


@pytest.mark.parametrize("cursor", ["row_id", None])
def test_a_bad_row_is_rejected_once_although_a_restart_reads_it_again(mes, connect, cursor):
    mes.run(f"{insert(1, 3)}; UPDATE log SET machine = NULL WHERE id = 2")
    assert poll(connect(sql(cursor=cursor)))["rejected"] == 1
    mes.run(f"{insert(4, 5)}; UPDATE log SET machine = NULL WHERE id = 5")
    service = connect(sql(cursor=cursor))
    assert [poll(service)[name] for name in ("accepted", "duplicates", "rejected")] == [3, 3, 2]
    with service.reading() as tx:
        assert len(tx.journal.rejections(9)) == 2


def test_a_time_is_a_cursor_although_many_rows_share_it(mes, connect, small_blocks):
    source = sql(query=QUERY.replace(" FROM", ", changed FROM"), cursor="CHANGED")
    mes.run(insert(1, 120))
    assert poll(connect(source))["events"] == 120
    mes.run(f"{insert(121)}; {insert(122)}; UPDATE log SET changed = '2025-05-07' WHERE id = 122")
    assert counts(poll(connect(source))) == (122, 122, None)


@pytest.mark.parametrize("kept_us", [1000, 1_000_000], ids=["as pymssql", "as oracledb"])
def test_a_late_row_is_found_although_the_driver_cuts_times_short(mes, connect, small_blocks, kept_us):
    def cut(value):
        is_time = isinstance(value, datetime)
        return value.replace(microsecond=value.microsecond // kept_us * kept_us) if is_time else value

    def send(connection, cursor, statement, values, *_):
        return statement, values and {name: cut(value) for name, value in values.items()}

    stamp = "UPDATE log SET changed = began + interval '0.123456 s'"
    mes.run(f"{insert(1, 14)}; {insert(16, 80)}; {stamp}")
    service = connect(sql(query=QUERY.replace(" FROM", ", changed FROM"), cursor="changed"))
    event.listen(Engine, "before_cursor_execute", send, retval=True)
    try:
        assert poll(service)["events"] == 79
        mes.run(f"{insert(15)}; {stamp}")
        assert counts(poll(service)) == (80, 80, None)
    finally:
        event.remove(Engine, "before_cursor_execute", send)


@pytest.mark.parametrize(
    ("value", "rejected"), [("infinity", 0), ("-infinity", 0), ("20250-05-05", 1), ("0044-03-15 BC", 1)]
)
def test_a_time_that_python_lacks_is_a_blank_or_costs_only_its_row(mes, connect, value, rejected):
    mes.run(f"{insert(1, 3)}; UPDATE log SET done = '{value}', changed = '{value}' WHERE id = 2")
    state = poll(connect(sql(query=QUERY.replace(" FROM", ", changed, changed::date AS day FROM"))))
    assert (state["events"], state["rejected"], state["error"]) == (3 - rejected, rejected, None)


@pytest.mark.parametrize("value", ["infinity", "-infinity", "9999-12-31 23:59:59.9"])
def test_a_cursor_at_the_end_of_time_hides_no_later_row(mes, connect, small_blocks, value):
    source = sql(query=QUERY.replace(" FROM", ", changed FROM"), cursor="changed")
    mes.run(f"{insert(1, 60)}; UPDATE log SET changed = '{value}' WHERE id > 5")
    assert counts(poll(connect(source))) == (60, 60, None)
    mes.run(insert(61))
    assert counts(poll(connect(source))) == (61, 61, None)


def test_ids_that_start_again_are_read(mes, connect, small_blocks, monkeypatch):
    monkeypatch.setattr(cursor_position, "_BLOCKS_KEPT", 2)
    service = connect(sql())
    mes.run(insert(100, 159))
    poll(service)
    mes.run(f"TRUNCATE log; {insert(1, 5)}")
    assert poll(service)["events"] == 65


def test_another_query_starts_from_the_beginning(mes, connect, small_blocks):
    mes.run(insert(1, 60))
    assert poll(connect(sql(query=f"{QUERY} WHERE id > 20")))["events"] == 40
    assert poll(connect(sql()))["events"] == 60


def test_a_query_is_taken_as_people_write_it(mes, connect):
    mes.run(insert(1, 3))
    query = f"""
        -- the saw's; only
        WITH rows AS ({QUERY}) SELECT * FROM rows
        WHERE product LIKE 'D%' AND machine NOT IN (' :x', 'a;b') AND start::time > '08:01' ORDER BY product;
    """
    assert counts(poll(connect(sql(query=query)))) == (2, 2, None)


@pytest.mark.parametrize("ending", ["; -- done", " -- done", " /* a; b */ ;\n"])
def test_a_query_may_end_in_a_comment(mes, connect, ending):
    mes.run(insert(1))
    assert counts(poll(connect(sql(query=QUERY + ending)))) == (1, 1, None)


def test_a_plan_is_taken_whole_in_order_and_only_when_it_changes(postgres, connect):
    postgres.run("CREATE TABLE plan AS SELECT 'D' || n AS product, -n AS place FROM generate_series(1, 3) n")
    source = sql(table="plan", query="SELECT * FROM plan", cursor=None, order_by=["place"])
    poll(connect(source))
    service = connect(source)
    assert poll(service)["duplicates"] == 0
    postgres.run("UPDATE plan SET place = -9 WHERE product = 'D2'")
    poll(service)
    with service.reading() as tx:
        assert tx.plan.table().data["product"].to_pylist() == ["D2", "D3", "D1"]


def test_products_without_a_cursor_are_taken_when_they_change(postgres, connect):
    postgres.run("CREATE TABLE doors AS SELECT 'D' || n product, 800.0 width FROM generate_series(1, 3) n")
    service = connect(sql(table="products", query="SELECT * FROM doors", cursor=None))
    poll(service)
    postgres.run("UPDATE doors SET width = CASE product WHEN 'D1' THEN 900 ELSE 800.000 END")
    state = poll(service)
    assert (state["accepted"], state["duplicates"]) == (4, 0)


@pytest.mark.parametrize(
    "query",
    ["WITH gone AS (DELETE FROM log RETURNING id) SELECT id row_id FROM gone", "SELECT wipe() row_id"],
)
def test_a_query_cannot_write_although_its_account_may(mes, connect, query):
    mes.run(f"{insert(1, 3)}; CREATE SEQUENCE ids")
    body = "SELECT nextval('ids'); DELETE FROM log RETURNING id"  # no rollback would undo the first
    mes.run(f"CREATE FUNCTION wipe() RETURNS bigint LANGUAGE sql AS $$ {body} $$")
    assert poll(connect(sql(query=query)))["error"].startswith("the query failed")
    assert mes.run("SELECT count(*), nextval('ids') FROM log") == [(3, 1)]


def test_a_slow_query_is_cut_off(mes, connect):
    assert "timeout" in poll(connect(sql(query="SELECT 1 row_id FROM pg_sleep(60)", timeout="1s")))["error"]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"cursor": "id"}, "no column 'id', only row_id, product"),
        ({"query": "SELECT * FROM lag"}, 'relation "lag" does not exist'),
        ({"query": "SELECT gen_random_uuid() row_id"}, "a cursor is a number or a time"),
        ({"query": "SELECT id row_id, began FROM log"}, "product"),
    ],
)
def test_a_wrong_query_is_shown_with_its_reason(mes, connect, given, said):
    mes.run(insert(1))
    assert said in poll(connect(sql(**given)))["error"]


def test_no_part_of_the_address_is_shown_or_logged(mes, connect, monkeypatch, caplog):
    monkeypatch.setenv("MES_URL", mes.address.replace(PASSWORD, "wrong-Pa55"))
    error = poll(connect(sql()))["error"]
    assert "password authentication failed" in error
    assert error in caplog.text
    assert not any(part in caplog.text for part in ("wrong-Pa55", "mes_owner", "127.0.0.1"))


def test_the_password_may_be_kept_apart(mes, connect, tmp_path):
    (tmp_path / "password").write_text(PASSWORD + "\n")
    source = sql(url=mes.address.replace(f":{PASSWORD}", ""), password={"file": "password"})
    assert poll(connect(source))["error"] is None


@pytest.mark.parametrize(
    ("url", "given", "said"),
    [
        ("", {"url": "postgresql://me:Pa55@127.0.0.1/mes"}, "a password does not go in this file"),
        ("postgresql://me:x@Pa55@127.0.0.1/mes", {}, "best given apart"),
        ("host=127.0.0.1 password=Pa55", {}, "is not like postgresql://"),
        ("nosuch://me:Pa55@127.0.0.1/mes", {}, "unknown database"),
        ("mssql+pymssql://me:Pa55@127.0.0.1/mes", {}, "-m pip install pymssql"),
        ("", {"query": "DELETE FROM log"}, "one SELECT"),
        ("", {"query": "SELECT 1; DROP TABLE log"}, "one SELECT"),
        ("", {"table": "plan"}, "order_by"),
        ("", {"kind": "odbc"}, "its kind should be one of 'folder', 'sql', 'mqtt'"),
    ],
)
def test_settings_that_cannot_work_are_refused(connect, monkeypatch, url, given, said):
    monkeypatch.setenv("MES_URL", url)
    monkeypatch.setitem(sys.modules, "pymssql", None)
    with pytest.raises(InputError, match=said) as refusal:
        connect(sql(**given))
    assert "Pa55" not in str(refusal.value)


def test_each_kind_of_cursor_survives_being_stored():
    values = [2**60, 0.1, Decimal("7.50"), "007", date(2025, 5, 5), datetime(2025, 5, 5, tzinfo=UTC), b"\0\1"]
    walked = cursor_position.CursorPosition()
    for value in values:
        walked.add(value, 3)
    assert cursor_position.CursorPosition.from_json(walked.to_json()) == walked
