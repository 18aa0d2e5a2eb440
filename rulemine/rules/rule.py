"""A rule, and a person's verdict on it, as plain data."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import lru_cache
from numbers import Real

from rulemine.conditions import Condition


@dataclass(frozen=True)
class Rule:
    """A claim that rows which meet the antecedent tend to meet the consequent. See `rule_measures`.

    >>> rule = Rule((Condition("league", ("nfl",)),), (Condition("sport", ("football",)),))
    >>> print(rule)
    if league is nfl then sport is football
    """

    antecedent: tuple[Condition, ...]
    consequent: tuple[Condition, ...]
    count: float = field(default=0, compare=False)
    support: float = field(default=0, compare=False)
    confidence: float = field(default=0, compare=False)
    lift: float = field(default=0, compare=False)
    pcs: float = field(default=0, compare=False)
    all_confidence: float = field(default=0, compare=False)
    cross_support: float = field(default=0, compare=False)

    @property
    def id(self) -> str:
        """A short hash of the conditions alone, in any order, so it survives mining again and JSON."""
        sides = [sorted(map(_canonical, side)) for side in (self.antecedent, self.consequent)]
        return hashlib.sha256(json.dumps(sides).encode()).hexdigest()[:12]

    def __str__(self) -> str:
        given, then = (" and ".join(map(str, side)) for side in (self.antecedent, self.consequent))
        return f"if {given} then {then}" if given else f"otherwise {then}"


@dataclass(frozen=True)
class Verdict:
    """A rule accepted as true, or dismissed as one that would fill in wrong values."""

    rule: Rule
    accepted: bool
    note: str = ""


@lru_cache(maxsize=4096)  # many rules share few conditions
def _canonical(condition: Condition) -> tuple[str, ...]:
    values = sorted(map(_canonical_value, condition.values or ()))
    return (condition.attribute, _canonical_value(condition.min), _canonical_value(condition.max), *values)


def _canonical_value(value: object) -> str:
    """Spell 1, 1.0 and True alike, as a stored rule may come back with any of them, but not like "1"."""
    return repr(float(value) if isinstance(value, Real) else str(value))
