"""A POST of the alert as JSON, by the Standard Webhooks specification."""

import hmac
import time
from base64 import b64decode, b64encode

from daemon.alerts.hooks.endpoint import Endpoint
from daemon.settings.hooks import WebhookSettings
from daemon.store.outbox import Alert
from simulator.errors import InputError

_KEY_BYTES = range(24, 65)


class Webhook:
    """The hook that posts each alert as JSON."""

    def __init__(self, settings: WebhookSettings) -> None:
        self._endpoint = Endpoint(settings)
        secrets = settings.secret.reveal().split() if settings.secret else []  # two while one is replaced
        self._keys = [_key(secret, settings.title) for secret in secrets]

    def send(self, alert: Alert) -> None:
        """Post the alert, signed with each secret that is set."""
        body = alert.body()
        timestamp = str(int(time.time()))
        headers = {"webhook-id": alert.id, "webhook-timestamp": timestamp}
        if self._keys:
            signed = f"{alert.id}.{timestamp}.".encode() + body
            digests = (b64encode(hmac.digest(key, signed, "sha256")).decode() for key in self._keys)
            headers["webhook-signature"] = " ".join(f"v1,{digest}" for digest in digests)
        self._endpoint.post(body, headers)


def _key(secret: str, hook: str) -> bytes:
    text = secret.removeprefix("whsec_").rstrip("=")
    try:
        key = b64decode(text + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        key = b""
    if len(key) not in _KEY_BYTES:
        raise InputError(
            f"the secret of {hook} is not whsec_ and 24 to 64 bytes in base64; "
            "`echo whsec_$(openssl rand -base64 32)` makes one"
        )
    return key
