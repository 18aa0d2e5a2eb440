"""What was known of a product at each move, as a table for the decision trees, and back as a way."""

import numpy as np
import pandas as pd

from rulemine.conditions import Condition
from simulator.history import History
from simulator.routing.moves import OUTSIDE, Moves
from simulator.routing.progress import progress_after
from simulator.routing.routes import Way
from simulator.thresholds.routing import LANDMARK_MACHINES, MOST_PASSES

_OWN = "own "  # begins the column of one of the product's attributes
_BEEN = "been "  # begins the column of the visits so far to a machine
_PASSES = "passes"  # the visits so far to the machine that the product leaves
_CAME_FROM = "came from"


def features_of(history: History, moves: Moves) -> pd.DataFrame:
    """Return a row for each move: the product's attributes, and where it had been."""
    visits = history.visits
    names = history.pools.names
    begun = moves.source != OUTSIDE
    pool = visits.pool[moves.row]
    landmarks = tuple(names[one] for one in np.argsort(-np.bincount(pool), kind="stable")[:LANDMARK_MACHINES])
    counts = np.zeros((len(landmarks) + 1, len(pool)), np.float32)
    counts[:-1, begun] = progress_after(history, moves.row[begun], landmarks)[:, :-1].T
    own_visits = pd.Series(pool[begun]).groupby(
        pool[begun] * np.int64(len(history.products)) + moves.product[begun]
    )
    counts[-1, begun] = np.minimum(own_visits.cumcount() + 1, MOST_PASSES)
    previous = visits.previous[moves.row]
    came_from = np.where(previous >= 0, visits.pool[previous], len(names))

    attributes = history.products.attributes
    columns = {_OWN + str(name): column.array[moves.product] for name, column in attributes.items()}
    columns |= dict(zip([*(_BEEN + name for name in landmarks), _PASSES], counts, strict=True))
    columns[_CAME_FROM] = pd.Categorical.from_codes(came_from, pd.Index([*names, ""]))
    return pd.DataFrame(columns, copy=False)


def way_for(conditions: tuple[Condition, ...], to: dict[str, float], machine: str) -> Way:
    """Return the way from `machine` of the products that meet some conditions on those features."""
    own = []
    been = []
    came_from = None
    for one in conditions:
        if one.attribute.startswith(_OWN):
            own.append(_renamed(one, one.attribute.removeprefix(_OWN)))
        elif one.attribute == _CAME_FROM:
            came_from = tuple(map(str, one.values or ()))
        else:
            been.append(
                _renamed(one, machine if one.attribute == _PASSES else one.attribute.removeprefix(_BEEN))
            )
    return Way(tuple(own), to, tuple(been), came_from)


def _renamed(condition: Condition, attribute: str) -> Condition:
    return Condition(attribute, condition.values, condition.min, condition.max)
