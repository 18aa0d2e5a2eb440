"""Guesses about columns: those that need a whole file to make, and those that the user should hear of."""

from collections.abc import Iterator, Mapping, Sequence

from simulator.reading.cells.text import Coded
from simulator.reading.roles import ACTIVITIES, CASES, ORDERS, TOOL_GROUPS, TOOLS, candidates, header_key
from simulator.reading.table import Table
from simulator.wording import listed


def role_notes(roles: Mapping[str, str], headers: Sequence[str], named: Mapping[str, str]) -> Iterator[str]:
    """Say where another column could have had a role."""
    for role in ("product", "machine", "start", "end"):
        if role in roles and role not in named:
            yield from _rivals(role, roles, headers)
    for role in ("start", "end"):
        if role in roles and role not in named and candidates("time", [roles[role]]):
            yield f"{roles[role]!r} is read as the {role} of work."
    if "time" in roles and "lifecycle" not in roles:
        yield (
            f"{roles['time']!r} is read as the time when work ended. "
            f'If it is when work began, give --column "start={roles["time"]}".'
        )


def better_guesses(table: Table, named: Mapping[str, str]) -> dict[str, str]:
    """Overrule the headers where the rows of a file clearly speak against them."""
    guesses = {}
    products, machines = (candidates(role, table.data.column_names) for role in ("product", "machine"))
    if "product" not in named and len(products) > 1 and header_key(products[0]) not in CASES:
        # Beside an order number, "Product" is often the kind of product and not the piece.
        kinds = {header: len(Coded.of(table.data[header]).values) for header in products}
        most = len(table) - 1 if machines else len(table)  # in a log, a column of row numbers is no product
        orders = [
            one for one in products if header_key(one) in ORDERS and kinds[products[0]] < kinds[one] <= most
        ]
        if orders:
            guesses["product"] = max(orders, key=kinds.__getitem__)
    activities = [header for header in machines[1:] if header_key(header) in ACTIVITIES]
    if "machine" not in named and activities and "resource" in header_key(machines[0]):
        blanks = table.data[machines[0]].null_count - table.data[activities[0]].null_count
        if blanks >= max(20, 0.02 * len(table)):
            guesses["machine"] = activities[0]
    tools = [header for header in machines if header_key(header) in TOOLS]
    grouped = any(header_key(header) in TOOL_GROUPS for header in table.data.column_names)
    if "machine" not in named and tools and grouped and header_key(machines[0]) in ACTIVITIES:
        guesses["machine"] = tools[0]
    return guesses


def guess_notes(guesses: Mapping[str, str], headers: Sequence[str]) -> Iterator[str]:
    for role in guesses:
        yield from _rivals(role, guesses, headers)


def _rivals(role: str, roles: Mapping[str, str], headers: Sequence[str]) -> Iterator[str]:
    others = [header for header in candidates(role, headers) if header not in roles.values()]
    # Beside a machine, an activity is the operation and a tool is context. But a resource may be a person.
    no_rivals = TOOLS if "resource" in header_key(roles[role]) else (*ACTIVITIES, *TOOLS)
    others = [header for header in others if header_key(header) not in no_rivals]
    if rivals := [header for header in others if not candidates("pool", [header])]:
        yield (
            f"The {role} is read from {roles[role]!r}, not {listed(map(repr, rivals))}. "
            f'To change that, give --column "{role}={rivals[0]}".'
        )
