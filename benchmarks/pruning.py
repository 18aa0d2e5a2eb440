"""How many verdicts pruning saves, and how many blanks each kind of itemset fills.

    python benchmarks/pruning.py agaricus-lepiota.data [--seed N]

This repeats the experiments of Miani and Hruschka (2018) on a CSV table without a header, such as the UCI
mushroom table. A fifth of the cells are blanked. The complete table is the judge: it accepts a rule that
holds wherever the consequent is known. Support falls over three cycles, and verdicts are remembered.
"""

import argparse
import sys
from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from rulemine import Condition, Rule, Verdict, association_rules, fill, prune, review
from rulemine.conditions import matches

SUPPORTS = (0.3, 0.2, 0.1)
CONFIDENCE = 0.3
BLANKED = 0.2
MINERS = {"MSC": {"msc": True}, "plain": {}, "closed": {"kind": "closed"}}


def judge_by(whole: pd.DataFrame) -> Callable[[Rule], bool]:
    """Return a judge that accepts the rules to which the complete table has no exception."""
    meets = cache(lambda condition: matches(whole, [condition]))

    @cache
    def holds(antecedent: tuple[Condition, ...], then: Condition) -> bool:
        rows = np.logical_and.reduce([meets(condition) for condition in antecedent])
        return bool(meets(then)[rows & known[then.attribute]].all())

    known = {name: column.notna().to_numpy() for name, column in whole.items()}
    return lambda rule: all(holds(rule.antecedent, then) for then in rule.consequent)


def experiment(name: str, table: pd.DataFrame, whole: pd.DataFrame, judge: Callable[[Rule], bool]) -> int:
    """Print a line for each cycle, and return how many fills pruning lost."""
    verdicts: list[Verdict] = []
    blanks = (table.isna() & whole.notna()).to_numpy()
    lost = 0
    for support in SUPPORTS:
        rules = list(association_rules(table, support, CONFIDENCE, **MINERS[name]))
        verdicts = review(rules, judge, verdicts)
        pruned = fill(table, (verdict.rule for verdict in verdicts if verdict.accepted)).table
        filled = pruned.notna().to_numpy() & blanks
        wrong = (filled & (pruned != whole).to_numpy()).sum()
        missed = (fill(table, filter(judge, rules)).table.notna().to_numpy() & blanks & ~filled).sum()
        print(
            f"{name:8} {support:7} {len(rules):8,} {len(prune(rules)):14,} {len(verdicts):9,} "
            f"{1 - len(verdicts) / max(len(rules), 1):6.1%} {filled.sum() / blanks.sum():7.2%} "
            f"{wrong:6} {missed:5}"
        )
        lost += missed
    return lost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    whole = pd.read_csv(arguments.table, header=None, dtype=str, na_values="?", keep_default_na=False)
    whole = whole.rename(columns=str)
    table = whole.mask(np.random.default_rng(arguments.seed).random(whole.shape) < BLANKED)
    judge = judge_by(whole)
    print("itemsets support    rules  not redundant  verdicts  saved  filled  wrong  lost")
    sys.exit(int(sum(experiment(name, table, whole, judge) for name in MINERS) > 0))


if __name__ == "__main__":
    main()
