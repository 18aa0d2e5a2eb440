"""`queuewatch forecast`: when the work will be done, and which queues it will build."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from daemon.cli import arguments as shared
from daemon.cli.option_groups import LogOptions, PlanOptions, SurgeOptions, with_option_groups
from daemon.times import typed_time
from simulator.errors import InputError

if TYPE_CHECKING:
    from simulator.analysis import Analysis
    from simulator.log import Products
    from simulator.options import Options
    from simulator.plant.scenario import Scenario
    from simulator.reading import Plan

_WHAT_IF = "What if"

Start = Annotated[
    str | None,
    Option(metavar="TIME", help="As 2026-03-02T06:00. Unset: the first release, or the shift after the log."),
]
Seed = Annotated[int, Option(min=0, metavar="N", help="Another seed gives other replications.")]


@with_option_groups
def forecast(
    plan: Annotated[Path | None, Argument(metavar="[PLAN]", help="A products file in planned order.")] = None,
    log: Annotated[
        list[str] | None,
        Option("--log", metavar="LOG", help="Start from the orders that are open when it ends."),
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Start empty, with a model from `analyze --model`.")
    ] = None,
    start: Start = None,
    add_server: Annotated[
        list[str] | None, Option(metavar="MACHINE", help="One more server here.", rich_help_panel=_WHAT_IF)
    ] = None,
    fix: Annotated[
        list[str] | None, Option(metavar="FINDING", help="This finding is gone.", rich_help_panel=_WHAT_IF)
    ] = None,
    disruptions: Annotated[
        bool,
        Option(
            "--disruptions", help="Breakdowns, rushes and odd batches happen too.", rich_help_panel=_WHAT_IF
        ),
    ] = False,
    advice: Annotated[
        bool | None,
        Option(help="Try what would help most. Unset: only with --log.", rich_help_panel=_WHAT_IF),
    ] = None,
    seed: Seed = 0,
    *,
    log_options: LogOptions,
    config: shared.Config = None,
    shift: shared.Shift = None,
    json: shared.JsonOut = None,
) -> None:
    """Simulate the open orders or a plan: when each is done, which queues grow, and what would help."""
    from daemon.cli import forecasts, inputs, outputs, terminal
    from daemon.documents.forecasts import forecast_document
    from simulator.analysis import analyze
    from simulator.plant.prospects import look_ahead
    from simulator.plant.scenario import Scenario

    plan_options = PlanOptions(log_options.column, log_options.date_order)
    reads_a_log = bool(shift) or log_options != LogOptions(**asdict(plan_options))
    _check_sources(plan, log, model, start, reads_a_log)
    outputs.check_outputs([json], [plan, model, config, log_options.products, *(log or ())])
    scenario = Scenario(
        more_servers=tuple(add_server or ()), fixed=tuple(fix or ()), disruptions=disruptions, seed=seed
    )
    with terminal.progress() as step:
        if log:
            settings = inputs.log_settings(config, log_options, SurgeOptions(shift=shift))
            read = inputs.open_log(log, log_options.products, settings, step)
            inputs.warn_of(read)
            analysis = analyze(inputs.work_up(read, settings), settings.options(), progress=step)
            step("Checking the plant model")
            learnt = replace(analysis.checked_model, reading=read.options)
            dates_only = replace(plan_options, column=None)  # the columns named are the log's
            given = inputs.open_plan(plan, learnt, config, dates_only) if plan else None
            work, scenario = _from_the_log(analysis, settings.options(), given, scenario)
        else:
            assert plan and model
            learnt = inputs.open_model(model)
            work = inputs.open_plan(plan, learnt, config, plan_options).products
            scenario = replace(scenario, start=start_time(start, learnt.timezone))
        result = look_ahead(work, learnt, scenario, bool(log) if advice is None else advice, step)
    if outputs.write_json(json, forecast_document(result, learnt.timezone)):
        forecasts.show(result, learnt.timezone)


def start_time(text: str | None, timezone: str) -> float | None:
    """Return the time given with `--start`, or None."""
    return None if text is None else typed_time(text, timezone, "--start")


def _check_sources(
    plan: Path | None, log: list[str] | None, model: Path | None, start: str | None, reads_a_log: bool
) -> None:
    if log and (model or start):
        raise InputError(
            "with --log the model and the start come from that log, so leave out --model and --start"
        )
    if not log and not (plan and model):
        raise InputError(
            "give `--log LOG` for the orders that are open, or `PLAN --model FILE` for a plan alone"
        )
    if not log and reads_a_log:
        raise InputError(
            "a model has its own reading, zone and hours; to set them, give --log in place of --model"
        )


def _from_the_log(
    analysis: "Analysis", options: "Options", plan: "Plan | None", scenario: "Scenario"
) -> tuple["Products", "Scenario"]:
    """Return the products in the plant, followed by those of the plan that have not begun."""
    import numpy as np

    from simulator.live.underway import work_in_history
    from simulator.plans import other_products, pieces_begun
    from simulator.plant.mix import joined

    history = analysis.history
    in_plant, underway = work_in_history(history, analysis.model, options)
    scenario = replace(scenario, start=history.last, underway=underway)
    if plan is None:
        return in_plant, replace(scenario, usual_work=True, disruptions=True)
    made = history.products.take(np.flatnonzero(history.made))
    ids = plan.products.ids
    returned = other_products(plan.products, made) & ~ids.isin(in_plant.ids)
    begun = ids.isin(made.ids) & ~returned | pieces_begun(plan, made)
    return joined(in_plant, plan.products.take(np.flatnonzero(~begun))), scenario
