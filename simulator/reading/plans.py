"""Reading a plan: a products file in planned order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from simulator.errors import InputError
from simulator.log import Ints, Products
from simulator.reading.assembly.attributes import Attributes, Learnt
from simulator.reading.assembly.columns import Columns
from simulator.reading.assembly.products import products_of
from simulator.reading.assembly.repeats import duplicates
from simulator.reading.cells.text import Coded
from simulator.reading.deciding.decide import decide_products
from simulator.reading.formats.source import PathOrBytes, read_table
from simulator.reading.headers import find_header
from simulator.reading.options import ReadOptions
from simulator.reading.rows import Parsed, parse_product_rows
from simulator.reading.table import Rejected, Table


@dataclass(frozen=True)
class Plan:
    """The products that are to be made, in planned order, and how their file was read."""

    products: Products
    rows: pa.Table  # each product's row as the file has it, to write the plan in another order
    rejected: tuple[Rejected, ...]
    notes: list[str]
    roles: dict[str, str]  # role -> header
    row: Ints | None = None  # where rows were cut into pieces, the one that each came from
    unused: Sequence[str] = ()  # its columns that have no role and are no attribute


def load_plan(
    source: PathOrBytes | Table, options: ReadOptions | None = None, learnt: Learnt | None = None
) -> Plan:
    """Read a plan. `learnt` fixes its attributes, as in `assemble_products`."""
    options = (options or ReadOptions()).for_products()
    table = source if isinstance(source, Table) else read_table(source, options)
    if not len(table) and not table.rejected:
        raise InputError(f"There are no rows in {table.name}")
    options = decide_products(table, options)
    parsed = parse_product_rows(table, options)
    if not len(parsed.rows):
        raise InputError(str(parsed.rejected[0]) if parsed.rejected else f"There are no rows in {table.name}")
    distinct = ~duplicates([Coded.of(column).codes for column in parsed.rows.columns])
    _refuse_shared_ids(parsed, np.flatnonzero(distinct), table.name)
    attributes = Attributes(options, learnt)
    products = products_of(Columns(parsed.rows.filter(distinct)), attributes)
    rows = table.data.take(np.searchsorted(table.lines, parsed.lines[distinct]))
    unused = [
        name
        for name in table.data.column_names
        if name not in parsed.roles.values() and not find_header(name, list(attributes.columns))
    ]
    notes = [*parsed.notes, *attributes.notes]
    return Plan(products, rows, parsed.rejected, notes, parsed.roles, unused=unused)


def read_plan(
    source: PathOrBytes | Table, options: ReadOptions | None = None, learnt: Learnt | None = None
) -> Products:
    """Read only the products of a plan. Here a row that cannot be used is an error."""
    plan = load_plan(source, options, learnt)
    if plan.rejected:
        raise InputError(str(plan.rejected[0]))
    return plan.products


def _refuse_shared_ids(parsed: Parsed, rows: Ints, name: str) -> None:
    """Raise `InputError` if two different rows have one id, as keeping one would drop planned work."""
    ids = Coded.of(parsed.rows["product"]).take(rows)
    again = np.flatnonzero(duplicates([ids.codes]))
    if len(again):
        raise InputError(
            f"{name}, line {parsed.lines[rows[again[0]]]}, column {parsed.roles['product']}: "
            f"{ids.values[int(ids.codes[again[0]])].as_py()!r} is planned twice, with different details. "
            "Give each row its own id, or name the column of ids with --column product=HEADER."
        )
