"""Figures and findings in plain words, the same on the terminal, in alerts and on pages."""

from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

from rulemine import Rule
from simulator.flow.calendar import DAY, HOUR, MINUTE
from simulator.mining.findings import Finding, Kind


def duration(seconds: float) -> str:
    """Return a length of time in the unit that suits it.

    >>> [duration(s) for s in (45, 1200, 3600, 5400, 86400, 900_000)]
    ['45 s', '20 min', '1 h', '1.5 h', '24 h', '10 days']
    """
    for unit, name, least in ((DAY, "days", 3), (HOUR, "h", 1), (MINUTE, "min", 1.5)):
        if abs(seconds) >= least * unit:
            return f"{figure(seconds / unit)} {name}"
    return f"{figure(seconds)} s"


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 9.95 else f"{round(value, 1):g}"


def counted(number: float, thing: str) -> str:
    """Return a number with its noun.

    >>> counted(1, "surge"), counted(1200, "batch")
    ('1 surge', '1,200 batches')
    """
    plural = "" if number == 1 else "es" if thing.endswith(("ch", "s")) else "s"
    return f"{number:,.0f} {thing}{plural}"


def listed(names: Iterable[object], most: int = 12) -> str:
    """Name a few of many things in a message.

    >>> listed(["saw", "press"]), listed(["saw", "press", "drill"], most=2)
    ('saw and press', 'saw, press and 1 more')
    """
    texts = [str(name)[:80] for name in names]
    if len(texts) > most:
        texts[most:] = [f"{len(texts) - most:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def moment(time: float, timezone: str) -> datetime:
    return datetime.fromtimestamp(time, ZoneInfo(timezone))


def day(time: float, timezone: str) -> str:
    local = moment(time, timezone)
    return f"{local.day} {local:%b %Y}"


def sentence(finding: Finding, timezone: str) -> str:
    """Say what the finding is, in one sentence."""
    subject = f"At {finding.machine}, {Kind.__str__(finding)}"
    if finding.p_value is None:
        return (
            f"{subject} make up {finding.support:.0%} of the products before a surge, "
            f"and {finding.baseline_support:.0%} of all."
        )
    verb = "take" if finding.active else "took"
    work = [f"{figure(finding.slowdown)} times as long as others"] if finding.loses == "work" else []
    setup = [f"{duration(finding.extra_setup_s)} longer to set up"] if finding.extra_setup_s else []
    effect = f"{verb} {' and '.join([*work, *setup])}"
    if finding.since is not None:
        effect += f" {'since' if finding.active else 'from'} {day(finding.since, timezone)}"
    if finding.until is not None:
        effect += f" until {day(finding.until, timezone)}"
    if finding.paused:
        gone, back = (day(time, timezone) for time in finding.paused)
        effect += f" (gone after {gone}, but back since {back})"
    if finding.slowdown_now is not None:
        effect += f" ({figure(finding.slowdown_now)} times the usual since)"
    surges = counted(finding.surges, "surge")
    return f"{subject} {effect}, which cost {duration(finding.lost_s)} and led to {surges}."


def certainty(finding: Finding) -> str:
    """Say how sure it is, and what else it might be."""
    if finding.p_value is None:
        return "Not tested against chance."
    odds = "1 in a million" if finding.p_value < 1e-6 else f"1 in {int(1 / finding.p_value):,}"
    said = f"Seen in {counted(finding.batches, 'batch')}; luck gives such a result less than {odds} times."
    if finding.alternatives:
        others = "; or ".join(str(kind).rstrip(",") for kind in finding.alternatives)
        said += f" The log cannot tell this from {others}."
    return said


def rule_sentence(rule: Rule) -> str:
    return f"I{str(rule)[1:]} (seen in {counted(rule.count, 'batch')})."
