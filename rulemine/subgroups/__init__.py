"""The few descriptions under which a number runs high, each tested against the whole search."""

from rulemine.subgroups.discover import Subgroup, find_subgroups, winsorised_mean

__all__ = ["Subgroup", "find_subgroups", "winsorised_mean"]
