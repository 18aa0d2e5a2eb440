"""The list of commands, and what all of them do with bad input."""

import io
import logging
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from daemon.cli.commands.analyze import analyze
from daemon.cli.commands.backtest import backtest
from daemon.cli.commands.backup import backup
from daemon.cli.commands.compare import compare
from daemon.cli.commands.demo import demo
from daemon.cli.commands.flag import flag
from daemon.cli.commands.forecast import forecast
from daemon.cli.commands.init import init
from daemon.cli.commands.resequence import resequence
from daemon.cli.commands.review import review
from daemon.cli.commands.rules import rules
from daemon.cli.commands.serve import serve
from daemon.cli.commands.trial import try_hooks
from daemon.cli.process import collect_garbage_seldom, tune_process
from simulator.errors import InputError


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


def _with_bare_flags(params: list[Any]) -> list[Any]:
    """Typer's help shows `<bool>` after a flag, as if it took a value."""
    for param in params:
        if getattr(param, "is_flag", False):
            param.metavar = ""
    return params


app = typer.Typer(cls=_Group, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command(cls=_Command)(init)
app.command(cls=_Command)(demo)
app.command(cls=_Command)(analyze)
app.command(cls=_Command)(flag)
app.command(cls=_Command)(forecast)
app.command(cls=_Command)(resequence)
app.command(cls=_Command)(compare)
app.command(cls=_Command)(backtest)
app.command(cls=_Command)(serve)
app.command("test-alert", cls=_Command)(try_hooks)
app.command(cls=_Command)(backup)
app.command(cls=_Command)(rules)
app.command(cls=_Command)(review)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version as installed_version  # slow to import

        print("queuewatch", installed_version("queuewatch"))
        raise typer.Exit


@app.callback()
def queuewatch(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find which products jam a factory's machines, and warn before they do it again."""
    if context.invoked_subcommand not in ("serve", "demo"):
        collect_garbage_seldom()


class _FirstOnly(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        self.setLevel(logging.CRITICAL)
        print(record.getMessage(), file=sys.stderr)


def _write_any_name() -> None:
    """Windows redirects output in a code page such as cp1252, which lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if is_chosen else "utf-8", errors="backslashreplace")


def main() -> None:
    """Run the command line. Bad input ends it with a message and status 2."""
    _write_any_name()
    tune_process()
    compiling = logging.getLogger("rulemine.compiled")
    compiling.handlers, compiling.propagate = [_FirstOnly()], False
    compiling.setLevel(logging.INFO)
    try:
        app(prog_name="queuewatch")
    except InputError as error:
        from daemon.cli.terminal import printable

        print(f"queuewatch: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
