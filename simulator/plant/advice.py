"""What would help most: each remedy is simulated with the same draws as the plant as it is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from simulator.log import Floats, Products
from simulator.model import Model
from simulator.model.plant import Plant, Rule
from simulator.plant import remedies
from simulator.plant.draws import draw_times
from simulator.plant.engine import simulate
from simulator.plant.orders import Orders
from simulator.plant.scenario import Scenario
from simulator.units import HOUR
from simulator.wording import duration

MACHINES, FINDINGS, SHOWN = 3, 4, 5  # the most that are tried, and the most remedies that are given
LEAST_GAIN = 0.01  # of the lead time
WORTH_HALVING = 0.02  # of a machine's work is set-up
WEEKS = 3  # of usual work are simulated, if that makes no more than `_VISITS`

_VISITS, _MOST_VISITS = 2_000, 40_000  # in one replication
_SCREENING, _JUDGING = 4, 12  # replications
_STUDENT = 1.8  # standard errors that hold 9 in 10 of a mean of so many

Kind = Literal["fix", "setup", "shift", "server", "rule"]


@dataclass(frozen=True)
class Remedy:
    """What it saves a product on average, in clock time."""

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
    remedies: tuple[Remedy, ...] = ()  # the best first
    lead_time_s: float | None = None  # of new work, as things are
    why_none: str | None = None


def refusal(model: Model) -> Advice | None:
    """Return the reason not to simulate remedies at all, if the model gives one."""
    if model.trust and model.trust.fit == "poor":
        return Advice(why_none="The simulation fits this plant too badly to try remedies in it.")
    return None


def advise(products: Products, model: Model, scenario: Scenario) -> Advice:
    """Try remedies on a few replications, and measure the best on new ones, so that luck picks none."""
    if refused := refusal(model):
        return refused
    orders = scenario.orders(products, model, _span_s(model))
    if not len(orders.planned) + orders.arriving:
        return Advice(why_none="There is no new work to try changes on.")
    if len(draw_times(orders, 0).product) > _MOST_VISITS:
        return Advice(why_none="There is too much work in the plant to try changes on it.")
    seeds = [(scenario.seed, 1, number) for number in range(_SCREENING + _JUDGING)]
    given = _outcomes(orders, seeds, scenario)
    tried = [(remedy, replace(orders, plant=plant)) for remedy, plant in _candidates(orders.plant, model)]
    screened = [_outcomes(changed, seeds[:_SCREENING], scenario)[0].mean() for _, changed in tried]
    best = [tried[place] for place in np.argsort(screened, kind="stable")[:SHOWN]]
    measured = [
        _measured(remedy, given[:, _SCREENING:] - _outcomes(changed, seeds[_SCREENING:], scenario))
        for remedy, changed in best
    ]
    lead_s = float(given[0].mean())
    clear = [one for one in measured if one.interval_s[0] > 0 and one.lead_time_s >= LEAST_GAIN * lead_s]
    return Advice(
        tuple(sorted(clear, key=lambda one: -one.lead_time_s)),
        lead_s,
        None if clear else "None of the changes that were tried clearly shortens the lead time.",
    )


def _span_s(model: Model) -> float:
    """Return the working time for which usual work is to arrive."""
    visits = sum(profile.visits for profile in model.machines.values())
    worked_s = float(model.shifts.calendar(model.first, model.last).between(model.first, model.last))
    return min(WEEKS * model.shifts.weekly_s, _VISITS * worked_s / max(visits, 1))


def _candidates(plant: Plant, model: Model) -> Iterator[tuple[Remedy, Plant]]:
    findings = [one for one in model.found if one in plant.slowdowns and not model.dismissed(one.id)]
    for finding in sorted(findings, key=lambda one: -one.waiting_s)[:FINDINGS]:
        loss = "rework" if finding.rework else "slowdown"
        action = f"At {finding.machine}, mend the {loss} of {finding.described()}"
        yield Remedy("fix", finding.machine, action, finding.id), remedies.without_slowdown(plant, finding)
    for name in _that_matter(model):
        station, account = plant.timing.stations[name], model.machines[name].time_s
        yield Remedy("server", name, f"Add a machine at {name}"), remedies.with_another_server(plant, name)
        longer = remedies.with_another_shift(plant, name)
        week, new_week = (one.timing.stations[name].hours or plant.shifts for one in (plant, longer))
        if more_s := new_week.weekly_s - week.weekly_s:
            yield (
                Remedy("shift", name, f"Work another shift at {name}, {more_s / HOUR:.0f} h more a week"),
                longer,
            )
        recorded = bool(account and account.setup)
        setup_s = np.mean(station.setup_s) / model.batch_size + recorded * np.mean(station.handling_s)
        if setup_s >= WORTH_HALVING * station.mean_work_s:
            yield (
                Remedy("setup", name, f"Halve the set-ups at {name}"),
                remedies.with_half_the_setups(plant, name, recorded),
            )
        changeovers = (one.after[0].attribute for one in findings if one.after and one.machine == name)
        for rule in (
            Rule("shortest"),
            *(Rule("same", attribute) for attribute in dict.fromkeys(changeovers)),
        ):
            if (rule.order, rule.attribute) != (station.rule.order, station.rule.attribute):
                yield (
                    Remedy("rule", name, f"At {name}, take {rule} first"),
                    remedies.with_rule(plant, name, rule),
                )


def _that_matter(model: Model) -> list[str]:
    """Return the machines that hold the plant back, and those whose hours make products wait."""
    holding = [name for name, _ in model.constraint.saves_s] if model.constraint else []
    closed = {
        name: one.waiting_s.closed + one.waiting_s.busy if one.waiting_s else one.wait_s
        for name, one in model.machines.items()
    }
    waiting = sorted(closed, key=lambda name: -closed[name])
    return list(dict.fromkeys([*holding[:1], *waiting[:1], *holding[1:], *waiting]))[:MACHINES]


def _outcomes(orders: Orders, seeds: list[tuple[int, int, int]], scenario: Scenario) -> Floats:
    """Return two rows with a column a replication: the mean lead time of new work, and its waiting."""
    found = []
    for seed in seeds:
        draws = draw_times(orders, seed, scenario.disruptions)
        trace = simulate(orders, draws)
        lead_s = trace.finish(len(orders.products))[draws.order] - orders.clock(draws.release)
        new = np.isin(trace.product, draws.order)
        found.append((np.nanmean(lead_s), (trace.start - trace.arrival)[new].sum() / len(draws.order)))
    return np.array(found).T


def _measured(remedy: Remedy, gains_s: Floats) -> Remedy:
    lead_s, wait_s = gains_s.mean(axis=1).tolist()
    doubt_s = _STUDENT * float(gains_s[0].std(ddof=1)) / len(gains_s[0]) ** 0.5
    return replace(remedy, lead_time_s=lead_s, interval_s=(lead_s - doubt_s, lead_s + doubt_s), wait_s=wait_s)
