"""Which columns say what a product is, and whether each holds numbers or names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from simulator.log import Floats
from simulator.people import names_people, pseudonym
from simulator.reading.assembly.screening import objection_to_header, objection_to_values
from simulator.reading.cells.numbers import Numbers, read_numbers
from simulator.reading.cells.text import Coded, matches, one_spelling, spelling_key
from simulator.reading.headers import find_header, has_words
from simulator.reading.options import ReadOptions
from simulator.reading.roles import candidates
from simulator.reading.table import Table
from simulator.thresholds.reading import FEWEST_FOR_ONE_ODD, NEARLY_NUMBERS_SHARE, ODD_SHARE
from simulator.wording import listed

# The attributes of a history, each `float` or the texts that it had: {"width": float, "core": ["solid"]}.
Learnt = Mapping[str, type[float] | Sequence[str]]

_CODE = r"\b(id|no|nr|code|key|number|sku)$"
_SIZE = r"^(case )?((work|shop|production) )?(order|job|lot|wo|ordered) (qty|quantity|size|pcs|pieces)$"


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
        """Whether the history had a quantity and yet counted rows, so that a plan must count rows too."""
        return "quantity" not in self.options.columns and bool(
            candidates("quantity", list(self.learnt or ()))
        )

    def offer(self, header: str, column: Coded, objection: str | None = None) -> None:
        """Take a column with a cell for each product as an attribute, or record why it is none.

        `objection` is a reason that the caller has found. The options overrule it.
        """
        column = column.trimmed().used()
        if self.options.hide_people and names_people(header, is_context=False):
            column = pseudonymised(column)
        if self.learnt is not None:
            if name := find_header(header, list(self.learnt)):
                self._add_as(name, column, self.learnt[name])
            return
        notes_before = len(self.notes)
        numbers = None if has_words(header, _CODE) else self._numbers(header, column)
        if find_header(header, self.options.exclude):
            reason: str | None = "excluded in the options"
        elif find_header(header, self.options.include):
            reason = None
        else:
            reason = objection_to_header(header) or objection or objection_to_values(column, numbers)
        if reason:
            self.left_out[header] = reason
            del self.notes[notes_before:]  # how an unused column was read is of no interest
        else:
            self._add(header, column, numbers)

    def add(self, header: str, column: Coded) -> None:
        """Take a column as an attribute, whatever it holds."""
        column = column.trimmed()
        self._add(header, column, self._numbers(header, column))

    def frame(self, rows: int) -> pd.DataFrame:
        """Return the attributes, with a row for each product."""
        return pd.DataFrame(self.columns, index=pd.RangeIndex(rows), copy=False)

    def _numbers(self, header: str, column: Coded) -> Numbers | None:
        """Read a column as numbers, or return None if it is text.

        It holds numbers if only one_cell cells are anything else, and none is a code like 007.
        """
        numbers = read_numbers(column.values, *self.options.marks)
        if np.isnan(numbers.values).all():
            return None
        if numbers.unreadable.any():
            counts = column.counts()
            odd = column.values.filter(numbers.unreadable)
            share = counts[numbers.unreadable].sum() / counts.sum()
            one_cell = 1 / counts.sum() if counts.sum() >= FEWEST_FOR_ONE_ODD else 0
            if share > max(ODD_SHARE, one_cell) or matches(odd, r"^\d\w*$").any():
                if share < NEARLY_NUMBERS_SHARE:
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
        """Take a column with the type and the spellings that it had in the history."""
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
        self.columns[name] = column.per_row(numbers.values, np.nan)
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
    sizes = [*candidates("quantity", numbers), *(name for name in numbers if has_words(name, _SIZE))]
    return next(iter(sizes), None)


def pseudonymised(column: Coded) -> Coded:
    """Replace each name by its pseudonym."""
    keys = spelling_key(column.values).to_pylist()
    return column.renamed(pa.array([pseudonym(key) for key in keys], pa.string()))
