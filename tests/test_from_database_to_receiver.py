"""PostgreSQL -> the service -> Prometheus -> Alertmanager -> a receiver, each a real process."""

import signal
import sys

import standardwebhooks
from connected import jam
from servers import PASSWORD, Server, eventually, free_port

SECRET = "whsec_" + "a" * 44
INSERT = "INSERT INTO log VALUES (%s, %s, %s, %s, %s)"
SETTINGS = """
timezone = "Europe/Prague"
server.listen = "127.0.0.1:{port}"
detection = {{ threshold = 10, window = "30m" }}

[[sources]]
kind = "sql"
url = {{ env = "MES_URL" }}
query = 'SELECT id AS row_id, product, machine, came AS arrival, began AS start, done AS "end" FROM log'
cursor = "row_id"
every = "1s"

[alerts]
since = "2020-01-01T00:00:00"
hooks = [
    {{ kind = "webhook", url = "{inbox}/signed", secret = {{ env = "WEBHOOK_SECRET" }} }},
    {{ kind = "apprise", url = "json://127.0.0.1:{closed_port}/{password}" }},
]
"""


def test_a_jam_in_the_database_fires_and_resolves_through_prometheus(
    postgres, prometheus, inbox, start_server, tmp_path, monkeypatch
):
    def told():
        alerts = [one for got in inbox.got if got.path == "/alertmanager" for one in got.json["alerts"]]
        return [one for one in alerts if one["labels"]["alertname"] == "QueuewatchJam"]

    def signed():
        verify = standardwebhooks.Webhook(SECRET).verify
        posts = {got.headers["webhook-id"]: got for got in inbox.got if got.path == "/signed"}
        return [verify(got.body, got.headers)["type"] for got in posts.values()]

    def status():
        return service.get("/api/v1/status").json()

    port, settings, (piling_up, draining) = free_port(), tmp_path / "settings.toml", jam()
    prometheus(port)
    settings.write_text(
        SETTINGS.format(port=port, inbox=inbox.url, closed_port=free_port(), password=PASSWORD)
    )
    monkeypatch.setenv("WEBHOOK_SECRET", SECRET)
    times = "came timestamptz, began timestamptz, done timestamptz"
    postgres.run(f"CREATE TABLE log (product text, machine text, {times}, id serial)")
    postgres.run(INSERT, piling_up)
    words = [sys.executable, "-m", "daemon", "serve", "--config", settings]
    service = start_server(Server(words, port, tmp_path / "service.log", "/-/ready"))

    (fired,) = eventually(told)
    assert (fired["status"], fired["labels"]["machine"]) == ("firing", "press")
    assert fired["annotations"]["description"] == "30 products wait at press."

    postgres.run(INSERT, draining[:10])
    service.stop(signal.SIGKILL)
    postgres.run(INSERT, draining[10:20])
    postgres.stop()
    service.start()
    eventually(lambda: 'queuewatch_source_up{source="sql"} 0.0' in service.get("/metrics").text)
    shown = service.get("/metrics").text + service.get("/api/v1/status").text
    assert service.get("/-/healthy").is_success
    postgres.start()
    postgres.run(INSERT, draining[20:])

    eventually(lambda: signed() == ["surge.started", "surge.ended"])
    eventually(lambda: told()[-1]["status"] == "resolved")
    assert [one["status"] for one in told()] == ["firing", "resolved"]
    assert status()["events"] == status()["sources"][1]["accepted"] == len(piling_up + draining)
    assert service.stop() == 0
    assert not any(secret in shown + service.log.read_text() for secret in (PASSWORD, SECRET, "Traceback"))
