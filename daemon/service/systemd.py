"""Telling systemd that the service is ready, and that it is still getting on, as in sd_notify(3)."""

import logging
import os
import socket
import time

log = logging.getLogger(__name__)


class Supervisor:
    """Reports to systemd. It does nothing unless that started the service with `Type=notify`."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._every_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 / 4
        self._due = 0.0

    def ready(self) -> None:
        """Say that the service takes requests."""
        self._say(b"READY=1")

    def alive(self) -> None:
        """Feed the watchdog. Call it often: once the calls cease, systemd restarts the service."""
        if self._every_s and time.monotonic() >= self._due:
            self._due = time.monotonic() + self._every_s
            self._say(b"WATCHDOG=1")

    def stopping(self) -> None:
        """Say that the service is shutting down."""
        self._say(b"STOPPING=1")

    def _say(self, message: bytes) -> None:
        if not self._address:
            return
        try:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.settimeout(1)
                channel.sendto(message, self._address)
        except OSError as error:
            log.warning("cannot notify systemd: %s", error)
