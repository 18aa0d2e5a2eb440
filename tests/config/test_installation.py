import re
import shlex
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from servers import CONFIG, Server, free_port

from daemon.service.systemd import Supervisor
from daemon.settings import load_settings, parse_settings

EXAMPLE = (CONFIG / "queuewatch.toml").read_text()
UNIT = (CONFIG / "systemd/queuewatch.service").read_text()
HERE = UNIT.replace("/opt/queuewatch/bin", str(Path(sys.executable).parent))


def directive(name, unit=UNIT):
    return re.search(rf"^{name}=(.*)", unit, re.M)[1]


@pytest.fixture
def systemd(monkeypatch, tmp_path_factory):
    """The socket on which systemd would listen."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.bind(str(tmp_path_factory.mktemp("run") / "notify"))
        channel.settimeout(60)
        monkeypatch.setenv("NOTIFY_SOCKET", channel.getsockname())
        yield channel


def test_the_example_settings_load_and_keep_their_data_where_the_unit_allows():
    assert load_settings(CONFIG / "queuewatch.toml").data_dir == Path("/var/lib", directive("StateDirectory"))


def test_they_load_with_every_example_in_use():
    document = tomllib.loads(re.sub(r"^# (?=\w+ = |\[\[)", "", EXAMPLE, flags=re.M))
    settings = parse_settings(document, CONFIG)
    assert {one.kind for one in settings.sources} == {"folder", "sql", "mqtt"}
    assert {one.kind for one in settings.alerts.hooks} == {"webhook", "alertmanager", "apprise", "command"}


def test_the_unit_is_valid_and_hardened(program, tmp_path):
    (unit := tmp_path / "queuewatch.service").write_text(HERE)
    for words in (["verify", "--recursive-errors=no"], ["security", "--offline=yes", "--threshold=20"]):
        ran = subprocess.run([program("systemd-analyze"), *words, unit], capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr


def test_the_units_command_reports_ready_alive_and_stopping(systemd, start_server, tmp_path):
    port = free_port()
    settings = EXAMPLE.replace("/var/lib", str(tmp_path)).replace(":9731", f":{port}")
    (tmp_path / "queuewatch.toml").write_text(settings)
    words = shlex.split(directive("ExecStart", HERE).replace("/etc/queuewatch", str(tmp_path)))
    name, _, value = directive("Environment").replace("%C", str(tmp_path / "cache")).partition("=")
    environment = {name: value, "NOTIFY_SOCKET": systemd.getsockname(), "WATCHDOG_USEC": "120000000"}
    service = start_server(Server(words, port, tmp_path / "log", env=environment, cwd="/"))
    assert systemd.recv(99) == b"READY=1"
    assert service.get("/-/ready").is_success
    assert systemd.recv(99) == b"WATCHDOG=1"
    assert (service.stop(), systemd.recv(99)) == (0, b"STOPPING=1")
    assert (tmp_path / "cache" / directive("CacheDirectory")).is_dir()  # numba makes it


def test_a_socket_may_have_an_abstract_name(monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.bind("")  # Linux picks the name
        monkeypatch.setenv("NOTIFY_SOCKET", "@" + channel.getsockname()[1:].decode())
        Supervisor().ready()
        assert channel.recv(99, socket.MSG_DONTWAIT) == b"READY=1"
