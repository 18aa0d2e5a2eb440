"""What is to come: a forecast, with what a change would make of it and what would help most."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from simulator.log import Products
from simulator.model import Model
from simulator.plant.advice import Advice, advise
from simulator.plant.forecast import Forecast, forecast
from simulator.plant.scenario import Scenario


@dataclass(frozen=True)
class Prospects:
    """A forecast, the same without the scenario's changes, and advice."""

    forecast: Forecast
    changes: tuple[str, ...] = ()  # that the scenario makes to the plant
    before: Forecast | None = None  # without those, and with the same draws
    advice: Advice | None = None


def look_ahead(
    products: Products,
    model: Model,
    scenario: Scenario,
    advice: bool,
    progress: Callable[[str], object] = str,
) -> Prospects:
    """Return the prospects of some products. Remedies are tried only if `advice` is wanted."""
    progress("Simulating")
    changes = tuple(scenario.changes(model))
    result = forecast(products, model, scenario)
    before = forecast(products, model, replace(scenario, more_servers=(), fixed=())) if changes else None
    progress("Trying remedies")
    return Prospects(result, changes, before, advise(products, model, scenario) if advice else None)
