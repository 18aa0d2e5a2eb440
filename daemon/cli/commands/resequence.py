"""`queuewatch resequence`: an order for a plan that avoids its jams."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from daemon.cli import arguments as shared
from daemon.cli.commands.forecast import Seed, Start, start_time
from daemon.cli.option_groups import PlanOptions, with_option_groups
from simulator.errors import InputError

if TYPE_CHECKING:
    from simulator.plant.ordering.resequence import Measure, Proposal

_LIMITS = "Limits"
_MOST_MOVES = 25  # printed; --json has all


@with_option_groups
def resequence(
    plan: shared.PlanFile,
    model: shared.ModelFile,
    out: Annotated[Path | None, Option(metavar="OUT.csv", help="Write the plan in its new order.")] = None,
    split: Annotated[bool, Option(help="Whether batches may be split.", rich_help_panel=_LIMITS)] = True,
    pin: Annotated[
        list[str] | None, Option(metavar="BATCH", help="Keep it in its place.", rich_help_panel=_LIMITS)
    ] = None,
    max_move: Annotated[
        str | None,
        Option(metavar="2h", help="Move nothing further, in working time.", rich_help_panel=_LIMITS),
    ] = None,
    start: Start = None,
    seed: Seed = 0,
    *,
    plan_options: PlanOptions,
    config: shared.Config = None,
    json: shared.JsonOut = None,
) -> None:
    """Propose an order with fewer surges and less waiting, and say what it gains."""
    from daemon.cli import inputs, outputs, terminal
    from daemon.documents.forecasts import proposal_document
    from daemon.plan_file import plan_file
    from daemon.settings.values import parse_duration
    from simulator.plant.ordering import resequence as ordering
    from simulator.plant.scenario import Scenario

    _check_out(out)
    outputs.check_outputs([out, json], [plan, model, config])
    constraints = ordering.Constraints(
        split, tuple(pin or ()), parse_duration(max_move) if max_move else None
    )
    learnt = inputs.open_model(model)
    scenario = Scenario(start=start_time(start, learnt.timezone), seed=seed)
    given = inputs.open_plan(plan, learnt, config, plan_options)
    with terminal.progress() as step:
        step("Trying other orders")
        proposal = ordering.resequence(given.products, learnt, constraints, scenario)
    if out:
        outputs.write_file(out, plan_file(given, proposal))
    document = proposal_document(proposal, given.products, learnt.timezone)
    if outputs.write_json(json, document) and not outputs.to_stdout(out):
        _show(proposal, learnt.timezone, out)


def _check_out(out: Path | None) -> None:
    if out and out.suffix.lower() not in ("", ".csv", ".txt"):
        raise InputError(f"the new plan is written as CSV, so name it like {out.with_suffix('.csv')}")


def _show(proposal: "Proposal", timezone: str, out: Path | None) -> None:
    from daemon.cli.terminal import say, say_list

    if proposal.changes:
        say("A better order. Make these moves one after another:", "bold")
        say_list((f"{at}.", str(change)) for at, change in enumerate(proposal.changes[:_MOST_MOVES], 1))
        if len(proposal.changes) > _MOST_MOVES:
            say(f"  and {len(proposal.changes) - _MOST_MOVES} more, which --json lists.")
        say()
        _show_gain(proposal, timezone)
        say(f"\nMeans of {proposal.replications} replications; the range holds 8 in 10.", "dim")
    else:
        say("Keep the plan as it is: no order was found that is clearly better.", "bold")
        if not proposal.order_matters:
            say("The order of release hardly matters here: at random, the plan waits about as long.")
        say(f"Surges to expect: {proposal.surges.before:.1f}.")
    for note in proposal.notes:
        say(note)
    if out or proposal.changes:
        say(f"The plan is in {out}." if out else "Add --out FILE.csv to write the plan in this order.")


def _show_gain(proposal: "Proposal", timezone: str) -> None:
    from daemon.cli.forecasts import when
    from daemon.cli.terminal import say_table
    from simulator.wording import duration, figure

    def row(
        name: str, measure: "Measure", level: Callable[[float], str], gain: Callable[[float], str]
    ) -> list[str]:
        low, _, high = map(gain, measure.gain)
        saved = gain(measure.before - measure.after)
        return [name, level(measure.before), level(measure.after), saved, f"{low} to {high}"]

    def each(wait_s: float) -> str:
        return duration(wait_s / len(proposal.order))

    rows = [
        row("Surges", proposal.surges, figure, figure),
        row("Waiting a product", proposal.wait_s, each, each),
        row("Finish", proposal.finish, lambda time: when(time, timezone), duration),
    ]
    if proposal.late_batches.before or proposal.late_batches.after:
        rows.append(row("Late batches", proposal.late_batches, figure, figure))
    say_table(["", "As planned", "New order", "Gain", "Range"], rows)
