"""Mining runs: `analyze` on the stored history in a child process, and the taking over of its result."""

import logging
import threading
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from daemon.documents.evidence import Evidence, evidence_documents
from daemon.service import flagging, messages
from daemon.service.learning import backlog
from daemon.service.learning.child import ChildStopped, run_apart
from daemon.service.learning.verdicts import with_latest_verdicts
from daemon.service.queues import jams, reuse, watch
from daemon.service.queues.causes import details, explain
from daemon.service.site import Site, stored_model
from daemon.settings import Settings
from daemon.store import Store, Transaction, reading
from daemon.store.journal import MiningRun
from daemon.store.selections import active_since
from daemon.store.surges import StoredSurge
from simulator.analysis import Analysis, analyze
from simulator.errors import InputError
from simulator.live.jams import drained_at
from simulator.log import Log
from simulator.mining.causes import Explanation
from simulator.model import Model
from simulator.units import DAY, HOUR, MINUTE
from simulator.wording import counted

_SHORTEST_HISTORY_S = 8 * HOUR  # one shift, before the first run
_SOON_S = 10 * MINUTE  # the least wait after a run that failed
_MOST_ANNOUNCED = 5  # findings of one run; the classic method has hundreds
_NO_EVENTS = "there are no events to mine yet; send a log first"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MiningResult:
    """What a mining run hands back from its child process."""

    model: Model
    surges: list[StoredSurge]
    notes: list[str]
    since: float  # from when on it saw every product
    evidence: dict[str, Evidence]
    backlog_rows: int  # that it saw


class Miner:
    """Runs the mining, one run at a time, and records each."""

    def __init__(self, site: Site, store: Store, stopping: threading.Event) -> None:
        self._site = site
        self._store = store
        self._stopping = stopping
        self._turn = threading.Lock()

    def mine(self) -> None:
        """Mine now, after any run that is under way. One that fails raises, and the last model stays."""
        site = self._site
        with self._turn:
            with self._store.reading() as tx:
                if not tx.state.events:  # no run, so none that failed
                    raise InputError(_NO_EVENTS)
                run = MiningRun(site.now(), 0, tx.state.rows_taken)
            try:
                work = partial(mine_history, self._store.path, site.settings)
                mined = run_apart(work, site.settings.mining.timeout, self._stopping)
                with self._store.writing() as tx:
                    adopt(site, tx, mined)
            except ChildStopped:
                raise
            except Exception as error:
                self._record(replace(run, error=str(error)))
                raise
            self._record(replace(run, findings=len(mined.model.findings)))

    def mine_if_due(self) -> None:
        """Mine if `is_due` says so, no run is under way, and the store can take the result."""
        with self._store.reading() as tx:
            due = is_due(self._site, tx)
        if due and not self._turn.locked() and not self._store.fault:
            self.mine()

    def _record(self, run: MiningRun) -> None:
        run = replace(run, took_s=round(self._site.now() - run.at, 1))
        log.info("mining took %.1f s: %s", run.took_s, run.error or counted(run.findings or 0, "finding"))
        with self._store.writing() as tx:
            tx.journal.add_mining_run(run)


def is_due(site: Site, tx: Transaction) -> bool:
    """Say whether to mine.

    That is on schedule, and sooner after a backlog, a doubling of the rows, a new machine or a failure.
    """
    survey = site.knowledge(tx).survey
    rows = tx.state.rows_taken
    last = next(iter(tx.journal.mining_runs(1)), None)
    every_s = site.settings.mining.every
    if backlog.is_loading(site, tx):
        return False
    if last is None or not last.rows:
        return survey.observed_s >= min(_SHORTEST_HISTORY_S, every_s)
    waited_s = abs(site.now() - last.at)
    if last.error:
        return waited_s >= min(every_s, max(_SOON_S, 4 * last.took_s))
    unused = tx.state.backlog.rows >= backlog.WORTH_A_RUN * last.rows and backlog.has_settled(site, tx)
    if tx.state.model_outdated or rows >= 2 * last.rows or unused:
        return True
    new_machine = not set(tx.queues.current()) <= set(survey.machines)
    return rows != last.rows and waited_s >= (min(every_s, HOUR) if new_machine else every_s)


