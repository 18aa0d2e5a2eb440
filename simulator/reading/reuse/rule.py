"""Where one use of an id ends and the next begins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from simulator.log import Floats, Ints, Mask
from simulator.reading.assembly.bookings import Bookings


@dataclass(frozen=True)
class Passages:
    """The rows of a log, sorted by id and then by time."""

    order: Ints  # of the rows as they came
    rows: Bookings
    opens: Mask  # the first row of its id
    came_from: Ints  # the machine of the row before
    gap_s: Floats  # since that row

    @classmethod
    def of(cls, bookings: Bookings) -> Self:
        """Sort rows, and relate each to the one before it."""
        order = np.lexsort((bookings.last, bookings.first, bookings.product))
        rows = bookings[order]
        opens = np.diff(rows.product, prepend=-1) != 0
        return cls(order, rows, opens, np.roll(rows.machine, 1), rows.first - np.roll(rows.last, 1))

    @property
    def moves(self) -> Mask:
        """The rows at which an id has come from another machine."""
        return np.asarray(~self.opens & (self.rows.machine != self.came_from))


@dataclass(frozen=True)
class Reuse:
    """The rule by which a row begins a new product under an old id. By the default, none does."""

    entries: tuple[str, ...] = ()  # the machines at which products do nothing but begin
    exits: tuple[str, ...] = ()  # the machines at which some products end
    ends: tuple[str, ...] = ()  # the exits after which none goes on
    rest_s: float = 0.0  # from an exit to an entry; a product that comes back sooner is rework
    absence_s: float | None = None  # where ids come round as a rule, so long a gap needs less proof
    is_rule: bool = False  # whether ids come round as a rule, and not only now and then

    def returns(self, passages: Passages, machines: Sequence[str]) -> Mask:
        """Mark the rows at which a product that may have been finished is back at the beginning."""
        entered = _among(self.entries, machines)[passages.rows.machine]
        return passages.moves & entered & _among(self.exits, machines)[passages.came_from]

    def openings(self, passages: Passages, machines: Sequence[str]) -> Mask:
        """Mark the rows that begin a new product."""
        opened = self.returns(passages, machines) & (passages.gap_s >= self.rest_s)
        ended = _among(self.ends, machines)[passages.came_from]
        if self.absence_s is None:
            return opened if self.is_rule else opened & ended
        absent = ~passages.opens & (passages.gap_s >= self.absence_s)
        if self.entries:  # the row at the entry or the exit may be missing, or late
            entered = _among(self.entries, machines)[passages.rows.machine]
            absent &= passages.moves & (entered | ended)
        return opened | absent


def earlier_name(id: str, number: int) -> str:
    """Name a product whose id has been used again since. The latest keeps the id itself."""
    return f"{id} #{number}"


def _among(names: Sequence[str], machines: Sequence[str]) -> Mask:
    return np.array([name in names for name in machines], bool)
