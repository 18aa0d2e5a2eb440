"""A table of a log under some options: in the usual shape, and with the header of each role."""

from dataclasses import dataclass

from simulator.reading.headers import find_header, header_key
from simulator.reading.options import ReadOptions
from simulator.reading.roles import event_roles
from simulator.reading.shapes import with_a_row_per_step, with_ids_filled, with_joined_id, with_names_split
from simulator.reading.table import Table


@dataclass(frozen=True)
class Layout:
    """A table in the usual shape, a row for each product at each machine, and the header of each role."""

    table: Table
    roles: dict[str, str]
    chosen: dict[str, str]  # the roles that the user named, or that were decided by their values
    set_apart: list[str]  # the columns that may have no role

    @property
    def free(self) -> list[str]:
        """The columns that have no role, and could have one."""
        taken = {*self.roles.values(), *self.set_apart}
        return [header for header in self.table.data.column_names if header not in taken]


def lay_out(table: Table, options: ReadOptions, carried_id: str | None = None) -> Layout:
    """Put a table into the usual shape, and give each role its header.

    Only the headers and the options count, so that every piece of a log is read alike. `carried_id` is the
    last id of the piece before, in a log whose ids stand on their first row only.
    """
    if options.shape == "wide":
        table = with_a_row_per_step(table)
    table = with_joined_id(table, options)
    layout = _with_roles(table, options)
    roles = layout.roles
    if options.shape == "grouped" and "product" in roles:
        return _with_roles(with_ids_filled(table, roles["product"], carried_id), options)
    is_unsplit = options.shape == "named" and not find_header("lifecycle", table.data.column_names)
    if is_unsplit and "machine" in roles:
        return _with_roles(with_names_split(table, roles["machine"]), options)
    return layout


def _with_roles(table: Table, options: ReadOptions) -> Layout:
    headers = table.data.column_names
    decided = options.decided
    apart = [
        one for one in headers if header_key(one) in decided.unfit or find_header(one, options.without_role)
    ]
    taken = {*apart, *(find_header(name, headers) for name in options.columns.values())}
    by_key = {header_key(header): header for header in headers if header not in taken}
    chosen = {role: by_key[key] for key, role in decided.roles.items() if key in by_key} | options.columns
    apart = [header for header in apart if not find_header(header, list(chosen.values()))]
    return Layout(table, event_roles(headers, chosen, apart), chosen, apart)
