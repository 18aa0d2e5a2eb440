"""Running the service behind its port, until it is told to stop."""

import asyncio
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import uvicorn

from daemon.server.app import make_app
from daemon.service.core import Service
from daemon.settings import Settings
from rulemine.compiled import start_compiler
from simulator.errors import InputError

_GRACE_S = 20  # for requests under way at a stop; well within the time that systemd allows
_SWITCH_S = 0.0002  # a scrape waits for its turn after every query, so long turns of other threads add up


def listen(host: str, port: int) -> socket.socket:
    """Return a socket that listens at this address, or raise `InputError`."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port} ({error.strerror}); change server.listen") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an ACK
    return listener


@contextmanager
def serving(
    settings: Settings, listener: socket.socket | None = None, now: Callable[[], float] = time.time
) -> Iterator[Service]:
    """Run the whole service in the background. Requests that are under way at the end are finished."""
    sys.setswitchinterval(_SWITCH_S)
    start_compiler()  # now, and not in the middle of some request
    with closing(Service(settings, now)) as service:
        app = make_app(service)
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=_GRACE_S,
        )
        server = uvicorn.Server(config)
        with listener or listen(settings.server.host, settings.server.port) as bound, service.running():
            thread = threading.Thread(target=_run, args=(server, bound, service), name="http")
            thread.start()
            try:
                while thread.is_alive() and not server.started:
                    time.sleep(0.01)
                yield service
            finally:
                service.stopping.set()
                server.should_exit = True
                thread.join()


def stop_on_signal() -> list[int]:
    """Catch SIGTERM and SIGINT from now on, and return the list to which each is added."""
    received: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, _: received.append(number))
    return received


def _run(server: uvicorn.Server, listener: socket.socket, service: Service) -> None:
    """Serve requests on a selector loop.

    On Windows uvicorn picks the Proactor loop, which closes the listener if a client resets too early.
    """
    try:
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(server.serve([listener]))
    finally:
        service.stopping.set()
