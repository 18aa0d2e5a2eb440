"""Alertmanager's API v2. It forgets what it is not told again, so alerts that stand are repeated."""

import json
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from daemon.alerts.hooks.endpoint import Endpoint
from daemon.settings.hooks import AlertmanagerSettings
from daemon.store.outbox import Alert

_VALID_FOR_S = 15 * 60  # unless repeated; long enough to outlast a restart of the service
_REPEAT_RESOLVED_S = 5 * 60  # so that one which was restarting also hears of the end
_NAMES = {
    "surge.started": ("QueuewatchSurge", "warning"),
    "surge.ended": ("QueuewatchSurge", "warning"),  # the same labels, so that it resolves the start
    "surge.forecast": ("QueuewatchSurgeForecast", "info"),
    "batch.flagged": ("QueuewatchBatchFlagged", "info"),
    "order.late": ("QueuewatchOrderLate", "warning"),
    "finding.new": ("QueuewatchNewFinding", "info"),
    "source.silent": ("QueuewatchSourceSilent", "warning"),
    "test": ("QueuewatchTest", "warning"),
}


class Alertmanager:
    """The hook that posts alerts to Prometheus's Alertmanager."""

    def __init__(self, settings: AlertmanagerSettings) -> None:
        self.repeat_s = settings.repeat
        self._endpoint = Endpoint(settings, "/api/v2/alerts")
        self._labels = settings.labels
        self._told: dict[str, tuple[Alert, float | None]] = {}  # by subject: the alert, and when it ended

    def send(self, alert: Alert) -> None:
        """Post the alert. The end of a surge resolves its start."""
        now = time.time()
        ended = now if alert.type == "surge.ended" else None
        self._post([(alert, ended)], now)
        self._told[alert.subject] = alert, ended

    def repeat(self, standing: Sequence[Alert]) -> None:
        """Post again the alerts that still hold, and resolve those that no longer do."""
        now = time.time()
        self._told = {
            subject: (alert, ended or now)
            for subject, (alert, ended) in self._told.items()
            if now - (ended or now) < _REPEAT_RESOLVED_S
        } | {alert.subject: (alert, None) for alert in standing}
        if self._told:
            self._post(list(self._told.values()), now)

    def _post(self, alerts: Sequence[tuple[Alert, float | None]], now: float) -> None:
        documents = [self._document(alert, ended or now + _VALID_FOR_S) for alert, ended in alerts]
        self._endpoint.post(json.dumps(documents).encode())

    def _document(self, alert: Alert, ends: float) -> dict[str, Any]:
        """Return an alert as the API takes it.

        Labels are an alert's identity, so what may be corrected, like a cause, is an annotation.
        """
        name, severity = _NAMES[alert.type]
        own = {"alertname": name, "subject": alert.subject, "machine": alert.machine}
        told = {key: alert.data.get(key) for key in ("summary", "cause", "batch")}
        return {
            "labels": {"severity": severity, **self._labels, **_filled(own)},
            "annotations": _filled(told),
            "startsAt": _rfc3339(min(alert.at, ends)),
            "endsAt": _rfc3339(ends),
            "generatorURL": alert.data["url"],
        }


def _filled(texts: dict[str, Any]) -> dict[str, str]:
    return {key: str(text) for key, text in texts.items() if text}


def _rfc3339(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds")
