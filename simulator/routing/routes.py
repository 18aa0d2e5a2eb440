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
        forks = [self.fork(machine, attributes) for machine in (None, *self.machines)]
        kind = np.zeros(len(attributes), np.int64)
        for taken, shares in forks:
            kind = pd.factorize(kind * len(shares) + taken)[0]
        examples = np.unique(kind, return_index=True)[1]
        chances = np.zeros((len(examples), len(self.machines)))
        for number, row in enumerate(examples):
            steps = np.array([shares[taken[row], :-1] for taken, shares in forks])
            chances[number] = _ever_reached(steps[0], steps[1:])
        return pd.DataFrame(chances[kind], index=attributes.index, columns=list(self.machines))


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


def _ever_reached(first: Floats, onward: Floats) -> Floats:
    """Divide the expected visits to a machine by those expected once a product is there."""
    within, found = np.zeros(len(first), bool), first > 0
    while found.any():
        within |= found
        found = onward[found].any(axis=0) & ~within
    visits = np.linalg.inv(np.eye(within.sum()) - (1 - _ESCAPE) * onward[np.ix_(within, within)])
    chances = np.zeros(len(first))
    chances[within] = first[within] @ visits / np.diag(visits)
    return np.round(chances, 6)
