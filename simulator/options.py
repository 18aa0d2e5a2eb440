"""What a user may set about hours, detection and mining. Whatever is unset is learnt from the log."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from simulator.hours.shifts import Shifts
from simulator.thresholds.findings import FLAG_FROM

MethodName = Literal["default", "classic"]
Value = TypeVar("Value")


@dataclass(frozen=True)
class Options:
    """The user's choices for one analysis.

    Where a machine is named, a pool may be too. What is set for one of its machines holds for a pool.
    """

    timezone: str = "UTC"
    shifts: Shifts | None = None
    machines: tuple[str, ...] = ()  # the critical path: surges are sought only here, if any are named
    threshold: float | None = None
    window_s: int | None = None
    thresholds: Mapping[str, float] = field(default_factory=dict)  # by machine; ahead of `threshold`
    windows_s: Mapping[str, int] = field(default_factory=dict)
    method: MethodName = "default"
    machine_shifts: Mapping[str, Shifts] = field(default_factory=dict)  # ahead of `shifts`
    flag_from: float = FLAG_FROM  # the risk from which a batch is flagged

    def stated(self, machine: str, members: Sequence[str] = ()) -> tuple[float | None, int | None]:
        """Return the threshold and the window that were set for the machine, or for all."""
        names = (machine, *members)
        return _first(self.thresholds, names, self.threshold), _first(self.windows_s, names, self.window_s)

    def watches(self, machine: str, members: Sequence[str] = ()) -> bool:
        """Tell whether surges are sought at a machine, or at a pool with these members."""
        return not self.machines or any(name in self.machines for name in (machine, *members))


def _first(values: Mapping[str, Value], names: Sequence[str], otherwise: Value | None) -> Value | None:
    return next((values[name] for name in names if name in values), otherwise)
