"""How a log was understood, for its owner to check."""

import shlex
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from daemon.cli.overview import show_pools
from daemon.cli.terminal import say, say_list, say_table
from daemon.settings import Settings
from simulator.history import History
from simulator.notes import estimate_notes
from simulator.reading import Reading
from simulator.wording import counted, listed, moment

MOST_REJECTED = 10  # rows printed, which is enough to see what is wrong with them


def show_reading(reading: Reading, settings: Settings) -> None:
    """Print the log's size and span, the use of each column, and the rows set aside."""
    history = History(reading.log, settings.options())
    log = reading.log
    first, last = (moment(time, settings.timezone or "UTC") for time in (history.first, history.last))
    say(
        f"{counted(reading.rows_read, 'row')} ({reading.duplicates:,} repeated, "
        f"{reading.rejected_count:,} set aside), {counted(len(log.products), 'product')} "
        f"and {counted(len(log.machines), 'machine')}."
    )
    say(
        f"Times: {reading.time_format}; from {first:%d %b %Y %H:%M} to {last:%d %b %Y %H:%M}, {first.tzinfo}."
    )
    say(f"Machines: {listed(log.machines, 6)}.\n")
    say_table(
        ["Column", "Read as", ""],
        [
            *(
                [header, role.replace("_", " "), ""]
                for role, header in (reading.roles | reading.details).items()
            ),
            *([str(name), "attribute", _summary(cells)] for name, cells in log.products.attributes.items()),
            *([header, "context", listed(cells.categories, 3)] for header, cells in log.context.items()),
            *([header, "left out", why] for header, why in reading.left_out.items()),
        ],
        text_columns=3,
    )
    show_pools(history.pools.members)
    if reading.rejected:
        say("\nSet aside", "bold")
        say_list(("-", str(row)) for row in reading.rejected[:MOST_REJECTED])
    if notes := [*reading.notes, *estimate_notes(history)]:
        say("\nNotes", "bold")
        say_list(("-", note) for note in notes)


def show_next_steps(out: Path, logs: Sequence[str], products: str | None, guessed_zone: str | None) -> None:
    """Print the commands to run once the settings file is written."""
    config = ["--config", str(out)]
    say(f"\nWrote {out}.", "bold")
    if guessed_zone:
        say(f"Its time zone, {guessed_zone}, is this computer's. Change it if the plant's differs.")
    say("Next:")
    say(
        "  "
        + shlex.join(
            ["queuewatch", "analyze", *logs, *(["--products", products] if products else []), *config]
        )
    )
    say("  " + shlex.join(["queuewatch", "serve", *config]))


def _summary(cells: "pd.Series[float] | pd.Series[str]") -> str:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        told = listed(cells.value_counts().index, 3)
    else:
        told = f"numbers from {cells.min():g} to {cells.max():g}"
    blank = int(cells.isna().sum())
    return f"{told}; blank for {counted(blank, 'product')}" if blank else told
