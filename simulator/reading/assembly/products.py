"""Products, from the rows of a products file and from what a log says of them."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from simulator.log import Floats, Ints, Log, Mask, Products
from simulator.people import names_people
from simulator.reading.assembly.attributes import (
    FEWEST_PRODUCTS,
    ODD_SHARE,
    Attributes,
    Learnt,
    anonymous,
    is_context,
)
from simulator.reading.assembly.columns import Columns, Rows
from simulator.reading.cells.numbers import read_numbers
from simulator.reading.cells.text import Coded, as_index, look_up, one_spelling, spelling_key
from simulator.reading.options import ReadOptions
from simulator.reading.roles import HEADERS, TOOLS, find_header, header_key, words
from simulator.wording import counted

_OF_THE_WORK = re.compile(r"^(org|lifecycle|concept)\b|\b(worker|operator|employee|user|agent|shift)\b")
_MOSTLY = 0.1  # of products: an included column that varies within more is context all the same
_NO_CONTEXT = {*HEADERS["lifecycle"], *HEADERS["step"], *HEADERS["quantity"]}
_WORK_HEADERS = {*HEADERS["machine"], *HEADERS["lifecycle"], *HEADERS["step"]} - set(TOOLS)


def assemble_products(rows: Rows, options: ReadOptions, learnt: Learnt | None = None) -> Products:
    """Make products of parsed rows, in their order. Of two rows with one id, the later holds.

    With `learnt`, attributes get the names, types and spellings that they had in a history, and
    other columns are ignored. An attribute for which the rows have no column is absent.
    """
    return products_of(Columns(rows), Attributes(options, learnt))


def products_of(columns: Columns, attributes: Attributes) -> Products:
    ids = columns.text("product").used()
    return described(ids, columns, last_rows(ids.codes, len(ids.values)), attributes)


def last_rows(codes: Ints, count: int) -> Ints:
    """For each code, the last row that has it, or -1."""
    rows = np.full(count, -1, np.int32)
    rows[codes] = np.arange(len(codes), dtype=np.int32)
    return rows


class LogFacts:
    """Reads the columns of a log as facts about its products."""

    def __init__(
        self,
        log: Log,
        texts: Mapping[str, Coded],
        numbers: Mapping[str, Floats],
        batch: Coded | None,
        details: Iterable[str],
    ) -> None:
        """`details` are the headers of the columns that were read as the operation and its like."""
        self.log, self.numbers, self.batch, self.details = log, numbers, batch, set(details)
        self._of_the_work: list[str] = []
        self.texts = {header: _one_per_number(column.trimmed()) for header, column in texts.items()}

    def first_rows(self, filled: Mask) -> Ints:
        """For each product, its first row with a value, or -1."""
        rows = np.flatnonzero(filled)[::-1]
        return look_up(rows, last_rows(self.log.product[rows], len(self.log.products)))

    def offer_to(self, attributes: Attributes) -> None:
        for header, column in self.texts.items():
            if not find_header(header, list(attributes.columns)):
                of_products = self.of_products(column)
                objection = self.objection(header, of_products)
                if objection is None and (odd := self._varying(header, of_products)):
                    of_products = self._by_majority(column, of_products)
                    attributes.notes.append(
                        f"{header!r} differs within {counted(odd, 'product')}; the commonest value holds."
                    )
                included = find_header(header, attributes.options.include)
                if not (included and self._varying(header, of_products) > _MOSTLY * len(of_products.codes)):
                    attributes.offer(header, of_products, objection)
                if objection and header not in self.details:
                    self._of_the_work.append(header)

    def context(self, attributes: Attributes) -> dict[str, pd.Categorical]:
        """Return the columns that say something of a visit and not of its product. Call `offer_to` first."""
        options, context = attributes.options, {}
        for header in self._of_the_work:
            column = self.texts[header]
            suits = header_key(header) not in _NO_CONTEXT and is_context(header, column)
            if find_header(header, (*attributes.columns, *options.exclude)):
                continue
            if suits or find_header(header, options.include):
                hidden = options.hide_people and names_people(header, is_context=True)
                context[header] = (anonymous(column) if hidden else one_spelling(column)[0]).to_pandas()
        return context

    def of_products(self, column: Coded) -> Coded:
        return Coded(look_up(column.codes, self.first_rows(column.codes >= 0)), column.values)

    def filling(self, listed: Coded, logged: Coded | None) -> Coded:
        """Fill the blanks of a column of the products file from the same column of the log."""
        if logged is None or (listed.codes >= 0).all():
            return listed
        both = Coded.of(listed.to_arrow(), self.of_products(logged).to_arrow())
        first, second = np.split(both.codes, 2)
        return Coded(np.where(first >= 0, first, second), both.values)

    def number(self, role: str) -> Floats:
        return np.append(self.numbers[role], np.nan)[self.first_rows(~np.isnan(self.numbers[role]))]

    def objection(self, header: str, of_product: Coded) -> str | None:
        """Say why this column is not something known of a product before it is made."""
        column, product = self.texts[header], self.log.product
        if header_key(header) in _WORK_HEADERS or _OF_THE_WORK.search(words(header)):
            return "about the work, not the product"
        filled = column.codes >= 0
        varying, products = self._varying(header, of_product), len(of_product.codes)
        if (
            varying > max(ODD_SHARE * products, products >= FEWEST_PRODUCTS)
            or varying > self._with_several / 4
        ):
            return f"varies within {counted(varying, 'product')}"
        if not filled.all():
            at_first = len(np.unique(product[filled & self._at_first_machine]))
            if at_first < 0.5 * np.count_nonzero(of_product.codes >= 0):
                return "recorded only once work is under way"
        return None

    def _by_majority(self, column: Coded, of_products: Coded) -> Coded:
        """Give a product whose rows differ its commonest value, and of two such, the log's commoner."""
        product, codes = self.log.product, of_products.codes.copy()
        odd = np.isin(product, product[(column.codes >= 0) & (column.codes != codes[product])]) & (
            column.codes >= 0
        )
        votes = (
            pd.DataFrame({"product": product[odd], "code": column.codes[odd]}).value_counts().reset_index()
        )
        votes = votes.assign(overall=column.counts()[votes["code"]]).sort_values(["count", "overall"])
        codes[votes["product"]] = votes["code"]  # of several, the last written stays
        return Coded(codes, column.values)

    @cached_property
    def _with_several(self) -> int:
        """The products that have several rows, and so could differ."""
        return int(np.count_nonzero(np.bincount(self.log.product) > 1))

    def _varying(self, header: str, of_product: Coded) -> int:
        """Count the products whose rows do not all have the value that they are given."""
        column, product = self.texts[header], self.log.product
        spelling = np.append(Coded.of(spelling_key(column.values)).codes, -1)
        differs = (column.codes >= 0) & (spelling[column.codes] != spelling[of_product.codes][product])
        return len(np.unique(product[differs]))

    @cached_property
    def _at_first_machine(self) -> Mask:
        log = self.log
        latest_first = np.argsort(np.nan_to_num(np.fmin(log.start, log.end), nan=np.inf), kind="stable")[::-1]
        first = latest_first[last_rows(log.product[latest_first], len(log.products))]
        return np.asarray(log.machine == log.machine[first][log.product])


