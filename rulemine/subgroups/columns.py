"""The columns of a table as whole-number codes, and conditions on those codes."""

from dataclasses import dataclass, field

import numpy as np

from rulemine.arrays import Cells, Ints, Mask
from rulemine.conditions import Condition
from rulemine.encoding import coded


@dataclass(frozen=True)
class Term:
    """A condition on one column, in the codes of its values: a set, or a range with both ends."""

    column: int
    codes: tuple[int, ...]
    is_range: bool
    cost: float = field(compare=False)


Description = tuple[Term, ...]


class Column:
    """One column, coded: 0 is a blank, and the values that occur are numbered in order from 1."""

    def __init__(self, name: str, cells: Cells) -> None:
        codes, self._categories = coded(cells)
        self.codes: Ints = np.add(codes, 1, dtype=np.int64)
        self.counts: Ints = np.bincount(self.codes, minlength=1)  # the rows with each code
        used = self.counts > 0
        used[0] = True
        self._used = used.nonzero()[0]
        if len(self._used) < len(used):  # an unused category would make every value dearer
            self.codes = (used.cumsum() - 1).take(self.codes)
            self.counts = self.counts[self._used]
        self.name = name
        self.size = len(self._used) - 1  # the number of values, and so the last code
        self.ordered = self._categories.dtype.kind in "fiu"

    def rows(self, term: Term) -> Mask:
        """Return the rows that meet a term on this column."""
        if term.is_range or len(term.codes) == 1:
            return (self.codes >= term.codes[0]) & (self.codes <= term.codes[-1])
        allowed = np.zeros(self.size + 1, bool)
        allowed[list(term.codes)] = True
        return allowed.take(self.codes)

    def condition(self, term: Term) -> Condition:
        """Return a term on this column in the table's own values."""
        values = self._categories[self._used[list(term.codes)] - 1]
        if not term.is_range:
            values = values.sort_values()
            return Condition(self.name, tuple((values.astype(float) if self.ordered else values).tolist()))
        first, last = term.codes
        return Condition(
            self.name,
            min=float(values[0]) if first > 1 else None,
            max=float(values[1]) if last < self.size else None,
        )
