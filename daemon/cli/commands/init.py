"""`queuewatch init`: show how a log is understood, and write settings that fit it."""

from pathlib import Path
from typing import Annotated

from typer import Option

from daemon.cli import arguments as shared
from daemon.cli.option_groups import LogOptions, with_option_groups
from simulator.errors import InputError


@with_option_groups
def init(
    logs: shared.Logs,
    log_options: LogOptions,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Such as cp1250, if accents come out wrong.")
    ] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet that holds the log.")] = None,
    out: Annotated[Path, Option(metavar="FILE", help="The settings file; - is standard output.")] = Path(
        "queuewatch.toml"
    ),
    force: Annotated[bool, Option("--force", help="Replace the settings file if it exists.")] = False,
) -> None:
    """Show how a log is understood, and write a settings file that fits it."""
    from daemon.cli import inputs, outputs, terminal, understood
    from daemon.settings.draft import draft_settings, local_zone

    products = log_options.products
    timezone = log_options.timezone
    outputs.check_outputs([out], [*logs, products])
    section = {"encoding": encoding, "sheet": sheet} | inputs.reading_section(log_options)
    settings = inputs.settings_from(None, timezone or local_zone(), reading=section)
    with terminal.progress() as step:
        reading = inputs.open_log(logs, products, settings, step)
    draft = draft_settings(reading, settings, out.absolute().parent).encode()
    if outputs.to_stdout(out):
        outputs.write_file(out, draft)
        return
    understood.show_reading(reading, settings)
    if out.is_file() and not force:
        raise InputError(f"{out} exists and was left as it is; give --force to replace it, or another --out")
    outputs.write_file(out, draft)
    understood.show_next_steps(out, logs, products, guessed_zone=None if timezone else settings.timezone)
