"""Where a plant's time goes, as a person reads it on a terminal."""

from collections import Counter

from daemon.cli.terminal import say, say_list, say_rest, say_table
from simulator.accounts.totals import WAIT_KINDS, recorded_kinds
from simulator.analysis import Analysis
from simulator.model import Survey
from simulator.overview.sentences import PARTS, constraint_sentences, lead_time_sentences
from simulator.surges.profiles import busiest_first
from simulator.units import HOUR
from simulator.wording import duration, figure, listed, percent

MOST_MACHINES = 10  # rows of a table; --json has all


def show_overview(survey: Survey) -> None:
    """Print the constraint, the lead time, the waiting and the time accounts."""
    if survey.constraint:
        say("\nConstraint", "bold")
        say(" ".join(constraint_sentences(survey.constraint, survey.machines)))
    if (lead_time := survey.lead_time) and lead_time.mean_s:
        say("\nLead time", "bold")
        say(" ".join(lead_time_sentences(lead_time)))
        say_table(
            ["Part", "", "A product", "Share"],
            (
                [part, PARTS[part], duration(seconds), percent(seconds, lead_time.mean_s)]
                for part, seconds in lead_time.parts_s.items()
            ),
            text_columns=2,
        )
    _show_waiting(survey)
    _show_accounts(survey)
    show_pools({name: one.members for name, one in survey.machines.items()})


def show_pools(members: dict[str, tuple[str, ...]]) -> None:
    """Print the members of each pool that has several."""
    if pools := [(name, own) for name, own in members.items() if len(own) > 1]:
        say("\nPools, each with one queue", "bold")
        say_list(("-", f"{name}: {listed(own, 4)}") for name, own in pools[:MOST_MACHINES])
        say_rest(len(pools) - MOST_MACHINES, "more pool")


def show_surges(analysis: Analysis) -> None:
    """Print the surges by cause and by machine, if there are any."""
    if not analysis.surges:
        return
    causes = Counter(surge.cause for surge in analysis.surges)
    say("\nSurges", "bold")
    by_cause = listed(f"{cause} {count:,}" for cause, count in causes.most_common())
    say(f"{len(analysis.surges):,} in all, by cause: {by_cause}.")
    machines = Counter(surge.machine for surge in analysis.surges)
    rows = []
    for name, count in machines.most_common(MOST_MACHINES):
        profile = analysis.summary.machines[name]
        own = Counter(surge.cause for surge in analysis.surges if surge.machine == name)
        limit = f"> {figure(profile.limit.threshold)} in {duration(profile.limit.window_s)}"
        rows.append([name, str(own.most_common(1)[0][0]), f"{count:,}", figure(profile.peak_queue), limit])
    say_table(["Machine", "Commonest cause", "Surges", "Peak queue", "Surge is growth"], rows, text_columns=2)
    say_rest(len(machines) - MOST_MACHINES, "more machine")


def _show_waiting(survey: Survey) -> None:
    profiles = sorted((one for one in survey.machines.values() if one.wait_s), key=lambda one: -one.wait_s)
    if not profiles:
        return
    say("\nWaiting, the most first", "bold")
    say_table(
        ["Machine", "Visits", "Mean", "Median", "p90", *map(str.title, WAIT_KINDS), "(overtaken)"],
        (
            [
                one.machine,
                f"{one.visits:,}",
                *(
                    duration(wait_s or 0)
                    for wait_s in (one.wait_s / one.visits, one.median_wait_s, one.p90_wait_s)
                ),
                *(percent(getattr(one.waiting_s, kind), one.wait_s) for kind in (*WAIT_KINDS, "overtaken")),
            ]
            for one in profiles[:MOST_MACHINES]
        ),
    )
    say_rest(len(profiles) - MOST_MACHINES, "more machine")


def _show_accounts(survey: Survey) -> None:
    accounts = [(one, one.time_s) for one in busiest_first(survey.machines.values()) if one.time_s]
    if not accounts:
        return
    say("\nTime account in hours, the busiest first", "bold")
    kinds = recorded_kinds(account for _, account in accounts)
    say_table(
        ["Machine", "Open a week", *map(str.title, kinds), "Utilisation"],
        (
            [
                one.machine + (f" ({len(one.members)})" if len(one.members) > 1 else ""),
                figure(one.norms.week.weekly_s / HOUR) if one.norms else "",
                *(figure(getattr(account, kind) / HOUR) for kind in kinds),
                f"{'at most ' if one.estimated else ''}{account.utilisation:.0%}",
            ]
            for one, account in accounts[:MOST_MACHINES]
        ),
    )
    say_rest(len(accounts) - MOST_MACHINES, "more machine")
