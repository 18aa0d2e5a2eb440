"""What a method does, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import pandas as pd

from simulator.accounts.machine import Machine
from simulator.flow.batches import Batches
from simulator.history import History
from simulator.log import Floats, Ints, Mask, Products
from simulator.mining.causes import Explanation
from simulator.mining.findings import Finding
from simulator.model import Model
from simulator.surges.detector import Surge
from simulator.surges.profiles import Profile

ALL_MACHINES = "all machines"


@dataclass(frozen=True)
class Search:
    """What one mining run starts from."""

    history: History
    profiles: Mapping[str, Profile]
    surges: Mapping[str, list[Surge]]  # of each machine that is watched
    earlier: tuple[Finding, ...]  # of past runs, whose ids are kept
    progress: Callable[[str], object]


@dataclass(frozen=True)
class MachineResult:
    """What mining found at one machine."""

    explanations: list[Explanation]
    findings: list[Finding]
    slowdowns: list[Finding] = field(default_factory=list)  # behind no surge


@dataclass(frozen=True)
class Outlook:
    """What each batch of a plan is expected to do at one machine."""

    machine: str
    risk: Floats
    extra_s: Floats
    matched: dict[str, Mask]  # by finding
    blank: dict[str, Mask]  # by attribute
    size_s: Floats | None = None  # what a large order takes beyond a typical one


@dataclass(frozen=True)
class Judgement:
    """Each batch's risk over all machines, and its outlook at each one that has a finding."""

    risk: Floats
    flagged: Mask
    outlooks: list[Outlook]


class Method(Protocol):
    """A way from surges to findings, and from findings to flags."""

    simulation_caveat: str | None  # what a forecast from its findings leaves out

    def snapshot(self, machine: Machine, explanation: Explanation) -> Ints:
        """Return the visits that one surge adds to the contrast dataset."""

    def mine(self, search: Search) -> list[MachineResult]:
        """Explain the surges of each machine, and find the kinds of product behind them."""

    def mine_together(self, history: History, explanations: Sequence[Explanation]) -> list[Finding]:
        """Find the kinds of product that are trouble anywhere, taking all machines as one."""

    def judge(self, plan: Products, attributes: pd.DataFrame, batches: Batches, model: Model) -> Judgement:
        """Judge the batches of a plan. `attributes` are the plan's, with blanks filled by accepted rules."""
