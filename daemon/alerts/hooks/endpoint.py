"""Posting JSON to an address that may hold a key, and so appears in no message."""

import time
from collections.abc import Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from urllib.parse import urlsplit

import httpx

from daemon.alerts.hook import BUSY_STATUSES, HookError
from daemon.settings.hooks import HttpHookSettings
from daemon.settings.values import http_address, is_loopback, revealed
from daemon.tls import client_context, refusal
from simulator.errors import InputError


class Endpoint:
    """An HTTP address that a hook posts to."""

    def __init__(self, settings: HttpHookSettings, path: str = "") -> None:
        """`path` is added to the address, unless that ends with it already."""
        try:
            parts = urlsplit(http_address(revealed(settings.url)))
        except ValueError as error:
            raise InputError(f"the url of {settings.title}: {error}") from None
        if path:
            parts = parts._replace(path=parts.path.rstrip("/").removesuffix(path) + path)
        self._url = parts.geturl()
        self._ca_file = settings.ca_file
        self._client = httpx.Client(
            timeout=settings.timeout,
            trust_env=not is_loopback(parts.hostname or ""),  # a proxy has another loopback
            verify=client_context(settings.ca_file, settings.title),
        )

    def post(self, body: bytes, headers: Mapping[str, str] | None = None) -> None:
        """Post a body, or raise `HookError`. Only 2xx is success, and no redirect is followed."""
        headers = {"content-type": "application/json", **(headers or {})}
        try:  # streamed, so that an endless answer is never read
            with self._client.stream("POST", self._url, content=body, headers=headers) as answer:
                status = answer.status_code
        except httpx.TimeoutException:
            raise HookError("the receiver did not answer in time", busy=True) from None
        except httpx.HTTPError as error:
            if refused := refusal(str(error), self._ca_file):
                raise HookError(f"the receiver's {refused}", busy=True) from None
            raise HookError(f"the receiver cannot be reached ({type(error).__name__})", busy=True) from None
        if not answer.is_success:
            raise HookError(
                f"the receiver answered {status}",
                permanent=status == HTTPStatus.GONE,
                busy=status in BUSY_STATUSES,
                retry_after_s=_retry_after_s(answer.headers.get("retry-after", "")),
            )


def _retry_after_s(header: str) -> float:
    """Read a Retry-After, which is a number of seconds or a date. Anything else asks for no pause."""
    if header.isdecimal():
        return float(header)
    try:
        date = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return 0
    return max(date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time(), 0)
