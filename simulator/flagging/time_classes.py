"""Low, medium and high processing time, told from a batch's attributes (Bartík and Pospíšil 2015, 6.2)."""

import numpy as np
import pandas as pd

from rulemine import CBAClassifier, DecisionList
from simulator.history import History
from simulator.mining.together import piece_seconds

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
