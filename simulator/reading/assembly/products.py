"""Products, from the rows of a products file and from what a log says of them."""

import numpy as np

from simulator.log import Floats, Ints, Products
from simulator.reading.assembly.attributes import Attributes, Learnt
from simulator.reading.assembly.columns import Columns, Rows
from simulator.reading.assembly.facts import LogFacts, last_rows
from simulator.reading.cells.text import Coded, as_index, look_up
from simulator.reading.headers import find_header
from simulator.reading.options import ReadOptions


def assemble_products(rows: Rows, options: ReadOptions, learnt: Learnt | None = None) -> Products:
    """Make products of parsed rows, in their order. Of two rows with one id, the later holds.

    With `learnt`, attributes get the names, types and spellings that they had in a history, and
    other columns are ignored. An attribute for which the rows have no column is absent.
    """
    return products_of(Columns(rows), Attributes(options, learnt))


def products_of(columns: Columns, attributes: Attributes) -> Products:
    """Make products of the columns of a products file or a plan, without a log."""
    ids = columns.text("product").used()
    return described(ids, columns, last_rows(ids.codes, len(ids.values)), attributes)


def described(
    ids: Coded, columns: Columns, rows: Ints, attributes: Attributes, facts: LogFacts | None = None
) -> Products:
    """Describe each product by its row of the products file, which is in `rows`. The log fills the blanks."""
    in_place = len(rows) == len(columns) and bool((rows == np.arange(len(rows))).all())
    logged = facts.texts if facts else {}

    def by_product(column: Coded, in_log: Coded | None) -> Coded:
        listed = column if in_place else Coded(look_up(column.codes, rows), column.values)
        return facts.fill_blanks(listed, in_log) if facts else listed

    batch = None
    if columns.has("batch"):
        batch = by_product(columns.text("batch"), facts.batch if facts else None)
    elif facts and facts.batch:
        batch = facts.first_values(facts.batch)
    for header, column in columns.others().items():
        logged_as = find_header(header, list(logged))
        attributes.offer(header, by_product(column, logged[logged_as] if logged_as else None))
    if facts:
        facts.offer_to(attributes)
    return Products(
        ids=as_index(ids.values),
        attributes=attributes.frame(len(rows)),
        batch=batch.used().to_pandas() if batch else None,
        quantity=None if attributes.quantity_only_describes else _numbers("quantity", columns, rows, facts),
        release=_numbers("release", columns, rows, facts),
        due=_numbers("due", columns, rows, facts),
    )


def _numbers(role: str, columns: Columns, rows: Ints, facts: LogFacts | None) -> Floats | None:
    """Return each product's number for a role: from the products file, or else from the log."""
    logged = facts.first_numbers(role) if facts and role in facts.numbers else None
    if not columns.has(role):
        return logged
    listed = np.append(columns.numbers(role), np.nan)[rows]
    return listed if logged is None else np.where(np.isnan(listed), logged, listed)
