"""Reading a whole log from files."""

import glob
import shlex
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from rulemine.compiled import start_compiler
from simulator.errors import InputError
from simulator.reading.assembly.columns import Columns
from simulator.reading.assembly.log import Assembled, assemble_columns
from simulator.reading.cells.text import differ_only_in_case, whole
from simulator.reading.checks import check_log
from simulator.reading.date_outliers import without_date_outliers
from simulator.reading.deciding.sample import Sample
from simulator.reading.formats.source import SUFFIXES
from simulator.reading.headers import find_header
from simulator.reading.options import DateOrder, ReadOptions
from simulator.reading.repeated_hour import in_order_of_arrival, last_times
from simulator.reading.roles import missing_column
from simulator.reading.rows import Parsed
from simulator.reading.states import find_state_column, meanings, propose_states
from simulator.reading.streaming import Stream
from simulator.reading.table import MOST_LISTED, Rejected
from simulator.wording import counted, full_stop, listed

Progress = Callable[[int, int], None]  # bytes read, and bytes in all

_WORTH_COMPILING = 30_000  # rows; a smaller log is done in plain Python before numba would have loaded


@dataclass(frozen=True)
class Reading(Assembled):
    """A log, and all that was understood while reading it."""

    files: list[Path]
    product_files: list[Path]
    rows_read: int  # of the log, rejected ones and duplicates included
    rejected: list[Rejected]  # the first thousand
    rejected_count: int  # of the log and the products file
    roles: dict[str, str]  # role -> header
    time_format: str
    options: ReadOptions  # those that were given, with all that was decided
    ambiguous_times: int

    @property
    def date_order(self) -> DateOrder | None:
        return self.options.date_order

    @property
    def encoding(self) -> str | None:
        return self.options.encoding

    @property
    def columns_in_words(self) -> str:
        """Which columns may explain what happened, and which were left out and why."""
        used = full_stop(f"Attributes: {listed(self.attributes, 30) or 'none'}")
        context = full_stop(f" Context: {listed(self.log.context, 30)}") if self.log.context else ""
        left_out = listed((f"{name} ({why})" for name, why in self.left_out.items()), 30)
        return used + context + (f" Left out: {left_out}." if left_out else "")


def read_log(
    paths: Path | str | Sequence[Path | str],
    products_path: Path | str | None = None,
    options: ReadOptions | None = None,
    progress: Progress | None = None,
) -> Reading:
    """Read files, folders or globs as one log. Raises `InputError` if that would not be the user's log."""
    options = options or ReadOptions()
    logs = [path for one in ([paths] if isinstance(paths, Path | str) else paths) for path in _expanded(one)]
    lists = _expanded(products_path) if products_path else []
    logs = [path for path in logs if path not in lists] or logs
    advance = _meter([*logs, *lists], progress)
    log_stream = Stream(True, options, advance)
    events = _usable(log_stream.read(logs), logs)
    events = without_date_outliers(_in_order_of_arrival(events, options.timezone))
    list_stream = Stream(False, _like_the_log(log_stream.options, events[0]), advance)
    products = _usable(list_stream.read(lists), lists) if lists else []
    _check_names(options, [*events, *products], [*log_stream.headers, *list_stream.headers], logs[0])
    _check_states(options, events, logs[0])
    mark = (list_stream if lists else log_stream).options.decided.decimal  # that is where the attributes are
    decided = log_stream.options.changed(
        decided=log_stream.options.decided.model_copy(update={"decimal": mark})
    )
    told = _Told(events, products, logs, lists)
    columns = Columns([part.rows for part in events]), Columns([part.rows for part in products])
    del events, products  # from here on the columns are freed one by one
    with ThreadPoolExecutor(1) as beside:  # assembling keeps one core busy, and kernels come next
        if len(columns[0]) > _WORTH_COMPILING:
            beside.submit(start_compiler)
        assembled = columns[0].tidied(assemble_columns(*columns, decided))
    if lists and not assembled.described:
        raise InputError(
            f"No product of the log, such as {assembled.log.products.ids[0]!r}, is in {listed(lists)}. "
            "Both must write ids alike; --column product=HEADER names the column."
        )
    if not len(assembled.log):
        raise InputError(f"There are no rows of work in {listed(logs)}. {' '.join(assembled.notes)}".rstrip())
    assert log_stream.sample is not None
    check_log(assembled.log, told.roles, Sample(log_stream.sample, decided), options)
    encoding = decided.encoding or list_stream.options.encoding
    decided = decided.changed(date_order=told.date_order or decided.date_order, encoding=encoding)
    return told.reading(assembled, [*log_stream.notes, *list_stream.notes], decided)


