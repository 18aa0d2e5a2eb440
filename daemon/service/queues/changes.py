"""Following the plant as it changes between two mining runs: machines that are renamed or retired."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, replace

import numpy as np

from daemon.service.site import Site
from daemon.store import Transaction
from daemon.store.selections import FOREVER, active_since, last_seen
from simulator.live.renames import predecessor
from simulator.live.reporting import Reporting
from simulator.model.survey import Survey, survey_plant
from simulator.thresholds.live import FEWEST_RENAMED_VISITS
from simulator.units import DAY

_PRODUCTS_AROUND = 500  # on each side of a machine's first row
_PRODUCTS_SURVEYED = 20_000  # the latest; enough to learn routes, and few enough not to stall intake
_CLOSED_S = 4 * DAY  # a long weekend
_OVERLAP_S = 60  # for which the two names of a machine may both have rows


def note_renames(site: Site, tx: Transaction, before: Mapping[str, Reporting]) -> None:
    """Ask of each young machine, each time that its rows have doubled, whether it is an old one renamed."""
    machines = tx.machines.reporting()
    known = tx.state.successors
    successors = {
        old: new
        for old, new in known.items()
        if old in machines and new in machines and machines[old].last <= machines[new].first + _OVERLAP_S
    }
    young = [name for name, earlier in before.items() if _is_worth_asking(earlier, machines[name])]
    suspects = _silent_before(young, machines, site.pool_of(tx)) if young else ()
    for name, silent in suspects:
        if name in successors.values():
            continue
        old = _renamed_from(site, tx, name, machines[name].first, silent)
        if old and old not in successors:
            successors[old] = name
    if successors != known:
        tx.state.successors = successors


def _is_worth_asking(earlier: Reporting, now: Reporting) -> bool:
    doubled = now.rows.bit_length() > earlier.rows.bit_length()
    return doubled and earlier.rows < _PRODUCTS_AROUND and now.rows >= FEWEST_RENAMED_VISITS


def _silent_before(
    young: list[str], machines: Mapping[str, Reporting], pool_of: Mapping[str, str]
) -> Iterator[tuple[str, list[str]]]:
    """Yield each young machine with those that fell silent as it began, if there are any.

    A machine of a pool that still works needs no successor, as the pool's queue goes on.
    """
    names = np.array(list(machines), object)
    pools = np.unique([pool_of[name] for name in machines], return_inverse=True)[1]
    rows, first, last = np.array([(one.rows, one.first, one.last) for one in machines.values()]).T
    usual_gap_s = (last - first) / np.maximum(rows, 1)
    longest_wait_s = FEWEST_RENAMED_VISITS * usual_gap_s + _CLOSED_S  # for the first row under the new name
    for name in young:
        in_between_s = machines[name].first - last
        just_before = (in_between_s >= -_OVERLAP_S) & (in_between_s <= longest_wait_s)
        silent = just_before & (rows >= FEWEST_RENAMED_VISITS)
        silent &= ~np.isin(pools, pools[~silent & (names != name)])
        if silent.any():
            yield name, names[silent].tolist()


def _renamed_from(site: Site, tx: Transaction, name: str, first: float, silent: list[str]) -> str | None:
    """Return the silent machine whose place a new one has taken, or None."""
    since = tx.timeline.latest(_PRODUCTS_AROUND, before=first)
    until = tx.timeline.earliest(first, FOREVER, _PRODUCTS_AROUND) or FOREVER
    loaded = tx.load.log(last_seen(since, until), site.read_options, {})
    return predecessor(loaded.log, name, silent) if loaded else None


def follow_new_names(site: Site, tx: Transaction) -> None:
    """Learn the routes and the thresholds again, if known machines have their queue under a new name."""
    survey = site.knowledge(tx).survey
    sought = tx.state.changes_sought
    pools = {pool for machine, pool in site.pool_of(tx).items() if machine in survey.pool_of}
    if new := pools - survey.machines.keys() - sought.keys():
        tx.state.changes_sought = sought | dict.fromkeys(new, tx.state.clock)
        _adopt(site, tx, _surveyed(site, tx))


def retired_since(site: Site, tx: Transaction, horizons: Mapping[str, float]) -> float | None:
    """Ask of each silent machine whose queue seems to pile up whether work still goes there.

    If none does, the routes are changed, and the time of that machine's last row is returned.
    """
    survey = site.knowledge(tx).survey
    sought = tx.state.changes_sought
    suspects = dict[str, float]()
    for name, members in site.reporting(tx).items():
        limit = site.limit(tx, name)
        heard = max(one.heard for one in members)
        until = horizons[name]
        if (
            limit
            and name in survey.routes.in_use
            and until - max(heard, sought.get(name, 0)) >= limit.window_s
        ):
            level = tx.queues.load(name, until, until).at(until)
            suspects |= {name: heard} if level > limit.threshold / 2 else {}
    if not suspects:
        return None
    tx.state.changes_sought = sought | {name: horizons[name] for name in suspects}
    fresh = _surveyed(site, tx)
    if not (retired := suspects.keys() - fresh.routes.in_use):
        return None
    _adopt(site, tx, fresh)
    return min(suspects[name] for name in retired)


def _surveyed(site: Site, tx: Transaction) -> Survey:
    survey = site.knowledge(tx).survey
    loaded = tx.load.log(
        active_since(tx.timeline.latest(_PRODUCTS_SURVEYED)), site.read_options, survey.learnt
    )
    return survey_plant(survey.window(loaded.log, site.options), site.options) if loaded else survey


def _adopt(site: Site, tx: Transaction, fresh: Survey) -> None:
    """Take over the routes and the new machines, until a mining run has learnt all again."""
    known = site.knowledge(tx).survey
    survey = Survey(**{one.name: getattr(known, one.name) for one in fields(Survey)})
    pools = set(site.pool_of(tx).values())
    machines = {name: one for name, one in (fresh.machines | known.machines).items() if name in pools}
    site.learn(tx, replace(survey, routes=fresh.routes, machines=machines, last=fresh.last))
    tx.state.model_outdated = True
