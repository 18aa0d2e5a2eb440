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
from simulator.thresholds.plant import LEAD_TIME_QUANTILE, MIX_BATCHES, MOST_SPARE_BATCHES, SPARE_BATCHES

_NO_NAME = "\x1f"  # begins the name of each such batch, so that it is none of a log


def learn_mix(history: History, release: Floats, attributes: Collection[str | None]) -> Mix:
    """Return the last batches that were released, each described by its newest product."""
    released = np.flatnonzero(np.isfinite(release))
    if not len(released):
        return Mix()
    batch_of = history.batches.of_product
    begun, done = history.product_spans
    newest_first = released[np.argsort(-release[released], kind="stable")]
    sample = newest_first[~pd.Index(batch_of[newest_first]).duplicated()][:MIX_BATCHES]
    products = as_planned(history, sample)
    due_in_s = np.full(len(sample), np.nan) if products.due is None else products.due - release[sample]
    table = products.attributes[[name for name in products.attributes if name in attributes]].astype(object)
    lead_s = history.calendar.between(begun[released], done[released])
    return Mix(
        products=tuple(np.bincount(batch_of[released])[batch_of[sample]].tolist()),
        quantity=tuple(products.quantities(1).tolist()),
        due_in_s=tuple(None if np.isnan(one) else round(one) for one in due_in_s.tolist()),
        attributes={str(name): tuple(column.where(column.notna(), None)) for name, column in table.items()},
        lead_s=round(float(np.quantile(lead_s, LEAD_TIME_QUANTILE))),
    )


def with_usual_work(
    plant: Plant, products: Products, begin: float, underway: Underway, for_s: float
) -> Orders:
    """Return the orders of some products, followed by the work that arrives in so much working time."""
    mix = plant.timing.mix
    pace = plant.timing.pace
    size = float(np.mean(mix.products or (1,)))
    batch_s = np.mean(pace.batch_gap_s) + (size - 1) * np.mean(pace.gap_s)
    if not mix.products or batch_s <= 0:
        return Orders(plant, products, begin, underway)
    batches = int(np.ceil(for_s / batch_s))
    made_up = max(SPARE_BATCHES * batches, min(len(mix.products), MOST_SPARE_BATCHES * batches))
    usual = _usual_products(mix, made_up, begin)
    both = joined(replace(products, release=None), usual)
    return Orders(plant, both, begin, underway, usual=len(usual), arriving=round(batches * size))


def _usual_products(mix: Mix, batches: int, begin: float) -> Products:
    """Make up so many batches, taking those of the mix in turn."""
    sample_of_batch = np.resize(np.arange(len(mix.products)), batches)
    batch = np.repeat(np.arange(batches), np.array(mix.products)[sample_of_batch])
    sample = sample_of_batch[batch]
    attributes = pd.DataFrame(mix.attributes, range(len(mix.products))).infer_objects().take(sample)
    return Products(
        ids=pd.Index([""] * len(batch), dtype="str"),
        attributes=attributes.reset_index(drop=True),
        batch=pd.Categorical(np.array([f"{_NO_NAME}{one}" for one in batch.tolist()], object)),
        quantity=np.array(mix.quantity)[sample],
        due=begin + np.array(mix.due_in_s, float)[sample],
    )


def joined(first: Products, second: Products) -> Products:
    """Return some products followed by others. What only one of the two has is blank in the other."""
    parts = (first, second)

    def numbers(name: str) -> Floats | None:
        columns = [getattr(part, name) for part in parts]
        if all(column is None for column in columns):
            return None
        sized = zip(columns, map(len, parts), strict=True)
        return np.concatenate([np.full(size, np.nan) if column is None else column for column, size in sized])

    attributes = pd.concat([first.attributes, second.attributes], ignore_index=True)
    texts = [name for name, column in attributes.items() if column.dtype.kind != "f"]
    names = [
        name for part in parts for name in ([None] * len(part) if part.batch is None else part.batch.tolist())
    ]
    return Products(
        ids=first.ids.append(second.ids),
        attributes=attributes.astype(dict.fromkeys(texts, "category")),
        batch=None if first.batch is None and second.batch is None else pd.Categorical(names),
        quantity=numbers("quantity"),
        release=numbers("release"),
        due=numbers("due"),
    )
