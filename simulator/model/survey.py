"""What a plant is like, findings aside. Live queues need no more, and it takes little history to learn."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from simulator.accounts.machine import Machine, Norms
from simulator.history import History
from simulator.hours.shifts import Shifts
from simulator.log import Log
from simulator.model.domains import Domain, learn_domains
from simulator.options import Options
from simulator.overview.constraint import Constraint, find_constraint
from simulator.overview.lead_time import LeadTime, measure_lead_time
from simulator.routing.learning import learn_routes
from simulator.routing.routes import Routes
from simulator.surges.detector import Limit
from simulator.surges.profiles import Profile, learn_profile, profile_machine
from simulator.threads import each
from simulator.thresholds.live import DEFAULT_WINDOW_S, HOURS_KNOWN_AFTER_S
from simulator.thresholds.model import ENOUGH_WINDOWS, FEEDER_SHARE, PROMPT_FROM


@dataclass(frozen=True, kw_only=True)
class Survey:
    """A plant's hours, attributes, machines and routes. By default, nothing is known of it yet."""

    first: float = 0.0  # the span of the history
    last: float = 0.0
    shifts: Shifts = field(default_factory=Shifts)  # with the plant's time zone
    attributes: dict[str, Domain] = field(default_factory=dict)
    batch_size: float = 1.0  # products in an average batch
    machines: dict[str, Profile] = field(default_factory=dict)
    routes: Routes = field(default_factory=lambda: Routes((), (), {}))
    constraint: Constraint | None = None  # None, as the lead time is, in a model of format 1
    lead_time: LeadTime | None = None

    @property
    def timezone(self) -> str:
        """The plant's time zone."""
        return self.shifts.timezone

    @property
    def observed_s(self) -> float:
        """The clock time that the history covers."""
        return self.last - self.first

    @property
    def learnt(self) -> dict[str, type[float] | list[str]]:
        """How new rows must be read, for their columns to mean what they meant in the history."""
        return {
            name: float if one.shares is None else list(one.shares) for name, one in self.attributes.items()
        }

    @cached_property
    def norms(self) -> dict[str, Norms]:
        """What is usual at each machine."""
        return {name: profile.norms for name, profile in self.machines.items() if profile.norms}

    @cached_property
    def in_turn(self) -> set[str]:
        """The machines that take their work in the order in which it comes."""
        return {name for name, profile in self.machines.items() if profile.in_turn}

    @cached_property
    def prompt(self) -> list[str]:
        """The machines that are more likely than not to be at work while products wait."""
        return [name for name, profile in self.machines.items() if profile.promptness >= PROMPT_FROM]

    @cached_property
    def pool_of(self) -> dict[str, str]:
        """For each machine of the log, the pool that it is reported as."""
        return {member: name for name, profile in self.machines.items() for member in profile.members}

    @cached_property
    def feeders(self) -> dict[str, list[str]]:
        """For each machine, those that send it a good part of its work."""
        routes = self.routes
        machine_of = dict(zip(routes.steps, (routes.machines[one] for one in routes.machine_of), strict=True))
        steps_at = Counter(machine_of.values())
        inflows = defaultdict[str, defaultdict[str, float]](lambda: defaultdict(float))
        for step, ways in routes.after.items():
            source = machine_of[step]
            visits = self.machines[source].visits / steps_at[source] if source in self.machines else 0
            for target, share in ways[0].to.items() if ways else ():
                inflows[machine_of[target]][source] += visits * share
        return {
            name: [
                source for source, visits in inflow.items() if visits > FEEDER_SHARE * sum(inflow.values())
            ]
            for name, inflow in inflows.items()
        }

    def members(self, machine: str) -> tuple[str, ...]:
        """Return the machines of a pool. A machine that is not known is a pool of one."""
        return self.machines[machine].members if machine in self.machines else (machine,)

    def window(self, log: Log, options: Options) -> History:
        """Work up some recent rows of this plant, by its known pools, hours and usual times."""
        if self.observed_s >= HOURS_KNOWN_AFTER_S or options.shifts:
            return History(log, replace(options, shifts=options.shifts or self.shifts), self.norms)
        always = Shifts(timezone=self.timezone)  # the hours that a few rows have not shown may well be worked
        norms = {name: replace(one, week=always) for name, one in self.norms.items()}
        return History(log, replace(options, shifts=always), norms)

    def limit(self, machine: str, options: Options) -> Limit | None:
        """Return what counts as a surge at the machine, or None while too little is known to say."""
        threshold, window_s = options.stated(machine, self.members(machine))
        profile = self.machines.get(machine)
        if profile is None:
            return None if threshold is None else Limit(threshold, window_s or DEFAULT_WINDOW_S)
        learnt = profile.limit
        if self.last - (profile.first or self.first) >= ENOUGH_WINDOWS * learnt.window_s:
            return Limit(threshold or learnt.threshold, window_s or learnt.window_s)
        return None if threshold is None else Limit(threshold, window_s or learnt.window_s)

    def profile(self, machine: Machine, limit: Limit) -> Profile:
        """Return a machine's profile with this limit: as it was learnt, or else from its present rows."""
        known = self.machines.get(machine.name)
        return replace(known, limit=limit) if known else profile_machine(machine, limit)


def survey_plant(history: History, options: Options) -> Survey:
    """Learn what a plant is like, with its routes."""
    return replace(survey_machines(history, options), routes=learn_routes(history))


def survey_machines(history: History, options: Options) -> Survey:
    """Learn what a plant is like, but for its routes, which only a look ahead needs."""
    learnt = each(partial(learn_profile, options=options), history.machines.values(), history.rows)
    profiles = dict(zip(history.machines, learnt, strict=True))
    return Survey(
        first=history.first,
        last=history.last,
        shifts=history.hours.week,
        attributes=learn_domains(history),
        batch_size=history.batch_size,
        machines=profiles,
        constraint=find_constraint(history, profiles, options.timezone),
        lead_time=measure_lead_time(history, profiles),
    )
