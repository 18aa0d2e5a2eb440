"""Checking a plan before it replaces the current one, so that a wrong file cannot pass for a safe day."""

from difflib import get_close_matches

from daemon.service.plan import begun_of, current_plan
from daemon.service.site import Site
from daemon.store import Transaction
from simulator.errors import InputError, Unclear
from simulator.plans import absent_columns
from simulator.reading import ReadOptions, Table
from simulator.reading.messages import work_done
from simulator.wording import listed


def refuse_a_log(table: Table, options: ReadOptions, clock: float, now: float) -> None:
    """Raise if a table that was sent as a plan is an event log.

    A plan may have machines and times too, but then it has a row a product, and they lie ahead.
    """
    rows = work_done(table, options, now)
    if rows and (len(rows["product"].unique()) < len(rows) or work_done(table, options, clock)):
        raise InputError(
            f"{table.name} is an event log, not a plan: it tells when machines worked on products. "
            "A plan has a row for each product that is still to be made."
        )


def check_columns(site: Site, tx: Transaction, incomplete: bool) -> None:
    """Raise unless the plan, as now stored, can be judged; if it may be `incomplete`, at least in part."""
    current = current_plan(site, tx)
    if current is None or not current.model.attributes:
        return
    plan = current.plan
    model = current.model
    name = current.table.name
    given = plan.products.attributes.dropna(axis=1, how="all").columns
    if given.empty and model.can_flag and not begun_of(site, tx, plan).any():
        raise InputError(
            f"{name} has none of the columns that describe a product here ({listed(model.attributes, 8)}), "
            "and its products have not been listed. The plan stays as it was."
        )
    absent = absent_columns(plan, model)
    if absent and not incomplete:
        spelt = ((one, get_close_matches(one, plan.unused, 1)) for one in absent)
        hints = "".join(f" If {near[0]!r} is {one!r}, rename it." for one, near in spelt if near)
        raise Unclear(
            f"{name} lacks {listed(map(repr, absent))}, on which it depends whether a batch jams.{hints} "
            "The plan stays as it was.",
            "incomplete",
        )
