"""Changes to a plant that might help it. Each takes a plant and gives another."""

from dataclasses import replace
from typing import Any

from simulator.mining.findings import Slowdown
from simulator.model.plant import DispatchRule, Plant
from simulator.thresholds.plant import SHIFT_S


def with_another_server(plant: Plant, machine: str) -> Plant:
    """Return the plant with one more server at a machine."""
    return _with_station(plant, machine, servers=plant.timing.stations[machine].servers + 1)


def with_another_shift(plant: Plant, machine: str) -> Plant:
    """Return the plant with a shift more on each of a machine's working days."""
    week = plant.timing.stations[machine].hours or plant.shifts
    return _with_station(plant, machine, hours=week.longer_by(SHIFT_S))


def with_half_the_setups(plant: Plant, machine: str, handling_too: bool) -> Plant:
    """Return the plant with a machine's set-ups halved.

    Where each job is a batch of its own, a recorded set-up is part of the station's handling.
    """
    station = plant.timing.stations[machine]
    return _with_station(
        plant,
        machine,
        setup_s=tuple(one / 2 for one in station.setup_s),
        handling_s=tuple(one / (2 if handling_too else 1) for one in station.handling_s),
    )


def with_rule(plant: Plant, machine: str, rule: DispatchRule) -> Plant:
    """Return the plant with another order of work at a machine.

    Urgent jobs still go first, and the new rule is kept as well as the old one was.
    """
    old = plant.timing.stations[machine].rule
    return _with_station(plant, machine, rule=replace(old, order=rule.order, attribute=rule.attribute))


def without_slowdown(plant: Plant, slowdown: Slowdown) -> Plant:
    """Return the plant with a slowdown mended."""
    return replace(
        plant,
        slowdowns=tuple(one for one in plant.slowdowns if one != slowdown),
        mended=(*plant.mended, slowdown) if slowdown.rework else plant.mended,
    )


def _with_station(plant: Plant, machine: str, **changes: Any) -> Plant:
    stations = plant.timing.stations | {machine: replace(plant.timing.stations[machine], **changes)}
    return replace(plant, timing=replace(plant.timing, stations=stations))
