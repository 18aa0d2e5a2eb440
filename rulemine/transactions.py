"""From lists of items, such as shopping baskets, to a table."""

from collections.abc import Hashable, Iterable
from itertools import chain

import numpy as np
import pandas as pd

from rulemine.checks import check_share
from rulemine.measures import min_count


def from_transactions(transactions: Iterable[Iterable[Hashable]], min_support: float = 0) -> pd.DataFrame:
    """Turn lists of items into a table with a boolean column for each item that reaches `min_support`.

    >>> from_transactions([["oak", "glass"], ["oak"]])
        oak  glass
    0  True   True
    1  True  False
    """
    check_share("min_support", min_support, zero=True)
    baskets = [_basket(transaction) for transaction in transactions]
    codes, items = pd.factorize(np.fromiter(chain.from_iterable(baskets), object))
    rows = np.repeat(np.arange(len(baskets)), [len(basket) for basket in baskets])
    known = codes >= 0
    common = np.bincount(codes[known], minlength=len(items)) >= min_count(min_support, len(baskets))
    cells = np.flatnonzero(known)[common[codes[known]]]
    column_of = np.cumsum(common) - 1
    held = np.zeros((common.sum(), len(baskets)), bool)
    held[column_of[codes[cells]], rows[cells]] = True
    return pd.DataFrame(held.T, columns=items[common].tolist(), copy=False)


def _basket(transaction: Iterable[Hashable]) -> dict[Hashable, None]:
    if isinstance(transaction, str):
        raise ValueError(f"the transaction {transaction!r} is one text; split it into a list of items")
    return dict.fromkeys(transaction)
