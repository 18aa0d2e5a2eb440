"""Findings, the rules that fill a plan's blanks, and people's verdicts on both."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from daemon.documents.base import Document, Number, Time, Whole
from rulemine import Condition, Rule
from simulator.mining.findings import Finding, Kind, Loss
from simulator.mining.sentences import certainty, rule_sentence, sentence
from simulator.model import Model


class ValuesCondition(Document):
    """An attribute has one of these values."""

    attribute: str
    values: list[str | bool | int | float]


class RangeCondition(Document):
    """An attribute lies in a range, which includes both ends."""

    attribute: str
    min: int | float | None
    max: int | float | None


Conditions = list[ValuesCondition | RangeCondition]
VerdictWord = Literal["accepted", "dismissed"]


class VerdictDocument(Document):
    """What a person made of a finding or a rule."""

    id: str
    verdict: VerdictWord | None = None
    note: str = ""


class KindDocument(Document):
    """A kind of work, described by conditions."""

    conditions: Conditions
    after: Conditions | None = Field(description="Conditions on the product before.")


class FindingDocument(KindDocument, VerdictDocument):
    """A kind of work that is slow at a machine, with its evidence."""

    machine: str
    active: bool = Field(description="False once the cause has gone away.")
    loses: Loss
    sentence: str
    certainty: str
    support: float
    baseline_support: float
    pcs: float
    p_value: float | None
    slowdown: Number
    extra_setup_s: Number
    lost_s: Whole
    waiting_s: Whole
    rework: Number
    usual_rework: Number
    batches: int
    surges: int
    example_surges: list[Time]
    since: Time | None
    until: Time | None
    paused: tuple[Time, Time] | None
    slowdown_now: Number | None
    alternatives: list[KindDocument]


class Found(Document):
    """The findings and the slowdowns of a model."""

    findings: list[FindingDocument]
    slowdowns: list[FindingDocument] = Field(description="Real, but behind no surge so far.")


class FindingList(Found):
    """The findings and the slowdowns, with the notes of the mining run."""

    notes: list[str]


class RuleDocument(VerdictDocument):
    """A rule among attributes. Once accepted, it fills a plan's blanks."""

    antecedent: Conditions
    consequent: Conditions
    sentence: str
    batches: Number
    support: float
    confidence: float
    lift: float


class RuleList(Document):
    """The rules that have a verdict or need one."""

    rules: list[RuleDocument]


class Review(RuleList, Found):
    """All that a verdict can be given on."""


def finding_document(finding: Finding, model: Model) -> FindingDocument:
    """Return a finding with its sentence and its verdict."""
    return FindingDocument.of(
        _kind_document(finding),
        verdict_document(finding.id, model),
        finding,
        zone=model.timezone,
        sentence=sentence(finding, model.timezone),
        certainty=certainty(finding),
        example_surges=finding.examples,
        alternatives=[_kind_document(kind) for kind in finding.alternatives],
    )


def found_document(model: Model | None) -> Found:
    """Return a model's findings and slowdowns; without a model there are none."""
    if model is None:
        return Found(findings=[], slowdowns=[])
    return Found(
        findings=[finding_document(finding, model) for finding in model.findings],
        slowdowns=[finding_document(slowdown, model) for slowdown in model.slowdowns],
    )


def rule_document(rule: Rule, model: Model) -> RuleDocument:
    """Return a rule with its sentence and its verdict."""
    return RuleDocument.of(
        verdict_document(rule.id, model),
        rule,
        antecedent=conditions_document(rule.antecedent),
        consequent=conditions_document(rule.consequent),
        sentence=rule_sentence(rule),
        batches=rule.count,
    )


def verdict_document(id: str, model: Model) -> VerdictDocument:
    """Return the verdict and the note on a finding or rule."""
    verdict = model.verdicts.get(id)
    if verdict is None:
        return VerdictDocument(id=id, note=model.note_on(id))
    return VerdictDocument(id=id, verdict=verdict_word(verdict.accepted), note=verdict.note)


def verdict_word(accepted: bool) -> VerdictWord:
    """Return what a verdict is called."""
    return "accepted" if accepted else "dismissed"


def conditions_document(conditions: Iterable[Condition]) -> Conditions:
    """Return conditions as JSON shows them."""
    return [
        (RangeCondition if one.values is None else ValuesCondition).model_validate(one) for one in conditions
    ]


def _kind_document(kind: Kind) -> KindDocument:
    return KindDocument(
        conditions=conditions_document((*kind.conditions, *kind.context)),
        after=conditions_document(kind.after) if kind.after else None,
    )
