"""From a hook's settings to the hook."""

from daemon.alerts.alert import Hook
from daemon.alerts.hooks.webhook import Webhook
from daemon.settings.hooks import AnyHook


def make_hook(settings: AnyHook) -> Hook:
    """Raises `InputError` if a secret or a library that it needs is missing."""
    return Webhook(settings)
