from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from simulator.analysis import analyze
from simulator.hours.shifts import Shifts
from simulator.log import Products
from simulator.model.plant import Pace, Plant, Timing
from simulator.options import Options
from simulator.plant.doors import door_log, door_products
from simulator.routing.routes import Routes, Way


@pytest.fixture(scope="session")
def line():
    """Builds a plant that sends every product through the given stations in turn."""

    def build(gap_s=(0.0,), shifts=None, slowdowns=(), sees_first_queue=True, **stations):
        names = tuple(stations)
        after = {name: (Way((), {following: 1.0}),) for name, following in pairwise(names)}
        pace = Pace(gap_s=gap_s, batch_gap_s=gap_s)
        timing = Timing(pace=pace, stations=stations, sees_first_queue=sees_first_queue)
        return Plant(shifts or Shifts(), Routes(names, (Way((), {names[0]: 1.0}),), after), timing, slowdowns)

    return build


@pytest.fixture(scope="session")
def products_of():
    """Builds products from their batches and their attributes."""

    def build(batch, **attributes):
        table = pd.DataFrame(attributes, index=range(len(batch))).astype("category")
        return Products(pd.Index(np.arange(len(batch)).astype(str)), table, pd.Categorical(list(batch)))

    return build


@pytest.fixture(scope="session")
def model():
    """Learnt from the door line, with a threshold of 20 doors in an hour."""
    return analyze(door_log(days=15, seed=3), Options(threshold=20, window_s=3600)).checked_model


@pytest.fixture(scope="session")
def plan_with():
    """Builds a plan of 240 plain doors in batches B0 to B19. The named batches are of arched ash."""

    def build(*slow, **columns):
        doors = door_products(240)
        batch = np.arange(240) // 12
        arched = np.isin(batch, slow)
        attributes = doors.attributes.assign(
            wood=pd.Categorical(np.where(arched, "ash", "birch")),
            window=pd.Categorical(np.where(arched, "arched", "solid")),
            shade=pd.Categorical(["sand"] * 240),
            width_mm=860.0,
        )
        return replace(
            doors, attributes=attributes, batch=pd.Categorical([f"B{b}" for b in batch]), **columns
        )

    return build


@pytest.fixture(autouse=True)
def few_replications(monkeypatch):
    monkeypatch.setattr("simulator.plant.scenario.MOST_REPLICATIONS", 20)
