"""The model: all that is learnt from a history, as one versioned JSON document."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from pydantic import TypeAdapter, ValidationError

import rulemine
from rulemine import DecisionList, Rule
from simulator.errors import InputError
from simulator.mining.findings import Finding, Slowdown
from simulator.model.plant import Plant, Timing
from simulator.model.risk import RiskCurve
from simulator.model.survey import Survey
from simulator.model.validation import Validation
from simulator.options import MethodName
from simulator.reading.options import ReadOptions

FORMAT = 2  # format 1 lacks only fields that have a default
MOST_RETIRED = 500  # and all that have a verdict


@dataclass(frozen=True)
class Verdict:
    """What a person made of a finding or a rule."""

    accepted: bool
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Model(Survey):
    """A survey of the plant, with the findings and what is needed to judge and simulate a plan."""

    format: int = FORMAT
    method: MethodName
    findings: tuple[Finding, ...]  # costliest first
    harmless: tuple[Slowdown, ...] = ()  # real, but behind no surge so far
    retired: tuple[Finding, ...] = ()  # found in earlier runs only; kept so that their ids come back
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by id
    risk: RiskCurve
    rules: tuple[Rule, ...] = ()  # among attributes: those proposed, and any with a verdict
    time_classes: DecisionList | None = None
    timing: Timing
    trust: Validation | None = None  # None until recent days have been replayed through the plant
    reading: ReadOptions = field(default_factory=ReadOptions)  # how the log was read, as plans will be

    def dismissed(self, id: str) -> bool:
        return id in self.verdicts and not self.verdicts[id].accepted

    @cached_property
    def flagging(self) -> tuple[Finding, ...]:
        """The findings that still hold and that nobody has dismissed."""
        return tuple(one for one in self.findings if one.active and not self.dismissed(one.id))

    @property
    def flagging_by_machine(self) -> dict[str, list[Finding]]:
        by_machine: dict[str, list[Finding]] = {}
        for finding in self.flagging:
            by_machine.setdefault(finding.machine, []).append(finding)
        return by_machine

    @property
    def accepted_rules(self) -> list[Rule]:
        return [rule for rule in self.rules if rule.id in self.verdicts and not self.dismissed(rule.id)]

    @property
    def rules_to_review(self) -> list[Rule]:
        """The rules with a verdict, and those that still need one as no other makes them redundant."""
        judged = [rule for rule in self.rules if rule.id in self.verdicts]
        verdicts = [rulemine.Verdict(rule, not self.dismissed(rule.id)) for rule in judged]
        shown = {*judged, *rulemine.prune(self.rules, verdicts, any_part=True)}
        return [rule for rule in self.rules if rule in shown]

    @property
    def known_findings(self) -> tuple[Finding, ...]:
        return (*self.findings, *self.retired)

    def following(self, previous: "Model") -> Self:
        """Return the model with what outlives a mining run: verdicts, and what they and old ids refer to."""
        found, verdicts = {finding.id for finding in self.findings}, previous.verdicts
        lapsed = (one for one in previous.known_findings if one.id not in found)
        return replace(
            self,
            retired=tuple(one for at, one in enumerate(lapsed) if at < MOST_RETIRED or one.id in verdicts),
            rules=tuple(rule for rule in previous.rules if rule.id in verdicts),
            verdicts=verdicts,
        )

    def with_verdict(self, id: str, verdict: Verdict | None) -> Self:
        """Return the model with a verdict on one finding or rule. None takes a verdict back."""
        if id not in {*self.verdicts, *(one.id for one in self.findings), *(one.id for one in self.rules)}:
            raise InputError(f"no finding or rule has the id {id!r}; `queuewatch review` lists them")
        others = {known: one for known, one in self.verdicts.items() if known != id}
        return replace(self, verdicts=others | ({id: verdict} if verdict else {}))

    @property
    def plant(self) -> Plant:
        """The plant to simulate, with the slowdowns that still hold."""
        known = (*self.findings, *self.harmless)  # dismissing one does not make it faster
        slowdowns = tuple(one for one in known if one.tested and one.active)
        return Plant(self.shifts, self.routes, self.timing, slowdowns)

    def to_json(self) -> bytes:
        return TypeAdapter(Model).dump_json(self, indent=1)

    @classmethod
    def from_json(cls, document: bytes, name: str) -> Self:
        """`name` says in a message where the document came from."""
        advice = "`queuewatch analyze LOG --model FILE` writes one, under a name that is not taken"
        try:
            found = json.loads(document)["format"]
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InputError(f"{name} is not a model file; {advice}") from None
        if found not in range(1, FORMAT + 1):
            raise InputError(
                f"{name} has model format {found!r}, and this release reads up to {FORMAT}; "
                "upgrade queuewatch"
            )
        try:
            return replace(TypeAdapter(cls).validate_json(document), format=FORMAT)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            raise InputError(f"{name} is damaged at {place} ({fault['msg']}); {advice}") from None
