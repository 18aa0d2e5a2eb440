"""Options that several commands take together, each group declared once as a dataclass."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from typing import Any

from daemon.cli import arguments as shared
from simulator.errors import InputError


@dataclass(frozen=True)
class LogOptions:
    """How to read a log."""

    products: shared.ProductsFile = None
    column: shared.Columns = None
    timezone: shared.Timezone = None
    date_order: shared.DateOrder = None
    include: shared.Include = None
    exclude: shared.Exclude = None
    state: shared.States = None
    no_pools: shared.NoPools = False
    keys: shared.Read = None


@dataclass(frozen=True)
class SurgeOptions:
    """Where to look for surges, and what counts as one."""

    machine: shared.Machines = None
    threshold: shared.Threshold = None
    window: shared.Window = None
    shift: shared.Shift = None


@dataclass(frozen=True)
class PlanOptions:
    """How to read a plan, where it differs from the log that the model was learnt from."""

    column: shared.Columns = None
    date_order: shared.DateOrder = None


@dataclass(frozen=True)
class VerdictOptions:
    """Verdicts on findings or rules, by their ids."""

    accept: shared.Accept = None
    dismiss: shared.Dismiss = None
    undo: shared.Undo = None
    note: shared.Note = ""

    def by_id(self) -> dict[str, bool | None]:
        """Return for each id whether it is accepted, or None if its verdict is taken back."""
        if self.note and not (self.accept or self.dismiss):
            raise InputError("--note goes with a verdict; add --accept ID or --dismiss ID")
        verdicts: dict[str, bool | None] = {}
        for ids, accepted in ((self.accept, True), (self.dismiss, False), (self.undo, None)):
            for id in ids or ():
                if verdicts.setdefault(id, accepted) != accepted:
                    raise InputError(f"{id} is named twice; give it one verdict")
        return verdicts


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Return the command as Typer needs it: with each field of a dataclass parameter as an option.

    The command itself is still called with the dataclass, filled from those options.
    """
    parameters: list[inspect.Parameter] = []
    groups: dict[str, Any] = {}
    for parameter in inspect.signature(command).parameters.values():
        if is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            parameters += inspect.signature(groups[parameter.name]).parameters.values()
        else:
            parameters.append(parameter)

    @wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field: given.pop(field) for field in inspect.signature(group).parameters})
        command(**given)

    by_keyword = [one.replace(kind=inspect.Parameter.KEYWORD_ONLY) for one in parameters]
    run.__signature__ = inspect.Signature(by_keyword)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run
