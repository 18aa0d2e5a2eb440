"""The default method: slowdowns tested against chance, which become findings when they are behind surges."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from simulator.accounts.machine import Machine
from simulator.flow.batches import Batches
from simulator.history import History
from simulator.log import Ints, Products
from simulator.methods.method import ALL_MACHINES, Judgement, MachineResult, Search
from simulator.methods.outlook import outlooks
from simulator.mining.causes import Explanation, explain_surges
from simulator.mining.contrast import behind_surge
from simulator.mining.evidence import as_finding, keep_ids
from simulator.mining.findings import Finding
from simulator.mining.slowdowns import find_slowdowns
from simulator.mining.together import slow_anywhere
from simulator.model import Model
from simulator.threads import each

FLAG_FROM = 0.175  # a missed jam costs far more than a second look at a batch


class DefaultMethod:
    simulation_caveat: str | None = None

    def snapshot(self, machine: Machine, explanation: Explanation) -> Ints:
        return behind_surge(machine, explanation)

    def mine(self, search: Search) -> list[MachineResult]:
        return each(lambda name: _mine_machine(search, name), search.surges, search.history.rows)

    def mine_together(self, history: History, explanations: Sequence[Explanation]) -> list[Finding]:
        return slow_anywhere(history, explanations, ALL_MACHINES)

    def judge(self, plan: Products, attributes: pd.DataFrame, batches: Batches, model: Model) -> Judgement:
        places = list(outlooks(plan, attributes, batches, model))
        safe = np.prod([np.ones(len(batches)), *(1 - place.risk for place in places)], axis=0)
        return Judgement(1 - (1 - model.risk.background) * safe, 1 - safe >= FLAG_FROM, places)


def _mine_machine(search: Search, name: str) -> MachineResult:
    search.progress(f"Mining {name}")
    machine = search.history.machines[name]
    slowdowns = find_slowdowns(machine, len(search.surges))
    explanations = explain_surges(search.surges[name], machine, search.profiles[name], slowdowns)
    judged = [(slowdown, as_finding(slowdown, machine, explanations)) for slowdown in slowdowns]
    findings = keep_ids([finding for _, finding in judged if finding], search.earlier, machine)
    return MachineResult(explanations, findings, [slowdown for slowdown, finding in judged if not finding])
