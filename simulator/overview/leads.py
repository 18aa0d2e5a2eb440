"""Where the log itself points: the largest shares of all waiting, each with its place and its reason."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from simulator.surges.profiles import Profile
from simulator.thresholds.overview import LEAD_SHARE
from simulator.units import HOUR
from simulator.wording import figure


@dataclass(frozen=True)
class Lead:
    """A place worth a look. It is measured, and says nothing of what a change there would save."""

    wait_s: float
    sentence: str
    finding: str | None = None  # its id


def largest_leads(profiles: Mapping[str, Profile], findings: Iterable[Lead] = ()) -> list[Lead]:
    """Return the noticeable leads among the machines' waiting and the `findings`, the largest first."""
    all_s = sum(one.wait_s for one in profiles.values())
    leads = [
        Lead(wait_s, f"{wait_s / all_s:.0%} of all waiting {where}.")
        for profile in profiles.values()
        for wait_s, where in _reasons(profile)
        if wait_s
    ]
    noticeable = (one for one in (*findings, *leads) if one.wait_s >= LEAD_SHARE * all_s)
    return sorted(noticeable, key=lambda one: -one.wait_s)


def _reasons(profile: Profile) -> Iterator[tuple[float, str]]:
    """Yield a machine's waiting for each reason, with the words for it.

    A machine has no time account where its rows cannot show why products waited.
    """
    waiting = profile.waiting_s
    account = profile.time_s
    name = profile.machine
    if waiting is None or account is None or profile.norms is None:
        return
    week_h = figure(profile.norms.week.weekly_s / HOUR)
    yield waiting.closed - waiting.out_of_service, f"is for {name} to open; it works {week_h} h a week"
    yield waiting.stoppage, f"is at {name} while it stands still within its hours"
    yield waiting.away, f"is on the way to {name}: transport, a hold, or a step that the log does not record"
    yield waiting.busy, f"is behind other work at {name}, which is {account.utilisation:.0%} busy"