class _Told:
    """What parsing said, without the rows."""

    def __init__(
        self, events: Sequence[Parsed], products: Sequence[Parsed], logs: list[Path], lists: list[Path]
    ) -> None:
        self.logs, self.lists = logs, lists
        parts = [*events, *products]
        self.rows_read = sum(part.rows_read for part in events)
        self.rejected = [row for part in parts for row in part.rejected][:MOST_LISTED]
        self.rejected_count = sum(part.rejected_count for part in parts)
        self.roles = {role: header for part in events[::-1] for role, header in part.roles.items()}
        self.time_format = next((part.time_format for part in events if part.time_format), "")
        self.date_order = next((part.date_order for part in parts if part.date_order), None)
        self.ambiguous = sum(part.ambiguous_times for part in events)
        self.planned = sum(part.planned for part in events)
        self.notes = list(dict.fromkeys(note for part in parts for note in part.notes))

    def reading(self, assembled: Assembled, guesses: list[str], options: ReadOptions) -> Reading:
        used = {*self.roles.values(), *assembled.details.values()}
        return Reading(
            log=assembled.log,
            duplicates=assembled.duplicates,
            described=assembled.described,
            details=assembled.details,
            left_out={name: why for name, why in assembled.left_out.items() if name not in used},
            notes=[*guesses, *self.notes, *assembled.notes, *self._notes(assembled, options)],
            files=self.logs,
            product_files=self.lists,
            rows_read=self.rows_read,
            rejected=self.rejected,
            rejected_count=self.rejected_count,
            roles=self.roles,
            time_format=self.time_format,
            options=options,
            ambiguous_times=self.ambiguous,
        )

    def _notes(self, assembled: Assembled, options: ReadOptions) -> Iterator[str]:
        if self.planned:
            yield f"Not used: {counted(self.planned, 'row')} of work that has not begun."
        if self.ambiguous:
            yield (
                f"Clocks went back, so the time of {counted(self.ambiguous, 'row')} occurred twice. "
                "The order of the rows at each machine tells which is meant."
            )
        log = assembled.log
        if unused := [
            name for name, members in options.groups.items() if not set(members) & set(log.machines)
        ]:
            yield f"The log has no machine of these groups: {listed(unused)}."
        if proposal := state_proposal(assembled):
            header, states = proposal
            words = ["--column", f"state={header}"]
            words += [word for value, state in states.items() for word in ("--state", f"{value}={state}")]
            yield (
                f"{header!r} may tell set-ups and breakdowns from work. All its rows count as work now; "
                f"if it does, say what its values mean, as in {shlex.join(words)}."
            )
        if twins := differ_only_in_case(whole(pa.array(log.products.ids)).cast(pa.string())):
            yield f"Product ids that differ only in letter case are different products: {listed(twins, 4)}."
        if len(log) > 200 * len(log.products) and "product" not in options.columns:
            yield (
                f"{self.roles['product']!r} has only {counted(len(log.products), 'value')} in {len(log):,} "
                "rows. If these are kinds of product, name the column of pieces or orders: "
                "--column product=HEADER."
            )


def state_proposal(assembled: Assembled) -> tuple[str, dict[str, str]] | None:
    """Return a column that looks like a state and is not read as one, with a guess at its values."""
    if "state" in assembled.details:
        return None
    return propose_states({header: list(one.categories) for header, one in assembled.log.context.items()})


def _like_the_log(options: ReadOptions, events: Parsed) -> ReadOptions:
    """A products file is likely to call its ids what the log does, and to write dates as it does."""
    columns = options.columns | {"product": events.roles["product"]}
    order = options.date_order or events.date_order
    return options.for_products().model_copy(update={"columns": columns, "date_order": order})


def _expanded(pattern: Path | str) -> list[Path]:
    path = Path(pattern).expanduser()
    if path.is_dir():
        found = [one for one in path.iterdir() if one.name.lower().removesuffix(".gz").endswith(SUFFIXES)]
        found = [one for one in found if not one.name.startswith((".", "~$"))]
    else:
        found = [path] if path.exists() else list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not found:
        raise InputError(f"There is no {'log in' if path.is_dir() else 'file'} {pattern}")
    return sorted(found)


def _meter(paths: Sequence[Path], progress: Progress | None) -> Callable[[int], None]:
    done, total = 0, sum(path.stat().st_size for path in paths if path.exists())

    def advance(size: int) -> None:
        nonlocal done
        done += size
        if progress:
            progress(done, max(done, total))

    return advance


def _usable(parts: list[Parsed], paths: Sequence[Path]) -> list[Parsed]:
    """When most rows are bad, the fault is in how they are read, and the rest would mislead."""
    good, bad = sum(len(part.rows) for part in parts), sum(part.rejected_count for part in parts)
    if bad > good:
        first = next(row for part in parts for row in part.rejected)
        raise InputError(f"{bad:,} of {counted(good + bad, 'row')} cannot be used. The first is {first}")
    if not good:
        raise InputError(f"There are no rows in {listed(paths)}")
    return parts


def _in_order_of_arrival(parts: list[Parsed], timezone: str | None) -> list[Parsed]:
    """Tell autumn's two hours apart. A piece follows on from the one before it in its file."""
    done: list[Parsed] = []
    for part in parts:
        goes_on = part.ambiguous_times and done and done[-1].file == part.file
        done.append(in_order_of_arrival(part, timezone, last_times(done[-1].rows) if goes_on else {}))
    return done


def _check_names(options: ReadOptions, parts: Sequence[Parsed], headers: list[str], file: Path) -> None:
    """A misspelt option must not pass for one that was followed."""
    for role, header in options.columns.items():
        if not find_header(header, headers) and not any(role in part.roles for part in parts):
            raise missing_column(role, headers, options.columns, str(file))
    for header in (*options.include, *options.exclude):
        if not find_header(header, headers):
            raise InputError(
                f"There is no column {header!r} to include or exclude, only {listed(headers, 30)}."
            )


def _check_states(options: ReadOptions, parts: Sequence[Parsed], file: Path) -> None:
    """A value that no row has is misspelt, or meant for another column."""
    if not options.states and "state" not in options.columns:
        return
    columns = Columns([part.rows for part in parts]).others()
    header = find_state_column(columns, options)
    if header is None:
        raise missing_column("state", list(columns), options.columns, str(file))
    values = columns[header].values.to_pylist()
    if absent := [value for value in options.states if not find_header(value, values)]:
        raise InputError(f"{header!r} has no value {absent[0]!r}, only {listed(map(repr, values))}.")
    if not options.states and not any(meanings(header, columns[header], options)):
        raise InputError(
            f"{header!r} holds {listed(map(repr, values))}, and none is a plain word for a set-up or a "
            "breakdown. Say what they mean with --state VALUE=setup and --state VALUE=down "
            "(reading.states in the settings)."
        )
