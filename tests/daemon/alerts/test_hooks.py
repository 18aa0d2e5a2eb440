import io
import json
import logging
import socketserver
import sys
import threading
import time
from base64 import b64encode
from email import message_from_bytes, policy
from pathlib import Path
from typing import get_args

import pytest
import standardwebhooks
from connected import jam, post
from servers import eventually, free_port

from daemon.alerts.hook import HookError
from daemon.alerts.hooks.kinds import make_hook
from daemon.settings import parse_settings
from daemon.settings.hooks import AlertType
from daemon.store.outbox import Alert
from simulator.errors import InputError

SECRETS = ["whsec_" + b64encode(bytes([n]) * 32).decode() for n in range(3)]
ODD_NAME = 'Lis č. 2 "$(id)" <b>\r\nBcc: @everyone <!channel>'


def alert(type="surge.started", machine=ODD_NAME):
    data = {"machine": machine, "summary": f"The queue at {machine} grew.", "url": "http://127.0.0.1:9731/"}
    return Alert("msg_1", type, "surge 1", machine, time.time(), data)


@pytest.fixture
def hook(tmp_path):
    return lambda **given: make_hook(parse_settings({"alerts": {"hooks": [given]}}, tmp_path).alerts.hooks[0])


@pytest.fixture
def log():
    """What reaches the root logger, as in the service. `caplog` also sees what never gets there."""
    handler = logging.StreamHandler(io.StringIO())
    logging.root.addHandler(handler)
    yield handler.stream
    logging.root.removeHandler(handler)


def test_the_reference_library_verifies_each_of_two_secrets_and_no_other(hook, inbox, monkeypatch):
    monkeypatch.setenv("KEYS", f"{SECRETS[0]} {SECRETS[1]}")
    hook(kind="webhook", url=inbox.url, secret={"env": "KEYS"}).send(alert())
    (got,) = inbox.got
    for secret in SECRETS[:2]:
        assert standardwebhooks.Webhook(secret).verify(got.body, got.headers)["data"]["machine"] == ODD_NAME
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        standardwebhooks.Webhook(SECRETS[2]).verify(got.body, got.headers)


@pytest.mark.parametrize(
    ("filters", "sent"),
    [
        ({}, ["surge.started", "surge.ended"]),
        ({"types": ["surge.ended"], "machines": ["press"]}, ["surge.ended"]),
        ({"machines": ["saw"]}, []),
    ],
)
def test_filters_choose_what_a_hook_gets(connect, inbox, filters, sent):
    service = connect(hook={"kind": "webhook", "url": inbox.url} | filters)
    for rows in jam():
        post(service, rows)
    while service.couriers[0].deliver_next():
        pass
    assert [got.json["type"] for got in inbox.got] == sent


@pytest.mark.parametrize("kind", ["alertmanager", "apprise"])
def test_every_type_of_alert_can_be_sent(hook, inbox, kind):
    sender = hook(kind=kind, url=inbox.url.replace("http", "json") if kind == "apprise" else inbox.url)
    for type in get_args(AlertType):
        sender.send(alert(type))
    assert len(inbox.got) == len(get_args(AlertType))


