"""What the columns of a log say about its products."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from simulator.log import Floats, Ints, Log, Mask
from simulator.people import names_people
from simulator.reading.assembly.attributes import Attributes, pseudonymised
from simulator.reading.assembly.screening import is_context
from simulator.reading.cells.numbers import read_numbers
from simulator.reading.cells.text import Coded, look_up, one_spelling, spelling_key
from simulator.reading.headers import find_header, has_words, header_key
from simulator.reading.vocabulary import HEADERS, TOOLS
from simulator.thresholds.reading import (
    FEWEST_FOR_ONE_ODD,
    INCLUDED_VARYING_SHARE,
    MAJORITY,
    ODD_SHARE,
    VARYING_SHARE,
)
from simulator.wording import counted

_OF_THE_WORK = r"^(org|lifecycle|concept)\b|\b(worker|operator|employee|user|agent|shift)\b"
_NO_CONTEXT = {*HEADERS["lifecycle"], *HEADERS["step"], *HEADERS["quantity"]}
_WORK_HEADERS = {*HEADERS["machine"], *HEADERS["lifecycle"], *HEADERS["step"]} - set(TOOLS)


def last_rows(codes: Ints, count: int) -> Ints:
    """Return the last row that has each of `count` codes, or -1."""
    rows = np.full(count, -1, np.int32)
    rows[codes] = np.arange(len(codes), dtype=np.int32)
    return rows


class LogFacts:
    """Sorts the columns of a log into attributes of its products, and context of its visits."""

    def __init__(
        self,
        log: Log,
        texts: Mapping[str, Coded],
        numbers: Mapping[str, Floats],
        batch: Coded | None,
        details: Iterable[str],
    ) -> None:
        """`details` are the headers of the columns that were read as the operation and its like."""
        self.texts = {header: _one_per_number(column.trimmed()) for header, column in texts.items()}
        self.numbers = numbers
        self.batch = batch
        self._log = log
        self._details = set(details)
        self._of_the_work: list[str] = []

    def offer_to(self, attributes: Attributes) -> None:
        """Offer each column that is no attribute yet, with any objection that its rows raise."""
        for header, column in self.texts.items():
            if not find_header(header, list(attributes.columns)):
                self._offer(header, column, attributes)

    def context(self, attributes: Attributes) -> dict[str, pd.Categorical]:
        """Return the columns that say something of a visit and not of its product. Call `offer_to` first."""
        options = attributes.options
        context = {}
        for header in self._of_the_work:
            if find_header(header, (*attributes.columns, *options.exclude)):
                continue
            column = self.texts[header]
            suits = header_key(header) not in _NO_CONTEXT and is_context(header, column)
            if suits or find_header(header, options.include):
                hidden = options.hide_people and names_people(header, is_context=True)
                context[header] = (pseudonymised(column) if hidden else one_spelling(column)[0]).to_pandas()
        return context

    def first_values(self, column: Coded) -> Coded:
        """Return each product's first value in a column of the log."""
        return Coded(look_up(column.codes, self._first_rows(column.codes >= 0)), column.values)

    def first_numbers(self, role: str) -> Floats:
        """Return each product's first number in the column of this role, or NaN."""
        numbers = self.numbers[role]
        return np.append(numbers, np.nan)[self._first_rows(~np.isnan(numbers))]

    def fill_blanks(self, listed: Coded, logged: Coded | None) -> Coded:
        """Fill the blanks of a column of the products file from the same column of the log."""
        if logged is None or (listed.codes >= 0).all():
            return listed
        both = Coded.of(listed.to_arrow(), self.first_values(logged).to_arrow())
        first, second = np.split(both.codes, 2)
        return Coded(np.where(first >= 0, first, second), both.values)

    def _offer(self, header: str, column: Coded, attributes: Attributes) -> None:
        by_product = self.first_values(column)
        objection = self._objection(header, column, by_product)
        if objection is None and (varying := self._varying(column, by_product)):
            by_product = self._by_majority(column, by_product)
            attributes.notes.append(
                f"{header!r} differs within {counted(varying, 'product')}; the commonest value holds."
            )
        is_included = find_header(header, attributes.options.include)
        most_varying = INCLUDED_VARYING_SHARE * len(by_product.codes)
        if not is_included or self._varying(column, by_product) <= most_varying:
            attributes.offer(header, by_product, objection)
        if objection and header not in self._details:
            self._of_the_work.append(header)

    def _objection(self, header: str, column: Coded, by_product: Coded) -> str | None:
        """Return why a column is not something known of a product before it is made, or None."""
        if header_key(header) in _WORK_HEADERS or has_words(header, _OF_THE_WORK):
            return "about the work, not the product"
        varying = self._varying(column, by_product)
        products = len(by_product.codes)
        allowed = max(ODD_SHARE * products, 1 if products >= FEWEST_FOR_ONE_ODD else 0)
        if varying > allowed or varying > VARYING_SHARE * self._with_several_rows:
            return f"varies within {counted(varying, 'product')}"
        filled = column.codes >= 0
        if not filled.all():
            known_at_first = len(np.unique(self._log.product[filled & self._at_first_machine]))
            if known_at_first < MAJORITY * np.count_nonzero(by_product.codes >= 0):
                return "recorded only once work is under way"
        return None

    def _first_rows(self, filled: Mask) -> Ints:
        """Return each product's first row that is `filled`, or -1."""
        rows = np.flatnonzero(filled)[::-1]
        return look_up(rows, last_rows(self._log.product[rows], len(self._log.products)))

    def _by_majority(self, column: Coded, by_product: Coded) -> Coded:
        """Give a product whose rows differ its commonest value, and of two such, the log's commoner."""
        product = self._log.product
        codes = by_product.codes.copy()
        filled = column.codes >= 0
        disputed = product[filled & (column.codes != codes[product])]
        voting = filled & np.isin(product, disputed)
        rows = pd.DataFrame({"product": product[voting], "code": column.codes[voting]})
        votes = rows.value_counts().reset_index()
        votes = votes.assign(overall=column.counts()[votes["code"]]).sort_values(["count", "overall"])
        codes[votes["product"]] = votes["code"]  # of several, the last written stays
        return Coded(codes, column.values)

    def _varying(self, column: Coded, by_product: Coded) -> int:
        """Count the products whose rows do not all have the value that they are given."""
        product = self._log.product
        spelling = np.append(Coded.of(spelling_key(column.values)).codes, -1)
        differs = (column.codes >= 0) & (spelling[column.codes] != spelling[by_product.codes][product])
        return len(np.unique(product[differs]))

    @cached_property
    def _with_several_rows(self) -> int:
        """How many products have several rows, and so could differ."""
        return int(np.count_nonzero(np.bincount(self._log.product) > 1))

    @cached_property
    def _at_first_machine(self) -> Mask:
        """The rows that are at their product's first machine."""
        log = self._log
        begun = np.nan_to_num(np.fmin(log.start, log.end), nan=np.inf)
        latest_first = np.argsort(begun, kind="stable")[::-1]
        first = latest_first[last_rows(log.product[latest_first], len(log.products))]
        return np.asarray(log.machine == log.machine[first][log.product])


def _one_per_number(column: Coded) -> Coded:
    """In a column of numbers, merge spellings such as 800 and 800.0, and make n/a blank."""
    numbers = read_numbers(column.values)
    blank = np.isnan(numbers.values)
    if numbers.unreadable.any() or numbers.unclear.any() or blank.all():
        return column
    _, first, same = np.unique(numbers.values, return_index=True, return_inverse=True)
    return column.renamed(column.values.take(pa.array(first[same], mask=blank)))
