"""The work that usually arrives: a sample of recent batches, and products that are made up from it."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from simulator.history import History
from simulator.log import Floats, Products
from simulator.model.plant import Mix, Plant
from simulator.plant.orders import Orders
from simulator.plant.underway import Underway, as_planned

BATCHES = 300
SPARE = 3  # times as many products are made up as a replication releases, so that their mix varies

_NO_NAME = "\x1f"  # begins the name of each such batch, so that it is none of a log


def learn_mix(history: History, release: Floats, attributes: Collection[str | None]) -> Mix:
    """Describe the last batches that were released, each by its first product."""
    released = np.flatnonzero(np.isfinite(release))
    if not len(released):
        return Mix()
    batch_of, (begun, done) = history.batches.of_product, history.product_spans
    newest_first = released[np.argsort(-release[released], kind="stable")]
    sample = newest_first[np.sort(np.unique(batch_of[newest_first], return_index=True)[1])[:BATCHES]]
    products = as_planned(history, sample)
    due_in_s = np.full(len(sample), np.nan) if products.due is None else products.due - release[sample]
    table = products.attributes[[name for name in products.attributes if name in attributes]].astype(object)
    lead_s = history.calendar.between(begun[released], done[released])
    return Mix(
        products=tuple(np.bincount(batch_of[released])[batch_of[sample]].tolist()),
        quantity=tuple(products.quantities(1).tolist()),
        due_in_s=tuple(None if np.isnan(one) else round(one) for one in due_in_s.tolist()),
        attributes={str(name): tuple(column.where(column.notna(), None)) for name, column in table.items()},
        lead_s=round(float(np.quantile(lead_s, 0.9))),
    )


def with_usual_work(
    plant: Plant, products: Products, begin: float, underway: Underway, for_s: float
) -> Orders:
    """Return the orders of some products, followed by the work that arrives in so much working time."""
    mix, pace = plant.timing.mix, plant.timing.pace
    size = float(np.mean(mix.products or (1,)))
    batch_s = np.mean(pace.batch_gap_s) + (size - 1) * np.mean(pace.gap_s)
    if not mix.products or batch_s <= 0:
        return Orders(plant, products, begin, underway)
    batches = int(np.ceil(for_s / batch_s))
    kind = np.resize(np.arange(len(mix.products)), max(SPARE * batches, min(len(mix.products), 10 * batches)))
    batch = np.repeat(np.arange(len(kind)), np.array(mix.products)[kind])
    table = pd.DataFrame(mix.attributes, range(len(mix.products))).infer_objects().take(kind[batch])
    usual = Products(
        ids=pd.Index([""] * len(batch), dtype="str"),
        attributes=table.reset_index(drop=True),
        batch=pd.Categorical(np.array([f"{_NO_NAME}{one}" for one in batch.tolist()], object)),
        quantity=np.array(mix.quantity)[kind[batch]],
        due=begin + np.array(mix.due_in_s, float)[kind[batch]],
    )
    both = joined(replace(products, release=None), usual)
    return Orders(plant, both, begin, underway, usual=len(usual), arriving=round(batches * size))


def joined(first: Products, second: Products) -> Products:
    """Return one after the other. What only one of them has is blank in the other."""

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
