"""The constraint and the lead time in plain words."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import groupby

from simulator.overview.constraint import Constraint
from simulator.overview.lead_time import LeadTime
from simulator.surges.profiles import Profile
from simulator.thresholds.overview import CLOSE_RIVAL_SHARE, MOSTLY_CUT_SHORT, SPEED_UP
from simulator.wording import duration, listed

PARTS = {
    "work": "being worked on",
    "interrupted": "begun, but not being worked on",
    "away": "on its way, outside or held back",
    "closed": "waiting for a machine to open",
    "stoppage": "waiting at a machine that stood still",
    "busy": "waiting behind other work",
}

_NAMED = 3  # machines in a sentence
_MOST_SPELLS = 4  # changes of constraint that are told


def constraint_sentences(constraint: Constraint, profiles: Mapping[str, Profile]) -> Iterator[str]:
    """Say which machine holds the plant back, whether that changes, and what the log cannot show of it."""
    if constraint.machine and profiles[constraint.machine].estimated:
        yield (
            f"The constraint may be {constraint.machine}. But the log has only one time for most visits "
            "there, so work cannot be told from waiting, and all that follows rests on estimates."
        )
    elif constraint.machine is None:
        yield "No product is seen to wait for a busy machine, so the log shows no constraint."
    else:
        (name, saves_s), *others = constraint.saves_s
        yield (
            f"The constraint is {name}: were its work {SPEED_UP:.0%} shorter, products would be done about "
            f"{duration(saves_s)} sooner on average."
        )
        if rivals := [other for other, other_s in others if other_s >= CLOSE_RIVAL_SHARE * saves_s]:
            yield f"{listed(rivals, _NAMED)} would give nearly as much."
        yield from _moves(constraint)
    if constraint.unseen:
        accounts = ((name, profiles[name].time_s) for name in constraint.unseen)
        places = listed((f"{name} ({one.utilisation:.0%} busy)" for name, one in accounts if one), _NAMED)
        yield (
            f"The real limit may be at {places}: products begin there, and the log cannot show "
            "a queue in front of a first machine."
        )


def lead_time_sentences(lead_time: LeadTime) -> Iterator[str]:
    """Say how long a product takes, how much of that is work, and what takes most of the rest."""
    if not lead_time.mean_s:
        return
    cut_short = lead_time.cut_short >= MOSTLY_CUT_SHORT
    takes = (
        "The log follows a product for" if cut_short else "From its first row to its last, a product takes"
    )
    yield (
        f"{takes} {duration(lead_time.mean_s)} on average (median {duration(lead_time.median_s)}, "
        f"nine in ten within {duration(lead_time.p90_s)})."
    )
    if cut_short:
        yield "Most were under way when it began or ended, so their whole lead time is longer."
    shares = {part: seconds / lead_time.mean_s for part, seconds in lead_time.parts_s.items()}
    largest = max((part for part in shares if part != "work"), key=shares.__getitem__)
    rest = f", and for {shares[largest]:.0%} it is {PARTS[largest]}" if shares[largest] >= 0.005 else ""
    yield f"For {_share(shares['work'])} of that time it is {PARTS['work']}{rest}."


def month_name(month: str) -> str:
    """Spell a month.

    >>> month_name("2025-04")
    'Apr 2025'
    """
    return f"{datetime.strptime(month, '%Y-%m'):%b %Y}"


def _share(share: float) -> str:
    return "under 1%" if 0 < share < 0.01 else f"{share:.0%}"


def _moves(constraint: Constraint) -> Iterator[str]:
    """Say how the constraint moved from month to month."""
    spells = [
        (name, [one.month for one in own])
        for name, own in groupby(constraint.months, lambda one: one.machine)
    ]
    if len(constraint.months) < 2:
        return
    if [name for name, _ in spells] == [constraint.machine]:
        yield f"It was the constraint in each of the {len(constraint.months)} months."
        return
    told = [
        f"{name} ({' to '.join(map(month_name, dict.fromkeys([months[0], months[-1]])))})"
        for name, months in spells[-_MOST_SPELLS:]
    ]
    yield f"{'Of late' if len(spells) > _MOST_SPELLS else 'Month by month'} it was {', then '.join(told)}."
