"""The command's options, and the order of its steps."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from daemon.cli import arguments as shared
from daemon.cli.option_groups import VerdictOptions, with_option_groups
from simulator.errors import InputError

if TYPE_CHECKING:
    from rulemine import Rule, Rules

SHORT_RULE = 3  # items; rules are cut to this length when there are too many
MOST_RULES = 500_000  # each becomes an object, so this is lower than the limit on itemsets


def _mining(metavar: str | None, help: str) -> Any:
    return Option(metavar=metavar, help=help, rich_help_panel="Mining")


def _review(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, rich_help_panel=shared.REVIEW)


@with_option_groups
def rules(
    table: Annotated[Path, Argument(metavar="TABLE", help="Any file that analyze reads, ARFF, or a .dat.")],
    itemsets: Annotated[
        Literal["frequent", "closed", "maximal"] | None, _mining(None, "List itemsets instead of rules.")
    ] = None,
    min_support: Annotated[float, _mining("S", "The least share of rows.")] = 0.1,
    min_confidence: Annotated[float, _mining("C", "How often a rule must be right.")] = 0.8,
    max_length: Annotated[int | None, _mining("N", "The most items in an itemset or rule.")] = None,
    msc: Annotated[
        bool, Option("--msc", help="Leave blanks out of support.", rich_help_panel="Mining")
    ] = False,
    bins: Annotated[int | None, _mining("N", "Cut numbers into at most N ranges.")] = None,
    binning: Annotated[Literal["width", "depth"], _mining(None, "What is equal in each range.")] = "width",
    target: Annotated[str | None, _mining("HEADER", "Cut the ranges where this column changes.")] = None,
    weights: Annotated[str | None, _mining("HEADER", "How many rows each row stands for.")] = None,
    exclude: Annotated[list[str] | None, _mining("HEADER", "Do not use this column.")] = None,
    limit: Annotated[int | None, _mining("N", "Stop past this many itemsets or rules.")] = None,
    *,
    verdict_options: VerdictOptions,
    verdicts: Annotated[
        Path | None, _review("FILE", "Where they are kept; unset, TABLE.verdicts.json.")
    ] = None,
    fill: Annotated[Path | None, _review("OUT.csv", "Write the table, completed by accepted rules.")] = None,
    prune: Annotated[
        bool, Option(help="Leave out rules that need no verdict.", rich_help_panel=shared.REVIEW)
    ] = True,
    top: Annotated[int, Option(metavar="N", min=1, help="How many to print; --json has all.")] = 20,
    config: shared.Config = None,
    json: shared.JsonOut = None,
) -> None:
    """Find itemsets or rules in any table, review the rules, and fill blanks from them."""
    import rulemine
    from daemon.cli import inputs, outputs, terminal
    from daemon.cli.commands.rules import results, tables
    from daemon.cli.commands.rules.verdicts import VerdictFile
    from rulemine.search import LIMIT

    verdicts = verdicts or Path(f"{table}.verdicts.json")
    changes = verdict_options.by_id()
    _check(itemsets, bool(changes), fill, bool(not bins and (target or binning != "width")))
    outputs.check_outputs([fill, json], [table, config, verdicts])
    with terminal.progress() as step, _as_options():
        step("Reading")
        read_options = inputs.settings_from(config).read_options()
        given = tables.open_table(table, read_options, exclude or [], weights)
        verdict_file = VerdictFile.open(verdicts)
        ranges = {} if bins is None else verdict_file.ranges(given, bins, binning, target)
        tables.warn_of_gaps(given, ranges)
        if limit is None:
            limit = LIMIT if itemsets else MOST_RULES
        options: dict[str, Any] = {"bins": ranges, "weights": given.weights, "msc": msc, "limit": limit}
        step("Mining")
        if itemsets:
            frame = rulemine.frequent_itemsets(given.frame, min_support, max_length, kind=itemsets, **options)
        else:
            find = partial(rulemine.association_rules, given.frame, min_support, min_confidence, **options)
            found = _find_rules(find, max_length)
            step("Pruning")
            if changes:
                verdict_file = verdict_file.save_verdicts(verdicts, found, changes, verdict_options.note)
            kept = rulemine.prune(found, verdict_file.verdicts) if prune else found
    if itemsets:
        results.give_itemsets(frame, itemsets, top, json)
    else:
        filled = tables.fill_into(fill, given, verdict_file.accepted) if fill else None
        results.give_rules(results.FoundRules(len(found), kept, verdict_file.verdicts, filled), top, json)


def _find_rules(find: Callable[[int | None], "Rules"], max_length: int | None) -> list["Rule"]:
    """Return the rules, or only the short ones if there are too many.

    Most real tables have millions of rules, and it is the short ones that a person can review.
    """
    from daemon.cli.terminal import warn
    from rulemine import LimitError

    try:
        return list(find(max_length))
    except LimitError:
        if max_length is not None:
            raise
    found = list(find(SHORT_RULE))
    warn(f"There are too many rules, so only those of up to {SHORT_RULE} items are listed; see --max-length.")
    return found


def _check(itemsets: str | None, gives_verdicts: bool, fill: Path | None, lacks_bins: bool) -> None:
    if itemsets and (fill or gives_verdicts):
        raise InputError("--fill, --accept, --dismiss and --undo work on rules; leave out --itemsets")
    if fill and fill.suffix.lower() != ".csv":
        raise InputError(f"--fill writes CSV, so it needs a name like filled.csv, not {fill}")
    if lacks_bins:
        raise InputError("--binning and --target say how to cut numbers; add --bins N, such as --bins 5")


@contextmanager
def _as_options() -> Iterator[None]:
    """The library checks its arguments; say what it found in the words of the command line."""
    try:
        yield
    except ValueError as error:
        names = r"^(min_support|min_confidence|max_length|bins|limit)\b"
        raise InputError(re.sub(names, lambda name: "--" + name[0].replace("_", "-"), str(error))) from None
