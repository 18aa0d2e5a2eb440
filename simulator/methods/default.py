"""The default method: slowdowns tested against chance, which become findings when they are behind surges."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from simulator.accounts.machine import Machine
from simulator.accounts.savings import SavingsReplay
from simulator.flow.batches import Batches
from simulator.history import History
from simulator.log import Floats, Ints, Products
from simulator.methods.method import ALL_MACHINES, Judgement, MachineResult, Search
from simulator.methods.outlook import outlooks
from simulator.mining.causes import Explanation, explain_surges
from simulator.mining.contrast import behind_surge
from simulator.mining.evidence import keep_ids, with_evidence
from simulator.mining.findings import Finding
from simulator.mining.rework import find_returns
from simulator.mining.sizes import lost_by_visit
from simulator.mining.slowdowns import find_slowdowns
from simulator.mining.together import slow_anywhere
from simulator.model import Model
from simulator.threads import each


class DefaultMethod:
    """Reports the kinds of batch that are slow beyond chance and are behind surges."""

    simulation_caveat: str | None = None

    def snapshot(self, machine: Machine, explanation: Explanation) -> Ints:
        """Return the visits in the window of a surge that products caused."""
        return behind_surge(machine, explanation)

    def mine(self, search: Search) -> list[MachineResult]:
        """Find each machine's slowdowns, explain its surges, and keep as findings those behind some.

        Half of the chance of a false finding is shared evenly, and half by the machines' batches.
        """
        runs = {name: len(search.history.machines[name].runs) for name in search.surges}
        returns = find_returns(search.history)
        all_runs = max(sum(runs.values()), 1)

        def mine_machine(name: str) -> MachineResult:
            share = (1 / len(runs) + runs[name] / all_runs) / 2
            return _mine_machine(search, name, share, returns.get(name))

        return each(mine_machine, runs, search.history.rows)

    def mine_together(self, history: History, explanations: Sequence[Explanation]) -> list[Finding]:
        """Find the kinds of batch that are slow over all machines with surges."""
        return slow_anywhere(history, explanations, ALL_MACHINES)

    def judge(self, plan: Products, attributes: pd.DataFrame, batches: Batches, model: Model) -> Judgement:
        """Give each batch its risk of causing a surge anywhere, and flag those with enough."""
        places = list(outlooks(plan, attributes, batches, model))
        safe = np.prod([np.ones(len(batches)), *(1 - place.risk for place in places)], axis=0)
        return Judgement(1 - (1 - model.risk.background) * safe, 1 - safe >= model.flag_from, places)


def _mine_machine(search: Search, name: str, share: float, returns: Floats | None) -> MachineResult:
    search.progress(f"Mining {name}")
    machine = search.history.machines[name]
    profile = search.profiles[name]
    slowdowns = find_slowdowns(machine, share, returns)
    explanations = explain_surges(search.surges[name], machine, profile, slowdowns)
    if slowdowns:
        replay = SavingsReplay(machine, profile.waiting_s)
        waiting_s = (replay.gains_s(lost_by_visit(one, machine))[0].sum() for one in slowdowns)
        slowdowns = [
            replace(one, waiting_s=float(own_s)) for one, own_s in zip(slowdowns, waiting_s, strict=True)
        ]
    found = keep_ids(
        [with_evidence(one, machine, explanations) for one in slowdowns], search.earlier, machine
    )
    return MachineResult(
        explanations, [one for one in found if one.surges], [one for one in found if not one.surges]
    )
