"""Sparing a reviewer the rules that need no verdict: the ER component of Miani and Hruschka (2018)."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations

from rulemine.conditions import Condition
from rulemine.rules.rule import Rule, Verdict

Side = tuple[int, ...]
Enough = Callable[[Iterable[bool]], bool]  # all or any


def prune(rules: Iterable[Rule], verdicts: Iterable[Verdict] = (), any_part: bool = False) -> list[Rule]:
    """Return the rules, in their order, without those that are irrelevant or redundant.

    A rule is irrelevant if one with the same antecedent and all or part of its consequent was dismissed,
    unless it was itself accepted. It is redundant if, for some length, every part of its antecedent of
    that length gives the same consequent. Unlike in the paper, an irrelevant rule makes no other redundant:
    `a, b -> y` comes back when `a -> y` is dismissed, or else the blanks it can fill would be lost.

    With `any_part`, one shorter rule is enough to make a rule redundant, as it fills all the same blanks.
    """
    rules = list(rules)
    staying = _Sieve(verdicts).sift(rules, any if any_part else all)
    return [rules[place] for place in sorted(staying)]


def review(
    rules: Iterable[Rule], judge: Callable[[Rule], bool], verdicts: Iterable[Verdict] = ()
) -> list[Verdict]:
    """Ask `judge` whether to accept each rule that needs a verdict. Return the old verdicts and the new.

    Short rules go first, so that each answer prunes at once. Pass the result to the next cycle.
    """
    rules = list(rules)
    verdicts = list(verdicts)
    sieve = _Sieve(verdicts)
    for place in sieve.sift(rules, all):
        if sieve.sides(rules[place]) not in sieve.accepted:
            verdicts.append(Verdict(rules[place], bool(judge(rules[place]))))
            sieve.record(verdicts[-1])
    return verdicts


class _Sieve:
    """The verdicts so far, with conditions as numbers."""

    def __init__(self, verdicts: Iterable[Verdict]) -> None:
        self._numbers: dict[Condition, int] = {}
        self._sides: dict[tuple[Condition, ...], Side] = {}
        self._dismissed: dict[Side, list[frozenset[int]]] = defaultdict(list)
        self.accepted: set[tuple[Side, Side]] = set()
        latest = {self.sides(verdict.rule): verdict for verdict in verdicts}
        for verdict in latest.values():
            self.record(verdict)

    def sides(self, rule: Rule) -> tuple[Side, Side]:
        return self._side(rule.antecedent), self._side(rule.consequent)

    def record(self, verdict: Verdict) -> None:
        given, then = self.sides(verdict.rule)
        if verdict.accepted:
            self.accepted.add((given, then))
        else:
            self._dismissed[given].append(frozenset(then))

    def sift(self, rules: list[Rule], enough: Enough) -> Iterator[int]:
        """Yield the places of the rules that stay, shortest first, heeding verdicts recorded meanwhile."""
        sides = [self.sides(rule) for rule in rules]
        standing: dict[Side, set[Side]] = defaultdict(set)  # antecedents, by consequent
        for place in sorted(range(len(rules)), key=lambda at: (len(sides[at][0]), len(sides[at][1]))):
            given, then = sides[place]
            if self._is_irrelevant(given, then):
                continue
            if not _is_redundant(given, standing[then], enough):
                yield place
                if self._is_irrelevant(given, then):  # it has just been dismissed
                    continue
            standing[then].add(given)

    def _is_irrelevant(self, given: Side, then: Side) -> bool:
        wrong = any(part.issubset(then) for part in self._dismissed.get(given, ()))
        return wrong and (given, then) not in self.accepted

    def _side(self, conditions: tuple[Condition, ...]) -> Side:
        side = self._sides.get(conditions)
        if side is None:
            numbers = (self._numbers.setdefault(condition, len(self._numbers)) for condition in conditions)
            side = self._sides[conditions] = tuple(sorted(numbers))
        return side


def _is_redundant(given: Side, others: set[Side], enough: Enough) -> bool:
    """Tell whether, at some length, enough of an antecedent's parts are among the `others`."""
    return any(
        enough(map(others.__contains__, combinations(given, length))) for length in range(1, len(given))
    )
