"""What `queuewatch rules` finds in any table: itemsets, or rules with their verdicts and filled blanks."""

from dataclasses import dataclass

from pydantic import Field

from daemon.documents.base import Document
from daemon.documents.findings import Conditions, VerdictWord, conditions_document, verdict_word
from rulemine import Rule, Verdict


@dataclass(frozen=True, slots=True)
class Itemset:
    """One of up to millions, which is why it is a dataclass: that takes a fraction of a model's memory."""

    items: list[str]
    count: int | float
    support: float


class ItemsetList(Document):
    """What `rules --itemsets --json` writes."""

    itemsets: list[Itemset]


class TableRuleDocument(Document):
    """An association rule with its measures, and the verdict on it."""

    id: str
    antecedent: Conditions
    consequent: Conditions
    count: int | float
    support: float
    confidence: float
    lift: float
    pcs: float
    all_confidence: float
    cross_support: float
    verdict: VerdictWord | None
    note: str


class CellDocument(Document):
    """A blank cell, and the value that a rule gives it."""

    line: int
    attribute: str
    value: str | bool | int | float
    rule: str


class TableRules(Document):
    """What `rules --json` writes."""

    found: int = Field(description="The number of rules before pruning.")
    rules: list[TableRuleDocument]
    verdicts: list[TableRuleDocument]


class TableRulesWithFills(TableRules):
    """What `rules --fill --json` writes."""

    fills: list[CellDocument]
    conflicts: list[CellDocument] = Field(description="Left blank, as accepted rules disagree.")


def table_rule_document(rule: Rule, verdict: Verdict | None) -> TableRuleDocument:
    """Return the rule as JSON shows it."""
    return TableRuleDocument.of(
        rule,
        antecedent=conditions_document(rule.antecedent),
        consequent=conditions_document(rule.consequent),
        verdict=verdict and verdict_word(verdict.accepted),
        note=verdict.note if verdict else "",
    )
