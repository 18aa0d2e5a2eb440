"""What live queues must know of a plant. It takes far less history, and time, than findings do."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from simulator.flagging.domains import Domain, learn_domains
from simulator.flow.calendar import HOUR, WEEK, Calendar
from simulator.flow.history import History, Machine
from simulator.flow.shifts import Shifts
from simulator.model import Model
from simulator.options import Options
from simulator.routing.routes import Routes, learn_routes
from simulator.surges.detector import Limit
from simulator.surges.profiles import Profile, learn_profile, profile_machine

ENOUGH_WINDOWS = 8  # a threshold learnt from less history would take ordinary swings for surges


@dataclass(frozen=True)
class Habits:
    profile: Profile
    observed_s: float
    overtaken_s: float  # it hardly ever takes up a product while one that came this much earlier waits


@dataclass(frozen=True)
class Survey:
    """The default is a plant of which nothing is known yet."""

    shifts: Shifts = field(default_factory=Shifts)
    routes: Routes = field(default_factory=lambda: Routes((), (), {}))
    attributes: dict[str, Domain] = field(default_factory=dict)
    machines: dict[str, Habits] = field(default_factory=dict)
    batch_size: float = 1.0
    observed_s: float = 0.0

    @cached_property
    def hours(self) -> Shifts:
        """The shifts, for those who ask for the calendar of the same weeks again and again."""
        return _RememberedShifts(self.shifts.spans, self.shifts.holidays, self.shifts.timezone)

    def limit(self, machine: str, options: Options) -> Limit | None:
        """Return what counts as a surge at the machine, or None while too little is known to say."""
        threshold, window_s = options.stated(machine)
        habits = self.machines.get(machine)
        if habits is None:
            return None if threshold is None else Limit(threshold, window_s or HOUR)
        learnt = habits.profile.limit
        if habits.observed_s >= ENOUGH_WINDOWS * learnt.window_s:
            return Limit(threshold or learnt.threshold, window_s or learnt.window_s)
        return None if threshold is None else Limit(threshold, window_s or learnt.window_s)

    def profile(self, machine: Machine, limit: Limit) -> Profile:
        habits = self.machines.get(machine.name)
        return replace(habits.profile, limit=limit) if habits else profile_machine(machine, limit)


def survey_plant(history: History, options: Options, model: Model | None = None) -> Survey:
    """Pass the `model` of this history, if there is one, to save working out what it holds."""

    def habits(machine: Machine) -> Habits:
        profile = model.machines[machine.name] if model else learn_profile(machine, options)
        observed_s = history.last - float(machine.visits.arrival.min(initial=history.last))
        return Habits(profile, observed_s, _overtaken_s(machine))

    return Survey(
        shifts=model.shifts if model else options.shifts or history.learn_shifts(options.timezone),
        routes=model.routes if model else learn_routes(history),
        attributes=model.attributes if model else learn_domains(history),
        machines={name: habits(machine) for name, machine in history.machines.items()},
        batch_size=history.batch_size,
        observed_s=history.last - history.first,
    )


def _overtaken_s(machine: Machine) -> float:
    arrival = machine.visits.arrival
    return float(np.quantile(np.maximum.accumulate(arrival) - arrival, 0.995)) if len(arrival) else 0.0


class _RememberedShifts(Shifts):
    def calendar(self, first: float, last: float) -> Calendar:
        return _weeks(self, first // WEEK, last // WEEK + 1)


@lru_cache(8)
def _weeks(shifts: Shifts, first: float, last: float) -> Calendar:
    return Shifts.calendar(shifts, first * WEEK, last * WEEK)
