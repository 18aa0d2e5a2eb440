"""`queuewatch backtest`: how the flags would have done on a log."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from daemon.cli import arguments as shared
from daemon.cli.option_groups import LogOptions, SurgeOptions, with_option_groups

if TYPE_CHECKING:
    from simulator.backtest import Backtest


@with_option_groups
def backtest(
    logs: shared.Logs,
    log_options: LogOptions,
    surge_options: SurgeOptions,
    config: shared.Config = None,
    flag_from: shared.FlagFrom = None,
    every: Annotated[
        str | None,
        Option(metavar="1d", help="The shortest time between mining runs. Unset, a 15th of the log."),
    ] = None,
    json: shared.JsonOut = None,
) -> None:
    """Replay a log, flag each batch from what was known before it, and score both methods."""
    from daemon.cli import inputs, outputs, terminal
    from daemon.documents.backtests import BacktestDocument
    from daemon.settings import parse_duration
    from simulator import backtest as trial

    outputs.check_outputs([json], [*logs, log_options.products, config])
    settings = inputs.log_settings(config, log_options, surge_options, mining={"flag_from": flag_from})
    every_s = parse_duration(every) if every else None
    with terminal.progress() as step:
        read = inputs.open_log(logs, log_options.products, settings, step)
        inputs.work_up(read, settings)
        result = trial.backtest(read.log, settings.options(), every_s, step)
    inputs.warn_of(read)
    if outputs.write_json(json, BacktestDocument.of(result)):
        _show(result)


def _show(result: "Backtest") -> None:
    from daemon.cli.terminal import say, say_table
    from simulator.wording import counted, duration, figure

    def percent(share: float | None) -> str:
        return "-" if share is None else f"{share:.0%}"

    say(
        f"Replayed in periods of {duration(result.every_s)}, "
        f"with {counted(result.runs, 'mining run')} on the past alone. "
        f"Of {counted(result.batches, 'batch')} judged, {result.jamming:,} started a surge.\n"
    )
    if not result.jamming:
        flagged = result.methods["default"].flagged
        say(f"So there is nothing to score. {counted(flagged, 'batch')} would have been flagged in vain.")
        return
    say_table(
        ["Method", "Flagged", "Precision", "Recall", "False alarms a week", "Warning time"],
        (
            [
                name,
                f"{one.flagged:,}",
                percent(one.precision),
                percent(one.recall),
                figure(one.false_alarms_a_week),
                "-" if one.warning_s is None else duration(one.warning_s),
            ]
            for name, one in result.methods.items()
        ),
    )
    say("\nWarning time runs from a batch's first event. Flagging a plan gives more.", "dim")
    if not any(one.flagged for one in result.by_c.values()):
        return
    say("\nThe classic method, when c matching products flag a batch:\n")
    say_table(
        ["c", "Accuracy", "Precision", "Recall"],
        (
            [str(c), percent(one.accuracy), percent(one.precision), percent(one.recall)]
            for c, one in result.by_c.items()
        ),
    )
