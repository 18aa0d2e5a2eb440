"""Work in progress: where each product may be that has ended one row and begun no other."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import pandas as pd

from simulator.history import History
from simulator.log import Floats, Ints, Mask
from simulator.routing.progress import progress_after
from simulator.routing.routes import Routes
from simulator.routing.walks import Walker
from simulator.units import MINUTE

AGES_S = np.r_[0, MINUTE * 2.0 ** np.arange(0, 17, 0.5)]  # working times from which each chance holds
ABANDONED = 0.005  # of products are taken to stop short of their route, though none was seen to
LEAST_CHANCE = 0.003  # a place that never has this much is left out


@dataclass(frozen=True)
class Wip:
    """A row for each place at which a product may be. What a product's chances leave is that it is done."""

    row: Ints  # its last visit, in the visit table
    since: Floats  # its last end
    machine: Ints  # a position in `machines`
    step: Ints  # or -1 if the routes do not know the machine
    stays: Mask  # its last visit is not over
    chances: Floats  # with a column for each of `AGES_S`: the longer it is unseen, the likelier it is done
    machines: tuple[str, ...]

    @classmethod
    def empty(cls) -> Self:
        none = np.empty(0, np.int64)
        return cls(none, np.empty(0), none, none, np.empty(0, bool), np.empty((0, len(AGES_S))), ())

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, rows: Ints | Mask) -> Self:
        columns = {one.name: getattr(self, one.name)[rows] for one in fields(self) if one.name != "machines"}
        return replace(self, **columns)

    def chances_after(self, age_s: Floats) -> Floats:
        """Return each row's chance, once its product has been unseen for this much working time."""
        return self.chances[np.arange(len(self)), _column(age_s)]

    def held_from(self, age_s: Floats) -> Self:
        """Return it with each row's chance unchanged from that age on."""
        columns = np.minimum(np.arange(len(AGES_S)), _column(age_s)[:, None])
        return replace(self, chances=np.take_along_axis(self.chances, columns, axis=1))


def _column(age_s: Floats) -> Ints:
    return np.searchsorted(AGES_S, np.maximum(age_s, 0), "right") - 1


def last_visits(history: History, now: float = np.inf, since: float = -np.inf) -> tuple[Ints, Floats]:
    """Return the last visit that each product had ended by `now`, if that was `since`, and its latest end.

    Unless `now` is in the past, a product that is known to wait or to be in work has none.
    """
    visits = history.visits
    ended = visits.end <= now
    is_last = ended & (history.floor.next_pool < 0)
    if now < history.last:
        is_last = ended.copy()
        is_last[visits.previous[ended & (visits.previous >= 0)]] = False
    rows = np.flatnonzero(is_last & (visits.end >= since))
    rows = rows[np.argsort(-visits.start[rows], kind="stable")]
    rows = np.sort(rows[np.unique(visits.product[rows], return_index=True)[1]])
    latest = np.full(len(history.products), -np.inf)
    recent = np.flatnonzero(ended & (visits.end >= since))
    np.maximum.at(latest, visits.product[recent], visits.end[recent])
    return rows, latest[visits.product[rows]]


def locate(
    history: History,
    routes: Routes,
    last: tuple[Ints, Floats],
    in_turn: Collection[str],
    pool_of: Mapping[str, str],
) -> Wip:
    """Place the products of some `last_visits`: at their `next_machine`, or else where the routes lead.

    A machine that takes its work `in_turn` shows by itself when a product is not coming, so a long wait
    there says nothing. A `next_machine` that is not in `pool_of`, such as "stock", is the end of the way.
    """
    (rows, since), visits = last, history.visits
    machines = tuple(dict.fromkeys([*routes.machines, *pool_of.values()]))
    told = np.full(len(rows), -1) if visits.next_machine is None else visits.next_machine[rows]
    named = pd.Index(machines).get_indexer(pd.Index([pool_of.get(name) for name in history.pools.machines]))
    own_step = routes.steps_of(visits[rows], history.pools.names)
    sent = np.flatnonzero((told >= 0) & (named[told] >= 0))
    routed = np.flatnonzero((told < 0) & (own_step >= 0))
    place, step, stays, chances = _by_routes(history, routes, rows[routed], own_step[routed], in_turn)
    sent_to, at = named[told[sent]], np.r_[sent, routed[place]]
    found = Wip(
        row=rows[at],
        since=since[at],
        machine=np.r_[sent_to, routes.machine_of[step]],
        step=np.r_[np.where(sent_to < len(routes.machines), sent_to, -1), step],
        stays=np.r_[np.zeros(len(sent), bool), stays],
        chances=np.r_[np.ones((len(sent), len(AGES_S)), np.float32), chances],
        machines=machines,
    )
    return found[found.chances.max(axis=1) >= LEAST_CHANCE]


def _by_routes(
    history: History, routes: Routes, rows: Ints, own_step: Ints, in_turn: Collection[str]
) -> tuple[Ints, Ints, Mask, Floats]:
    """Return, for each place, a position in `rows`, the step, whether the product stays, and the chances."""
    open_ended = np.array([any(way.to for way in routes.after.get(name, ())) for name in routes.steps], bool)
    goes_on = routes.partial.goes_on(history, rows)
    moving, staying = np.flatnonzero(open_ended[own_step]), np.flatnonzero(goes_on)
    walker = Walker(routes, history.products.attributes.take(history.visits.product[rows[moving]]))
    progress = progress_after(history, rows[moving], routes.machines)
    place, step, share = walker.next_steps(np.arange(len(moving)), own_step[moving], progress)
    place, step = np.r_[moving[place], staying], np.r_[step, own_step[staying]]
    stays = np.arange(len(place)) >= len(share)
    share = np.r_[share * (1 - goes_on[place[: len(share)]]), goes_on[staying]]
    kinds, kind = np.unique(2 * step + stays, return_inverse=True)
    unseen = [_still_unseen(routes, int(one // 2), bool(one % 2), in_turn) for one in kinds]
    odds = share[:, None] * np.reshape(unseen, (-1, len(AGES_S)))[kind]
    total = pd.DataFrame(odds).groupby(place).transform("sum").to_numpy()
    done = np.maximum(1 - np.bincount(place, share), 0).round(6)[place, None]
    return (
        place,
        step,
        stays,
        (odds / np.maximum(total + done + ABANDONED * np.maximum(1 - done - total, 0), 1e-12)).round(3),
    )


def _still_unseen(routes: Routes, step: int, stays: bool, in_turn: Collection[str]) -> Floats:
    machine, middle_s = routes.machines[routes.machine_of[step]], AGES_S * 2**0.25
    gaps = (routes.partial.gaps if stays else routes.gaps).get(machine)
    if gaps is None or (machine in in_turn and not stays):
        return np.full(len(AGES_S), float(not stays))
    return gaps.longer_than(middle_s)
