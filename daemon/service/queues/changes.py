"""Following the plant as it changes between two mining runs: machines that are renamed or retired."""

from collections.abc import Mapping
from dataclasses import fields, replace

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
    for name, earlier in before.items():
        now = machines[name]
        doubled = now.rows.bit_length() > earlier.rows.bit_length() and earlier.rows < _PRODUCTS_AROUND
        if not doubled or now.rows < FEWEST_RENAMED_VISITS or name in successors.values():
            continue
        silent = [one for one, own in machines.items() if _stopped_before(own, now)]
        old = _renamed_from(site, tx, name, now.first, silent) if silent else None
        if old and old not in successors:
            successors[old] = name
    if successors != known:
        tx.state.successors = successors


def _stopped_before(old: Reporting, new: Reporting) -> bool:
    """Say whether one machine fell silent as the other began, after long enough for that to stand out."""
    usual_gap_s = (old.last - old.first) / max(old.rows, 1)
    in_between_s = new.first - old.last
    return (
        old.rows >= FEWEST_RENAMED_VISITS
        and -_OVERLAP_S <= in_between_s <= FEWEST_RENAMED_VISITS * usual_gap_s + _CLOSED_S
    )


def _renamed_from(site: Site, tx: Transaction, name: str, first: float, silent: list[str]) -> str | None:
    """Return the silent machine whose place a new one has taken, or None.

    A machine of a pool that still works needs no successor, as the pool's queue goes on.
    """
    pool_of = site.pool_of(tx)
    working = {pool for machine, pool in pool_of.items() if machine not in silent and machine != name}
    if not (silent := [one for one in silent if pool_of[one] not in working]):
        return None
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
