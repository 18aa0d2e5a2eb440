"""What a user may set about detection and mining. Whatever is unset is learnt from the log."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from simulator.hours.shifts import Shifts

MethodName = Literal["default", "classic"]


@dataclass(frozen=True)
class Options:
    timezone: str = "UTC"
    shifts: Shifts | None = None
    machines: tuple[str, ...] = ()  # the critical path: surges are sought only here, if any are named
    threshold: float | None = None
    window_s: int | None = None
    thresholds: Mapping[str, float] = field(default_factory=dict)  # by machine; ahead of `threshold`
    windows_s: Mapping[str, int] = field(default_factory=dict)
    method: MethodName = "default"

    def stated(self, machine: str) -> tuple[float | None, int | None]:
        """Return the threshold and the window that were set for the machine, or for all."""
        return self.thresholds.get(machine, self.threshold), self.windows_s.get(machine, self.window_s)

    def watches(self, machine: str) -> bool:
        return not self.machines or machine in self.machines