def _one_per_number(column: Coded) -> Coded:
    """In a column of numbers, 800 and 800.0 do not differ, and n/a is blank."""
    numbers = read_numbers(column.values)
    blank = np.isnan(numbers.values)
    if numbers.unreadable.any() or numbers.unclear.any() or blank.all():
        return column
    _, first, same = np.unique(numbers.values, return_index=True, return_inverse=True)
    return column.renamed(column.values.take(pa.array(first[same], mask=blank)))


def described(
    ids: Coded, columns: Columns, rows: Ints, attributes: Attributes, facts: LogFacts | None = None
) -> Products:
    """Describe each product by its row of the products file; the log adds what this lacks."""
    in_place = len(rows) == len(columns) and bool((rows == np.arange(len(rows))).all())
    logged = facts.texts if facts else {}

    def of_products(column: Coded, in_log: Coded | None) -> Coded:
        listed = column if in_place else Coded(look_up(column.codes, rows), column.values)
        return facts.filling(listed, in_log) if facts else listed

    def numbers(role: str) -> Floats | None:
        in_log = facts.number(role) if facts and role in facts.numbers else None
        if not columns.has(role):
            return in_log
        listed = np.append(columns.numbers(role), np.nan)[rows]
        return listed if in_log is None else np.where(np.isnan(listed), in_log, listed)

    batch = (
        of_products(columns.text("batch"), facts.batch if facts else None) if columns.has("batch") else None
    )
    for header, column in columns.others().items():
        attributes.offer(header, of_products(column, logged.get(find_header(header, list(logged)) or "")))
    if facts:
        batch = batch or (facts.batch and facts.of_products(facts.batch))
        facts.offer_to(attributes)
    return Products(
        as_index(ids.values),
        attributes.frame(len(rows)),
        batch.used().to_pandas() if batch else None,
        None if attributes.quantity_only_describes else numbers("quantity"),
        numbers("release"),
        numbers("due"),
    )
