"""The model: all that is learnt from a history, as one versioned JSON document."""

import json
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

import rulemine
from rulemine import DecisionList, Rule
from simulator.errors import InputError
from simulator.mining.findings import Finding
from simulator.model.plant import Plant, Timing
from simulator.model.risk import RiskCurve
from simulator.model.survey import Survey
from simulator.model.validation import Validation
from simulator.options import MethodName
from simulator.reading.options import ReadOptions
from simulator.thresholds.findings import FLAG_FROM
from simulator.thresholds.model import MOST_RETIRED_FINDINGS

FORMAT = 2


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
    findings: tuple[Finding, ...]  # those that cause the most waiting first
    slowdowns: tuple[Finding, ...] = ()  # real, but behind no surge so far; in the same order
    retired: tuple[Finding, ...] = ()  # found in earlier runs only; kept so that their ids come back
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by id
    open_notes: dict[str, str] = field(default_factory=dict)  # by id, of those that have no verdict
    risk: RiskCurve
    flag_from: float = FLAG_FROM  # the risk from which a batch is flagged
    people_hidden: bool = False  # their names were replaced by pseudonyms
    rules: tuple[Rule, ...] = ()  # among attributes: those proposed, and any with a verdict
    time_classes: DecisionList | None = None
    timing: Timing
    trust: Validation | None = None  # None until recent days have been replayed through the plant
    reading: ReadOptions = field(default_factory=ReadOptions)  # how the log was read, as plans will be

    def dismissed(self, id: str) -> bool:
        """Say whether a person has dismissed this finding or rule."""
        return id in self.verdicts and not self.verdicts[id].accepted

    @cached_property
    def flagging(self) -> tuple[Finding, ...]:
        """The findings and slowdowns that still hold, that a plan can show, and that nobody has dismissed."""
        return tuple(
            one for one in self.found if one.active and one.foreseeable and not self.dismissed(one.id)
        )

    @property
    def can_flag(self) -> bool:
        """Whether any batch could be flagged, for a finding or for its size."""
        return bool(self.flagging) or any(one.sizing for one in self.timing.stations.values())

    @property
    def found(self) -> tuple[Finding, ...]:
        """The findings, and then the slowdowns."""
        return (*self.findings, *self.slowdowns)

    @property
    def open_findings(self) -> tuple[Finding, ...]:
        """The findings proper that still hold and that nobody has dismissed."""
        return tuple(one for one in self.findings if one.active and not self.dismissed(one.id))

    @property
    def flagging_by_machine(self) -> dict[str, list[Finding]]:
        """`flagging`, by the machine of each."""
        by_machine: dict[str, list[Finding]] = {}
        for finding in self.flagging:
            by_machine.setdefault(finding.machine, []).append(finding)
        return by_machine

    @property
    def accepted_rules(self) -> list[Rule]:
        """The rules that may fill a plan's blanks."""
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
        """All that were found, in this run or an earlier one."""
        return (*self.found, *self.retired)

    def findings_to_follow(self, people_hidden: bool) -> tuple[Finding, ...]:
        """Return the findings that a later model remembers. Once names are hidden, none that shows one."""
        return tuple(one for one in self.known_findings if not (people_hidden and one.shows_names))

    def following(self, previous: "Model") -> Self:
        """Return the model with what outlives a mining run: verdicts, and what they and old ids refer to."""
        found = {finding.id for finding in self.found}
        verdicts = previous.verdicts
        lapsed = (one for one in previous.findings_to_follow(self.people_hidden) if one.id not in found)
        kept = (one for at, one in enumerate(lapsed) if at < MOST_RETIRED_FINDINGS or one.id in verdicts)
        return replace(
            self,
            retired=tuple(kept),
            rules=tuple(rule for rule in previous.rules if rule.id in verdicts),
            verdicts=verdicts,
            open_notes=previous.open_notes,
        )

    def with_verdict(self, id: str, verdict: Verdict | None) -> Self:
        """Return the model with a verdict on one finding or rule. None takes it back, and keeps its note."""
        if id not in {*self.verdicts, *(one.id for one in self.found), *(one.id for one in self.rules)}:
            raise InputError(f"no finding or rule has the id {id!r}; `queuewatch review` lists them")
        others = {known: one for known, one in self.verdicts.items() if known != id}
        note = (verdict.note if verdict else "") or self.note_on(id)
        return replace(self, verdicts=others | ({id: verdict} if verdict else {})).with_note(id, note)

    def note_on(self, id: str) -> str:
        """Return the note on a finding or rule, which is empty if it has none."""
        return self.verdicts[id].note if id in self.verdicts else self.open_notes.get(id, "")

    def with_note(self, id: str, note: str) -> Self:
        """Return the model with another note on one finding or rule, and the same verdict."""
        others = {known: one for known, one in self.open_notes.items() if known != id}
        if id in self.verdicts:
            verdicts = self.verdicts | {id: replace(self.verdicts[id], note=note)}
            return replace(self, verdicts=verdicts, open_notes=others)
        return replace(self, open_notes=others | ({id: note} if note else {}))

    @property
    def plant(self) -> Plant:
        """The plant to simulate, with the slowdowns that still hold."""
        # Dismissing one does not make it faster.
        slowdowns = tuple(one for one in self.found if one.tested and one.active)
        return Plant(self.shifts, self.routes, self.timing, slowdowns)

    @property
    def simulation_fits(self) -> bool:
        """Whether the plant model did not do poorly on the last days of the log."""
        return not self.trust or self.trust.fit != "poor"

    def to_json(self) -> bytes:
        """Return the contents of a model file."""
        return _as_json().dump_json(self, indent=1)

    @classmethod
    def from_json(cls, document: bytes, name: str) -> "Model":
        """Read a model file of this or an earlier format. `name` says in a message where it came from."""
        advice = "`queuewatch analyze LOG --model FILE` writes one, under a name that is not taken"
        try:
            fields = json.loads(document)
            found = fields["format"]
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InputError(f"{name} is not a model file; {advice}") from None
        if found not in range(1, FORMAT + 1):
            raise InputError(
                f"{name} has model format {found!r}, and this release reads up to {FORMAT}; "
                "upgrade queuewatch"
            )
        if found == 1:
            document = json.dumps(_from_format_1(fields)).encode()
        try:
            return _as_json().validate_json(document)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            raise InputError(f"{name} is damaged at {place} ({fault['msg']}); {advice}") from None


@cache
def _as_json() -> TypeAdapter[Model]:
    """Return the model's reader and writer, which takes longer to build than to use."""
    return TypeAdapter(Model)


def _from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Convert a document of format 1, whose slowdowns are called harmless and have no ids."""
    harmless = fields.get("harmless")
    unproven = {"support": 0, "baseline_support": 0, "pcs": 0}
    slowdowns = [
        {"id": f"slowdown-{number}", **unproven, **one} if isinstance(one, dict) else one
        for number, one in enumerate(harmless if isinstance(harmless, list) else (), 1)
    ]
    return fields | {"format": FORMAT, "slowdowns": slowdowns}
