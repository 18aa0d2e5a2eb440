"""The kinds of value that settings are written in: durations, paths, addresses and secrets."""

import os
import re
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo, model_validator

from simulator.errors import InputError

_UNITS_S = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}
_PART = r"(\d{1,9}(?:\.\d+)?) *(min|[smhdwy]) *"


class Section(BaseModel):
    """A table of the file. A misspelt key is an error, as it would otherwise leave a default in force."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def parse_duration(text: str) -> int:
    """Return the seconds in a text like `90s`, `15m`, `1h30m`, `2d`, `1w` or `2y`.

    >>> parse_duration("1h30m")
    5400
    """
    plain = text.strip().lower()
    seconds = round(sum(float(number) * _UNITS_S[unit] for number, unit in re.findall(_PART, plain)))
    if not re.fullmatch(f"(?:{_PART})+", plain) or not seconds:
        raise InputError(f"{text!r} is not a length of time like 30s, 15m, 1h or 2d")
    return seconds


def _duration(value: object) -> int:
    try:
        return parse_duration(str(value))
    except InputError as error:
        raise ValueError(str(error)) from None


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / path.expanduser()


def http_address(url: str) -> str:
    """Return the address if it is a usable one. The error leaves it out, as it may hold a key."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable():
        raise ValueError("it is not an address like https://example.org/path")
    return url


def is_loopback(host: str) -> bool:
    """Say whether only this computer can reach a host."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


Seconds = Annotated[int, BeforeValidator(_duration)]
SettingsPath = Annotated[Path, AfterValidator(_beside_the_file)]
Url = Annotated[str, AfterValidator(http_address)]


class Secret(Section):
    """Where a secret is kept. It is read only by the command that needs it."""

    env: str | None = None
    file: SettingsPath | None = None

    @model_validator(mode="before")
    @classmethod
    def _is_not_the_secret_itself(cls, value: object) -> object:
        if not isinstance(value, dict | cls):
            raise ValueError('a secret does not go in this file; write { env = "NAME" } or { file = "PATH" }')
        return value

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if (self.env is None) == (self.file is None):
            raise ValueError('write either { env = "NAME" } or { file = "PATH" }')
        return self

    def reveal(self) -> str:
        """Read the secret from its variable or its file."""
        if self.file is None:
            place = f"the environment variable {self.env}"
            text = os.environ.get(self.env or "", "")
        else:
            try:
                place = str(self.file)
                text = self.file.read_text("utf-8-sig", errors="replace")
            except OSError as error:
                raise InputError(f"cannot read the secret in {self.file}: {error.strerror}") from None
        if not text.strip():
            raise InputError(f"{place} should hold a secret, and is empty or not set")
        return text.strip()


def revealed(value: str | Secret) -> str:
    """Return a setting that may be written out or kept as a secret, such as an address with a key in it."""
    return value if isinstance(value, str) else value.reveal()
