"""Mining the contrast dataset of all machines as one: which products are trouble anywhere."""

from collections.abc import Iterable, Sequence

import numpy as np

from rulemine.conditions import matches
from rulemine.measures import meets_pcs, pcs
from rulemine.subgroups import find_subgroups, winsorised_mean
from simulator.accounts.machine import Machine
from simulator.history import History
from simulator.log import Floats
from simulator.mining.causes import Explanation
from simulator.mining.contrast import behind_surge, contrast_products
from simulator.mining.evidence import finding_id
from simulator.mining.findings import Finding, Kind
from simulator.surges.profiles import usual
from simulator.thresholds.findings import FALSE_FINDING_CHANCE, MIN_PCS


def slow_anywhere(history: History, explanations: Sequence[Explanation], name: str) -> list[Finding]:
    """Return the kinds of batch that are slow over all the machines that had surges, taken as one.

    `name` stands for those machines in the findings.
    """
    machines = [history.machines[one] for one in dict.fromkeys(one.surge.machine for one in explanations)]
    if not machines:
        return []
    contrast = contrast_products(history, explanations, behind_surge)
    attributes = history.products.attributes
    batches = history.batches
    taken_s, usual_s = piece_seconds(history, machines)
    ratios = taken_s / usual_s
    sizes = np.bincount(batches.of_product, history.made)
    left_out = [*batches.flipping, history.products.sized_by]
    table = attributes.drop(columns=left_out, errors="ignore").iloc[batches.first]
    culprits = [
        history.machines[one.surge.machine].runs.batch[one.culprit]
        for one in explanations
        if one.culprit is not None
    ]
    findings = []
    for subgroup in find_subgroups(table, ratios, FALSE_FINDING_CHANCE):
        met = matches(attributes, subgroup.conditions)
        own = matches(table, subgroup.conditions) & (ratios > 0)
        counts = met[contrast].sum(), len(contrast), met[history.made].sum(), history.made.sum()
        if own[culprits].any() and meets_pcs(*counts, MIN_PCS):
            findings.append(
                Finding(
                    machine=name,
                    conditions=subgroup.conditions,
                    id=finding_id(Kind(machine=name, conditions=subgroup.conditions)),
                    slowdown=winsorised_mean(ratios[own]) / usual(ratios[~own]),
                    batches=int(own.sum()),
                    lost_s=float(((taken_s - usual_s) * sizes)[own].sum()),
                    p_value=subgroup.p_value,
                    support=float(counts[0] / counts[1]),
                    baseline_support=float(counts[2] / counts[3]),
                    pcs=float(pcs(*counts)),
                    surges=int(own[culprits].sum()),
                )
            )
    return findings


def piece_seconds(history: History, machines: Iterable[Machine]) -> tuple[Floats, Floats]:
    """Return what a piece of each batch took on these machines, and what is usual on those it visited.

    An order counts as if it had the typical size.
    """
    taken_s, usual_s = np.zeros((2, len(history.batches)))
    for machine in machines:
        runs = machine.runs
        typical_s = usual(machine.runs.work_s)
        timed = ~np.isnan(machine.run_levels)
        parts = np.bincount(runs.batch[timed], minlength=len(taken_s))
        levels = np.bincount(runs.batch[timed], machine.run_levels[timed], len(taken_s))
        taken_s += typical_s * levels / np.maximum(parts, 1)
        usual_s += typical_s * (parts > 0)
    return taken_s, np.where(usual_s > 0, usual_s, np.nan)
