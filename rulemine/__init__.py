"""Pattern mining on any table."""

from rulemine.bins import learn_bins, outside
from rulemine.conditions import Condition
from rulemine.contrast import Contrast, ContrastItemset, contrast_itemsets
from rulemine.encoding import from_transactions, matches_any
from rulemine.itemsets import LimitError, frequent_itemsets
from rulemine.measures import meets_pcs, pcs

__all__ = [
    "Condition",
    "Contrast",
    "ContrastItemset",
    "LimitError",
    "contrast_itemsets",
    "frequent_itemsets",
    "from_transactions",
    "learn_bins",
    "matches_any",
    "meets_pcs",
    "outside",
    "pcs",
]
