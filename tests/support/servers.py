"""The factory's other systems, really running on loopback, as fixtures."""

import getpass
import json
import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx
import psycopg
import pymysql
import pytest

CONFIG = Path(__file__).parents[2] / "config"
PASSWORD = "s3cret-Pa55"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(check, within_s=60):
    """Return the first true result. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + within_s
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return result


class Server:
    """A process that can be stopped, and started again on the same port and folder."""

    def __init__(self, words, port, log, ready_path=None, stop_with=signal.SIGTERM, **popen):
        self.port, self.url, self.log = port, f"http://127.0.0.1:{port}", log
        self._words, self._ready_path, self._stop_with, self._popen = words, ready_path, stop_with, popen
        self.process = None

    def start(self):
        if self.process is None or self.process.poll() is not None:
            with self.log.open("ab") as log:
                self.process = subprocess.Popen(self._words, stdout=log, stderr=log, **self._popen)
            eventually(self._is_up)
        return self

    def stop(self, how=None):
        self.process.send_signal(how or self._stop_with)
        return self.process.wait(60)

    def get(self, path, **query):
        return httpx.get(self.url + path, params=query, trust_env=False, verify=False, timeout=30)

    def probe(self):
        socket.create_connection(("127.0.0.1", self.port)).close()
        if self._ready_path:
            self.get(self._ready_path).raise_for_status()

    def _is_up(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(OSError, httpx.HTTPError, psycopg.OperationalError, pymysql.OperationalError):
            self.probe()
            return True


@contextmanager
def running(server):
    try:
        yield server.start()
    finally:
        if server.process:
            server.process.kill()
            server.process.wait()


class Postgres(Server):
    @property
    def address(self):
        return f"postgresql://mes_owner:{PASSWORD}@127.0.0.1:{self.port}/postgres"

    def connect(self, **options):
        return psycopg.connect(self.address, **options)

    def probe(self):
        self.connect().close()

    def run(self, statement, rows=None):
        with self.connect(autocommit=True) as connection, connection.cursor() as cursor:
            cursor.execute(statement) if rows is None else cursor.executemany(statement, rows)
            return cursor.fetchall() if cursor.description else None


@pytest.fixture(scope="session")
def postgres_cluster(program):
    folders = os.pathsep.join([*map(str, Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"]])
    initdb = Path(program("initdb", folders))
    # It refuses to run as root, and no other user may enter pytest's own folders.
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        user = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {}
        shutil.chown(folder, user.get("user", os.geteuid()))
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        login = ["-U", "mes_owner", "-A", "md5", f"--pwfile={folder / 'password'}"]
        plain = ["--no-sync", "--no-locale", "-E", "UTF8"]
        subprocess.run([initdb, folder / "data", *login, *plain], check=True, capture_output=True, **user)
        words = [initdb.with_name("postgres"), "-D", folder / "data", "-F", "-k", "", "-h", "127.0.0.1"]
        server = Postgres([*words, "-p", str(port)], port, folder / "log", stop_with=signal.SIGINT, **user)
        yield server.start()
        server.stop()


@pytest.fixture
def postgres(postgres_cluster, monkeypatch):
    """An empty database, whose address is in the variable MES_URL."""
    postgres_cluster.start().run("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    monkeypatch.setenv("MES_URL", postgres_cluster.address)
    return postgres_cluster


class MariaDb(Server):
    def connect(self, **options):
        return pymysql.connect(host="127.0.0.1", port=self.port, user="mes_owner", autocommit=True, **options)

    def probe(self):
        self.connect().close()

    def run(self, *statements):
        with self.connect() as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return cursor.fetchall() if cursor.description else None


@pytest.fixture(scope="session")
def mariadb_server(program, tmp_path_factory):
    """Its own zone is Prague's. It has no accounts, and so lets any name in."""
    folder, port = tmp_path_factory.mktemp("mariadb"), free_port()
    words = [
        program("mariadbd", f"{os.environ['PATH']}{os.pathsep}/usr/sbin"),
        "--no-defaults",
        f"--user={getpass.getuser()}",
        f"--datadir={folder}",
        "--socket=socket",
        "--bind-address=127.0.0.1",
        f"--port={port}",
        "--skip-grant-tables",
        "--innodb-log-file-size=8M",
    ]
    with running(MariaDb(words, port, folder / "log", env={"TZ": "Europe/Prague"})) as server:
        yield server


@pytest.fixture
def mariadb(mariadb_server, monkeypatch):
    """An empty database named mes, whose address is in the variable MES_URL."""
    mariadb_server.run("DROP DATABASE IF EXISTS mes", "CREATE DATABASE mes", "SET GLOBAL time_zone = SYSTEM")
    monkeypatch.setenv("MES_URL", f"mysql://mes_owner@127.0.0.1:{mariadb_server.port}/mes")
    return mariadb_server


@pytest.fixture
def start_server():
    """Starts servers that end with the test."""
    with ExitStack() as stack:
        yield lambda server: stack.enter_context(running(server))


