"""Talking to a person. Text from users' files is shown as text, never as markup or control codes."""

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from simulator.wording import counted

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def say(text: str = "", style: str = "") -> None:
    console = _console()
    console.print(Text(printable(text), style), soft_wrap=not console.is_terminal)


def warn(text: str) -> None:
    _console(stderr=True).print(Text(printable(text), "yellow"), soft_wrap=True)


def say_list(items: Iterable[tuple[str, str]]) -> None:
    """Print paragraphs, each behind its mark and indented past it."""
    items = list(items)
    indent, width = max((len(mark) + 1 for mark, _ in items), default=0), _console().width
    for mark, text in items:
        lines = [line for part in text.split("\n") for line in textwrap.wrap(part, max(width - indent, 20))]
        say(mark.ljust(indent) + ("\n" + " " * indent).join(lines))


def say_table(headers: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    """Print a table whose first `text_columns` are words, and the rest figures."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for place, header in enumerate(headers):
        table.add_column(Text(header), justify="left" if place < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    _console().print(table)


def say_rest(rest: int, thing: str) -> None:
    if rest > 0:
        say(f"... and {counted(rest, thing)}; --json lists all.", "dim")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Show on a terminal's standard error what long work is doing, and clear that afterwards."""
    spinner = Spinner("dots", "Starting")
    with Live(spinner, console=_console(stderr=True), transient=True, redirect_stdout=False):
        yield lambda step: spinner.update(text=Text(printable(step)))


def _console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, 120)
    return console
