"""A test alert. It goes past the store and the outbox, so it can be sent while the service runs."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from uuid import uuid4

from daemon.alerts.hook import attempt
from daemon.alerts.hooks.kinds import make_hook
from daemon.settings import Settings
from daemon.settings.hooks import AnyHook
from daemon.store.outbox import Alert
from simulator.errors import InputError


def try_all(settings: Settings) -> dict[str, str | None]:
    """Try each hook once. Return why it failed, or None, by its name."""
    id = uuid4().hex
    hooks = settings.alerts.named_hooks()
    data = {"summary": "This is a test of queuewatch's alerts. Nothing is wrong.", "url": settings.server.url}
    alert = Alert(f"msg_{id}", "test", f"test {id[:8]}", None, time.time(), data)
    with ThreadPoolExecutor(len(hooks)) as pool:
        return dict(zip(hooks, pool.map(partial(_fault, alert), hooks.values()), strict=True))


def _fault(alert: Alert, settings: AnyHook) -> str | None:
    try:
        error = attempt(partial(make_hook(settings).send, alert))
    except InputError as unusable:
        return str(unusable)
    return str(error) if error else None
