"""Results as a person reads them on a terminal: short, worst first, in plain words."""

from collections.abc import Sequence

from daemon.cli.overview import show_overview, show_surges
from daemon.cli.terminal import say, say_list, say_rest, say_table
from simulator.analysis import Analysis
from simulator.flagging.flags import Flag
from simulator.mining.findings import Finding
from simulator.mining.sentences import certainty, sentence
from simulator.model import Model
from simulator.reading import Reading
from simulator.wording import counted, day, duration

# How many are printed, so that a result fits on a screen or two. --json has all.
MOST_FINDINGS = 10
MOST_SLOWDOWNS = 5
MOST_BATCHES = 25
MOST_REJECTED = 3


def show_analysis(
    reading: Reading, analysis: Analysis, notes: Sequence[str], together: Sequence[Finding] | None
) -> None:
    """Print what `analyze` has found. `together` holds the findings of `--together`."""
    model = analysis.summary
    machines = sum(len(one.members) for one in model.machines.values())
    say(
        f"{counted(reading.rows_read, 'row')}, {counted(analysis.history.made.sum(), 'product')} and "
        f"{counted(machines, 'machine')}, from {day(model.first, model.timezone)} "
        f"to {day(model.last, model.timezone)}."
    )
    say(reading.columns_in_words)
    show_overview(model)
    show_surges(analysis)
    say(
        "\nFindings" if model.findings else "\nNothing found: no kind of product is shown to cause surges.",
        "bold",
    )
    show_findings(model.findings, model)
    show_slowdowns(model)
    if together is not None:
        say("\nAll machines together" + ("" if together else ": nothing found."), "bold")
        show_findings(together, model)
    rejected = [f"Set aside: {row}" for row in reading.rejected[:MOST_REJECTED]]
    if reading.rejected_count > MOST_REJECTED:
        rejected.append(f"{counted(reading.rejected_count, 'row')} set aside in all; --json lists them.")
    if notes or rejected:
        say("\nNotes", "bold")
        say_list(("-", note) for note in [*rejected, *notes])


def show_slowdowns(model: Model, most: int = MOST_SLOWDOWNS) -> None:
    """Print the slowdowns that are behind no surge, if there are any."""
    if model.slowdowns:
        say("\nSlowdowns: real, but behind no surge so far", "bold")
        show_findings(model.slowdowns, model, most)


def show_findings(findings: Sequence[Finding], model: Model, most: int = MOST_FINDINGS) -> None:
    """Print the first findings as a numbered list, each with its certainty and its id."""

    def told(finding: Finding) -> str:
        state = ("" if finding.active else " It has gone.") + verdict_on(finding.id, model)
        return f"{sentence(finding, model.timezone)}{state}\n{certainty(finding)} (id {finding.id})"

    if findings:
        say_list((f"{place}.", told(finding)) for place, finding in enumerate(findings[:most], 1))
    say_rest(len(findings) - most, "more finding")


def verdict_on(id: str, model: Model) -> str:
    """Return the verdict on a finding or rule as words to put after it, or an empty text."""
    if id not in model.verdicts:
        return ""
    note = model.verdicts[id].note
    return f" [{'dismissed' if model.dismissed(id) else 'accepted'}{': ' if note else ''}{note}]"


def show_flags(flags: Sequence[Flag], model: Model) -> None:
    """Print the riskiest flagged batches, their findings, and what could not be judged."""
    flagged = [flag for flag in flags if flag.flagged]
    say(f"{len(flagged):,} of {counted(len(flags), 'batch')} flagged.", "bold")
    if not model.can_flag:
        say("The model has no active finding, so it can flag nothing.")
    if flagged:
        _show_flagged(flagged, model)
    _show_assumptions([flag for flag in flags if flag.assumed])
    _show_doubts([flag for flag in flags if flag.unseen or flag.blank])


def _show_flagged(flagged: Sequence[Flag], model: Model) -> None:
    """Print the riskiest batches in the plan's order, and then the findings that they meet."""
    riskiest = sorted(range(len(flagged)), key=lambda place: -flagged[place].risk)[:MOST_BATCHES]
    shown = [flagged[place] for place in sorted(riskiest)]
    named = {id for flag in shown for id in flag.findings}
    findings = [finding for finding in model.found if finding.id in named]
    numbers = {finding.id: f"finding {place}" for place, finding in enumerate(findings, 1)}
    say()
    headers = ["Batch", "Machine", "Products", "Risk", "Extra time", "Time class", "Why"]
    say_table(headers, (_flag_row(flag, numbers) for flag in shown), text_columns=2)
    say_rest(len(flagged) - len(shown), "less risky batch")
    say()
    show_findings(findings, model, most=MOST_BATCHES)


def _flag_row(flag: Flag, numbers: dict[str, str]) -> list[str]:
    extra_s = flag.extra_s + flag.size_s
    reasons = ["size"] if flag.size_s else []
    reasons += [numbers[id] for id in flag.findings]
    return [
        flag.batch,
        flag.machine or "",
        f"{flag.products:,}",
        f"{flag.risk:.0%}",
        duration(extra_s) if extra_s else "-",
        flag.time_class or "-",
        ", ".join(reasons),
    ]


def _show_assumptions(flags: Sequence[Flag]) -> None:
    def assumptions(flag: Flag) -> str:
        return "; ".join(f"{one.attribute} taken as {one.value} (rule {one.rule})" for one in flag.assumed)

    if flags:
        say("\nBlanks that accepted rules filled:", "bold")
        say_list((flag.batch, assumptions(flag)) for flag in flags[:MOST_BATCHES])
        say_rest(len(flags) - MOST_BATCHES, "more batch")


def _show_doubts(flags: Sequence[Flag]) -> None:
    def doubts(flag: Flag) -> str:
        unseen = [f"{name} {value} was never seen before" for name, value in flag.unseen.items()]
        return "; ".join([*unseen, *(f"{name} is blank" for name in flag.blank)])

    if flags:
        say(f"\n{counted(len(flags), 'batch')} cannot be judged in full:", "bold")
        say_list((flag.batch, doubts(flag)) for flag in flags[:MOST_BATCHES])
        say_rest(len(flags) - MOST_BATCHES, "more batch")
