import json
import ssl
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


def publish(broker, payloads, topic="plant/events", retain=False, **options):
    multiple([(topic, payload, 1, retain) for payload in payloads], "127.0.0.1", broker.port, **options)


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


def plan(service):
    with service.reading() as tx:
        return tx.plan.table().data["product"].to_pylist()


def plan_after_all_before_it(service, broker):
    """The broker sends in order, so once this bad message is counted, any retained one has come."""
    rejected = poll(service)["rejected"]
    publish(broker, ["online"])
    once(service, "rejected", rejected + 1)
    return plan(service)


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_a_retained_plan_is_taken_once_and_never_replaces_a_newer_one(mosquitto, connect, version):
    broker = mosquitto()
    source = mqtt(broker, table="plan", version=version, client_id="first")
    publish(broker, ["product,width\nD1,800\n"], "plant/plan", retain=True)
    once(service := connect(source), "accepted", 1)
    publish(broker, ["product,width\nD2,800\n"], "plant/plan")
    once(service, "accepted", 2)
    assert plan_after_all_before_it(connect(source), broker) == ["D2"]
    service = connect(source | {"client_id": "second"})  # a new session
    assert plan_after_all_before_it(service, broker) == ["D2"]
    publish(broker, ["product,width\nD1,800\n"], "plant/plan", retain=True)  # the planner goes back to it
    assert plan_after_all_before_it(service, broker) == ["D1"]


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_a_retained_message_does_not_come_again_after_restarts(mosquitto, connect, version):
    broker = mosquitto()
    publish(broker, [row(1)], retain=True)
    once(connect(source := mqtt(broker, version=version)), "events", 1)
    poll(connect(source))
    broker.stop()
    broker.start()
    poll(service := connect(source))
    publish(broker, [row(2)])
    assert once(service, "events", 2)["duplicates"] == 0


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_a_lost_session_is_logged_and_subscribed_again(mosquitto, connect, caplog, version):
    broker = mosquitto("allow_anonymous true", "persistence false")
    poll(connect(source := mqtt(broker, version=version)))
    broker.stop()
    broker.start()
    poll(service := connect(source))
    publish(broker, [row(1)])
    once(service, "events", 1)
    assert "has lost the session" in caplog.text


def test_a_shared_subscription_names_the_same_levels(mosquitto, connect):
    broker = mosquitto()
    poll(service := connect(mqtt(broker, topic="$share/watchers/plant/{machine}/{state}/done")))
    publish(broker, [row(1, machine=None)], "plant/press/run/done")
    eventually(lambda: (state := poll(service))["events"] or state["rejected"])
    with service.reading() as tx:
        assert list(tx.machines.ids()) == ["press"]


@pytest.mark.parametrize("version", ["5", "3.1.1"])
@pytest.mark.parametrize("most", [0, 1])
def test_a_broker_that_grants_only_qos_0_is_warned_of(mosquitto, connect, caplog, version, most):
    source = mqtt(mosquitto("allow_anonymous true", f"max_qos {most}"), version=version)
    assert [poll(connect(source))["error"] for _ in range(2)] == [None, None]
    assert caplog.text.count("grants only QoS 0") == (0 if most else 2)


def test_a_certificate_that_is_refused_is_shown_with_the_reason(mosquitto, connect, certificates):
    own = certificates.proper
    broker = mosquitto(f"keyfile {own.key}", f"certfile {own.server}", "allow_anonymous true")

    def error(host, ca_file):
        return poll(connect(mqtt(broker, url=f"mqtts://{host}:{broker.port}", ca_file=ca_file)))["error"]

    assert "unable to get local issuer" in error("127.0.0.1", certificates.homemade.ca)
    assert "set ca_file" not in error("127.0.0.1", certificates.homemade.ca)
    assert "another name" in error("localhost", own.ca)
    assert "nothing.pem: No such file" in error("127.0.0.1", "nothing.pem")
    assert "holds no certificate" in error("127.0.0.1", own.key)


def test_a_login_over_tls(
    mosquitto, connect, program, certificates, strict_tls, tmp_path, monkeypatch, caplog
):
    own, users = certificates.homemade, tmp_path / "users"
    subprocess.run([program("mosquitto_passwd"), "-b", "-c", users, "watcher", PASSWORD], check=True)
    broker = mosquitto(f"keyfile {own.key}", f"certfile {own.server}", f"password_file {users}")
    source = mqtt(
        broker, url=f"mqtts://127.0.0.1:{broker.port}", username="watcher", password={"env": "WORD"}
    )
    monkeypatch.setenv("WORD", "wrong-Pa55")
    assert "set ca_file" in poll(connect(source))["error"]
    assert "mqtts://" in poll(connect(mqtt(broker)))["error"]
    source["ca_file"] = own.ca
    assert poll(connect(source))["error"] == "the broker refused the login: Not authorized"
    assert "Pa55" not in caplog.text
    monkeypatch.setenv("WORD", PASSWORD)
    poll(service := connect(source))
    lenient = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    lenient.load_verify_locations(own.ca)
    login = {"username": "watcher", "password": PASSWORD}
    publish(broker, map(row, range(50)), auth=login, tls=lenient)
    assert once(service, "events", 50)["error"] is None


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"url": "mqtt://me:Pa55@127.0.0.1"}, "a password does not go in this file"),
        ({"url": "127.0.0.1:1883"}, "not an address like mqtt://"),
        ({"topic": "plant/#/done"}, "not a topic like"),
        ({"topic": "$share/{machine}/done"}, "not a shared topic like"),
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
