import socket
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from servers import free_port

from daemon.alerts.backoff import backoff_s
from daemon.documents.base import Document
from daemon.service.site import Message


@pytest.fixture
def receiver():
    """A webhook's receiver that answers with its `statuses` in turn, and then with 204."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            server.ids.append(self.headers["webhook-id"])
            self.send_response(server.statuses.pop(0) if server.statuses else 204)
            self.end_headers()
            server.called.set()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.ids, server.statuses, server.called = [], [], threading.Event()
        server.hook = {"kind": "webhook", "url": f"http://127.0.0.1:{server.server_port}/key-hunter2"}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def announce(rig, *subjects):
    with rig.service.store.writing() as tx:
        for subject in subjects:
            rig.service.site.announce(tx, "source.silent", subject, Message(Document(), subject), "/")
    return [alert.id for alert in rig.alerts()]


def test_retries_back_off_from_one_second_and_keep_their_id_across_a_restart(make_rig, receiver):
    rig, receiver.statuses, tried = make_rig(alerts={"hooks": [receiver.hook]}), [503] * 4, []
    (id,) = announce(rig, "a")
    for second in range(9):
        tried += [second] * rig.service.couriers[0].deliver_next()
        rig.now += 1
    assert tried == [0, 1, 3, 7] and rig.get("status")["alerts_pending"] == 1
    assert "hunter2" not in str([rig.get("status"), rig.get("journal"), rig.client.get("/metrics").text])
    rig.restart()
    rig.service.couriers[0].deliver_next()
    assert receiver.ids == [id] * 5 and rig.get("status")["alerts_pending"] == 0


def test_a_failing_alert_holds_back_only_those_of_its_own_subject(make_rig, receiver):
    rig, receiver.statuses = make_rig(alerts={"hooks": [receiver.hook]}), [500]
    first, second, other = announce(rig, "a", "a", "b")
    for _ in range(2):
        while rig.service.couriers[0].deliver_next():
            pass
        rig.now += 1
    assert receiver.ids == [first, other, first, second]


def attempts(rig, seconds, step_s=0.25):
    """Let time pass, and return when the first hook made each attempt."""
    began, times = rig.now, []
    while rig.now < began + seconds:
        while rig.service.couriers[0].deliver_next():
            times.append(rig.now - began)
        rig.now += step_s
    return times


@pytest.mark.parametrize(
    ("kind", "status"),
    [("webhook", 429), ("webhook", 502), ("webhook", None), ("alertmanager", 503), ("apprise", 429)],
)
def test_a_receiver_that_is_busy_or_down_pauses_its_whole_hook(make_rig, inbox, kind, status):
    url = f"{'json' if kind == 'apprise' else 'http'}://127.0.0.1:{inbox.port if status else free_port()}"
    rig, inbox.status = make_rig(alerts={"hooks": [{"kind": kind, "url": url}]}), status
    announce(rig, *map(str, range(30)))
    assert len(attempts(rig, 10)) == 4  # with pauses of about 1, 2, 4 and 8 s


@pytest.mark.parametrize(
    ("header", "pause_s"), [("120", 120), ("a date", 120), ("9" * 20, 3600), ("soon", 1), ("-5", 1)]
)
def test_retry_after_holds_back_every_alert_and_then_all_arrive(make_rig, inbox, header, pause_s):
    rig = make_rig(alerts={"hooks": [{"kind": "webhook", "url": inbox.url}]})
    ids = announce(rig, "a", "b", "c")
    inbox.status = 429
    inbox.headers["retry-after"] = (
        formatdate(time.time() + 120, usegmt=True) if header == "a date" else header
    )
    rig.service.couriers[0].deliver_next()
    inbox.status = 200
    times = attempts(rig, 1.5 * pause_s, step_s=pause_s / 20)
    assert min(times) >= 0.7 * pause_s
    assert sorted(got.headers["webhook-id"] for got in inbox.got[1:]) == sorted(ids)


def test_pauses_have_jitter():
    pauses = {backoff_s(failures=9, longest_s=60) for _ in range(50)}
    assert len(pauses) > 1 and all(45 <= pause <= 60 for pause in pauses)


def test_a_pause_ends_when_the_clock_is_set_back(make_rig, receiver):
    rig, receiver.statuses = make_rig(alerts={"hooks": [receiver.hook]}), [429]
    announce(rig, "a")
    rig.service.couriers[0].deliver_next()
    rig.now -= 1800
    assert rig.service.couriers[0].deliver_next()


def test_alerts_that_a_pause_kept_from_being_tried_are_given_up_in_time(make_rig, receiver):
    rig, receiver.statuses = make_rig(alerts={"hooks": [receiver.hook], "give_up_after": "1h"}), [503]
    announce(rig, "a", "b", "c")
    rig.now += 3600
    announce(rig, "d")
    rig.service.couriers[0].deliver_next()
    assert (rig.get("status")["alerts_pending"], rig.service.couriers[0].outcomes) == (1, {"failed": 3})


def test_an_alert_is_not_raised_if_its_cause_is_not_stored(make_rig):
    rig = make_rig()
    with pytest.raises(ZeroDivisionError), rig.service.store.writing() as tx:
        rig.service.site.announce(tx, "source.silent", "a", Message(Document(), "a"), "/")
        raise ZeroDivisionError
    assert rig.alerts() == []


def test_a_hook_that_hangs_holds_up_neither_other_hooks_nor_intake(make_rig, receiver):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        hanging = {"kind": "webhook", "name": "mute", "url": f"http://127.0.0.1:{mute.getsockname()[1]}/"}
        rig = make_rig(alerts={"hooks": [hanging, receiver.hook]})
        announce(rig, "a")
        mute.settimeout(30)
        with rig.service.running(), mute.accept()[0]:
            assert receiver.called.wait(30)
            assert rig.post("events", "product,machine,end\nD1,saw,2026-03-02\n")["accepted"] == 1
            assert rig.get("status")["hooks"][0] == {"hook": "mute", "pending": 1, "error": None}
