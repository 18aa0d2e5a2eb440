"""A table of a log under some options: in the usual shape, and with the header of each role."""

from dataclasses import dataclass

from simulator.reading.options import ReadOptions
from simulator.reading.roles import event_roles, find_header, header_key
from simulator.reading.shapes import a_row_a_step, with_ids_filled, with_joined_id, with_names_split
from simulator.reading.table import Table


@dataclass(frozen=True)
class Layout:
    table: Table
    roles: dict[str, str]
    chosen: dict[str, str]  # those that the user named, or that were decided by their values
    set_apart: list[str]  # the columns that may have no role

    @property
    def free(self) -> list[str]:
        """The columns that have no role, and could have one."""
        taken = {*self.roles.values(), *self.set_apart}
        return [header for header in self.table.data.column_names if header not in taken]


def lay_out(table: Table, options: ReadOptions, carried_id: str | None = None) -> Layout:
    """Go by the headers and the options alone, so that any piece of a log is read as any other."""
    table = with_joined_id(a_row_a_step(table) if options.shape == "wide" else table, options)
    layout = _with_roles(table, options)
    roles = layout.roles
    if options.shape == "grouped" and "product" in roles:
        return _with_roles(with_ids_filled(table, roles["product"], carried_id), options)
    if (
        options.shape == "named"
        and "machine" in roles
        and not find_header("lifecycle", table.data.column_names)
    ):
        return _with_roles(with_names_split(table, roles["machine"]), options)
    return layout


def _with_roles(table: Table, options: ReadOptions) -> Layout:
    headers, decided = table.data.column_names, options.decided
    apart = [
        one for one in headers if header_key(one) in decided.unfit or find_header(one, options.without_role)
    ]
    taken = {*apart, *(find_header(name, headers) for name in options.columns.values())}
    by_key = {header_key(header): header for header in headers if header not in taken}
    chosen = {role: by_key[key] for key, role in decided.roles.items() if key in by_key} | options.columns
    apart = [header for header in apart if not find_header(header, list(chosen.values()))]
    return Layout(table, event_roles(headers, chosen, apart), chosen, apart)
