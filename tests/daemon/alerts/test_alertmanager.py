import time

from connected import jam, post
from servers import eventually

from daemon.alerts.standing import NEWS_STANDS_S, standing
from daemon.service import messages
from daemon.store.journal import SourceRecord

MACHINE = 'Lis "č. 2"'


def told(inbox, status):
    return [one for got in inbox.got for one in got.json["alerts"] if one["status"] == status]


def test_a_surge_fires_outlives_both_restarts_and_resolves(connect, alertmanager, inbox):
    hook = {"kind": "alertmanager", "url": alertmanager.url, "labels": {"plant": "north"}, "repeat": "1s"}
    hook["types"] = ["surge.started"]  # it must resolve all the same
    piling_up, draining = jam(MACHINE)
    service = connect(hook=hook)
    post(service, piling_up)
    service.couriers[0].deliver_next()
    (fired,) = eventually(lambda: told(inbox, "firing"))
    assert fired["labels"] == {
        "alertname": "QueuewatchSurge",
        "machine": MACHINE,
        "plant": "north",
        "severity": "warning",
        "subject": "surge 1",
    }
    assert MACHINE in fired["annotations"]["summary"]
    assert fired["generatorURL"].endswith("/surges/1")

    alertmanager.stop()
    alertmanager.start()
    assert alertmanager.get("/api/v2/alerts").json() == []
    service = connect(hook=hook)
    with service.running():
        eventually(lambda: alertmanager.get("/api/v2/alerts").json())
        post(service, draining)
        (resolved,) = eventually(lambda: told(inbox, "resolved"))
    assert resolved["fingerprint"] == fired["fingerprint"]


def test_the_end_of_a_surge_resolves_it_at_once(connect, alertmanager):
    service, active = connect(hook={"kind": "alertmanager", "url": alertmanager.url}), []
    for rows in jam():
        post(service, rows)
        service.couriers[0].deliver_next()
        active.append(len(alertmanager.get("/api/v2/alerts").json()))
    assert active == [1, 0]


def test_news_stands_for_a_while_and_silence_until_rows_come(connect, inbox):
    service, now = connect(hook={"kind": "alertmanager", "url": inbox.url}), time.time()

    def types_at(moment):
        with service.reading() as tx:
            return sorted(one.type for one in standing(tx, "alertmanager", moment))

    with service.store.writing() as tx:
        tx.journal.save_source(SourceRecord("http", silent=True))
        silent = messages.source_silent(service.site, "http", round(now), 3600)
        service.site.announce(tx, "source.silent", "source http", silent, "/status")
        service.site.announce(
            tx, "finding.new", "finding 1", silent._replace(summary="Oak is slow."), "/findings"
        )
    assert types_at(now) == []  # not sent yet
    while service.couriers[0].deliver_next():
        pass
    assert types_at(now) == ["finding.new", "source.silent"]
    assert types_at(now + 2 * NEWS_STANDS_S) == ["source.silent"]
    post(service, jam()[0][:3])
    assert types_at(now) == ["finding.new"]