@pytest.fixture
def mosquitto(program, start_server, tmp_path):
    """Starts a broker that keeps its sessions over a restart."""

    def start(*lines):
        port, settings = free_port(), tmp_path / "mosquitto.conf"
        usual = [f"user {getpass.getuser()}", "persistence true", f"persistence_location {tmp_path}/"]
        own = lines or ["allow_anonymous true"]
        settings.write_text("\n".join([*usual, f"listener {port} 127.0.0.1", *own, ""]))
        broker = program("mosquitto", f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
        return start_server(Server([broker, "-c", settings], port, tmp_path / "mosquitto.log"))

    return start


@pytest.fixture(scope="session")
def certificates(program, tmp_path_factory):
    """Two authorities of a plant's own, each with a server's certificate for 127.0.0.1.

    `homemade` is made as mosquitto-tls(7) says, with no key usage, which Python refuses from 3.13 on.
    """
    openssl, made = program("openssl"), {}
    for name, usage in (("homemade", []), ("proper", ["-addext", "keyUsage=critical,keyCertSign"])):
        folder = tmp_path_factory.mktemp(name)
        request = [openssl, "req", "-x509", "-newkey", "ed25519", "-nodes"]
        authority = ["-subj", f"/CN={name}", "-keyout", "ca.key", "-out", "ca.pem", *usage]
        server = ["-subj", "/CN=server", "-keyout", "key.pem", "-out", "server.pem"]
        server += ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1"]
        server += ["-addext", "basicConstraints=CA:FALSE"]
        for words in (authority, server):
            subprocess.run([*request, *words], cwd=folder, check=True, capture_output=True)
        made[name] = SimpleNamespace(
            **{part: str(folder / f"{part}.pem") for part in ("ca", "key", "server")}
        )
    return SimpleNamespace(**made)


@pytest.fixture
def strict_tls(monkeypatch):
    """Has every Python check certificates as 3.13 does."""
    usual = ssl.create_default_context

    def strict(*arguments, **options):
        context = usual(*arguments, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)


@pytest.fixture
def start_inbox():
    """Starts an HTTP receiver. It keeps each request in `got`, and after `delay_s` answers with `status`."""
    with ExitStack() as stack:
        yield lambda certificate=None: stack.enter_context(_receiving(certificate))


@pytest.fixture
def inbox(start_inbox):
    return start_inbox()


@contextmanager
def _receiving(certificate):
    box = SimpleNamespace(got=[], status=200, headers={}, delay_s=0)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            headers = {name.lower(): value for name, value in self.headers.items()}
            box.got.append(SimpleNamespace(path=self.path, headers=headers, body=body, json=json.loads(body)))
            time.sleep(box.delay_s)
            self.send_response(box.status)
            for name, value in box.headers.items():
                self.send_header(name, value)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate.server, certificate.key)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        box.port = server.server_port
        box.url = f"{'https' if certificate else 'http'}://127.0.0.1:{box.port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield box
        server.shutdown()


@pytest.fixture
def alertmanager(program, start_server, inbox, tmp_path):
    """It tells the inbox at once of each alert that fires or resolves."""
    route = {"receiver": "inbox", "group_by": ["..."], "group_wait": "0s", "group_interval": "200ms"}
    receiver = {"name": "inbox", "webhook_configs": [{"url": f"{inbox.url}/alertmanager"}]}
    (tmp_path / "alertmanager.yml").write_text(json.dumps({"route": route, "receivers": [receiver]}))
    port = free_port()
    words = [
        program("prometheus-alertmanager"),
        f"--config.file={tmp_path / 'alertmanager.yml'}",
        f"--storage.path={tmp_path / 'alertmanager'}",
        f"--web.listen-address=127.0.0.1:{port}",
        "--cluster.listen-address=",
    ]
    return start_server(Server(words, port, tmp_path / "alertmanager.log", "/-/ready"))


@pytest.fixture
def prometheus(program, start_server, alertmanager, tmp_path):
    """Starts Prometheus with the shipped files, changed only in their ports and in how long they wait."""

    def start(service_port):
        settings = (CONFIG / "prometheus/prometheus.yml").read_text().replace("15s", "250ms")
        settings = settings.replace(":9093", f":{alertmanager.port}").replace(":9731", f":{service_port}")
        (tmp_path / "prometheus.yml").write_text(settings)
        rules = (CONFIG / "prometheus/rules.yml").read_text()
        (tmp_path / "rules.yml").write_text(re.sub(r"for: \d+s", "for: 0s", rules))
        port = free_port()
        words = [
            program("prometheus"),
            f"--config.file={tmp_path / 'prometheus.yml'}",
            f"--storage.tsdb.path={tmp_path / 'prometheus'}",
            f"--web.listen-address=127.0.0.1:{port}",
        ]
        return start_server(Server(words, port, tmp_path / "prometheus.log", "/-/ready"))

    return start
