"""A local program that reads the alert as JSON from its standard input. No shell is involved."""

import os
import shutil
import signal
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen
from threading import Thread

from daemon.alerts.hook import HookError
from daemon.settings.hooks import CommandSettings
from daemon.store.outbox import Alert
from simulator.errors import InputError

_HARMLESS = ("PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR")
_OF_WINDOWS = (  # without these, its programs find no interpreter, no modules or no place for their files
    *("COMSPEC", "PATHEXT", "PSMODULEPATH", "SYSTEMDRIVE", "SYSTEMROOT", "WINDIR", "TEMP", "TMP"),
    *("USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"),
)


class Command:
    """The hook that runs a program.

    The service's secrets stay out of its environment, and its output stays out of the log.
    """

    def __init__(self, settings: CommandSettings) -> None:
        name, *arguments = settings.command
        program = shutil.which(settings.folder / name) or shutil.which(name)
        if program is None:
            raise InputError(f"{settings.title} cannot run {name}: it is missing, or not executable")
        self._words = [program, *arguments]
        self._settings = settings
        passed = (*_HARMLESS, *_OF_WINDOWS, *settings.pass_env)
        self._environment = {key: os.environ[key] for key in passed if key in os.environ}

    def send(self, alert: Alert) -> None:
        """Run the program with the alert as JSON on its standard input."""
        process = self._start(alert)
        # On Windows, the timeout of communicate does not cover writing to a program that does not read.
        talk = Thread(target=process.communicate, args=(alert.body() + b"\n",), daemon=True)
        talk.start()
        talk.join(self._settings.timeout)
        if talk.is_alive():
            _kill_with_children(process)
            raise HookError("the command did not end in time")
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
    else:
        import psutil  # Windows has no groups to kill, and only there is this installed

        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
    process.kill()
    process.wait()
