"""Partial reports: whether a product's last row ended its visit, or the machine will carry on with it."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rulemine.conditions import Condition, matches
from simulator.history import History
from simulator.hours.shifts import minute_of_week
from simulator.log import Floats, Ints, Mask, State
from simulator.routing.gaps import Gaps
from simulator.routing.splits import Splitter
from simulator.units import DAY, MINUTE

FEWEST_REPORTS = 5
AT_A_BREAK = 0.02  # of all partial reports end in one minute of the day: that is the end of a shift

_SAMPLE = 20_000


@dataclass(frozen=True)
class PartialReports:
    """A report takes the last of `chances` whose conditions it meets."""

    breaks: tuple[int, ...] = ()  # minutes of the day
    chances: tuple[tuple[tuple[Condition, ...], float], ...] = ()  # that the visit goes on
    gaps: dict[str, Gaps] = field(default_factory=dict)  # by machine: until the next report
    sized_by: str | None = None  # the attribute from which the share of the work that is done follows

    def goes_on(self, history: History, rows: Ints) -> Floats:
        """Return the chance that each of these visits is not over, going by its last report."""
        chance = np.zeros(len(rows))
        if self.chances and len(rows):
            reports = (
                _reports(history, rows)
                .drop_duplicates("row", keep="last")
                .set_index("row", drop=False)
                .loc[rows]
            )
            table = _described(reports, history, self.breaks)
            for conditions, share in self.chances:
                chance[matches(table, conditions)] = share
        return chance


def learn_partial_reports(history: History, until: float) -> PartialReports:
    if np.count_nonzero(np.diff(history.floor.reports.visit) == 0) < FEWEST_REPORTS:
        return PartialReports()
    rows = np.flatnonzero(history.visits.end <= until)
    reports = _reports(history, rows[:: 1 + len(rows) // _SAMPLE])
    goes_on: Mask = reports.duplicated("row", keep="last").to_numpy()
    minutes = np.bincount(_minute_of_day(reports["end"].to_numpy()[goes_on], history))
    breaks = tuple(np.flatnonzero(minutes >= max(AT_A_BREAK * goes_on.sum(), FEWEST_REPORTS)).tolist())
    groups = Splitter(_described(reports, history, breaks)).groups(
        np.arange(len(reports)), goes_on.astype(np.int64), np.ones(len(reports))
    )
    gap_s = np.diff(history.calendar.working(reports["end"]), append=np.nan)[goes_on]
    pool = history.visits.pool[reports["row"].to_numpy()[goes_on]]
    return PartialReports(
        breaks,
        tuple((conditions, round(shares.get(1, 0.0), 3)) for conditions, shares in groups),
        {history.pools.names[one]: Gaps.of(gap_s[pool == one]) for one in np.unique(pool)},
        history.products.sized_by,
    )


def _reports(history: History, rows: Ints) -> pd.DataFrame:
    """Return the reports of some finished visits in order, each with the share of the work done by then."""
    visits, parts = history.visits, history.floor.reports
    own, whole = np.isin(parts.visit, rows), np.setdiff1d(rows, parts.visit)
    row, end = np.r_[parts.visit[own], whole], np.r_[parts.end[own], visits.end[whole]]
    start, state = np.r_[parts.new_from[own], visits.start[whole]], np.r_[parts.state[own], 0 * whole]
    usual_s = np.ones(len(row))
    for pool in np.unique(visits.pool[row]):
        here = visits.pool[row] == pool
        usual_s[here] = history.machines[history.pools.names[pool]].usual.of(visits[row[here]])
    done = np.maximum(end - start, 0) * (state == State.RUN) / np.maximum(usual_s, 1)
    table = pd.DataFrame({"row": row, "end": end, "done": done}).sort_values(
        ["row", "end"], ignore_index=True
    )
    return table.assign(done=table.groupby("row")["done"].cumsum())


def _described(reports: pd.DataFrame, history: History, breaks: tuple[int, ...]) -> pd.DataFrame:
    pool = history.visits.pool[reports["row"].to_numpy()]
    at_a_break = np.isin(_minute_of_day(reports["end"].to_numpy(), history), breaks)
    return pd.DataFrame(
        {
            "machine": pd.Categorical.from_codes(pool, pd.Index(history.pools.names)),
            "at a break": at_a_break.astype(float),
            "share done": np.minimum(np.round(reports["done"].to_numpy() * 4) / 4, 3),
        }
    )


def _minute_of_day(times: Floats, history: History) -> Ints:
    return minute_of_week(times, history.timezone) % (DAY // MINUTE)
