"""From a hook's settings to the hook."""

from daemon.alerts.hook import Hook
from daemon.alerts.hooks.alertmanager import Alertmanager
from daemon.alerts.hooks.command import Command
from daemon.alerts.hooks.webhook import Webhook
from daemon.extras import needing
from daemon.settings.hooks import AnyHook


def make_hook(settings: AnyHook) -> Hook:
    """Return the hook that the settings describe.

    Raises `InputError` if a secret or a library that it needs is missing.
    """
    match settings.kind:
        case "webhook":
            return Webhook(settings)
        case "alertmanager":
            return Alertmanager(settings)
        case "command":
            return Command(settings)
        case "apprise":
            with needing("apprise", settings.title):
                from daemon.alerts.hooks.apprise import AppriseHook
            return AppriseHook(settings)