def test_apprise_sends_mail_in_which_names_stay_text(hook):
    mails = []

    class MailServer(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 ready\r\n")
            for line in self.rfile:
                if line.lower().startswith(b"data"):
                    self.wfile.write(b"354 go on\r\n")
                    mails.append(b"".join(iter(self.rfile.readline, b".\r\n")))
                self.wfile.write(b"221 bye\r\n" if line.lower().startswith(b"quit") else b"250 ok\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), MailServer) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"mailto://127.0.0.1:{server.server_address[1]}?from=queuewatch@example.org&to=planner@example.org"
        hook(kind="apprise", url=url).send(alert())
    mail = message_from_bytes(mails[0], policy=policy.default)
    assert mail["subject"].startswith("queuewatch: Queue surge at Lis č. 2")
    assert (mail["bcc"], mail.get_content_type()) == (None, "text/plain")
    assert mail.get_content().splitlines()[-1] == "http://127.0.0.1:9731/"


def test_a_name_calls_nobody_in_a_chat(hook, inbox):
    hook(kind="apprise", url=f"json://127.0.0.1:{inbox.port}").send(alert())
    message = inbox.got[0].json["message"]
    assert ("everyone" in message, "@everyone" in message, "<!channel>" in message) == (True, False, False)


@pytest.mark.parametrize(
    ("kind", "scheme"), [("webhook", "http"), ("alertmanager", "http"), ("apprise", "json")]
)
def test_a_failure_gives_a_reason_and_no_part_of_the_address(hook, inbox, log, kind, scheme):
    inbox.status = 401
    for port, reason in ((inbox.port, "answered 401"), (free_port(), "cannot be reached")):
        with pytest.raises(HookError, match=reason) as failure:
            hook(kind=kind, url=f"{scheme}://me:Pa55@127.0.0.1:{port}/Pa55").send(alert())
        assert not any(part in f"{failure.value} {log.getvalue()}" for part in ("Pa55", "127.0.0.1"))


def address_of(kind, inbox):
    return {"kind": kind, "url": inbox.url.replace("http", "json") if kind == "apprise" else inbox.url}


@pytest.mark.parametrize("kind", ["webhook", "alertmanager", "apprise"])
def test_a_plants_own_authority_is_trusted_once_it_is_named_or_installed(
    hook, start_inbox, certificates, monkeypatch, kind
):
    monkeypatch.delenv("REQUESTS_CA_BUNDLE", raising=False)
    monkeypatch.delenv("CURL_CA_BUNDLE", raising=False)
    inbox = start_inbox(certificates.proper)
    with pytest.raises(HookError, match=r"unable to get local issuer.*set ca_file"):
        hook(**address_of(kind, inbox)).send(alert())
    hook(**address_of(kind, inbox), ca_file=certificates.proper.ca).send(alert())
    monkeypatch.setenv("SSL_CERT_FILE", certificates.proper.ca)
    hook(**address_of(kind, inbox)).send(alert())
    assert len(inbox.got) == 2


def test_a_named_authority_need_not_meet_the_letter_of_the_standard(
    hook, start_inbox, certificates, strict_tls, monkeypatch
):
    inbox = start_inbox(certificates.homemade)
    hook(kind="webhook", url=inbox.url, ca_file=certificates.homemade.ca).send(alert())
    monkeypatch.setenv("SSL_CERT_FILE", certificates.homemade.ca)
    with pytest.raises(HookError, match="key usage"):
        hook(kind="webhook", url=inbox.url).send(alert())


@pytest.mark.parametrize("kind", ["webhook", "apprise"])
def test_a_certificate_for_another_name_is_refused_without_the_address(hook, start_inbox, certificates, kind):
    given = address_of(kind, start_inbox(certificates.proper))
    given["url"] = given["url"].replace("127.0.0.1", "localhost")
    with pytest.raises(HookError, match="another name") as failure:
        hook(**given, ca_file=certificates.proper.ca).send(alert())
    assert "localhost" not in str(failure.value)


def test_apprise_waits_for_the_hooks_timeout_and_not_its_own(hook, inbox, monkeypatch):
    monkeypatch.setattr("apprise.URLBase.socket_read_timeout", 0.05)  # in place of 4 s
    inbox.delay_s = 0.3
    hook(kind="apprise", url=f"json://127.0.0.1:{inbox.port}").send(alert())
    inbox.delay_s = 20
    with pytest.raises(HookError, match="did not answer in time"):
        hook(kind="apprise", url=f"json://127.0.0.1:{inbox.port}", timeout="1s").send(alert())


def test_a_command_gets_json_and_its_words_but_no_shell_and_no_secrets(hook, tmp_path, monkeypatch):
    (tmp_path / "note").write_text('#!/bin/sh\ncat > alert; printf %s "$1" > word; env > env\n')
    (tmp_path / "note").chmod(0o755)
    monkeypatch.setenv("MES_URL", "Pa55")
    for name in ("LAMP", "TEMP", "PATHEXT", "COMSPEC"):
        monkeypatch.setenv(name, "7")
    hook(kind="command", command=["./note", "$HOME; *"], pass_env=["LAMP"]).send(alert())
    environment = (tmp_path / "env").read_text().split()
    assert json.loads((tmp_path / "alert").read_text())["data"]["machine"] == ODD_NAME
    assert (tmp_path / "word").read_text() == "$HOME; *"
    assert {"LAMP=7", "TEMP=7", "PATHEXT=7", "COMSPEC=7", "QUEUEWATCH_ALERT_ID=msg_1"} <= set(environment)
    assert "MES_URL=Pa55" not in environment


@pytest.mark.parametrize("process_groups", [True, False], ids=["as on Linux", "as on Windows"])
def test_a_command_that_hangs_is_ended_with_its_children(hook, tmp_path, monkeypatch, process_groups):
    if not process_groups:
        monkeypatch.delattr("os.killpg")
    with pytest.raises(HookError, match="did not end in time"):
        hook(kind="command", command=["sh", "-c", "sleep 90 & echo $! > pid; wait"], timeout="1s").send(
            alert()
        )
    status = Path("/proc", (tmp_path / "pid").read_text().strip(), "status")
    eventually(lambda: not status.exists() or "zombie" in status.read_text(), within_s=20)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"kind": "webhook", "url": "http://127.0.0.1", "secret": {"env": "WORD"}}, "24 to 64 bytes"),
        ({"kind": "webhook", "url": {"env": "WORD"}}, "not an address"),
        ({"kind": "apprise", "url": {"env": "WORD"}}, "Apprise cannot use the url"),
        ({"kind": "alertmanager", "url": "http://127.0.0.1", "labels": {"a b": "c"}}, "not a label name"),
        ({"kind": "alertmanager", "url": "http://127.0.0.1", "repeat": "1h"}, "at most 3m"),
        ({"kind": "webhook", "url": "https://127.0.0.1", "ca_file": "nothing.pem"}, "No such file"),
        ({"kind": "apprise", "url": "jsons://127.0.0.1", "ca_file": "nothing.pem"}, "No such file"),
        ({"kind": "apprise", "url": "mailtos://127.0.0.1?from=a@example.org", "ca_file": "a"}, "for mail"),
        ({"kind": "command", "command": "lamp --on"}, "write a list of words"),
        ({"kind": "command", "command": ["./nothing"]}, "missing, or not executable"),
        ({"url": "http://127.0.0.1"}, "it needs a kind"),
    ],
)
def test_settings_that_cannot_work_are_refused(hook, monkeypatch, log, given, said):
    monkeypatch.setenv("WORD", "Pa55")
    with pytest.raises(InputError, match=said) as refusal:
        hook(**given)
    assert "Pa55" not in f"{refusal.value} {log.getvalue()}"


