"""Findings and rules in plain words."""

from rulemine import Rule
from simulator.mining.findings import Finding
from simulator.wording import counted, day, duration, figure


def sentence(finding: Finding, timezone: str) -> str:
    """Say what the finding is, in one sentence."""
    subject = f"At {finding.machine}, {finding.described()}{',' if finding.after else ''}"
    if not finding.tested:
        return (
            f"{subject} make up {finding.support:.0%} of the products before a surge, "
            f"and {finding.baseline_support:.0%} of all."
        )
    verb = "take" if finding.active else "took"
    work = [f"{figure(finding.slowdown)} times as long as others"] if finding.loses == "work" else []
    setup = [f"{duration(finding.extra_setup_s)} longer to set up"] if finding.extra_setup_s else []
    effect = f"{verb} {' and '.join([*work, *setup])}"
    if finding.loses == "rework":
        shares = f"{finding.rework:.0%} of the time (others {finding.usual_rework:.0%})"
        effect = f"{'come' if finding.active else 'came'} back for a further visit {shares}"
    if finding.since is not None:
        effect += f" {'since' if finding.active else 'from'} {day(finding.since, timezone)}"
    if finding.until is not None:
        effect += f" until {day(finding.until, timezone)}"
    if finding.paused:
        gone, back = (day(time, timezone) for time in finding.paused)
        effect += f" (gone after {gone}, but back since {back})"
    if finding.slowdown_now is not None:
        effect += f" ({figure(finding.slowdown_now)} times the usual since)"
    effect += f", which cost {duration(finding.lost_s)}"
    if finding.surges:
        effect += f" and led to {counted(finding.surges, 'surge')}"
    elif finding.waiting_s >= 1:
        effect += f" and added {duration(finding.waiting_s)} of waiting in all"
    return f"{subject} {effect}."


def certainty(finding: Finding) -> str:
    """Say how sure it is, and what else it might be."""
    if finding.p_value is None:
        return "Not tested against chance."
    odds = "1 in a million" if finding.p_value < 1e-6 else f"1 in {int(1 / finding.p_value):,}"
    said = (
        f"Seen in {counted(finding.batches, finding.unit)}; luck gives such a result less than {odds} times."
    )
    if finding.alternatives:
        others = "; or ".join(kind.described() for kind in finding.alternatives)
        said += f" The log cannot tell this from {others}."
    return said


def rule_sentence(rule: Rule) -> str:
    """Say an association rule, and in how many batches it was seen."""
    return f"I{str(rule)[1:]} (seen in {counted(rule.count, 'batch')})."
