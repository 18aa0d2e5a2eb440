"""Filling missing values from rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulemine.arrays import Bits, Ints
from rulemine.bitsets import pack, unpack
from rulemine.checks import named
from rulemine.encoding import numbered, rows_of
from rulemine.rules.rule import Rule


@dataclass(frozen=True)
class Filled:
    """A completed copy of a table.

    `fills` has a line for each cell filled: `row` (its position), `attribute`, `value` and `rule`.
    `conflicts` has the same for each value proposed for a cell on which rules disagree; it stays blank.
    """

    table: pd.DataFrame
    fills: pd.DataFrame
    conflicts: pd.DataFrame


def fill(table: pd.DataFrame, rules: Iterable[Rule]) -> Filled:
    """Fill missing cells from the consequents of accepted rules; of several that agree, the first is named.

    A known value is never changed. Antecedents are tested on known values only, so no fill rests on
    another, and a consequent that is a range or a choice of values fills nothing.

    >>> from rulemine import Condition
    >>> rule = Rule((Condition("league", ("nfl",)),), (Condition("sport", ("football",)),))
    >>> fill(pd.DataFrame({"league": ["nfl", "nfl"], "sport": [None, "golf"]}), [rule]).table
      league     sport
    0    nfl  football
    1    nfl      golf
    """
    lines = pd.DataFrame(_proposals(named(table), list(rules)), columns=["row", "attribute", "value", "rule"])
    lines = lines.explode("row").astype({"row": np.int64}).sort_values("row", kind="stable")
    disputed = lines.duplicated(["row", "attribute"], keep=False)
    fills = lines[~disputed].reset_index(drop=True)
    conflicts = lines[disputed].reset_index(drop=True)
    filled = table.copy()
    for attribute, cells in fills.groupby("attribute"):
        place = named(table).columns.tolist().index(str(attribute))
        column = _with_values(table.iloc[:, place], cells["row"].to_numpy(), cells["value"].tolist())
        filled.isetitem(place, column.array)
    return Filled(filled, fills, conflicts)


def _proposals(table: pd.DataFrame, rules: list[Rule]) -> Iterator[tuple[Ints, str, object, Rule]]:
    """Yield each value's blank rows, with the first rule that gives it there."""
    conditions, antecedents = numbered(rule.antecedent for rule in rules)
    bits = rows_of(table, conditions)
    blank = {name: pack(column.isna().to_numpy()) for name, column in table.items()}
    offered: dict[tuple[str, object], Bits | np.uint64] = defaultdict(np.uint64)
    for rule, antecedent in zip(rules, antecedents, strict=True):
        met = np.bitwise_and.reduce(bits[antecedent])
        for condition in rule.consequent:
            if condition.attribute in blank and condition.values and len(condition.values) == 1:
                item = condition.attribute, condition.values[0]
                rows = met & blank[condition.attribute] & ~offered[item]
                if rows.any():
                    offered[item] |= rows
                    yield np.flatnonzero(unpack(rows, len(table))), *item, rule


def _with_values(column: pd.Series, rows: Ints, values: list[object]) -> pd.Series:
    """Return a copy of a column with these values in these rows, keeping its type."""
    if pd.api.types.infer_dtype(column) == "boolean":
        values = [bool(value) for value in values]  # JSON may have made 1.0 of True
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.add_categories(pd.Index(values).difference(column.cat.categories))
    cells = column.to_numpy(object, copy=True)
    cells[rows] = values
    if column.count():
        return pd.Series(cells, dtype=object).astype(column.dtype)
    return pd.Series(cells).infer_objects()  # a column with no value at all has no type worth keeping
