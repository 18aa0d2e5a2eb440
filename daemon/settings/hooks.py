"""The `[alerts]` section and its hooks."""

import re
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from daemon.settings.values import Seconds, Secret, Section, SettingsPath, Url

AlertType = Literal[
    "surge.started",
    "surge.ended",
    "surge.forecast",
    "batch.flagged",
    "order.late",
    "finding.new",
    "source.silent",
]


class HookSettings(Section):
    """What every kind of hook has."""

    kind: str
    name: str | None = None
    types: tuple[AlertType, ...] = ()  # all, unless some are named
    machines: tuple[str, ...] = ()
    timeout: Seconds = 15

    @property
    def title(self) -> str:
        """What a message calls it."""
        return f"the hook {self.name or self.kind}"

    def wants(self, alert_type: str, machine: str | None) -> bool:
        """Say whether an alert passes the hook's filters.

        An alert that is about no machine passes a filter on machines.
        """
        right_machine = not self.machines or machine is None or machine in self.machines
        return right_machine and (not self.types or alert_type in self.types)


class HttpHookSettings(HookSettings):
    """What the hooks that post to an address have."""

    url: Url | Secret
    ca_file: SettingsPath | None = None


class WebhookSettings(HttpHookSettings):
    """A hook that posts each alert as JSON."""

    kind: Literal["webhook"]
    secret: Secret | None = None


class AlertmanagerSettings(HttpHookSettings):
    """A hook that posts to Prometheus's Alertmanager."""

    kind: Literal["alertmanager"]
    labels: dict[str, str] = Field(default_factory=dict)
    repeat: Seconds = 60

    @field_validator("repeat")
    @classmethod
    def _is_often_enough(cls, seconds: int) -> int:
        if seconds > 180:
            raise ValueError("Alertmanager expects to be told again after at most 3m")
        return seconds

    @field_validator("labels")
    @classmethod
    def _are_label_names(cls, labels: dict[str, str]) -> dict[str, str]:
        for name in labels:
            if not re.fullmatch(r"[a-zA-Z_]\w*", name, re.ASCII):
                raise ValueError(f"{name!r} is not a label name; use letters, digits and _")
            if name in ("alertname", "machine", "subject"):
                raise ValueError(f"the label {name} tells alerts apart, and cannot be set")
        return labels


class AppriseSettings(HookSettings):
    """A hook that sends mail or a chat message through Apprise."""

    kind: Literal["apprise"]
    url: str | Secret
    ca_file: SettingsPath | None = None


class CommandSettings(HookSettings):
    """A hook that runs a program."""

    kind: Literal["command"]
    command: tuple[str, ...]
    folder: SettingsPath = Field(Path(), validate_default=True)
    pass_env: tuple[str, ...] = ()

    @field_validator("command", mode="before")
    @classmethod
    def _is_a_list_of_words(cls, command: object) -> object:
        if isinstance(command, str) or not command:
            raise ValueError('no shell splits it, so write a list of words, like ["./lamp", "--on"]')
        return command


AnyHook = Annotated[
    WebhookSettings | AlertmanagerSettings | AppriseSettings | CommandSettings, Field(discriminator="kind")
]


class Alerts(Section):
    """The `[alerts]` section: from when alerts are raised, and who gets them."""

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
        """Return the hooks by name.

        A hook without a name is called after its kind: webhook, webhook-2 and so on.
        """
        seen: Counter[str] = Counter()
        named = {}
        for hook in self.hooks:
            seen[hook.kind] += hook.name is None
            named[hook.name or hook.kind + (f"-{seen[hook.kind]}" if seen[hook.kind] > 1 else "")] = hook
        return named
