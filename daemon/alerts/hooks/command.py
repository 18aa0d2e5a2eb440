"""A local program that reads the alert as JSON from its standard input. No shell is involved."""

import os
import shutil
import signal
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired

from daemon.alerts.hook import HookError
from daemon.settings.hooks import CommandSettings
from daemon.store.outbox import Alert
from simulator.errors import InputError

_HARMLESS = ("PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", "SYSTEMROOT")


class Command:
    """The service's secrets stay out of its environment, and its output stays out of the log."""

    def __init__(self, settings: CommandSettings) -> None:
        name, *arguments = settings.command
        program = shutil.which(settings.folder / name) or shutil.which(name)
        if program is None:
            raise InputError(f"{settings.title} cannot run {name}: it is missing, or not executable")
        self._words, self._settings = [program, *arguments], settings
        self._environment = {
            key: os.environ[key] for key in (*_HARMLESS, *settings.pass_env) if key in os.environ
        }

    def send(self, alert: Alert) -> None:
        with self._start(alert) as process:
            try:
                process.communicate(alert.body() + b"\n", self._settings.timeout)
            except TimeoutExpired:
                _kill_with_children(process)
                raise HookError("the command did not end in time") from None
        if process.returncode:
            raise HookError(f"the command ended with status {process.returncode}")

    def _start(self, alert: Alert) -> Popen[bytes]:
        try:
            return Popen(
                self._words,
                stdin=PIPE,
                stdout=DEVNULL,
                stderr=DEVNULL,
                cwd=self._settings.folder,
                env=self._environment | {"QUEUEWATCH_ALERT_ID": alert.id},
                start_new_session=True,
            )
        except OSError as error:
            raise HookError(f"the command cannot be started: {error.strerror}") from None


def _kill_with_children(process: Popen[bytes]) -> None:
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
