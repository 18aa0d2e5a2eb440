"""From the fields of the start page's form to the options by which a log is read."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from daemon.service.start.preview import ATTRIBUTE, CONTEXT, NO_ROLES, UNUSED, Preview
from simulator.errors import InputError
from simulator.reading import ReadOptions
from simulator.wording import listed

OF_THE_FILE = ("timezone", "date_order", "decimal", "clock", "duration_unit", "encoding", "sheet", "shape")


def chosen(fields: Mapping[str, str], shown: Preview, before: ReadOptions) -> ReadOptions:
    """Return the options with what a person has changed. What they left alone is still worked out.

    The fields are `use N` for each column, `state N` for each state, and those `OF_THE_FILE`.
    """
    uses = {one.header: fields.get(f"use {place}", one.use) for place, one in enumerate(shown.columns)}
    states = {
        value: fields.get(f"state {place}", state)
        for place, (value, state) in enumerate(shown.states.items())
    }
    if shown.maybe_state and fields.get("is state") == "yes":
        uses[shown.maybe_state] = "state"
    changed = {one.header for one in shown.columns if uses[one.header] != one.use}
    stated = changed | {header for name in before.columns.values() for header in (name, *name.split("+"))}
    options: dict[str, Any] = {name: fields[name].strip() or None for name in OF_THE_FILE if name in fields}
    options |= {
        "columns": _columns(uses, set(uses) if shown.fault else stated),
        "include": [
            one for one in uses if uses[one] in (ATTRIBUTE, CONTEXT) and one in {*changed, *before.include}
        ],
        "exclude": [one for one in uses if uses[one] == UNUSED and one in {*changed, *before.exclude}],
    }
    state_column = next((one.header for one in shown.columns if one.use == "state"), shown.maybe_state)
    options["states"] = states if uses.get(state_column or "") == "state" else {}
    if not shown.columns or options.get("sheet", before.sheet) != before.sheet:  # its columns are others
        options |= {"columns": {}, "include": (), "exclude": (), "states": {}}
    try:
        return ReadOptions.model_validate(before.model_dump() | options)
    except ValidationError as error:
        raise InputError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


def _columns(uses: Mapping[str, str], stated: set[str]) -> dict[str, str]:
    """Return the header of each role that a person has given. Only a product's id may be in two columns."""
    columns = {}
    for role in {uses[header] for header in stated & uses.keys()} - set(NO_ROLES):
        headers = [header for header, use in uses.items() if use == role]
        own = headers if role == "product" else [header for header in headers if header in stated]
        if len(own) > 1 and role != "product":
            raise InputError(f"{listed(map(repr, own))} are both marked as the same thing; choose one.")
        columns[role] = "+".join(own)
    return columns
