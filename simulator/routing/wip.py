"""Work in progress: where each product may be that has ended one row and begun no other."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from simulator.history import History
from simulator.log import Floats, Ints, Mask
from simulator.routing.progress import progress_after
from simulator.routing.routes import Routes
from simulator.routing.walks import Walker
from simulator.thresholds.routing import ABANDONED_SHARE, LEAST_PLACE_CHANCE
from simulator.units import MINUTE

AGES_S = np.r_[0, MINUTE * 2.0 ** np.arange(0, 17, 0.5)]  # working times from which each chance holds


@dataclass(frozen=True)
class Wip:
    """Work in progress: a row for each place at which a product may be.

    The chance that a product is at none of its places is the chance that it is done.
    """

    row: Ints  # its last visit, in the visit table
    since: Floats  # its last end
    machine: Ints  # a position in `machines`
    step: Ints  # or -1 if the routes do not know the machine
    stays: Mask  # its last visit is not over
    chances: Floats  # with a column for each of `AGES_S`: the longer it is unseen, the likelier it is done
    machines: tuple[str, ...]

    @classmethod
    def empty(cls) -> Self:
        """Return the work in progress of an empty plant."""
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
    ended = np.flatnonzero((visits.end >= since) & (visits.end <= now))
    if now < history.last:
        rows = ended[~np.isin(ended, visits.previous[ended], kind="table")]
    else:
        rows = ended[history.floor.next_pool[ended] < 0]
    latest_first = rows[np.argsort(-visits.start[rows], kind="stable")]
    rows = np.sort(latest_first[np.unique(visits.product[latest_first], return_index=True)[1]])
    latest_end = np.full(len(history.products), -np.inf)
    np.maximum.at(latest_end, visits.product[ended], visits.end[ended])
    return rows, latest_end[visits.product[rows]]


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
    rows, since = last
    visits = history.visits
    machines = tuple(dict.fromkeys([*routes.machines, *pool_of.values()]))
    pools = pd.Index([pool_of.get(name) for name in history.pools.machines])
    position = pd.Index(machines).get_indexer(pools)  # of each of the log's machines
    told = np.full(len(rows), -1) if visits.next_machine is None else visits.next_machine[rows]
    sent = np.flatnonzero((told >= 0) & (position[told] >= 0))
    sent_to = position[told[sent]]
    own_step = routes.steps_of(visits[rows], history.pools.names)
    routed = np.flatnonzero((told < 0) & (own_step >= 0))
    places = _places(history, routes, rows[routed], own_step[routed])
    at = np.r_[sent, routed[places.visit]]
    wip = Wip(
        row=rows[at],
        since=since[at],
        machine=np.r_[sent_to, routes.machine_of[places.step]],
        step=np.r_[np.where(sent_to < len(routes.machines), sent_to, -1), places.step],
        stays=np.r_[np.zeros(len(sent), bool), places.stays],
        chances=np.r_[np.ones((len(sent), len(AGES_S))), _chances(places, routes, in_turn)],
        machines=machines,
    )
    return wip[wip.chances.max(axis=1) >= LEAST_PLACE_CHANCE]


class _Places(NamedTuple):
    """A row for each place that the routes lead to from some visits."""

    visit: Ints  # a position among those
    step: Ints
    stays: Mask  # the visit itself goes on
    share: Floats  # of such products, before it is known for how long they are unseen


def _places(history: History, routes: Routes, rows: Ints, own_step: Ints) -> _Places:
    leads_on = np.array([any(way.to for way in routes.after.get(name, ())) for name in routes.steps], bool)
    moving = np.flatnonzero(leads_on[own_step])
    walker = Walker(routes, history.products.attributes.take(history.visits.product[rows[moving]]))
    progress = progress_after(history, rows[moving], routes.machines)
    mover, step, share = walker.next_steps(np.arange(len(moving)), own_step[moving], progress)
    goes_on = routes.partial.goes_on(history, rows)
    staying = np.flatnonzero(goes_on)
    return _Places(
        visit=np.r_[moving[mover], staying],
        step=np.r_[step, own_step[staying]],
        stays=np.r_[np.zeros(len(mover), bool), np.ones(len(staying), bool)],
        share=np.r_[share * (1 - goes_on[moving[mover]]), goes_on[staying]],
    )


def _chances(places: _Places, routes: Routes, in_turn: Collection[str]) -> Floats:
    """Return the chance of each place at each of `AGES_S`, by Bayes' rule."""
    kinds, kind = np.unique(2 * routes.machine_of[places.step] + places.stays, return_inverse=True)
    unseen = [_chance_unseen(routes, routes.machines[one // 2], bool(one % 2), in_turn) for one in kinds]
    here = places.share[:, None] * np.reshape(unseen, (-1, len(AGES_S)))[kind]
    anywhere = pd.DataFrame(here).groupby(places.visit).transform("sum").to_numpy()
    done = np.maximum(1 - np.bincount(places.visit, places.share), 0).round(6)[places.visit, None]
    abandoned = ABANDONED_SHARE * np.maximum(1 - done - anywhere, 0)
    return np.asarray((here / np.maximum(anywhere + done + abandoned, 1e-12)).round(3))


def _chance_unseen(routes: Routes, machine: str, stays: bool, in_turn: Collection[str]) -> Floats:
    """Return the chance that a product at a machine is still unseen, midway between each two of `AGES_S`."""
    gaps = (routes.partial.gaps if stays else routes.gaps).get(machine)
    if gaps is None or (machine in in_turn and not stays):
        return np.full(len(AGES_S), float(not stays))
    return gaps.longer_than(AGES_S * 2**0.25)
