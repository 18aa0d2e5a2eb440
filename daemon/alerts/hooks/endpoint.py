"""Posting JSON to an address that may hold a key, and so appears in no message."""

import ssl
from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import urlsplit

import httpx

from daemon.alerts.hook import HookError
from daemon.settings.hooks import HttpHookSettings
from daemon.settings.values import http_address, is_loopback, revealed
from simulator.errors import InputError


class Endpoint:
    def __init__(self, settings: HttpHookSettings, path: str = "") -> None:
        """`path` is added to the address, unless that ends with it already."""
        try:
            parts = urlsplit(http_address(revealed(settings.url)))
        except ValueError as error:
            raise InputError(f"the url of {settings.title}: {error}") from None
        if path:
            parts = parts._replace(path=parts.path.rstrip("/").removesuffix(path) + path)
        self._url = parts.geturl()
        self._client = httpx.Client(
            timeout=settings.timeout,
            trust_env=not is_loopback(parts.hostname or ""),  # a proxy has another loopback
            verify=ssl.create_default_context(),  # the system's authorities include the factory's own
        )

    def post(self, body: bytes, headers: Mapping[str, str] | None = None) -> None:
        """Only 2xx is success, and no redirect is followed."""
        headers = {"content-type": "application/json", **(headers or {})}
        try:  # streamed, so that an endless answer is never read
            with self._client.stream("POST", self._url, content=body, headers=headers) as answer:
                status = answer.status_code
        except httpx.TimeoutException:
            raise HookError("the receiver did not answer in time") from None
        except httpx.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise HookError("the receiver's certificate is not trusted by this computer") from None
            raise HookError(f"the receiver cannot be reached ({type(error).__name__})") from None
        if not answer.is_success:
            raise HookError(f"the receiver answered {status}", permanent=status == HTTPStatus.GONE)
