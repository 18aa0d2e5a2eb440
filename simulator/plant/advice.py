"""What would help most: each remedy is simulated with the same draws as the plant as it is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from simulator.log import Floats, Products
from simulator.mining.findings import Finding
from simulator.model import Model
from simulator.model.plant import DispatchRule, Plant
from simulator.plant import remedies
from simulator.plant.draws import draw_times
from simulator.plant.engine import simulate
from simulator.plant.orders import Orders
from simulator.plant.scenario import Scenario
from simulator.thresholds.plant import (
    ADVICE_VISITS,
    ADVICE_WEEKS,
    FINDINGS_TRIED,
    GAIN_STANDARD_ERRORS,
    JUDGING_REPLICATIONS,
    LEAST_LEAD_TIME_GAIN,
    MACHINES_TRIED,
    MOST_ADVICE_VISITS,
    MOST_REMEDIES,
    SCREENING_REPLICATIONS,
    SETUP_WORTH_HALVING,
)
from simulator.units import HOUR
from simulator.wording import duration

Kind = Literal["fix", "setup", "shift", "server", "rule"]


@dataclass(frozen=True)
class Remedy:
    """A change to the plant, and what it saves a product on average, in clock time."""

    kind: Kind
    machine: str
    action: str
    finding: str | None = None
    lead_time_s: float = 0.0
    interval_s: tuple[float, float] = (0.0, 0.0)  # holds the former 9 times in 10, if the model is right
    wait_s: float = 0.0

    def __str__(self) -> str:
        least, most = map(duration, self.interval_s)
        waiting = f", and wait {duration(self.wait_s)} less" if self.wait_s >= 1 else ""
        sooner = f"{duration(self.lead_time_s)} sooner ({least} to {most})"
        return f"{self.action}: products would be done {sooner}{waiting}."


@dataclass(frozen=True)
class Advice:
    """The remedies that clearly help, or the reason why there are none."""

    remedies: tuple[Remedy, ...] = ()  # the best first
    lead_time_s: float | None = None  # of new work, as things are
    why_none: str | None = None


def refusal(model: Model) -> Advice | None:
    """Return the reason not to simulate remedies at all, if the model gives one."""
    if not model.simulation_fits:
        return Advice(why_none="The simulation fits this plant too badly to try remedies in it.")
    return None


def advise(products: Products, model: Model, scenario: Scenario) -> Advice:
    """Return the remedies that would shorten the lead time most.

    All are tried on a few replications and the best measured on new ones, so that luck picks none.
    """
    if refused := refusal(model):
        return refused
    orders = scenario.orders(products, model, _span_s(model))
    if not len(orders.planned) + orders.arriving:
        return Advice(why_none="There is no new work to try changes on.")
    if len(draw_times(orders, 0).product) > MOST_ADVICE_VISITS:
        return Advice(why_none="There is too much work in the plant to try changes on it.")
    screening = range(SCREENING_REPLICATIONS)
    judging = range(screening.stop, screening.stop + JUDGING_REPLICATIONS)
    as_it_is = _lead_and_wait_s(orders, scenario, range(judging.stop))
    tried = [(remedy, replace(orders, plant=plant)) for remedy, plant in _candidates(orders.plant, model)]
    tried.sort(key=lambda one: _lead_and_wait_s(one[1], scenario, screening)[0].mean())
    measured = [
        _measured(remedy, as_it_is[:, judging] - _lead_and_wait_s(changed, scenario, judging))
        for remedy, changed in tried[:MOST_REMEDIES]
    ]
    lead_s = float(as_it_is[0].mean())
    clear = [
        one for one in measured if one.interval_s[0] > 0 and one.lead_time_s >= LEAST_LEAD_TIME_GAIN * lead_s
    ]
    if not clear:
        return Advice((), lead_s, "None of the changes that were tried clearly shortens the lead time.")
    return Advice(tuple(sorted(clear, key=lambda one: -one.lead_time_s)), lead_s)


def _span_s(model: Model) -> float:
    """Return the working time for which usual work is to arrive."""
    visits = sum(profile.visits for profile in model.machines.values())
    worked_s = float(model.shifts.calendar(model.first, model.last).between(model.first, model.last))
    return min(ADVICE_WEEKS * model.shifts.weekly_s, ADVICE_VISITS * worked_s / max(visits, 1))


def _candidates(plant: Plant, model: Model) -> Iterator[tuple[Remedy, Plant]]:
    """Yield each remedy that is worth a try, with the plant as it would make it."""
    findings = [one for one in model.found if one in plant.slowdowns and not model.dismissed(one.id)]
    for finding in sorted(findings, key=lambda one: -one.waiting_s)[:FINDINGS_TRIED]:
        loss = "rework" if finding.rework else "slowdown"
        action = f"At {finding.machine}, mend the {loss} of {finding.described()}"
        yield Remedy("fix", finding.machine, action, finding.id), remedies.without_slowdown(plant, finding)
    for name in _that_matter(model):
        yield from _more_capacity(plant, model, name)
        yield from _other_rules(plant, name, findings)


def _more_capacity(plant: Plant, model: Model, name: str) -> Iterator[tuple[Remedy, Plant]]:
    station = plant.timing.stations[name]
    yield Remedy("server", name, f"Add a machine at {name}"), remedies.with_another_server(plant, name)

    longer = remedies.with_another_shift(plant, name)
    week, new_week = (one.timing.stations[name].hours or plant.shifts for one in (plant, longer))
    if more_s := new_week.weekly_s - week.weekly_s:
        yield (
            Remedy("shift", name, f"Work another shift at {name}, {more_s / HOUR:.0f} h more a week"),
            longer,
        )

    account = model.machines[name].time_s
    recorded = bool(account and account.setup)
    setup_s = np.mean(station.setup_s) / model.batch_size + recorded * np.mean(station.handling_s)
    if setup_s >= SETUP_WORTH_HALVING * station.mean_work_s:
        halved = remedies.with_half_the_setups(plant, name, recorded)
        yield Remedy("setup", name, f"Halve the set-ups at {name}"), halved


def _other_rules(plant: Plant, name: str, findings: Sequence[Finding]) -> Iterator[tuple[Remedy, Plant]]:
    present = plant.timing.stations[name].rule
    changeovers = dict.fromkeys(
        one.after[0].attribute for one in findings if one.after and one.machine == name
    )
    for rule in (DispatchRule("shortest"), *(DispatchRule("same", attribute) for attribute in changeovers)):
        if (rule.order, rule.attribute) != (present.order, present.attribute):
            yield Remedy("rule", name, f"At {name}, take {rule} first"), remedies.with_rule(plant, name, rule)


def _that_matter(model: Model) -> list[str]:
    """Return the machines that hold the plant back, and those whose hours make products wait."""
    holding = [name for name, _ in model.constraint.saves_s] if model.constraint else []
    wait_s = {
        name: one.waiting_s.closed + one.waiting_s.busy if one.waiting_s else one.wait_s
        for name, one in model.machines.items()
    }
    waiting = sorted(wait_s, key=lambda name: -wait_s[name])
    return list(dict.fromkeys([*holding[:1], *waiting[:1], *holding[1:], *waiting]))[:MACHINES_TRIED]


def _lead_and_wait_s(orders: Orders, scenario: Scenario, replications: range) -> Floats:
    """Return two rows with a column a replication: the mean lead time of new work, and its waiting."""
    found = []
    for number in replications:
        draws = draw_times(orders, (scenario.seed, 1, number), scenario.disruptions)
        trace = simulate(orders, draws)
        lead_s = trace.finish()[draws.order] - orders.clock(draws.release)
        new = np.isin(trace.product, draws.order)
        found.append((np.nanmean(lead_s), (trace.start - trace.arrival)[new].sum() / len(draws.order)))
    return np.array(found).T


def _measured(remedy: Remedy, gains_s: Floats) -> Remedy:
    """Return the remedy with its savings, given those of `_lead_and_wait_s` in each replication."""
    lead_s, wait_s = gains_s.mean(axis=1).tolist()
    doubt_s = GAIN_STANDARD_ERRORS * float(gains_s[0].std(ddof=1)) / len(gains_s[0]) ** 0.5
    return replace(remedy, lead_time_s=lead_s, interval_s=(lead_s - doubt_s, lead_s + doubt_s), wait_s=wait_s)
