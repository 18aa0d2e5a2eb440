"""Routes: where a product goes first and after each machine, going by its attributes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulemine.conditions import Condition, matches
from simulator.history import History
from simulator.log import Floats, Ints
from simulator.routing.moves import OUTSIDE, recent_moves
from simulator.routing.splits import Splitter

_ESCAPE = 1e-9  # keeps a loop with no way out from making the equations singular
_MOST_VISITS = 100  # and from being counted for ever


@dataclass(frozen=True)
class Way:
    """The shares of the products meeting `conditions` that go to each machine. The rest leave."""

    conditions: tuple[Condition, ...]
    to: dict[str, float]


@dataclass(frozen=True)
class Routes:
    """A product takes the last way whose conditions it meets.

    So a blank or an unseen value falls back on the wider way before it. The next machine depends on
    the present one and the attributes, not on where else the product has been.

    >>> skips = Way((Condition("surface", ("laminate",)),), {})
    >>> routes = Routes(("saw", "paint"), (Way((), {"saw": 1}),), {"saw": (Way((), {"paint": 1}), skips)})
    >>> routes.visit_chances(pd.DataFrame({"surface": ["veneer", "laminate"]}))
       saw  paint
    0  1.0    1.0
    1  1.0    0.0
    """

    machines: tuple[str, ...]
    first: tuple[Way, ...]
    after: dict[str, tuple[Way, ...]]  # a machine that is not here is the end of the way
    together: bool = True  # where attributes leave the way open, a batch still goes as one

    def next_shares(self, machine: str | None, attributes: pd.DataFrame) -> Floats:
        """Return a row a product, with a column for each of `machines` and a last one for leaving.

        `machine` is the one that the products have just left, or None for those not yet begun.
        """
        taken, shares = self.fork(machine, attributes)
        return shares[taken]

    def fork(self, machine: str | None, attributes: pd.DataFrame) -> tuple[Ints, Floats]:
        """Return `next_shares` without repeats: the way that each product takes, and a row a way."""
        ways = (Way((), {}), *(self.first if machine is None else self.after.get(machine, ())))
        taken = np.zeros(len(attributes), np.int32)
        shares = np.zeros((len(ways), len(self.machines) + 1))
        for number, way in enumerate(ways):
            taken[matches(attributes, way.conditions)] = number
            shares[number, :-1] = [way.to.get(name, 0.0) for name in self.machines]
        shares[:, -1] = np.maximum(np.round(1 - shares.sum(axis=1), 9), 0)
        return taken, shares

    def visit_chances(self, attributes: pd.DataFrame) -> pd.DataFrame:
        """Return the chance that each product comes to each machine at least once."""
        return self.visits(attributes)[0]

    def visits(self, attributes: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return `visit_chances`, and how often each product is expected to come to each machine."""
        forks = [self.fork(machine, attributes) for machine in (None, *self.machines)]
        kind = np.zeros(len(attributes), np.int64)
        for taken, shares in forks:
            kind = pd.factorize(kind * len(shares) + taken)[0]
        examples = np.unique(kind, return_index=True)[1]
        found = np.zeros((2, len(examples), len(self.machines)))
        for number, row in enumerate(examples):
            steps = np.array([shares[taken[row], :-1] for taken, shares in forks])
            found[:, number] = _reached(steps[0], steps[1:])
        chances, counts = (pd.DataFrame(one[kind], attributes.index, list(self.machines)) for one in found)
        return chances, counts


def learn_routes(history: History) -> Routes:
    """Grow a small decision tree for each machine from where recent batches went next."""
    machines = tuple(history.machines)
    moves = recent_moves(history)
    splitter = Splitter(history.products.attributes.iloc[moves.products])

    def ways(source: int) -> tuple[Way, ...]:
        here = moves.source == source
        groups = splitter.groups(moves.row[here], moves.target[here], moves.weight[here])
        return tuple(
            Way(conditions, {machines[to]: share for to, share in shares.items() if to != OUTSIDE})
            for conditions, shares in groups
        )

    after = {name: ways(number) for number, name in enumerate(machines)}
    return Routes(machines, ways(OUTSIDE), after, moves.together)


def _reached(first: Floats, onward: Floats) -> Floats:
    """Return two rows: the chance of reaching each machine, and the visits expected there."""
    within, found = np.zeros(len(first), bool), first > 0
    while found.any():
        within |= found
        found = onward[found].any(axis=0) & ~within
    visits = np.linalg.inv(np.eye(within.sum()) - (1 - _ESCAPE) * onward[np.ix_(within, within)])
    reached = np.zeros((2, len(first)))
    expected = first[within] @ visits
    reached[:, within] = expected / np.diag(visits), np.minimum(expected, _MOST_VISITS)
    return np.round(reached, 6)