def test_a_missing_extra_gives_the_command_that_installs_it(hook, monkeypatch):
    monkeypatch.delitem(sys.modules, "daemon.alerts.hooks.apprise", raising=False)
    monkeypatch.setitem(sys.modules, "apprise", None)
    with pytest.raises(InputError, match=r"python\S* -m pip install apprise"):
        hook(kind="apprise", url="json://127.0.0.1")


def test_test_alert_tries_every_hook_and_says_what_happened(queuewatch, inbox, tmp_path):
    (tmp_path / "settings.toml").write_text(f"""alerts.hooks = [
        {{ kind = "webhook", url = {{ env = "NOT_SET" }} }},
        {{ kind = "command", name = "lamp", command = ["false"] }},
        {{ kind = "webhook", url = "{inbox.url}", types = ["finding.new"] }},
        {{ kind = "alertmanager", url = "{inbox.url}/api/v2/alerts/" }},
    ]""")
    ran = queuewatch("test-alert", "--config", tmp_path / "settings.toml")
    assert ran.out.splitlines() == [
        "webhook: failed: the environment variable NOT_SET should hold a secret, and is empty or not set",
        "lamp: failed: the command ended with status 1",
        "webhook-2: delivered",
        "alertmanager: delivered",
    ]
    assert (ran.status, sorted(got.path for got in inbox.got)) == (1, ["/", "/api/v2/alerts"])
    assert not (tmp_path / "data").exists()
