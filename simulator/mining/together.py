"""Mining the contrast dataset of all machines as one: which products are trouble anywhere."""

from collections.abc import Sequence

import numpy as np

from rulemine.conditions import matches
from rulemine.measures import meets_pcs, pcs
from rulemine.subgroups import find_subgroups, trimmed_mean
from simulator.flagging.time_classes import piece_seconds
from simulator.flow.history import History
from simulator.mining.causes import Explanation
from simulator.mining.classic import Baseline, classic_findings
from simulator.mining.contrast import contrast_visits
from simulator.mining.evidence import MIN_PCS, finding_id
from simulator.mining.findings import Finding, Kind
from simulator.mining.slowdowns import ALPHA
from simulator.options import Method
from simulator.surges.profiles import usual

ALL_MACHINES = "all machines"


def mine_together(history: History, explanations: Sequence[Explanation], method: Method) -> list[Finding]:
    """The default method judges a batch by its time on all the machines that had surges."""
    machines = [history.machines[name] for name in dict.fromkeys(one.surge.machine for one in explanations)]
    if not machines:
        return []
    contrast = np.concatenate(
        [one.visits.product[contrast_visits(one, explanations, method)] for one in machines]
    )
    if method == "classic":
        return classic_findings(
            ALL_MACHINES, history.products.attributes.iloc[contrast], Baseline.of(history)
        )
    attributes, batches = history.products.attributes, history.batches
    taken_s, usual_s = piece_seconds(history, machines)
    ratios, sizes = taken_s / usual_s, np.bincount(batches.of_product, history.made)
    table = attributes.drop(columns=list(batches.flipping)).iloc[batches.first]
    culprits = [
        history.machines[one.surge.machine].runs.batch[one.culprit]
        for one in explanations
        if one.culprit is not None
    ]
    findings = []
    for subgroup in find_subgroups(table, ratios, ALPHA):
        met, own = (
            matches(attributes, subgroup.conditions),
            matches(table, subgroup.conditions) & (ratios > 0),
        )
        counts = met[contrast].sum(), len(contrast), met[history.made].sum(), history.made.sum()
        if own[culprits].any() and meets_pcs(*counts, MIN_PCS):
            findings.append(
                Finding(
                    machine=ALL_MACHINES,
                    conditions=subgroup.conditions,
                    id=finding_id(Kind(machine=ALL_MACHINES, conditions=subgroup.conditions)),
                    slowdown=trimmed_mean(ratios[own]) / usual(ratios[~own]),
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
