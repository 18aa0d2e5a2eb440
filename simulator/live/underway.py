"""The plant as it stands, as the point from which a plan is simulated."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from simulator.flow.queues import Queue
from simulator.live.flows import LivePlant
from simulator.log import Floats, Ints, Products
from simulator.plant.orders import Underway


def with_work_in_plant(
    planned: Products, begun: Products, plant: LivePlant, now: float, queues: Mapping[str, Queue]
) -> tuple[Products, Underway]:
    """Return the products in the plant followed by the `planned` ones, and where the former stand.

    `begun` are the products of the log that `plant` was worked out from.
    """
    parts: list[tuple[Ints, Floats, Floats]] = []
    machines: list[str] = []
    for name, flow in plant.flows.items():
        visits, waiting = flow.standing(now)
        working = np.isnan(visits.end) & (plant.until[visits.product] > now)
        parts.append((visits.product[working], visits.arrival[working], visits.start[working]))
        parts.append((waiting.product, waiting.arrival, np.full(len(waiting.product), np.nan)))
        machines += [name] * (int(working.sum()) + len(waiting.product))
    product, arrival, start = map(np.concatenate, zip(*parts, strict=True))
    once = np.unique(product, return_index=True)[1]
    underway = Underway(np.arange(len(once)), [machines[i] for i in once], arrival[once], start[once], queues)
    return _joined(begun.take(product[once]), planned), underway


def _joined(first: Products, second: Products) -> Products:
    def numbers(name: str) -> Floats | None:
        columns = [(getattr(part, name), len(part)) for part in (first, second)]
        filled = [np.full(size, np.nan) if column is None else column for column, size in columns]
        return None if all(column is None for column, _ in columns) else np.concatenate(filled)

    attributes = pd.concat([first.attributes, second.attributes], ignore_index=True)
    texts = [name for name, column in attributes.items() if column.dtype.kind != "f"]
    batch = [
        one for part in (first, second) for one in ([None] * len(part) if part.batch is None else part.batch)
    ]
    return Products(
        first.ids.append(second.ids),
        attributes.astype(dict.fromkeys(texts, "category")),
        None if first.batch is None and second.batch is None else pd.Categorical(batch),
        numbers("quantity"),
        numbers("release"),
        numbers("due"),
    )
