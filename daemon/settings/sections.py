"""The sections of the settings file. docs/settings.md says when to change each key."""

from datetime import date
from pathlib import Path
from socket import gethostname
from typing import Annotated, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, Field, field_validator, model_validator

from daemon.settings.hooks import Alerts
from daemon.settings.sources import AnySource
from daemon.settings.values import Seconds, Secret, Section, SettingsPath, Url, is_loopback
from simulator.errors import InputError
from simulator.hours.shifts import Shifts
from simulator.options import MethodName, Options
from simulator.reading import Budget, ReadOptions
from simulator.thresholds.findings import FLAG_FROM
from simulator.units import DAY, HOUR, MINUTE

PORT = 9731  # unless server.listen names another
UNPACKS_TO = 4  # times limits.body_mb


def _whole_minutes(seconds: int) -> int:
    if seconds % MINUTE:
        raise ValueError("a window is a whole number of minutes, like 30m or 1h")
    return seconds


Window = Annotated[Seconds, AfterValidator(_whole_minutes)]


class MachineLimit(Section):
    """What counts as a surge. What is not set is learnt."""

    threshold: float | None = Field(default=None, gt=0)
    window: Window | None = None


class Detection(MachineLimit):
    """The `[detection]` section: where surges are sought, and what counts as one."""

    critical_path: tuple[str, ...] = ()
    machines: dict[str, MachineLimit] = Field(default_factory=dict)
    drop_after: Seconds | None = None  # in working time


class Hours(Section):
    """A working week."""

    shifts: tuple[str, ...] = ()
    breaks: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _parses(self) -> Self:
        try:
            Shifts.parse(self.shifts, self.breaks)
        except InputError as error:
            raise ValueError(str(error)) from None
        return self


class MachineHours(Hours):
    """The working week of one machine or pool."""

    shifts: tuple[str, ...] = Field(min_length=1)


class WorkingTime(Hours):
    """The `[calendar]` section: the plant's hours and holidays."""

    holidays: tuple[date, ...] = ()
    machines: dict[str, MachineHours] = Field(default_factory=dict)


class Mining(Section):
    """The `[mining]` section: how and when causes are sought."""

    method: MethodName = "default"
    every: Seconds = 6 * HOUR
    history: Seconds = 365 * DAY
    timeout: Seconds = 30 * MINUTE
    flag_from: float = Field(default=FLAG_FROM, gt=0, le=1)


class Forecasting(Section):
    """The `[forecast]` section: how often it is made, and from what chance it alerts."""

    every: Seconds = 15 * MINUTE
    alert_from: float = Field(default=0.7, gt=0, le=1)


class Server(Section):
    """The `[server]` section: where the service listens, and who may ask."""

    listen: str = f"127.0.0.1:{PORT}"
    token: Secret | None = None
    public_url: Url | None = None

    @field_validator("listen")
    @classmethod
    def _is_host_and_port(cls, listen: str) -> str:
        try:
            parts = urlsplit(f"//{listen}")
            usable = parts.hostname and parts.port and parts.netloc == listen
        except ValueError:
            usable = False
        if not usable:
            raise ValueError(f"{listen!r} is not a host and port like 127.0.0.1:{PORT}")
        return listen

    @model_validator(mode="after")
    def _is_guarded(self) -> Self:
        if self.token is None and not is_loopback(self.host):
            advice = 'token = { env = "QUEUEWATCH_TOKEN" }'
            raise ValueError(f"other computers can reach {self.listen}, so it needs a token: {advice}")
        return self

    @property
    def host(self) -> str:
        """The host in `listen`."""
        return urlsplit(f"//{self.listen}").hostname or ""

    @property
    def port(self) -> int:
        """The port in `listen`."""
        return urlsplit(f"//{self.listen}").port or PORT

    @property
    def url(self) -> str:
        """Where people reach the service."""
        everywhere = self.host in ("0.0.0.0", "::")
        own = f"http://{gethostname()}:{self.port}" if everywhere else f"http://{self.listen}"
        return (self.public_url or own).rstrip("/")


class Storage(Section):
    """The `[storage]` section: how long rows are kept."""

    retention: Seconds = 800 * DAY


class Limits(Section):
    """The `[limits]` section: what one delivery may hold."""

    body_mb: int = Field(default=64, gt=0)
    rows: int = Field(default=1_000_000, gt=0)
    machines: int = Field(default=2_000, gt=0)

    def budget(self) -> Budget:
        """Return what one delivery may unpack to."""
        return Budget(self.rows, UNPACKS_TO * self.body_mb * 2**20)


class Settings(Section):
    """The whole settings file."""

    timezone: str | None = None
    data_dir: SettingsPath = Field(Path("data"), validate_default=True)
    reading: ReadOptions = ReadOptions()
    detection: Detection = Detection()
    calendar: WorkingTime = WorkingTime()
    mining: Mining = Mining()
    forecast: Forecasting = Forecasting()
    server: Server = Server()
    storage: Storage = Storage()
    limits: Limits = Limits()
    sources: tuple[AnySource, ...] = ()
    alerts: Alerts = Alerts()

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone like Europe/Prague or UTC") from None
        return name

    @field_validator("sources")
    @classmethod
    def _names_differ(cls, sources: tuple[AnySource, ...]) -> tuple[AnySource, ...]:
        if len({"http", *(source.label for source in sources)}) <= len(sources):
            raise ValueError('two sources have the same name, or one is called "http"; give each its own')
        return sources

    def read_options(self) -> ReadOptions:
        """Return the `[reading]` section with the plant's zone in it."""
        return self.reading.model_copy(update={"timezone": self.timezone})

    def options(self) -> Options:
        """Return the settings that bear on an analysis, as the simulator takes them."""
        zone = self.timezone or "UTC"
        detection = self.detection
        calendar = self.calendar
        stated = calendar.shifts or calendar.breaks or calendar.holidays
        return Options(
            timezone=zone,
            shifts=Shifts.parse(calendar.shifts, calendar.breaks, calendar.holidays, zone)
            if stated
            else None,
            machines=detection.critical_path,
            threshold=detection.threshold,
            window_s=detection.window,
            thresholds={name: own.threshold for name, own in detection.machines.items() if own.threshold},
            windows_s={name: own.window for name, own in detection.machines.items() if own.window},
            method=self.mining.method,
            flag_from=self.mining.flag_from,
            machine_shifts={
                name: Shifts.parse(own.shifts, own.breaks, calendar.holidays, zone)
                for name, own in calendar.machines.items()
            },
        )
