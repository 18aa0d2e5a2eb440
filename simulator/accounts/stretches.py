"""Stretches of time in which a machine of a pool stood, or was held up."""

from dataclasses import dataclass

import numpy as np

from simulator.accounts.hours import PoolHours
from simulator.flow.queues import Queue
from simulator.log import Floats, Ints, Mask


@dataclass(frozen=True)
class Stretches:
    """Stretches of clock time on the machines of a pool, each with the visit that it bears on."""

    visit: Ints  # -1 for the time since a machine's last visit
    member: Ints
    begin: Floats
    end: Floats

    def __len__(self) -> int:
        return len(self.visit)

    def __getitem__(self, rows: Ints | Mask) -> "Stretches":
        return Stretches(self.visit[rows], self.member[rows], self.begin[rows], self.end[rows])

    @staticmethod
    def joined(*parts: "Stretches") -> "Stretches":
        """Return the stretches of all the parts, one part after another."""
        empty = Stretches(np.empty(0, np.int32), np.empty(0, np.int16), np.empty(0), np.empty(0))
        return Stretches(
            *map(np.concatenate, zip(*(vars(part).values() for part in (empty, *parts)), strict=True))
        )

    @property
    def lengths(self) -> Floats:
        """The seconds of each stretch."""
        return self.end - self.begin

    def by_visit(self, visits: int) -> Floats:
        """Return the total seconds that bear on each of so many visits."""
        if not len(self):
            return np.broadcast_to(0.0, visits)
        return np.bincount(self.visit + 1, self.lengths, visits + 1)[1:].astype(float)

    def level(self) -> Queue:
        """Return how many of them last at each time."""
        return Queue.of_spans(self.begin, self.end, np.ones(len(self)))

    def in_hours(self, hours: PoolHours) -> "Stretches":
        """Return the parts during which their machines are open."""
        parts = []
        for number in np.flatnonzero(np.bincount(self.member)):
            own = self[self.member == number] if len(hours.members) > 1 else self
            whole, begin, end = hours.members[number].calendar.open.cut(own.begin, own.end)
            parts.append(Stretches(own.visit[whole], own.member[whole], begin, end))
        return Stretches.joined(*parts)
