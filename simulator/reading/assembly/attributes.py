"""Which columns say what a product is, and whether each holds numbers or names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from simulator.log import Floats
from simulator.people import names_people, pseudonym
from simulator.reading.cells.dates import LOOKS_LIKE_TIME
from simulator.reading.cells.numbers import Numbers, read_numbers
from simulator.reading.cells.text import Coded, matches, one_spelling, spelling_key
from simulator.reading.options import ReadOptions
from simulator.reading.roles import CASES, ORDERS, candidates, find_header, header_key, words
from simulator.reading.table import Table
from simulator.wording import listed

# The attributes of a history, each `float` or the texts that it had: {"width": float, "core": ["solid"]}.
Learnt = Mapping[str, type[float] | Sequence[str]]

ODD_SHARE = 0.02  # of a column's cells may be odd
FEWEST_PRODUCTS = 10  # among so many, one odd cell is allowed

_CODE = re.compile(r"\b(id|no|nr|code|key|number|sku)$")
_REMARK = re.compile(r"\b(remark|comment|note)s?$")
_TIME = re.compile(r"\b(date|timestamp|datetime)\b")
_NUMBERED = re.compile(
    r"\b(id|no|nr|code|number|operator|worker|employee|user|resource|shift|tool|lot|cavity)\b"
)
_SIZE = re.compile(
    r"(case )?((work|shop|production) )?(order|job|lot|wo|ordered) (qty|quantity|size|pcs|pieces)"
)
_PLANNED = re.compile(r"\b(plan|planned|standard|std|target|expected|estimated|norm|nominal|allowed)\b")
_OUTCOME = re.compile(
    r"\b(duration|span|elapsed|scrap(ped)?|reject(s|ed)?|rework(ed)?|defect(s|ive)?|completed|produced|mrb|loss"
    r"|yield(?! (strength|stress|point|limit))|[glxr]mnga|ism0\d|ausschuss|nacharbeit"
    r"|waste|nok|output|real|^good$|^state$|(labou?r|operating) cost|(run|setup|labou?r) h(ou)?rs"
    r"|actual|result|outcome|status|wait(ing)?|delay(ed)?|downtime|lateness|satisfaction|variant index"
    r"|(cycle|lead|throughput|processing|run|setup|queue) time|good (qty|quantity)|(qty|quantity) good)\b"
)


@dataclass
class Attributes:
    """Collects the attributes of products, and what the user should know of how they were chosen."""

    options: ReadOptions
    learnt: Learnt | None = None
    columns: dict[str, "pd.Categorical | Floats"] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # header -> why
    notes: list[str] = field(default_factory=list)

    @property
    def quantity_only_describes(self) -> bool:
        """If the history had a quantity and yet counted rows, a plan must count rows too."""
        return "quantity" not in self.options.columns and bool(
            candidates("quantity", list(self.learnt or ()))
        )

    def offer(self, header: str, column: Coded, objection: str | None = None) -> None:
        """Take a column with a cell for each product, unless it is no attribute."""
        column = column.trimmed().used()
        if self.options.hide_people and names_people(header, is_context=False):
            column = anonymous(column)
        if self.learnt is not None:
            if name := find_header(header, list(self.learnt)):
                self._add_as(name, column, self.learnt[name])
            return
        told = len(self.notes)
        numbers = None if _CODE.search(words(header)) else self._numbers(header, column)
        if find_header(header, self.options.exclude):
            reason: str | None = "excluded in the options"
        elif find_header(header, self.options.include):
            reason = None
        else:
            reason = _by_header(header) or objection or _by_values(column, numbers)
        if reason:
            self.left_out[header] = reason
            del self.notes[told:]  # how an unused column was read is of no interest
        else:
            self._add(header, column, numbers)

    def add(self, header: str, column: Coded) -> None:
        """Take a column whatever it holds."""
        column = column.trimmed()
        self._add(header, column, self._numbers(header, column))

    def frame(self, rows: int) -> pd.DataFrame:
        return pd.DataFrame(self.columns, index=pd.RangeIndex(rows), copy=False)

    def _numbers(self, header: str, column: Coded) -> Numbers | None:
        """A column holds numbers if only stray cells are anything else, and none is a code like 007."""
        numbers = read_numbers(column.values, *self.options.marks)
        if np.isnan(numbers.values).all():
            return None
        if numbers.unreadable.any():
            counts, odd = column.counts(), column.values.filter(numbers.unreadable)
            share = counts[numbers.unreadable].sum() / counts.sum()
            stray = 1 / counts.sum() if counts.sum() >= FEWEST_PRODUCTS else 0
            if share > max(ODD_SHARE, stray) or matches(odd, r"^\d\w*$").any():
                if share < 0.25:
                    self.notes.append(f"{header!r} is read as text, because {odd[0].as_py()!r} is no number.")
                return None
        if numbers.unclear.any():
            example = column.values.filter(numbers.unclear)[0].as_py()
            self.notes.append(
                f"{header!r} is read as text: the mark in {example!r} may be for decimals or thousands. "
                "To have it read as numbers, give --read decimal=, or --read decimal=. (reading.decimal)."
            )
            return None
        return numbers

    def _add_as(self, name: str, column: Coded, kind: type[float] | Sequence[str]) -> None:
        if isinstance(kind, type):
            numbers = read_numbers(column.values, *self.options.marks)
            values = np.where(numbers.unclear, np.nan, numbers.values)
            self._add(name, column, Numbers(values, numbers.unreadable | numbers.unclear, numbers.unclear))
        else:
            self._add(name, column, None, kind)

    def _add(self, name: str, column: Coded, numbers: Numbers | None, known: Sequence[str] = ()) -> None:
        if numbers is None:
            column, merged = one_spelling(column, known)
            self.columns[name] = column.to_pandas()
            if merged and not known:
                self.notes.append(f"In {name!r}, spellings of one value are joined: {listed(merged, 3)}.")
            return
        self.columns[name] = np.append(numbers.values, np.nan).take(column.codes)
        if numbers.unreadable.any():
            odd = listed(map(repr, column.values.filter(numbers.unreadable).to_pylist()), 3)
            self.notes.append(f"{name!r} holds numbers, so these count as blank: {odd}.")


def typed_frame(table: Table, options: ReadOptions | None = None) -> pd.DataFrame:
    """Return every column of any table as floats, categories of text or, if it holds them, booleans."""
    typed = Attributes(options or ReadOptions())
    flags = {}
    for header, column in zip(table.data.column_names, table.data.columns, strict=True):
        if pa.types.is_boolean(column.type):
            flags[header] = np.asarray(column.fill_null(False))
        else:
            typed.add(header, Coded.of(column))
    columns = typed.columns | flags
    frame = pd.DataFrame({header: columns[header] for header in table.data.column_names})
    return frame.dropna(how="all")  # the index stays the place in `table`


def size_attribute(attributes: pd.DataFrame) -> str | None:
    """Return the attribute that holds an order's quantity, going by its header.

    >>> size_attribute(pd.DataFrame({"Qty of holes": [2.0], "Work Order Qty": [40.0]}))
    'Work Order Qty'
    """
    numbers = [str(name) for name, column in attributes.items() if column.dtype.kind == "f"]
    sizes = [*candidates("quantity", numbers), *(name for name in numbers if _SIZE.fullmatch(words(name)))]
    return next(iter(sizes), None)


def is_context(header: str, column: Coded) -> bool:
    """Tell whether a column that varies within products names something: an operator, a shift, a tool."""
    if not read_numbers(column.values[:200]).unreadable.any() and not _NUMBERED.search(words(header)):
        return False  # a count or a measurement may be an outcome, which would look like a cause
    repeats = len(column.values) <= max(len(column.codes) / 2, 20)
    return repeats and not _by_header(header) and _by_values(column, None) is None


def anonymous(column: Coded) -> Coded:
    """Replace each name by its pseudonym."""
    keys = spelling_key(column.values).to_pylist()
    return column.renamed(pa.array([pseudonym(key) for key in keys], pa.string()))


def _by_header(header: str) -> str | None:
    if header_key(header) in (*CASES, *ORDERS, "id"):
        return "an id"
    if _REMARK.search(words(header)):
        return "free text"
    if _TIME.search(words(header)):
        return "a time"
    if _OUTCOME.search(words(header)) and not _PLANNED.search(words(header)):
        return "an outcome, not known beforehand"
    return None


def _by_values(column: Coded, numbers: Numbers | None) -> str | None:
    kinds = len(column.values)
    if not kinds:
        return "empty"
    if numbers is None and matches(column.values[:200], LOOKS_LIKE_TIME).mean() > 0.9:
        return "a time"
    if kinds >= 20 and kinds > 0.9 * np.count_nonzero(column.codes >= 0):
        values = np.empty(0) if numbers is None else numbers.values[~np.isnan(numbers.values)]
        if numbers is None or ((values % 1 == 0).all() and (np.diff(values) > 0).all()):
            return "an id: nearly every product has its own"
    return None
