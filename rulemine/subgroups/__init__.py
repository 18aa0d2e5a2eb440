"""The few descriptions under which a number runs high, each tested against the whole search."""

from rulemine.subgroups.discover import Subgroup, find_subgroups, winsorised_mean
from rulemine.subgroups.evidence import normal_scores, normal_tail

__all__ = ["Subgroup", "find_subgroups", "normal_scores", "normal_tail", "winsorised_mean"]
