"""Pattern mining on any table."""

from rulemine.bins import learn_bins, outside
from rulemine.cba.classifier import CBAClassifier
from rulemine.cba.decisions import DecisionList
from rulemine.conditions import Condition
from rulemine.contrast import Contrast, ContrastItemset, contrast_itemsets
from rulemine.encoding import matches_any
from rulemine.itemsets import LimitError, frequent_itemsets
from rulemine.measures import meets_pcs, pcs
from rulemine.rules.association import Rules, association_rules
from rulemine.rules.filling import Filled, fill
from rulemine.rules.review import prune, review
from rulemine.rules.rule import Rule, Verdict
from rulemine.transactions import from_transactions

__all__ = [
    "CBAClassifier",
    "Condition",
    "Contrast",
    "ContrastItemset",
    "DecisionList",
    "Filled",
    "LimitError",
    "Rule",
    "Rules",
    "Verdict",
    "association_rules",
    "contrast_itemsets",
    "fill",
    "frequent_itemsets",
    "from_transactions",
    "learn_bins",
    "matches_any",
    "meets_pcs",
    "outside",
    "pcs",
    "prune",
    "review",
]
