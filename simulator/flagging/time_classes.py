"""Low, medium and high processing time, told from a batch's attributes (Bartík and Pospíšil 2015, 6.2)."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from rulemine import CBAClassifier, DecisionList
from simulator.flow.history import History, Machine
from simulator.log import Floats
from simulator.surges.profiles import usual

CLASSES = ("low", "medium", "high")
APART = 1.15  # a time within this factor of the median is medium, however little times vary
FEWEST_BATCHES = 30
_FEWEST_A_RULE, _FEWEST_A_CLASS = 8, 150


def learn_time_classes(history: History, batches: pd.DataFrame) -> DecisionList | None:
    """Learn the class of the time that one piece takes on all its machines: the thirds of past batches.

    `batches` holds the attributes of the batches to learn from, indexed by batch.
    """
    seconds = piece_seconds(history, history.machines.values())[0][batches.index]
    batches, seconds = batches[seconds > 0], seconds[seconds > 0]
    if len(batches) < FEWEST_BATCHES or batches.empty:
        return None
    low, median, high = np.quantile(seconds, [1 / 3, 1 / 2, 2 / 3])
    places = 1 - (seconds < min(low, median / APART)) + (seconds > max(high, median * APART))
    # Rules for the commonest class would else outrank those for the rare slow batches, which matter most.
    counts = np.bincount(places)
    most = max(_FEWEST_A_CLASS, 3 * counts[counts > 0].min())
    kept = pd.Series(places).groupby(places).cumcount(ascending=False).to_numpy() < most
    batches, places = batches[kept], places[kept]
    classifier = CBAClassifier(max(0.005, _FEWEST_A_RULE / len(batches)), max_length=4, limit=50_000)
    return classifier.fit(batches, pd.Series(np.array(CLASSES)[places], name="processing time")).decisions_


def piece_seconds(history: History, machines: Iterable[Machine]) -> tuple[Floats, Floats]:
    """Return what a piece of each batch took on these machines, and what is usual on those it visited."""
    taken_s, usual_s = np.zeros((2, len(history.batches)))
    for runs in (machine.runs for machine in machines):
        timed = ~np.isnan(runs.work_s)
        parts = np.bincount(runs.batch[timed], minlength=len(taken_s))
        taken_s += np.bincount(runs.batch[timed], runs.work_s[timed], len(taken_s)) / np.maximum(parts, 1)
        usual_s += usual(runs.work_s) * (parts > 0)
    return taken_s, np.where(usual_s > 0, usual_s, np.nan)
