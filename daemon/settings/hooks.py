"""The `[alerts]` section and its hooks."""

from collections import Counter
from datetime import datetime
from typing import Literal, Self

from pydantic import model_validator

from daemon.settings.values import Seconds, Secret, Section, Url

AlertType = Literal[
    "surge.started", "surge.ended", "surge.forecast", "batch.flagged", "finding.new", "source.silent"
]


class HookSettings(Section):
    """What every kind of hook has."""

    kind: str
    name: str | None = None
    types: tuple[AlertType, ...] = ()  # all, unless some are named
    machines: tuple[str, ...] = ()
    timeout: Seconds = 15

    def wants(self, alert_type: str, machine: str | None) -> bool:
        """An alert that is about no machine passes a filter on machines."""
        right_machine = not self.machines or machine is None or machine in self.machines
        return right_machine and (not self.types or alert_type in self.types)


class WebhookSettings(HookSettings):
    kind: Literal["webhook"]
    url: Url | Secret


AnyHook = WebhookSettings


class Alerts(Section):
    since: datetime | None = None
    silent_after: Seconds | None = None  # for sources that set none
    give_up_after: Seconds = 3 * 86400
    hooks: tuple[AnyHook, ...] = ()

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len(self.named_hooks()) < len(self.hooks):
            raise ValueError("two hooks have the same name; give each its own")
        return self

    def named_hooks(self) -> dict[str, AnyHook]:
        """A hook without a name is called after its kind: webhook, webhook-2 and so on."""
        seen: Counter[str] = Counter()
        named = {}
        for hook in self.hooks:
            seen[hook.kind] += hook.name is None
            named[hook.name or hook.kind + (f"-{seen[hook.kind]}" if seen[hook.kind] > 1 else "")] = hook
        return named
