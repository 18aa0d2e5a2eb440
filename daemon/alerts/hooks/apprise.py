"""A message for people, by mail, Teams, Slack or any other service that Apprise knows."""

import logging
import re

from apprise import Apprise, AppriseResult, AppriseResultStatus, NotifyFormat, NotifyType

from daemon.alerts.hook import HookError
from daemon.settings.hooks import AppriseSettings
from daemon.settings.values import revealed
from daemon.store.outbox import Alert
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
    """One service a hook, as trying several again would repeat the alert to those that have it."""

    def __init__(self, settings: AppriseSettings) -> None:
        logging.getLogger("apprise").propagate = False  # its warnings quote addresses, which hold keys
        service = Apprise.instantiate(revealed(settings.url))
        if service is None:
            raise InputError(
                f"Apprise cannot use the url of {settings.title}; "
                "it takes one like mailtos://USER:PASSWORD@example.org?to=planner@example.org"
            )
        self._apprise, self._timeout_s = Apprise(service), settings.timeout

    def send(self, alert: Alert) -> None:
        title, mood = _TITLES[alert.type]
        result = self._apprise.notify(
            title=_as_text(f"queuewatch: {title}" + (f" at {alert.machine}" if alert.machine else "")),
            body=f"{_as_text(alert.data['summary'])}\n{alert.data['url']}",
            notify_type=mood,
            body_format=NotifyFormat.TEXT,
            timeout=self._timeout_s,
        )
        if not result:
            raise HookError(_reason(result))


def _as_text(text: str) -> str:
    """Keep a name from the log from calling `@everyone` or `<!channel>`, or from starting a mail header."""
    return re.sub(r"(@|<(?=[!@#]|\w+:))", "\\1\N{ZERO WIDTH SPACE}", " ".join(text.split()))


def _reason(result: AppriseResult) -> str:
    """Take from Apprise's log only what cannot be a secret."""
    said = " ".join(entry.message for entry in result.logs())
    if result.status == AppriseResultStatus.TIMEOUT:
        return "the service did not answer in time"
    if status := re.search(r"\berror=(\d{3})\b", said):
        return f"the service answered {status[1]}"
    return "the service cannot be reached, or refused the login or the message"
