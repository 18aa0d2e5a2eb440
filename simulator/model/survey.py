"""What a plant is like, findings aside. Live queues need no more, and it takes little history to learn."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial

from simulator.history import History, Machine
from simulator.hours.calendar import Calendar
from simulator.hours.shifts import Shifts
from simulator.model.domains import Domain, as_learnt, learn_domains
from simulator.options import Options
from simulator.routing.routes import Routes, learn_routes
from simulator.surges.detector import Limit
from simulator.surges.profiles import Profile, learn_profile, profile_machine
from simulator.threads import each
from simulator.units import HOUR, WEEK

ENOUGH_WINDOWS = 8  # a threshold learnt from less history would take ordinary swings for surges


@dataclass(frozen=True, kw_only=True)
class Survey:
    """The default is a plant of which nothing is known yet."""

    first: float = 0.0  # the span of the history
    last: float = 0.0
    shifts: Shifts = field(default_factory=Shifts)  # with the plant's time zone
    attributes: dict[str, Domain] = field(default_factory=dict)
    batch_size: float = 1.0  # products in an average batch
    machines: dict[str, Profile] = field(default_factory=dict)
    routes: Routes = field(default_factory=lambda: Routes((), (), {}))

    @property
    def timezone(self) -> str:
        return self.shifts.timezone

    @property
    def observed_s(self) -> float:
        return self.last - self.first

    @property
    def learnt(self) -> dict[str, type[float] | list[str]]:
        """How new rows must be read, for their columns to mean what they meant in the history."""
        return as_learnt(self.attributes)

    @cached_property
    def hours(self) -> Shifts:
        """The shifts, for those who ask for the calendar of the same weeks again and again."""
        return _RememberedShifts(self.shifts.spans, self.shifts.holidays, self.shifts.timezone)

    def limit(self, machine: str, options: Options) -> Limit | None:
        """Return what counts as a surge at the machine, or None while too little is known to say."""
        threshold, window_s = options.stated(machine)
        profile = self.machines.get(machine)
        if profile is None:
            return None if threshold is None else Limit(threshold, window_s or HOUR)
        learnt = profile.limit
        if self.last - (profile.first or self.first) >= ENOUGH_WINDOWS * learnt.window_s:
            return Limit(threshold or learnt.threshold, window_s or learnt.window_s)
        return None if threshold is None else Limit(threshold, window_s or learnt.window_s)

    def profile(self, machine: Machine, limit: Limit) -> Profile:
        known = self.machines.get(machine.name)
        return replace(known, limit=limit) if known else profile_machine(machine, limit)


def survey_plant(history: History, options: Options) -> Survey:
    profiles = each(partial(learn_profile, options=options), history.machines.values(), history.rows)
    return Survey(
        first=history.first,
        last=history.last,
        shifts=options.shifts or history.learn_shifts(options.timezone),
        attributes=learn_domains(history),
        batch_size=history.batch_size,
        machines=dict(zip(history.machines, profiles, strict=True)),
        routes=learn_routes(history),
    )


class _RememberedShifts(Shifts):
    def calendar(self, first: float, last: float) -> Calendar:
        return _weeks(self, first // WEEK, last // WEEK + 1)


@lru_cache(8)
def _weeks(shifts: Shifts, first: float, last: float) -> Calendar:
    return Shifts.calendar(shifts, first * WEEK, last * WEEK)
