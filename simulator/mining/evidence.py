"""From slowdowns to findings: those that are behind surges, and pass PCS."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rulemine.measures import meets_pcs, pcs
from simulator.accounts.machine import Machine
from simulator.mining.causes import Explanation
from simulator.mining.contrast import behind_surge
from simulator.mining.findings import Finding, Kind, Slowdown, overlap

MIN_PCS = 0.1
EXAMPLES = 3
_BEHIND = 1 / 3  # of the time that a surge lost to products
_SAME = 0.5  # overlap in runs from which two descriptions are one finding


def with_evidence(slowdown: Slowdown, machine: Machine, explanations: Sequence[Explanation]) -> Finding:
    """Compare the contrast dataset with all visits to the same machine while the slowdown held.

    The result has `surges` only if it is behind some and passes PCS.
    """
    runs = machine.runs
    held, affected = slowdown.holds_for(runs), slowdown.affected(runs)
    behind = [
        one.surge
        for one in explanations
        if one.surge.cause == "products"
        and one.run_lost_s[affected[one.runs]].sum() >= _BEHIND * one.lost_s["products"] > 0
    ]
    snapshots = [np.empty(0, np.int64), *(behind_surge(machine, one) for one in explanations)]
    contrast = runs.of_visit[np.concatenate(snapshots)]
    counts = (
        affected[contrast].sum(),
        held[contrast].sum(),
        runs.visits[affected].sum(),
        runs.visits[held].sum(),
    )
    behind = behind if behind and meets_pcs(*counts, MIN_PCS) else []
    largest = sorted(behind, key=lambda surge: -surge.growth)[:EXAMPLES]
    return Finding(
        **vars(slowdown),
        id=finding_id(slowdown),
        support=float(counts[0] / max(counts[1], 1)),
        baseline_support=float(counts[2] / counts[3]),
        pcs=float(pcs(*counts)) if counts[1] else 0.0,
        surges=len(behind),
        examples=tuple(surge.start for surge in largest),
    )


def finding_id(kind: Kind) -> str:
    own, after = (sorted(map(str, part)) for part in ((*kind.conditions, *kind.context), kind.after or ()))
    loses = getattr(kind, "loses", None)
    return hashlib.sha256(repr((kind.machine, own, after, loses)).encode()).hexdigest()[:10]


def keep_ids(findings: Sequence[Finding], earlier: Sequence[Finding], machine: Machine) -> list[Finding]:
    """Give a machine's findings the ids of earlier ones that mark out much the same runs."""
    runs, pairs = machine.runs, []
    earlier = [old for old in earlier if old.machine in (machine.name, *machine.members)]
    for place, finding in enumerate(findings):
        new = finding.covers(runs.attributes, runs.previous)
        for old in (old for old in earlier if old.loses == finding.loses):
            covered = old.covers(runs.attributes, runs.previous)
            pairs.append((overlap(new, covered), place, old.id))
    ids: dict[int, str] = {}
    for shared, place, known in sorted(pairs, reverse=True):
        if shared >= _SAME and place not in ids and known not in ids.values():
            ids[place] = known
    for place, finding in enumerate(findings):
        ids.setdefault(place, finding.id + "b" * (finding.id in ids.values()))
    return [replace(finding, id=ids[place]) for place, finding in enumerate(findings)]
