import json
import subprocess
import sys

import pytest
from connected import minute, poll
from paho.mqtt.publish import multiple
from servers import PASSWORD, eventually

from daemon.service.intake import Intake
from daemon.sources.mqtt.session import Session
from daemon.store import StoreFull
from simulator.errors import InputError


def mqtt(broker, **given):
    return {"kind": "mqtt", "url": f"mqtt://127.0.0.1:{broker.port}", "topic": "plant/#"} | given


def row(number, **more):
    times = {"start": minute(number / 10).isoformat(), "end": minute(number / 10 + 0.05).isoformat()}
    cells = {"product": f"D{number}", "machine": "saw"} | times | more
    return json.dumps({key: cell for key, cell in cells.items() if cell})


def publish(broker, payloads, topic="plant/events", **options):
    multiple([(topic, payload, 1) for payload in payloads], "127.0.0.1", broker.port, **options)


def once(service, key, value):
    return eventually(lambda: (state := poll(service))[key] >= value and state)


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_restarts_of_the_service_and_the_broker_lose_and_double_nothing(mosquitto, connect, version):
    broker = mosquitto()
    service = connect(source := mqtt(broker, version=version))
    poll(service)
    publish(broker, map(row, range(30)))
    once(service, "events", 30)
    publish(broker, map(row, range(30, 60)))  # on their way when the service stops
    service = connect(source)
    publish(broker, map(row, range(60, 90)))
    broker.stop()
    assert poll(service)["error"] == "cannot connect to the broker: Connection refused"
    broker.start()
    once(service, "events", 90)
    publish(broker, map(row, range(90, 120)))  # on their way when the broker stops
    broker.stop()
    eventually(lambda: poll(service)["state"] == "down")
    broker.start()
    state = once(service, "events", 120)
    assert (state["events"], state["accepted"], poll(service)["error"]) == (120, 120, None)


def test_a_crash_between_storing_and_acknowledging_doubles_nothing(mosquitto, connect, monkeypatch):
    broker = mosquitto()
    poll(service := connect(mqtt(broker)))
    publish(broker, map(row, range(5)))
    with monkeypatch.context() as patch:
        patch.setattr(Session, "acknowledge", lambda session: session.inbox.clear())
        once(service, "events", 5)
    assert once(connect(mqtt(broker)), "duplicates", 5)["events"] == 5
    assert poll(connect(mqtt(broker)))["duplicates"] == 5


def test_messages_that_could_not_be_stored_stay_with_the_broker(mosquitto, connect, monkeypatch):
    def full(*_, **__):
        raise StoreFull("the disk is full")

    broker = mosquitto()
    poll(service := connect(mqtt(broker)))
    publish(broker, map(row, range(5)))
    with monkeypatch.context() as patch:
        patch.setattr(Intake, "take", full)
        eventually(lambda: poll(service)["error"] == "the disk is full")
    assert once(connect(mqtt(broker)), "events", 5)["accepted"] == 5


def test_bad_messages_are_set_aside_once_and_hold_up_no_others(mosquitto, connect):
    broker = mosquitto()
    poll(service := connect(mqtt(broker), limits={"body_mb": 1}))
    bad = [
        "online",
        '{"product": ',
        b"\xff\x00\xfe\x01",
        '{"temperature": 71}',
        row(9, end="soon"),
        " " * 2**21,
    ]
    table = "product;machine;end\nD7;saw;{0}\nD8;saw;{0}\n".format(minute(1).isoformat())
    publish(broker, [row(1), *bad, "", row(2, end=None), table, f"[{row(3)}, {row(4)}]"])
    assert once(service, "events", 6)["rejected"] == len(bad)
    service = connect(mqtt(broker))
    assert poll(service)["rejected"] == len(bad)
    with service.reading() as tx:
        assert any("limits.body_mb" in one.row.reason for one in tx.journal.rejections(10))


def test_the_topic_can_name_the_machine_and_an_old_topic_is_left(mosquitto, connect):
    broker = mosquitto()
    poll(connect(mqtt(broker, topic="old")))
    poll(service := connect(mqtt(broker, topic="plant/{machine}/done")))
    publish(broker, [row(1)], "old")
    publish(broker, [row(2, machine=None)], "plant/press 2/done")
    assert once(service, "events", 1)["events"] == 1
    with service.reading() as tx:
        assert list(tx.machines.ids()) == ["press 2"]


def test_each_message_of_a_plan_is_a_whole_plan(mosquitto, connect):
    broker = mosquitto()
    poll(service := connect(mqtt(broker, table="plan")))
    publish(broker, ["product,width\nD1,800\nD2,900\n", "product,width\nD3,800\nD2,900\n"])
    once(service, "accepted", 3)
    with service.reading() as tx:
        assert tx.plan.table().data["product"].to_pylist() == ["D3", "D2"]


def test_two_services_do_not_take_each_others_messages(mosquitto, connect):
    broker = mosquitto()
    for folder in "ab":
        poll(connect(mqtt(broker), data_dir=folder))
    publish(broker, [row(1)])
    for folder in "ab":
        once(connect(mqtt(broker), data_dir=folder), "events", 1)


def test_a_login_over_tls(mosquitto, connect, program, tmp_path, monkeypatch, caplog):
    key, certificate, users = tmp_path / "key.pem", tmp_path / "ca.pem", tmp_path / "users"
    request = ["req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=broker"]
    request += ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([program("openssl"), *request, "-keyout", key, "-out", certificate], check=True)
    subprocess.run([program("mosquitto_passwd"), "-b", "-c", users, "watcher", PASSWORD], check=True)
    broker = mosquitto(f"keyfile {key}", f"certfile {certificate}", f"password_file {users}")
    source = mqtt(
        broker, url=f"mqtts://127.0.0.1:{broker.port}", username="watcher", password={"env": "WORD"}
    )
    monkeypatch.setenv("WORD", "wrong-Pa55")
    assert "certificate is not trusted" in poll(connect(source))["error"]
    assert "mqtts://" in poll(connect(mqtt(broker)))["error"]
    source["ca_file"] = "ca.pem"
    assert poll(connect(source))["error"] == "the broker refused the login: Not authorized"
    assert "Pa55" not in caplog.text
    monkeypatch.setenv("WORD", PASSWORD)
    poll(service := connect(source))
    login = {"username": "watcher", "password": PASSWORD}
    publish(broker, map(row, range(50)), auth=login, tls={"ca_certs": str(certificate)})
    assert once(service, "events", 50)["error"] is None


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"url": "mqtt://me:Pa55@127.0.0.1"}, "a password does not go in this file"),
        ({"url": "127.0.0.1:1883"}, "not an address like mqtt://"),
        ({"topic": "plant/#/done"}, "not a topic like"),
        ({"password": "Pa55", "username": "me"}, "a secret does not go in this file"),
        ({"ca_file": "ca.pem"}, "mqtts://"),
        ({}, "the source mqtt needs a library .* -m pip install paho-mqtt"),
    ],
)
def test_settings_that_cannot_work_are_refused(connect, monkeypatch, given, said):
    monkeypatch.setitem(sys.modules, "daemon.sources.mqtt.source", None)
    with pytest.raises(InputError, match=said) as refusal:
        connect({"kind": "mqtt", "url": "mqtt://127.0.0.1", "topic": "plant"} | given)
    assert "Pa55" not in str(refusal.value)
