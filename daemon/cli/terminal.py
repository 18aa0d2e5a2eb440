"""Talking to a person. Text from users' files is shown as text, never as markup or control codes."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from simulator.wording import counted

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Return the text with a replacement mark for each control code."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def say(text: str = "", style: str = "") -> None:
    """Print a paragraph on standard output."""
    console = _console()
    console.print(Text(printable(text), style), soft_wrap=not console.is_terminal)


def warn(text: str) -> None:
    """Print a warning on standard error."""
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
    """Say how many things a list left out, if any."""
    if rest > 0:
        say(f"... and {counted(rest, thing)}; --json lists all.", "dim")


class Step(Protocol):
    """Says what long work is doing and, where that is known, what share of it is done."""

    def __call__(self, doing: str, done: float | None = None, /) -> None: ...


@contextmanager
def progress() -> Iterator[Step]:
    """Show a progress bar on standard error if that is a terminal, and clear it afterwards."""
    console = _console(stderr=True)
    if not console.is_terminal:
        yield lambda doing, done=None: None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bars:
        known = bars.add_task("", total=1, visible=False)
        unknown = bars.add_task("Starting", total=None)  # a bar with no total pulses

        def step(doing: str, done: float | None = None) -> None:
            bars.update(known, description=printable(doing), completed=done, visible=done is not None)
            bars.update(unknown, description=printable(doing), visible=done is None)

        yield step


def _console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, 120)
    return console
