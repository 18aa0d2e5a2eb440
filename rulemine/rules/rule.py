"""A rule, and a person's verdict on it, as plain data."""

import hashlib
import json
from dataclasses import dataclass, field
from numbers import Real

from rulemine.conditions import Condition


@dataclass(frozen=True)
class Rule:
    """Rows that meet the antecedent tend to meet the consequent. `rule_measures` defines the measures.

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
        """Depends on the conditions alone, in any order, so it survives mining again and JSON."""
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


def _canonical(condition: Condition) -> list[str]:
    values = sorted(map(_spelt, condition.values or ()))
    return [condition.attribute, _spelt(condition.min), _spelt(condition.max), *values]


def _spelt(value: object) -> str:
    """Spell 1, 1.0 and True alike, as a stored rule may come back with any of them, but not like "1"."""
    return repr(float(value) if isinstance(value, Real) else str(value))
