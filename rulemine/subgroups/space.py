"""The descriptions that a table allows, and the rows that meet them."""

from collections.abc import Collection, Iterable
from functools import reduce

import numpy as np

from rulemine.arrays import Bits, Ints, Mask, Table
from rulemine.bitsets import pack, unpack
from rulemine.conditions import Condition
from rulemine.subgroups.columns import Column, Description, Term
from rulemine.subgroups.costs import Costs
from rulemine.subgroups.evidence import FisherTest
from rulemine.subgroups.items import Items


class Space:
    """A coded table with its items and costs. `context` holds the numbers of the context columns."""

    def __init__(self, table: Table, context: Collection[str], unlikely: Collection[str]) -> None:
        self.columns = [Column(str(name), cells) for name, cells in table.items()]
        names = [column.name for column in self.columns]
        self.context = {names.index(name) for name in context}
        self._length = len(self.columns[0].codes)
        self.test = FisherTest(self._length)
        self.costs = Costs(self.columns, set(unlikely), self.test)
        self.items = Items(self.columns, self.costs)
        self._bits: dict[Term, Bits] = {}

    def bits(self, term: Term) -> Bits:
        """Return the rows that meet a term, as a bitset."""
        if term not in self._bits:
            self._bits[term] = pack(self.columns[term.column].rows(term))
        return self._bits[term]

    def rows(self, description: Iterable[Term]) -> Mask:
        """Return which rows meet every term."""
        bitsets = [self.bits(term) for term in description]
        if not bitsets:
            return np.ones(self._length, bool)
        return unpack(reduce(np.bitwise_and, bitsets), self._length)

    def row_numbers(self, description: Iterable[Term], among: Mask) -> Ints:
        """Return the numbers of the rows among these that meet every term."""
        return (self.rows(description) & among).nonzero()[0]

    def possible_rows(self, description: Description) -> Mask:
        """Return which rows meet every term or are blank in its column."""
        met = np.ones(self._length, bool)
        for term in description:
            met &= self.rows([term]) | (self.columns[term.column].codes == 0)
        return met

    def without_context(self, description: Description) -> Description:
        """Return the terms that are not on a context column."""
        return tuple(term for term in description if term.column not in self.context)

    def conditions(self, description: Description) -> tuple[Condition, ...]:
        """Return a description in the table's own values."""
        return tuple(self.columns[term.column].condition(term) for term in description)
