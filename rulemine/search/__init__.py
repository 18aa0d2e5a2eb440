"""The one search for itemsets, on bitsets."""

from rulemine.search.results import Itemsets, count, union
from rulemine.search.run import KINDS, Kind, Missing, search, shortest
from rulemine.thresholds import LIMIT

__all__ = ["KINDS", "LIMIT", "Itemsets", "Kind", "Missing", "count", "search", "shortest", "union"]
