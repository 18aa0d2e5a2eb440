"""From slowdowns to findings: those that are behind surges, and pass PCS."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rulemine.measures import meets_pcs, overlap, pcs
from rulemine.thresholds import SAME_KIND_OVERLAP
from simulator.accounts.machine import Machine
from simulator.mining.causes import Explanation
from simulator.mining.contrast import behind_surge
from simulator.mining.findings import Finding, Kind, Slowdown
from simulator.thresholds.findings import BEHIND_SURGE_SHARE, MIN_PCS

_EXAMPLES = 3  # surges that a finding points to


def with_evidence(slowdown: Slowdown, machine: Machine, explanations: Sequence[Explanation]) -> Finding:
    """Return the slowdown as a finding, with its surges and its support in the contrast dataset.

    The baseline is all visits to the same machine while the slowdown held. The result has `surges` only if
    it is behind some and passes PCS.
    """
    runs = machine.runs
    held = slowdown.holds_for(runs)
    affected = slowdown.affected(runs)
    behind = [
        one.surge
        for one in explanations
        if one.surge.cause == "products"
        and one.run_lost_s[affected[one.runs]].sum() >= BEHIND_SURGE_SHARE * one.lost_s["products"] > 0
    ]
    snapshots = [np.empty(0, np.int64), *(behind_surge(machine, one) for one in explanations)]
    contrast = runs.of_visit[np.concatenate(snapshots)]
    hits = affected[contrast].sum()
    cases = held[contrast].sum()
    baseline_hits = runs.visits[affected].sum()
    baseline = runs.visits[held].sum()
    counts = hits, cases, baseline_hits, baseline
    behind = behind if behind and meets_pcs(*counts, MIN_PCS) else []
    largest = sorted(behind, key=lambda surge: -surge.growth)[:_EXAMPLES]
    return Finding(
        **vars(slowdown),
        id=finding_id(slowdown),
        support=float(hits / max(cases, 1)),
        baseline_support=float(baseline_hits / baseline),
        pcs=float(pcs(*counts)) if cases else 0.0,
        surges=len(behind),
        examples=tuple(surge.start for surge in largest),
    )


def finding_id(kind: Kind) -> str:
    """Return an id that is the same whenever the same kind of batch is found."""
    own, after = (sorted(map(str, part)) for part in ((*kind.conditions, *kind.context), kind.after or ()))
    loses = getattr(kind, "loses", None)
    return hashlib.sha256(repr((kind.machine, own, after, loses)).encode()).hexdigest()[:10]


def keep_ids(findings: Sequence[Finding], earlier: Sequence[Finding], machine: Machine) -> list[Finding]:
    """Give a machine's findings the ids of earlier ones that mark out much the same runs."""
    runs = machine.runs
    pairs = []
    earlier = [old for old in earlier if old.machine in (machine.name, *machine.members)]
    for place, finding in enumerate(findings):
        new = finding.covers(runs.attributes, runs.previous)
        for old in (old for old in earlier if old.loses == finding.loses):
            covered = old.covers(runs.attributes, runs.previous)
            pairs.append((overlap(new, covered), place, old.id))
    ids: dict[int, str] = {}
    for shared, place, known in sorted(pairs, reverse=True):
        if shared >= SAME_KIND_OVERLAP and place not in ids and known not in ids.values():
            ids[place] = known
    for place, finding in enumerate(findings):
        ids.setdefault(place, finding.id + "b" * (finding.id in ids.values()))
    return [replace(finding, id=ids[place]) for place, finding in enumerate(findings)]
