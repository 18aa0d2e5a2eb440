"""`queuewatch forecast`: the queues that a plan will build."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

from typer import Option

from daemon.cli import arguments as shared
from daemon.times import typed_time

if TYPE_CHECKING:
    from simulator.plant.forecast import Forecast, MachineForecast

_WHAT_IF = "What if"
_MOST_MACHINES, _MOST_LATE = 12, 8

Start = Annotated[
    str | None,
    Option(metavar="TIME", help="As 2026-03-02T06:00. Unset: the first release, or the shift after the log."),
]
Seed = Annotated[int, Option(min=0, metavar="N", help="Another seed gives other replications.")]


def forecast(
    plan: shared.PlanFile,
    model: shared.ModelFile,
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
    seed: Seed = 0,
    config: shared.Config = None,
    column: shared.Columns = None,
    date_order: shared.DateOrder = None,
    json: shared.JsonOut = None,
) -> None:
    """Simulate a plan: how long the queues get, when, and behind which batches."""
    from daemon.cli import inputs, outputs, terminal
    from daemon.planning import forecast_document
    from simulator.plant import forecast as forecasting
    from simulator.plant.scenario import Scenario

    outputs.check_outputs([json], [plan, model, config])
    learnt = inputs.open_model(model)
    scenario = Scenario(
        start=start_time(start, learnt.timezone),
        more_servers=tuple(add_server or ()),
        fixed=tuple(fix or ()),
        disruptions=disruptions,
        seed=seed,
    )
    products = inputs.open_plan(plan, learnt, config, column, date_order).products
    with terminal.progress() as step:
        step("Simulating the plan")
        result = forecasting.forecast(products, learnt, scenario)
    if outputs.write_json(json, forecast_document(result, learnt.timezone)):
        _show(result, learnt.timezone)


def start_time(text: str | None, timezone: str) -> float | None:
    return None if text is None else typed_time(text, timezone, "--start")


def when(time: float, timezone: str) -> str:
    local = datetime.fromtimestamp(time, ZoneInfo(timezone))
    return f"{local:%a} {local.day} {local:%b %H:%M}"


def _show(result: "Forecast", timezone: str) -> None:
    from daemon.cli.terminal import say, say_table
    from simulator.wording import counted, listed

    earliest, likely, latest = (when(time, timezone) for time in result.finish)
    say(f"{counted(result.products, 'product')}, from {when(result.start, timezone)}.", "bold")
    say(f"The plan finishes about {likely} (between {earliest} and {latest}).\n")
    say_table(
        ["Machine", "Batches behind a surge", "Chance", "First at", "Peak queue", "Range", "Past error"],
        (_row(machine, result, timezone) for machine in result.machines[:_MOST_MACHINES]),
        text_columns=2,
    )
    if len(result.machines) > _MOST_MACHINES:
        say(f"{len(result.machines) - _MOST_MACHINES} calmer machines are in --json.")
    if result.late:
        late = sorted(result.late.items(), key=lambda item: -item[1])
        say(f"\nMay be late: {listed((f'{batch} ({chance:.0%})' for batch, chance in late), _MOST_LATE)}.")
    say(f"\nRanges hold 8 in 10 of {result.replications} replications.", "dim")
    for note in result.notes:
        say(note)


def _row(machine: "MachineForecast", result: "Forecast", timezone: str) -> list[str]:
    from simulator.wording import figure

    low, likely, high = map(figure, machine.peak_queue)
    return [
        machine.machine,
        ", ".join(machine.batches),
        f"{machine.surge_probability:.0%}",
        when(machine.surge_at.p50, timezone) if machine.surge_at else "",
        likely,
        f"{low}-{high}",
        figure(result.trust.queue_errors[machine.machine]) if result.trust else "",
    ]
