"""A POST of the alert as JSON, by the Standard Webhooks specification."""

import time
from http import HTTPStatus
from urllib.parse import urlsplit

import httpx

from daemon.alerts.alert import Alert, HookError
from daemon.settings.hooks import WebhookSettings
from daemon.settings.values import http_address, is_loopback, revealed
from simulator.errors import InputError


class Webhook:
    def __init__(self, settings: WebhookSettings) -> None:
        try:
            self._url = http_address(revealed(settings.url))
        except ValueError as error:
            raise InputError(f"the url of the hook {settings.name or settings.kind}: {error}") from None
        by_proxy = not is_loopback(urlsplit(self._url).hostname or "")
        self._client = httpx.Client(timeout=settings.timeout, trust_env=by_proxy)

    def send(self, alert: Alert) -> None:
        headers = {
            "content-type": "application/json",
            "webhook-id": alert.id,
            "webhook-timestamp": str(int(time.time())),
        }
        try:  # streamed, so that an endless answer is never read
            with self._client.stream("POST", self._url, content=alert.body(), headers=headers) as answer:
                status = answer.status_code
        except httpx.TimeoutException:
            raise HookError("the receiver did not answer in time") from None
        except httpx.HTTPError as error:
            raise HookError(f"the receiver cannot be reached ({type(error).__name__})") from None
        if not answer.is_success:
            raise HookError(f"the receiver answered {status}", permanent=status == HTTPStatus.GONE)
