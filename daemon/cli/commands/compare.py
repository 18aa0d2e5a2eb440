"""`queuewatch compare`: did a change help?"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Option

from daemon.cli import arguments as shared
from daemon.cli.option_groups import LogOptions, with_option_groups

if TYPE_CHECKING:
    from simulator.comparison import Comparison

_MOST_ROWS = 45  # about a screen; --json has all


@with_option_groups
def compare(
    logs: shared.Logs,
    at: Annotated[str, Option(metavar="DATE", help="When the change was made, such as 2026-03-02.")],
    log_options: LogOptions,
    config: shared.Config = None,
    json: shared.JsonOut = None,
) -> None:
    """Compare each machine's times before and after a date, for the same mix of work."""
    from daemon.cli import inputs, outputs, terminal
    from daemon.documents.analysis import comparison_document
    from daemon.times import typed_time
    from simulator import comparison

    outputs.check_outputs([json], [*logs, log_options.products, config])
    settings = inputs.log_settings(config, log_options)
    zone = settings.options().timezone
    time = typed_time(at, zone, "--at")
    with terminal.progress() as step:
        read = inputs.open_log(logs, log_options.products, settings, step)
        step("Comparing")
        comparisons = comparison.compare(inputs.work_up(read, settings), time, zone)
    inputs.warn_of(read)
    if outputs.write_json(json, comparison_document(comparisons, time, zone)):
        _show(comparisons)


def _show(comparisons: Sequence["Comparison"]) -> None:
    from daemon.cli.terminal import say, say_list, say_rest, say_table
    from simulator.wording import counted, duration

    def signed(seconds: float) -> str:
        return f"{'-' if seconds < 0 else '+'}{duration(abs(seconds))}"

    changes = [one for one in comparisons if one.changed]
    say(f"{counted(len(changes), 'clear change')}." if changes else "No clear change.", "bold")
    say_list(("-", one.sentence) for one in changes)
    say()
    say_table(
        ["Machine", "Measure", "Result", "Before", "After", "The change is between"],
        (
            [
                one.machine,
                one.subject.capitalize(),
                ("fell" if one.after < one.before else "rose") if one.changed else "no clear change",
                duration(one.before),
                duration(one.after),
                f"{signed(one.low)} and {signed(one.high)}",
            ]
            for one in sorted(comparisons, key=lambda one: not one.changed)[:_MOST_ROWS]
        ),
        text_columns=3,
    )
    say_rest(len(comparisons) - _MOST_ROWS, "more comparison")
    say("\nThis shows what changed, not why. Waits also rise and fall with the amount of work.", "dim")
