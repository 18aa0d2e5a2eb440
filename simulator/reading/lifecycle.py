"""Logs with one row for each thing that happens to a job: the words of XES, and those of shop floors."""

import numpy as np
import pyarrow as pa

from simulator.log import Floats, Mask
from simulator.reading.cells.text import Coded, Column
from simulator.reading.headers import header_key

# Work that is suspended and resumed becomes two rows, like any other partial report.
_WORDS = {
    "schedule": "schedule scheduled arrive arrived arrival queue queued enqueue enqueued",
    "start": "start started begin resume resumed in trackin checkin",
    "complete": "complete completed end ended finish finished done stop stopped out trackout checkout "
    "suspend suspended pause paused",
    "abort": "ateabort piabort abort aborted abortactivity abortcase withdraw withdrawn cancel cancelled",
    "ignore": "assign assigned reassign autoskip manualskip",
}
_MEANING = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}


def read_lifecycle(column: Column) -> Coded:
    """Reduce each word to schedule, start, complete, abort, ignore or other."""
    words = Coded.of(column).trimmed()
    meanings = [_MEANING.get(header_key(word), "other") for word in words.values.to_pylist()]
    return words.renamed(pa.array(meanings, pa.string()))


def means(lifecycle: Coded, *meanings: str) -> Mask:
    """Mark the rows whose lifecycle has one of these meanings."""
    wanted = [meaning in meanings for meaning in lifecycle.values.to_pylist()]
    return lifecycle.per_row(np.array(wanted, bool), False)


def split_times(time: Floats, lifecycle: Coded, arrival: Floats) -> dict[str, Floats]:
    """Make each row's time its arrival, its start or, by default, its end."""
    arrives = means(lifecycle, "schedule")
    starts = means(lifecycle, "start")
    return {
        "arrival": np.where(arrives, time, arrival),
        "start": np.where(starts, time, np.nan),
        "end": np.where(arrives | starts, np.nan, time),
    }
