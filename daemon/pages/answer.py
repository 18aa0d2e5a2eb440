"""The report's three sentences on surges: what happened, why, and where to begin."""

from collections import Counter
from collections.abc import Sequence

from simulator.mining.sentences import sentence
from simulator.model import Model
from simulator.surges.detector import Surge
from simulator.wording import counted, day, listed

_CAUSES = {
    "products": "slow products",
    "size": "large orders",
    "stoppage": "stoppages",
    "closed": "closed hours",
    "blocked": "full buffers further on",
    "inflow": "rushes of work",
}


def three_sentences(model: Model, surges: Sequence[Surge]) -> tuple[str, str, str]:
    """Return what happened, why, and where to begin."""
    span = f"From {day(model.first, model.timezone)} to {day(model.last, model.timezone)}"
    if not surges:
        return (
            f"{span}, no queue grew suddenly.",
            "Queues stayed within their usual swings.",
            _where_to_begin(model, surges),
        )
    return f"{span}, {_how_often(surges)}.", _why(surges), _where_to_begin(model, surges)


def _how_often(surges: Sequence[Surge]) -> str:
    machines = Counter(surge.machine for surge in surges)
    worst, count = machines.most_common(1)[0]
    if (tied := [name for name, own in machines.items() if own == count])[1:]:
        where = f"most often at {tied[0]} and {tied[1]}" if len(tied) == 2 < len(machines) else ""
        return f"a queue grew suddenly {len(surges):,} times, {where or f'at {len(machines)} machines'}"
    times = "once" if len(surges) == 1 else counted(len(surges), "time")
    if len(machines) == 1:
        return f"the queue at {worst} grew suddenly {times}"
    return f"a queue grew suddenly {times}, most often at {worst} ({counted(count, 'surge')})"


def _why(surges: Sequence[Surge]) -> str:
    causes = Counter(_CAUSES[surge.cause or "inflow"] for surge in surges)
    (main, count), *others = causes.most_common()
    if not others:
        return f"{main.capitalize()} caused {'that surge' if count == 1 else 'all of these surges'}."
    rest = listed(f"{cause} {number:,}" for cause, number in others)
    return f"{main.capitalize()} caused {count:,} of these surges, {rest}."


def _where_to_begin(model: Model, surges: Sequence[Surge]) -> str:
    if first := next(iter(model.open_findings), None):
        lead = "The first thing to mend" if first.tested else "One untested lead"
        return f"{lead}: a{sentence(first, model.timezone)[1:]}"
    if first := next((one for one in model.slowdowns if one.active and not model.dismissed(one.id)), None):
        return f"The costliest slowdown: a{sentence(first, model.timezone)[1:]}"
    if not surges:
        return "This log gives no reason to treat any kind of product differently."
    return f"No kind of product {'is still held' if model.findings else 'is shown'} to be to blame."
