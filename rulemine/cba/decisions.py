"""A fitted classifier as plain data: rules in order, of which the first that matches decides."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulemine.arrays import Bits, Floats, Ints, Items
from rulemine.bins import outside
from rulemine.bitsets import lowest_bit, pack
from rulemine.checks import named
from rulemine.compiled import kernel
from rulemine.conditions import Condition
from rulemine.encoding import numbered, rows_of
from rulemine.rules.rule import Rule
from rulemine.search import Itemsets


@dataclass(frozen=True)
class DecisionList:
    """Rules in order, of which the first that matches decides. The last has no antecedent.

    `counts` has, for each rule, the training rows of each class that it rests on. `seen` has, for each
    attribute, the values or the range met in training.
    """

    classes: tuple[str | bool | int | float, ...]
    rules: tuple[Rule, ...]
    counts: tuple[tuple[int, ...], ...]
    seen: tuple[Condition, ...]

    def deciding(self, table: pd.DataFrame) -> Ints:
        """Return for each row the place of the rule that decides it."""
        conditions, antecedents = numbered(rule.antecedent for rule in self.rules[:-1])
        everyone = pack(np.ones((1, len(table)), bool))
        any_class = np.zeros(len(antecedents), np.int64)
        bits = rows_of(named(table), conditions)
        return claim(bits, Itemsets.of(antecedents), everyone, any_class, len(table))

    def probabilities(self) -> Floats:
        """Return each rule's share of each class, with one row added to each so that none is certain."""
        counts = np.array(self.counts, float) + 1
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))

    def explain(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return each row's `prediction`, its `probability`, the `rule` that decided, and what was `unseen`.

        `unseen` names the attributes with a value, or a number beyond the range, that training never met.
        The prediction for such a row is a guess.
        """
        places = self.deciding(table)
        shares = self.probabilities()
        unseen = outside(table, {condition.attribute: [condition] for condition in self.seen})
        names = np.empty(len(table), object)
        names.fill(())
        for name, rows in unseen.items():
            for row in np.flatnonzero(rows):
                names[row] += (name,)
        columns = {
            "prediction": np.array(self.classes)[shares.argmax(axis=1)[places]],
            "probability": shares.max(axis=1)[places],
            "rule": np.fromiter(self.rules, object)[places],
            "unseen": names,
        }
        return pd.DataFrame(columns, index=table.index)


def claim(bits: Bits, antecedents: Itemsets, classes: Bits, predicted: Ints, rows: int) -> Ints:
    """Let each rule in turn take the free rows it matches, provided that one is of the class it predicts.

    Return each row's rule, or the number of rules for a row that none took.
    """
    owners = np.full(rows, len(antecedents))
    free = pack(np.ones(rows, bool))
    _claim(bits, antecedents.offsets, antecedents.items, classes, predicted, free, free.copy(), owners)
    return owners


@kernel
def _claim(
    bits: Bits,
    offsets: Ints,
    items: Items,
    classes: Bits,
    predicted: Ints,
    free: Bits,
    met: Bits,
    owners: Ints,
) -> None:
    for rule in range(len(predicted)):
        for word in range(len(free)):
            met[word] = free[word]
        for index in range(offsets[rule], offsets[rule + 1]):
            item = items[index]
            for word in range(len(free)):
                met[word] &= bits[item, word]
        label = predicted[rule]
        right = np.uint64(0)
        for word in range(len(free)):
            right |= met[word] & classes[label, word]
        for word in range(len(free) if right else 0):
            taken = met[word]
            free[word] ^= taken
            while taken:
                owners[64 * word + lowest_bit(taken)] = rule
                taken &= taken - np.uint64(1)
