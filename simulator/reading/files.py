"""Reading a whole log from files."""

import glob
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rulemine.compiled import start_compiler
from simulator.errors import InputError
from simulator.reading.assembly.columns import Columns
from simulator.reading.assembly.log import Assembled, assemble_columns
from simulator.reading.checks import check_log
from simulator.reading.date_outliers import without_date_outliers
from simulator.reading.deciding.sample import Sample
from simulator.reading.formats.source import SUFFIXES
from simulator.reading.headers import find_header
from simulator.reading.options import ReadOptions
from simulator.reading.repeated_hour import in_order_of_arrival, last_times
from simulator.reading.result import ParseSummary, Reading
from simulator.reading.roles import missing_column
from simulator.reading.rows import Parsed
from simulator.reading.states import find_state_column, meanings
from simulator.reading.streaming import FileParser
from simulator.wording import counted, listed

Progress = Callable[[int, int], None]  # bytes read, and bytes in all

_WORTH_COMPILING = 30_000  # rows; a smaller log is done in plain Python before numba would have loaded


def read_log(
    paths: Path | str | Sequence[Path | str],
    products_path: Path | str | None = None,
    options: ReadOptions | None = None,
    progress: Progress | None = None,
) -> Reading:
    """Read files, folders or globs as one log. Raises `InputError` if they cannot be read as one."""
    options = options or ReadOptions()
    files, product_files = _files(paths, products_path)
    advance = _meter([*files, *product_files], progress)
    log_parser = FileParser(is_log=True, options=options, advance=advance)
    events = _usable(log_parser.read(files), files)
    events = without_date_outliers(_in_order_of_arrival(events, options.timezone))
    products_parser = FileParser(
        is_log=False, options=_like_the_log(log_parser.options, events[0]), advance=advance
    )
    products = _usable(products_parser.read(product_files), product_files) if product_files else []
    _check_names(options, [*events, *products], [*log_parser.headers, *products_parser.headers], files[0])
    _check_states(options, events, files[0])
    with_attributes = products_parser if product_files else log_parser
    decided = log_parser.options.with_decided(decimal=with_attributes.options.decided.decimal)
    summary = ParseSummary(events, products, [*log_parser.notes, *products_parser.notes])
    columns = Columns([part.rows for part in events]), Columns([part.rows for part in products])
    del events, products  # from here on the columns are freed one by one
    assembled = _assemble(*columns, decided)
    _check_assembled(assembled, files, product_files)
    assert log_parser.sample is not None
    check_log(assembled.log, summary.roles, Sample(log_parser.sample, decided), options)
    decided = decided.changed(encoding=decided.encoding or products_parser.options.encoding)
    return summary.reading(assembled, decided, files, product_files)


def _files(
    paths: Path | str | Sequence[Path | str], products_path: Path | str | None
) -> tuple[list[Path], list[Path]]:
    """Return the files of the log and those of the products. A folder of logs may hold the latter too."""
    patterns = [paths] if isinstance(paths, Path | str) else paths
    files = [path for pattern in patterns for path in _expanded(pattern)]
    product_files = _expanded(products_path) if products_path else []
    return [path for path in files if path not in product_files] or files, product_files


def _assemble(events: Columns, products: Columns, options: ReadOptions) -> Assembled:
    with ThreadPoolExecutor(1) as beside:  # assembling keeps one core busy, and kernels come next
        if len(events) > _WORTH_COMPILING:
            beside.submit(start_compiler)
        assembled = assemble_columns(events, products, options)
        events.release_memory()
    return assembled


def _check_assembled(assembled: Assembled, files: list[Path], product_files: list[Path]) -> None:
    """Raise `InputError` if the products file describes none of the log's products, or no work is left."""
    if product_files and not assembled.described:
        raise InputError(
            f"No product of the log, such as {assembled.log.products.ids[0]!r}, is in "
            f"{listed(product_files)}. Both must write ids alike; --column product=HEADER names the column."
        )
    if not len(assembled.log):
        raise InputError(
            f"There are no rows of work in {listed(files)}. {' '.join(assembled.notes)}".rstrip()
        )


def _like_the_log(options: ReadOptions, events: Parsed) -> ReadOptions:
    """Return options for a products file, which is likely to name its ids and write dates as the log does."""
    columns = options.columns | {"product": events.roles["product"]}
    order = options.date_order or events.date_order
    return options.for_products().changed(columns=columns, date_order=order)


def _expanded(pattern: Path | str) -> list[Path]:
    """Return the file of this name, the tables in this folder, or the files that match this glob."""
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
    """Return a function that is told the size of each piece, and reports the progress."""
    done = 0
    total = sum(path.stat().st_size for path in paths if path.exists())

    def advance(size: int) -> None:
        nonlocal done
        done += size
        if progress:
            progress(done, max(done, total))

    return advance


def _usable(parts: list[Parsed], paths: Sequence[Path]) -> list[Parsed]:
    """Return the parts, unless most rows were rejected. They are then misread, and the rest would mislead."""
    good = sum(len(part.rows) for part in parts)
    bad = sum(part.rejected_count for part in parts)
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
    """Raise `InputError` if an option names a column that no file has."""
    for role, header in options.columns.items():
        if not find_header(header, headers) and not any(role in part.roles for part in parts):
            raise missing_column(role, headers, options.columns, str(file))
    for header in (*options.include, *options.exclude):
        if not find_header(header, headers):
            raise InputError(
                f"There is no column {header!r} to include or exclude, only {listed(headers, 30)}."
            )


def _check_states(options: ReadOptions, parts: Sequence[Parsed], file: Path) -> None:
    """Raise `InputError` if the state column is missing, lacks a stated value, or means nothing."""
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
