import gzip
import json
import socket

import pytest

from daemon.server.running import listen, serving
from daemon.settings import parse_settings
from simulator.errors import InputError

HEAD = "product,machine,start,end\n"
ROW = {"product": "D1", "machine": "saw", "start": "2026-03-02T08:00", "end": "2026-03-02T08:10"}
TOKEN = "a-token-for-this-test-only"


def counts(receipt):
    return receipt["accepted"], receipt["duplicates"], receipt["rejected"]


def test_a_row_is_the_same_in_every_format_and_spelling(make_rig):
    rig = make_rig(timezone="Europe/Prague")
    bodies = [
        HEAD + ",".join(ROW.values()),
        json.dumps([ROW]),
        json.dumps(ROW) + "\n" + json.dumps(ROW | {"note": None}),
        "End;Start;Machine;Product\n2026-03-02T07:10Z;2026-03-02T07:00Z; SAW ;D1\n",
        "[]",
    ]
    assert [counts(rig.post("events", body)) for body in bodies] == [
        (1, 0, 0),
        (0, 1, 0),
        (0, 2, 0),
        (0, 1, 0),
        (0, 0, 0),
    ]


def test_bad_rows_are_set_aside_with_their_reasons_and_a_typo_does_not_move_the_clock(make_rig):
    rig = make_rig()
    rows = "D1,saw,2026-03-02 08:00,2026-03-02 08:10\nD2,saw,soon,\nD3,saw,2026-06-03 08:00,\n"
    receipt = rig.post("events", HEAD + rows)
    assert counts(receipt) == (1, 0, 2) and [one["line"] for one in receipt["rejections"]] == [3, 4]
    assert "ahead" in rig.get("journal")["rejections"][0]["reason"]
    rig.post("events", HEAD + "D4,saw,2026-06-01 20:00,\n")
    assert rig.get("status")["event_time"] == "2026-03-02T08:10:00+00:00"


def test_the_column_of_ids_is_chosen_as_analyze_does_and_then_kept(make_rig):
    rig, head = make_rig(), "Product,Work Order,machine,start,end\n"
    first = ((1, "saw", 1), (2, "saw", 2), (2, "drill", 3))
    rows = (f"door,W{order},{at},2026-03-02 0{hour}:00,2026-03-02 0{hour}:10\n" for order, at, hour in first)
    rig.post("events", head + "".join(rows))
    rig.post("events", head + "door,W1,press,2026-03-02 03:10,2026-03-02 03:20\n")
    assert rig.machine("press")["wait_s"] == 2 * 3600


def test_day_and_month_are_told_apart_by_the_sources_earlier_rows(make_rig):
    rig, unclear = make_rig(), HEAD + "D2,saw,02/05/2026 08:00,02/05/2026 08:10\n"
    assert rig.client.post("/api/v1/events", content=unclear).status_code == 400
    rig.post("events", HEAD + "D1,saw,30/04/2026 08:00,30/04/2026 08:10\n")
    rig.post("events", unclear)
    assert rig.get("status")["event_time"].startswith("2026-05-02")


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        (b"x" * (2**20 + 1), 413, "limits.body_mb"),
        (iter([b"x" * 2**19] * 3), 413, "limits.body_mb"),
        (HEAD + "D1,saw,2026-03-02,\n" * 6, 413, "limits.rows"),
        (HEAD + "".join(f"D1,M{n},2026-03-02,\n" for n in range(3)), 413, "limits.machines"),
        ("a,b\n1,2\n", 400, "no product column"),
        ("", 400, "empty"),
        ('[{"product": ', 400, "posted events"),
    ],
    ids=range(7),
)
def test_what_cannot_be_used_is_refused_whole(make_rig, body, status, said):
    rig = make_rig(limits={"body_mb": 1, "rows": 5, "machines": 2})
    answer = rig.client.post("/api/v1/events", content=body)
    assert answer.status_code == status and said in answer.json()["error"]
    assert rig.get("status")["events"] == 0


def test_a_machine_too_many_does_not_stop_the_rows_of_the_others(make_rig):
    rig = make_rig(limits={"machines": 1})
    rig.post("events", HEAD + "D1,saw,2026-03-02,\n")
    assert counts(rig.post("events", HEAD + "D2,saw,2026-03-02,\nD2,drill,2026-03-03,\n")) == (1, 0, 1)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "http://localhost"}, 200),
        ({"host": "[::1]:9731"}, 200),
        ({"host": "queues.example", "origin": "https://queues.example"}, 200),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://localhost:8080"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "other.example", "origin": "http://other.example"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-mode": "no-cors"}, 403),
    ],
)
def test_other_sites_can_neither_post_nor_read(make_rig, headers, status):
    client = make_rig(server={"public_url": "https://queues.example"}).client
    assert client.post("/api/v1/events", json=[ROW], headers=headers).status_code == status
    assert client.get("/api/v1/status", headers=headers).status_code == status


def test_a_token_guards_all_but_the_health_checks(make_rig, monkeypatch):
    monkeypatch.setenv("TOKEN", TOKEN)
    client = make_rig(server={"token": {"env": "TOKEN"}}).client
    paths = ("/api/v1/status", "/metrics", "/openapi.json", "/-/healthy", "/-/ready")

    def statuses(token):
        return [client.get(path, headers={"authorization": f"Bearer {token}"}).status_code for path in paths]

    assert (statuses(TOKEN + "x"), statuses(TOKEN)) == ([401, 401, 401, 200, 200], [200] * 5)


def test_a_short_token_is_refused(make_rig, monkeypatch):
    monkeypatch.setenv("TOKEN", "abc")
    with pytest.raises(InputError, match="characters"):
        make_rig(server={"token": {"env": "TOKEN"}})


@pytest.mark.parametrize("path", ["surges?since=yesterday", "surges/x", "journal?limit=0", "queue"])
def test_a_bad_query_gets_a_message(make_rig, path):
    answer = make_rig().client.get(f"/api/v1/{path}")
    assert answer.status_code == 400 and answer.json()["error"]


def test_a_small_body_with_many_rows_is_refused_and_a_huge_cell_set_aside(make_rig):
    rig = make_rig(limits={"rows": 1000})
    answer = rig.client.post("/api/v1/events", content=gzip.compress(b"[" + b"{}," * 10**6 + b"{}]"))
    assert answer.status_code == 413 and "limits.rows" in answer.json()["error"]
    rows = [ROW, ROW | {"product": "D" * 500}, ROW | {"note": "x" * 200_000}]
    assert counts(rig.post("events", json.dumps(rows))) == (1, 0, 2)


def test_an_upload_that_stalls_is_ended(tmp_path, monkeypatch):
    monkeypatch.setattr("daemon.web.requests.PAUSE_S", 0.2)
    listener = listen("127.0.0.1", 0)
    with (
        serving(parse_settings({"timezone": "UTC"}, tmp_path), listener),
        socket.create_connection(listener.getsockname(), 30) as client,
    ):
        client.sendall(
            b"POST /api/v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900\r\n\r\nproduct"
        )
        assert client.makefile("rb").read().startswith(b"HTTP/1.1 408")