def recent_log(tx: Transaction, settings: Settings) -> tuple[Log, float]:
    """Return the history that is mined, and the time from which it holds every product."""
    latest = tx.state.clock or tx.timeline.latest(0)  # a first log is mined before the clock is set
    since = latest - settings.mining.history
    if (loaded := tx.load.log(active_since(since), settings.read_options())) is None:
        raise InputError(_NO_EVENTS)
    return loaded.log, since


def mine_history(path: Path, settings: Settings) -> MiningResult:
    """Analyse the stored history. This runs in the child process.

    It only reads, and lets go of the store before the long work begins.
    """
    options = settings.options()
    with reading(path) as tx:
        events, since = recent_log(tx, settings)
        earlier = stored_model(tx)
        backlog_rows = tx.state.backlog.rows
    analysis = analyze(events, options, earlier)
    found = [_as_stored(explanation, analysis) for explanation in analysis.explanations]
    return MiningResult(
        analysis.checked_model, found, analysis.notes, since, evidence_documents(analysis), backlog_rows
    )


def adopt(site: Site, tx: Transaction, mined: MiningResult) -> None:
    """Take over the model and the surges of the past. The last day is worked out again, live."""
    earlier = site.knowledge(tx).model
    model = with_latest_verdicts(mined.model, earlier) if earlier else mined.model
    site.learn(tx, model)
    tx.state.survey = None
    tx.state.changes_sought = {}
    watch.follow_pools(site, tx)
    tx.state.notes = mined.notes
    tx.state.evidence = mined.evidence
    tx.state.model_outdated = False
    tx.state.backlog = replace(tx.state.backlog, rows=max(tx.state.backlog.rows - mined.backlog_rows, 0))
    reuse.learn(site, tx)
    if not tx.state.clock:  # a first log, whose past surges need not be explained a second time
        _store_surges(tx, mined, until=site.since(tx))
        watch.settle(site, tx)
    clock = tx.state.clock
    live_from = min(model.last - DAY, tx.timeline.waiting_since(clock)) // HOUR * HOUR
    _store_surges(tx, mined, until=live_from)
    watch.reconsider(tx, live_from)
    watch.mark(tx, [(live_from, clock)])
    watch.settle(site, tx, old_news=True)
    explain(site, tx, tx.surges.started(live_from, clock + 1))  # by the new findings
    flagging.judge_again(site, tx)
    _announce_findings(site, tx, model)


def _store_surges(tx: Transaction, mined: MiningResult, until: float) -> None:
    """Put the mined surges that start before `until` in place of the stored ones."""
    for machine, profile in mined.model.machines.items():
        since = mined.since + profile.limit.window_s
        found = [
            one for one in mined.surges if one.surge.machine == machine and since <= one.surge.start < until
        ]
        known = tx.surges.started(since, until, machine, withdrawn=True)
        jams.reconcile(tx, known, found, tx.state.clock)


def _as_stored(explanation: Explanation, analysis: Analysis) -> StoredSurge:
    surge = explanation.surge
    history = analysis.history
    machine = history.machines[surge.machine]
    limit = analysis.model.machines[surge.machine].limit
    drained = drained_at(surge, limit, machine.queue, surge.start, history.last)
    known = details(explanation, machine, analysis.model)
    return StoredSurge(surge, limit, drained, details=known)


def _announce_findings(site: Site, tx: Transaction, model: Model) -> None:
    """Announce the new findings, once the log has reached the present."""
    if tx.state.clock < site.since(tx):
        return
    told = tx.state.findings_told
    new = [finding for finding in model.open_findings if finding.id not in told]
    for finding in new[:_MOST_ANNOUNCED]:
        site.announce(
            tx, "finding.new", f"finding {finding.id}", messages.finding_new(finding, model), "/findings"
        )
    tx.state.findings_told = [one.id for one in model.known_findings if one.id in told or one in new]
