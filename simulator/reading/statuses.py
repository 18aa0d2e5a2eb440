"""Rows that are no work: those that are only planned, and those that were cancelled or reversed."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from simulator.log import Floats, Ints, Mask
from simulator.reading.cells.dates import LOOKS_LIKE_TIME
from simulator.reading.cells.text import Coded, matches
from simulator.reading.headers import has_words, words

# Headers, as `words` spells them: a status, a flag for a cancelled row, a pointer to the row that this one
# reverses, and an amount that is negative in a reversal. STOKZ and its like are SAP's field names.
_STATUS = r"\b(status|state|stage)$|^(docstatus|zustand|estado|stato|statut|stav)$"
_FLAG = r"^(is )?(stokz|cancell?(ed|ation)|void(ed)?|revers(ed|al)|deleted|storn\w+)( (flag|indicator|ind))?$"
_POINTER = (
    r"^(stzhl|(reversal|cancellation) of\b.*|reverses\b.*|(cancell?ed|reversed) (conf\w*|entry|counter)\b.*)$"
)
_OUTPUT = r"\b(qty|quantity|yield|lmnga|gmnga)\b"

# Cells.
_NOT_STARTED = (
    r"^(ready|to ?do|draft|pending|blocked|queued|(firm |re)?(planned|scheduled)|not (yet )?(started|begun)"
    r"|waiting\b.*|awaiting\b.*|geplant)$"
)
MAYBE_NOT_STARTED = r"^(open|new|created|released|confirmed|available|assigned|on hold|offen)$"
_CANCELLED = r"^(cancell?(ed)?|void(ed)?|reversed|deleted|storn\w+|annul\S+|cancelad[oa])$"
_YES = r"^(x|y|yes|true|1|ja|wahr)$"
_NEGATIVE = r"^-\s?[\d.,]*[1-9]|[1-9][\d.,]*-$"


def status_headers(headers: Iterable[str]) -> list[str]:
    """Return the headers that name a status."""
    return [header for header in headers if has_words(header, _STATUS)]


def not_started(status: Coded, also: Iterable[str]) -> Mask:
    """Mark the rows whose status says that their times are only planned."""
    return _matching(status, "|".join([_NOT_STARTED, *(f"^{re.escape(word)}$" for word in also)]))


def cancelled(columns: Mapping[str, Coded], work: Sequence[Ints | Floats]) -> Mask:
    """Mark the rows that were cancelled, those that reverse another, and the earlier rows that they undo.

    `columns` are those without a role, and `work` the product, the machine and the times.
    """
    marked, reversing, marking_headers = _cancellations(columns, len(work[0]))
    if not (marked | reversing).any():
        return marked
    same_work = _groups(work)
    rest = [
        column.codes
        for header, column in columns.items()
        if header not in marking_headers and not matches(column.values[:1], LOOKS_LIKE_TIME).any()
    ]
    return _with_earlier_copies(marked, [same_work, *rest]) | _undone(marked, reversing, same_work)


def _cancellations(columns: Mapping[str, Coded], rows: int) -> tuple[Mask, Mask, set[str]]:
    """Return the rows that are marked as cancelled, those that reverse another, and the columns that mark."""
    marked = np.zeros(rows, bool)
    reversing = np.zeros(rows, bool)
    marking_headers = set()
    for header, column in columns.items():
        spelt = words(header)
        marked_before = marked.sum()
        if re.search(_STATUS, spelt):
            marked |= _matching(column, "^2$" if spelt == "docstatus" else _CANCELLED)
        elif re.search(_FLAG, spelt):
            marked |= _matching(column, _YES)
        elif re.search(_POINTER, spelt):
            reversing |= _matching(column, "[1-9]")
        elif re.search(_OUTPUT, spelt):
            reversing |= _matching(column, _NEGATIVE)
        if marked.sum() > marked_before:
            marking_headers.add(header)
    return marked, reversing, marking_headers


def _groups(columns: Sequence[Ints | Floats]) -> Ints:
    """Number the rows, with one number for those that are equal in all these columns."""
    table = pd.DataFrame(dict(enumerate(columns)))
    return np.asarray(table.groupby(list(table.columns), dropna=False).ngroup(), np.int64)


def _matching(column: Coded, pattern: str) -> Mask:
    column = column.trimmed()
    return column.per_row(matches(column.values, pattern), False)


def _with_earlier_copies(marked: Mask, codes: list[Ints]) -> Mask:
    """Mark also the earlier copies of a row that is sent again as cancelled."""
    copy = _groups(codes)
    latest = np.full(copy.max() + 1, -1)
    latest[copy[marked]] = np.flatnonzero(marked)
    return np.asarray(np.arange(len(marked)) <= latest[copy])


def _undone(marked: Mask, reversing: Mask, same_work: Ints) -> Mask:
    """Mark each reversing row, and one row of the same work for it: a marked one, or else the first."""
    owed = np.bincount(same_work, reversing) - np.bincount(same_work, marked & ~reversing)
    turn = pd.Series(~marked & ~reversing).groupby(same_work).cumsum().to_numpy()
    return np.asarray(reversing | (~marked & (turn <= owed[same_work])))
