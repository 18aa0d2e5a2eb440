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
from simulator.thresholds.routing import (
    BREAK_SHARE,
    FEWEST_PARTIAL_REPORTS,
    MOST_SHARE_DONE,
    PARTIAL_REPORT_SAMPLE,
    SHARE_DONE_STEP,
)
from simulator.units import DAY, MINUTE


@dataclass(frozen=True)
class PartialReports:
    """The chance that a visit goes on after a report: the last of `chances` whose conditions that meets."""

    breaks: tuple[int, ...] = ()  # minutes of the day
    chances: tuple[tuple[tuple[Condition, ...], float], ...] = ()
    gaps: dict[str, Gaps] = field(default_factory=dict)  # by machine: until the next report
    sized_by: str | None = None  # the attribute from which the share of the work that is done follows

    def goes_on(self, history: History, rows: Ints) -> Floats:
        """Return the chance that each of these visits is not over, going by its last report."""
        chance = np.zeros(len(rows))
        if self.chances and len(rows):
            last = _reports(history, rows).drop_duplicates("row", keep="last")
            features = _features(last.set_index("row", drop=False).loc[rows], history, self.breaks)
            for conditions, share in self.chances:
                chance[matches(features, conditions)] = share
        return chance


def learn_partial_reports(history: History, until: float) -> PartialReports:
    """Learn which reports are followed by another of the same visit, from the visits ended by `until`."""
    if np.count_nonzero(np.diff(history.floor.reports.visit) == 0) < FEWEST_PARTIAL_REPORTS:
        return PartialReports()
    rows = np.flatnonzero(history.visits.end <= until)
    reports = _reports(history, rows[:: 1 + len(rows) // PARTIAL_REPORT_SAMPLE])
    goes_on: Mask = reports.duplicated("row", keep="last").to_numpy()
    by_minute = np.bincount(_minute_of_day(reports["end"].to_numpy()[goes_on], history))
    at_a_break = by_minute >= max(BREAK_SHARE * goes_on.sum(), FEWEST_PARTIAL_REPORTS)
    breaks = tuple(np.flatnonzero(at_a_break).tolist())
    splitter = Splitter(_features(reports, history, breaks))
    groups = splitter.groups(np.arange(len(reports)), goes_on.astype(np.int64), np.ones(len(reports)))
    gap_s = np.diff(history.calendar.working(reports["end"]), append=np.nan)[goes_on]
    pool = history.visits.pool[reports["row"].to_numpy()[goes_on]]
    return PartialReports(
        breaks=breaks,
        chances=tuple((conditions, round(shares.get(1, 0.0), 3)) for conditions, shares in groups),
        gaps={history.pools.names[one]: Gaps.of(gap_s[pool == one]) for one in np.unique(pool)},
        sized_by=history.products.sized_by,
    )


def _reports(history: History, rows: Ints) -> pd.DataFrame:
    """Return the reports of some finished visits in order, each with the share of the work done by then."""
    visits = history.visits
    parts = history.floor.reports
    own = np.isin(parts.visit, rows)
    whole = rows[~np.isin(rows, parts.visit)]
    row = np.r_[parts.visit[own], whole]
    start = np.r_[parts.new_from[own], visits.start[whole]]
    end = np.r_[parts.end[own], visits.end[whole]]
    running = np.r_[parts.state[own] == State.RUN, np.ones(len(whole), bool)]
    done = np.maximum(end - start, 0) * running / np.maximum(_usual_s(history, row), 1)
    table = pd.DataFrame({"row": row, "end": end, "done": done})
    table = table.sort_values(["row", "end"], ignore_index=True)
    return table.assign(done=table.groupby("row")["done"].cumsum())


def _usual_s(history: History, rows: Ints) -> Floats:
    usual_s = np.ones(len(rows))
    pool = history.visits.pool[rows]
    for number in np.unique(pool):
        machine = history.machines[history.pools.names[number]]
        usual_s[pool == number] = machine.usual.of(history.visits[rows[pool == number]])
    return usual_s


def _features(reports: pd.DataFrame, history: History, breaks: tuple[int, ...]) -> pd.DataFrame:
    pool = history.visits.pool[reports["row"].to_numpy()]
    at_a_break = np.isin(_minute_of_day(reports["end"].to_numpy(), history), breaks)
    share_done = np.round(reports["done"].to_numpy() / SHARE_DONE_STEP) * SHARE_DONE_STEP
    return pd.DataFrame(
        {
            "machine": pd.Categorical.from_codes(pool, pd.Index(history.pools.names)),
            "at a break": at_a_break.astype(float),
            "share done": np.minimum(share_done, MOST_SHARE_DONE),
        }
    )


def _minute_of_day(times: Floats, history: History) -> Ints:
    return minute_of_week(times, history.timezone) % (DAY // MINUTE)
