"""Live queues: the waits that the log shows, and those of the products that are presumed to wait."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from simulator.flow.queues import Queue
from simulator.flow.visits import Visits
from simulator.history import History
from simulator.log import Floats
from simulator.routing.wip import Wip


@dataclass(frozen=True)
class Flow:
    """The visits and the queue of one machine.

    `logged` is the queue that `analyze` would see, and `queue` adds the products presumed to wait.
    """

    visits: Visits
    logged: Queue
    queue: Queue
    waiting: Visits  # those that have not been seen to start, and are known or likely to come
    given_up: Floats  # for each of those
    taken_up: Floats  # when the machine must have begun it; NaN for most

    def standing(self, now: float) -> tuple[Visits, Visits]:
        """Return the visits that have started and those that wait, with what is presumed at `now`."""
        visits = self.visits
        live = self.given_up > now
        begun = live & (self.taken_up <= now)
        start = np.maximum(self.taken_up[begun], visits.start.max(initial=-np.inf))
        in_work = replace(self.waiting[begun], start=start)[np.argsort(start, kind="stable")]
        if len(visits):  # on the machines that reported last longest ago
            latest_first = pd.unique(visits.machine[np.argsort(-visits.end, kind="stable")])
            in_work = replace(in_work, machine=np.resize(latest_first[::-1], len(in_work)))
        return visits.followed_by(in_work), self.waiting[live & ~begun]


@dataclass(frozen=True)
class Presumed:
    """Where the products between machines may be, and for each of those places what is taken to happen."""

    wip: Wip
    given_up: Floats
    taken_up: Floats


@dataclass(frozen=True)
class LivePlant:
    """The flow of each machine, as some recent rows show it."""

    flows: dict[str, Flow]
    until: Floats  # for each product, when it is given up if nothing more is heard; -inf if it is done
    history: History | None = None
    presumed: Presumed | None = None
    unplaced: Queue = field(default_factory=Queue.empty)  # products that no known route leads on from

    @property
    def has_estimates(self) -> bool:
        """Whether some start or end was not recorded, and had to be estimated."""
        visits = self.history and self.history.visits
        return bool(visits and (visits.estimated_start.any() or visits.estimated_end.any()))
