"""A message for people, by mail, Teams, Slack or any other service that Apprise knows."""

import logging
import os
import re
import ssl
from pathlib import Path

from apprise import (
    Apprise,
    AppriseAsset,
    AppriseResult,
    AppriseResultStatus,
    NotifyBase,
    NotifyFormat,
    NotifyType,
)

from daemon.alerts.hook import BUSY_STATUSES, HookError
from daemon.settings.hooks import AppriseSettings
from daemon.settings.values import revealed
from daemon.store.outbox import Alert
from daemon.tls import client_context, refusal
from simulator.errors import InputError

_TITLES = {
    "surge.started": ("Queue surge", NotifyType.WARNING),
    "surge.ended": ("Surge over", NotifyType.SUCCESS),
    "order.late": ("Order likely to be late", NotifyType.WARNING),
    "surge.forecast": ("Surge expected", NotifyType.WARNING),
    "batch.flagged": ("Batch flagged", NotifyType.WARNING),
    "finding.new": ("New finding", NotifyType.INFO),
    "source.silent": ("Source silent", NotifyType.FAILURE),
    "test": ("Test", NotifyType.INFO),
}


class AppriseHook:
    """The hook that sends a message through Apprise.

    One service a hook, as trying several again would repeat the alert to those that have it.
    """

    def __init__(self, settings: AppriseSettings) -> None:
        its_log = logging.getLogger("apprise")
        its_log.propagate = False  # it quotes addresses, which hold keys
        its_log.setLevel(logging.DEBUG)  # only there does it say why a connection failed
        url = revealed(settings.url)
        service = Apprise.instantiate(url, AppriseAsset(service_timeout=settings.timeout))
        if service is None:
            raise InputError(
                f"Apprise cannot use the url of {settings.title}; "
                "it takes one like mailtos://USER:PASSWORD@example.org?to=planner@example.org"
            )
        if not re.search(r"[?&]cto=", url):
            service.socket_connect_timeout = settings.timeout
        if not re.search(r"[?&]rto=", url):
            service.socket_read_timeout = settings.timeout
        if service.verify_certificate:
            service.verify_certificate = _authorities(settings, service)  # type: ignore[assignment]
        self._apprise = Apprise(service)
        self._settings = settings

    def send(self, alert: Alert) -> None:
        """Send the alert's summary and the link to its page."""
        title, mood = _TITLES[alert.type]
        result = self._apprise.notify(
            title=_as_text(f"queuewatch: {title}" + (f" at {alert.machine}" if alert.machine else "")),
            body=f"{_as_text(alert.data['summary'])}\n{alert.data['url']}",
            notify_type=mood,
            body_format=NotifyFormat.TEXT,
            timeout=self._settings.timeout,
            log_level=logging.DEBUG,
        )
        if not result:
            raise _failure(result, self._settings.ca_file)


def _as_text(text: str) -> str:
    """Keep a name from the log from calling `@everyone` or `<!channel>`, or from starting a mail header."""
    return re.sub(r"(@|<(?=[!@#]|\w+:))", "\\1\N{ZERO WIDTH SPACE}", " ".join(text.split()))


def _authorities(settings: AppriseSettings, service: NotifyBase) -> str | bool:
    """Return what Apprise hands to requests as `verify`. By itself that trusts only public authorities."""
    if settings.ca_file:
        if service.secure_protocol == "mailtos":
            raise InputError(
                f"{settings.title}: Apprise takes no ca_file for mail; "
                "add the authority to this computer's, or name its file in the variable SSL_CERT_FILE"
            )
        client_context(settings.ca_file, settings.title)  # refuses a file that is of no use
        return str(settings.ca_file)
    if os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE"):
        return True  # requests then takes that file
    system = ssl.get_default_verify_paths()
    return system.cafile or system.capath or True


def _failure(result: AppriseResult, ca_file: Path | None) -> HookError:
    """Take from Apprise's log only what cannot be a secret."""
    warned = " ".join(entry.message for entry in result.logs() if entry.level != "DEBUG")
    details = " ".join(entry.message for entry in result.logs() if "Exception" in entry.message)
    if status := re.search(r"\berror=(\d{3})\b", warned):
        return HookError(f"the service answered {status[1]}", busy=int(status[1]) in BUSY_STATUSES)
    if refused := refusal(details, ca_file):
        return HookError(f"the service's {refused}", busy=True)
    if result.status == AppriseResultStatus.TIMEOUT or "timed out" in details:
        return HookError("the service did not answer in time", busy=True)
    return HookError("the service cannot be reached, or refused the login or the message", busy=True)
