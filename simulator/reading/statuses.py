"""Rows that are no work: those that are only planned, and those that were cancelled or reversed."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from simulator.log import Floats, Ints, Mask
from simulator.reading.cells.dates import LOOKS_LIKE_TIME
from simulator.reading.cells.text import Coded, matches
from simulator.reading.roles import words

_STATUS = re.compile(r"\b(status|state|stage)$|^(docstatus|zustand|estado|stato|statut|stav)$")
_NOT_STARTED = (
    r"^(ready|to ?do|draft|pending|blocked|queued|(firm |re)?(planned|scheduled)|not (yet )?(started|begun)"
    r"|waiting\b.*|awaiting\b.*|geplant)$"
)
MAYBE_NOT_STARTED = r"^(open|new|created|released|confirmed|available|assigned|on hold|offen)$"
_CANCELLED = r"^(cancell?(ed)?|void(ed)?|reversed|deleted|storn\w+|annul\S+|cancelad[oa])$"
_FLAG = re.compile(
    r"^(is )?(stokz|cancell?(ed|ation)|void(ed)?|revers(ed|al)|deleted|storn\w+)( (flag|indicator|ind))?$"
)
_YES = r"^(x|y|yes|true|1|ja|wahr)$"
_POINTER = re.compile(
    r"^(stzhl|(reversal|cancellation) of\b.*|reverses\b.*|(cancell?ed|reversed) (conf\w*|entry|counter)\b.*)$"
)
_OUTPUT = re.compile(r"\b(qty|quantity|yield|lmnga|gmnga)\b")


def status_headers(headers: Iterable[str]) -> list[str]:
    return [header for header in headers if _STATUS.search(words(header))]


def not_started(status: Coded, also: Iterable[str]) -> Mask:
    """Mark the rows whose status says that their times are only planned."""
    return _meeting(status, "|".join([_NOT_STARTED, *(f"^{re.escape(word)}$" for word in also)]))


def cancelled(columns: Mapping[str, Coded], work: Sequence[Ints | Floats]) -> Mask:
    """Mark the rows that were cancelled, those that cancel another, and the earlier rows that they undo.

    `columns` are those without a role, and `work` the product, the machine and the times.
    """
    marked, undoing, telling = np.zeros(len(work[0]), bool), np.zeros(len(work[0]), bool), set()
    for header, column in columns.items():
        spelt, count = words(header), marked.sum()
        if _STATUS.search(spelt):
            marked |= _meeting(column, "^2$" if spelt == "docstatus" else _CANCELLED)
        elif _FLAG.search(spelt):
            marked |= _meeting(column, _YES)
        elif _POINTER.search(spelt):
            undoing |= _meeting(column, "[1-9]")
        elif _OUTPUT.search(spelt):
            undoing |= _meeting(column, r"^-\s?[\d.,]*[1-9]|[1-9][\d.,]*-$")
        telling |= {header} if marked.sum() > count else set()
    if not (marked | undoing).any():
        return marked
    same_work = _groups(work)
    rest = [
        column.codes
        for header, column in columns.items()
        if header not in telling and not matches(column.values[:1], LOOKS_LIKE_TIME).any()
    ]
    return _with_earlier_copies(marked, [same_work, *rest]) | _undone(marked, undoing, same_work)


def _groups(columns: Sequence[Ints | Floats]) -> Ints:
    """Number the rows, with one number for those that are equal in all these columns."""
    table = pd.DataFrame(dict(enumerate(columns)))
    return np.asarray(table.groupby(list(table.columns), dropna=False).ngroup(), np.int64)


def _meeting(column: Coded, pattern: str) -> Mask:
    column = column.trimmed()
    return np.append(matches(column.values, pattern), False)[column.codes]


def _with_earlier_copies(marked: Mask, codes: list[Ints]) -> Mask:
    """A row that is sent again as cancelled takes back what it said before."""
    copy = _groups(codes)
    latest = np.full(copy.max() + 1, -1)
    latest[copy[marked]] = np.flatnonzero(marked)
    return np.asarray(np.arange(len(marked)) <= latest[copy])


def _undone(marked: Mask, undoing: Mask, same_work: Ints) -> Mask:
    """Each undoing row takes one row of the same work with it: a marked one, or else the first."""
    owed = np.bincount(same_work, undoing) - np.bincount(same_work, marked & ~undoing)
    turn = pd.Series(~marked & ~undoing).groupby(same_work).cumsum().to_numpy()
    return np.asarray(undoing | (~marked & (turn <= owed[same_work])))
