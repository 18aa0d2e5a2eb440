"""Low, medium and high processing time, told from a batch's attributes (Bartík and Pospíšil 2015, 6.2)."""

import numpy as np
import pandas as pd

from rulemine import CBAClassifier, DecisionList
from simulator.history import History
from simulator.log import Floats, Ints, Mask
from simulator.mining.together import piece_seconds
from simulator.thresholds.flags import (
    CLASS_IMBALANCE,
    CLASS_RULE_LENGTH,
    CLASS_RULE_SUPPORT,
    FEWEST_A_CLASS,
    FEWEST_A_CLASS_RULE,
    FEWEST_CLASS_BATCHES,
    MEDIUM_FACTOR,
    MOST_CLASS_RULES,
)

CLASSES = ("low", "medium", "high")


def learn_time_classes(history: History, batches: pd.DataFrame) -> DecisionList | None:
    """Learn the class of the time that one piece takes on all its machines: the thirds of past batches.

    `batches` holds the attributes of the batches to learn from, indexed by batch.
    """
    seconds = piece_seconds(history, history.machines.values())[0][batches.index]
    batches = batches[seconds > 0]
    if len(batches) < FEWEST_CLASS_BATCHES or batches.empty:
        return None
    classes = _classes(seconds[seconds > 0])
    kept = _balanced(classes)
    labels = pd.Series(np.array(CLASSES)[classes[kept]], name="processing time")
    support = max(CLASS_RULE_SUPPORT, FEWEST_A_CLASS_RULE / len(labels))
    classifier = CBAClassifier(support, max_length=CLASS_RULE_LENGTH, limit=MOST_CLASS_RULES)
    return classifier.fit(batches[kept], labels).decisions_


def _classes(seconds: Floats) -> Ints:
    """Return the class of each time, as a position in `CLASSES`."""
    low, median, high = np.quantile(seconds, [1 / 3, 1 / 2, 2 / 3])
    is_low = seconds < min(low, median / MEDIUM_FACTOR)
    is_high = seconds > max(high, median * MEDIUM_FACTOR)
    return np.asarray(1 - is_low + is_high)


def _balanced(classes: Ints) -> Mask:
    """Mark the newest batches of each class, and of a common class not all.

    Its rules would else outrank those for the rare slow batches, which matter most.
    """
    counts = np.bincount(classes)
    most = max(FEWEST_A_CLASS, CLASS_IMBALANCE * int(counts[counts > 0].min()))
    return pd.Series(classes).groupby(classes).cumcount(ascending=False).to_numpy() < most
