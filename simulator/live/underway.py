"""The plant as it stands, as the point from which it is simulated."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from simulator.flow.queues import Queue
from simulator.history import History
from simulator.live.flows import LivePlant
from simulator.live.presumption import Presumption
from simulator.log import Products
from simulator.model.survey import Survey
from simulator.options import Options
from simulator.plant.underway import Underway, as_planned, silent_since, underway_at


def work_in_plant(
    plant: LivePlant, presumption: Presumption, now: float, queues: Mapping[str, Queue]
) -> tuple[Products, Underway]:
    """Return the products that are in the plant, and where they stand. `queues` are those up to now."""
    history = plant.history
    presumed = plant.presumed
    survey = presumption.survey
    assert history and presumed
    visits = history.visits
    wip = presumed.wip
    known = np.flatnonzero(np.isnan(visits.end) & (plant.until[visits.product] > now))
    age_s = survey.shifts.calendar(history.first, now).between(wip.since, now)
    chance = wip.chances_after(age_s) * (presumed.given_up > now)
    chosen, underway = underway_at(history, survey.routes, now, known, wip, chance)
    silent = [name for name in survey.prompt if not presumption.reports_starts.get(name)]
    underway = replace(underway, queues=queues, silent_since=silent_since(history, silent, now))
    return as_planned(history, chosen), underway


def work_in_history(history: History, survey: Survey, options: Options) -> tuple[Products, Underway]:
    """Return the products that are in the plant when a log ends, and where they stand."""
    presumption = Presumption.for_history(history, survey, options)
    plant = presumption.apply(history, since=presumption.earliest_waiting(history.last))
    queues = {name: flow.queue for name, flow in plant.flows.items()}
    return work_in_plant(plant, presumption, history.last, queues)
