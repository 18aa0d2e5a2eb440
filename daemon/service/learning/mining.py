"""Mining runs: `analyze` on the stored history in a child process, and the taking over of its result."""

import logging
import threading
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from daemon.documents import Document
from daemon.evidence import evidence_documents
from daemon.service import flagging, messages
from daemon.service.learning.child import ChildStopped, run_apart
from daemon.service.learning.verdicts import with_latest_verdicts
from daemon.service.queues import jams, watch
from daemon.service.queues.causes import details
from daemon.service.site import Site
from daemon.settings import Settings
from daemon.store import Db, Store, journal, queues, reading, state, surges
from daemon.store.journal import MiningRun
from daemon.store.loading import active_since, load_log
from daemon.store.surges import Packed, StoredSurge
from simulator.analysis import Analysis, analyze
from simulator.errors import InputError
from simulator.live.jams import drained_at
from simulator.log import Log
from simulator.mining.causes import Explanation
from simulator.model import Model
from simulator.units import DAY, HOUR, MINUTE
from simulator.wording import counted

_SHORTEST_HISTORY_S = 8 * HOUR
_SOON_S = 10 * MINUTE
_MOST_ANNOUNCED = 5  # findings of one run; the classic method has hundreds
_NO_EVENTS = "there are no events to mine yet; send a log first"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MiningResult:
    model: Model
    surges: list[StoredSurge]
    notes: list[str]
    since: float  # from when on it saw every product
    evidence: dict[str, Document]


class Miner:
    def __init__(self, site: Site, store: Store, stopping: threading.Event) -> None:
        self._site, self._store, self._stopping = site, store, stopping
        self._turn = threading.Lock()

    def mine(self) -> None:
        """Mine now, after any run that is under way. One that fails raises, and the last model stays."""
        site = self._site
        with self._turn:
            with reading(self._store.path) as db:
                if not state.get(db, "events"):  # no run, so none that failed
                    raise InputError(_NO_EVENTS)
                run = MiningRun(site.now(), 0, state.get(db, "rows_taken", 0))
            try:
                work = partial(mine_history, self._store.path, site.settings)
                mined = run_apart(work, site.settings.mining.timeout, self._stopping)
                with self._store.writing() as db:
                    adopt(site, db, mined)
            except ChildStopped:
                raise
            except Exception as error:
                self._record(replace(run, error=str(error)))
                raise
            self._record(replace(run, findings=len(mined.model.findings)))

    def mine_if_due(self) -> None:
        with reading(self._store.path) as db:
            due = is_due(self._site, db)
        if due and not self._turn.locked() and not self._store.fault:
            self.mine()

    def _record(self, run: MiningRun) -> None:
        run = replace(run, took_s=round(self._site.now() - run.at, 1))
        log.info("mining took %.1f s: %s", run.took_s, run.error or counted(run.findings or 0, "finding"))
        with self._store.writing() as db:
            journal.add_mining_run(db, run)


def is_due(site: Site, db: Db) -> bool:
    """Mine on schedule, and sooner when the rows have doubled, a machine is new or the last run failed."""
    survey, rows = site.knowledge(db).survey, state.get(db, "rows_taken", 0)
    last, every_s = next(iter(journal.mining_runs(db, 1)), None), site.settings.mining.every
    if last is None or not last.rows:
        return survey.observed_s >= min(_SHORTEST_HISTORY_S, every_s)
    waited_s = abs(site.now() - last.at)
    if last.error:
        return waited_s >= min(every_s, max(_SOON_S, 4 * last.took_s))
    if state.get(db, "model_outdated") or rows >= 2 * last.rows:
        return True
    new_machine = not set(queues.current(db)) <= set(survey.machines)
    return rows != last.rows and waited_s >= (min(every_s, HOUR) if new_machine else every_s)


def recent_log(db: Db, settings: Settings) -> tuple[Log, float]:
    """Return the history that is mined, and the time from which it holds every product."""
    since = state.get(db, "clock", 0) - settings.mining.history
    if (loaded := load_log(db, active_since(since), settings.read_options())) is None:
        raise InputError(_NO_EVENTS)
    return loaded.log, since


def mine_history(path: Path, settings: Settings) -> MiningResult:
    """The child's part. It only reads, and lets go of the store before the long work begins."""
    options = settings.options()
    with reading(path) as db:
        (events, since), stored = recent_log(db, settings), state.get(db, "model")
    analysis = analyze(events, options, stored and Model.from_json(stored, "the stored model"))
    found = [_as_stored(explanation, analysis) for explanation in analysis.explanations]
    return MiningResult(analysis.checked_model, found, analysis.notes, since, evidence_documents(analysis))


def adopt(site: Site, db: Db, mined: MiningResult) -> None:
    """Take over the model and the surges of the past. The last day is worked out again, live."""
    earlier, clock = site.knowledge(db).model, state.get(db, "clock")
    model = with_latest_verdicts(mined.model, earlier) if earlier else mined.model
    site.learn(db, model)
    watch.follow_pools(site, db)
    state.put(db, "notes", mined.notes)
    state.put(db, "evidence", mined.evidence)
    state.put(db, "model_outdated", False)
    (waiting_since,) = db.execute("SELECT min(+last) FROM products WHERE until > ?", (clock,)).fetchone()
    live_from = min(model.last - DAY, waiting_since or clock) // HOUR * HOUR
    for machine, profile in model.machines.items():
        since = mined.since + profile.limit.window_s
        found = [
            one
            for one in mined.surges
            if one.surge.machine == machine and since <= one.surge.start < live_from
        ]
        jams.reconcile(db, surges.started(db, since, live_from, machine, withdrawn=True), found, clock)
    watch.reconsider(db, live_from)
    watch.mark(db, [(live_from, clock)])
    watch.settle(site, db, old_news=True)
    flagging.judge_again(site, db)
    _announce_findings(site, db, model)


def _as_stored(explanation: Explanation, analysis: Analysis) -> StoredSurge:
    surge, history = explanation.surge, analysis.history
    machine, limit = history.machines[surge.machine], analysis.model.machines[surge.machine].limit
    drained = drained_at(surge, limit, machine.queue, surge.start, history.last)
    known = details(explanation, machine, analysis.model)
    return StoredSurge(surge, limit, drained, details=Packed.of(known))


def _announce_findings(site: Site, db: Db, model: Model) -> None:
    """Those found while old history is loaded wait until the log has reached the present."""
    if state.get(db, "clock") < site.since(db):
        return
    told = state.get(db, "findings_told", [])
    new = [finding for finding in model.open_findings if finding.id not in told]
    for finding in new[:_MOST_ANNOUNCED]:
        site.announce(
            db, "finding.new", f"finding {finding.id}", messages.finding_new(finding, model), "/findings"
        )
    state.put(
        db,
        "findings_told",
        [one.id for one in model.known_findings if one.id in told or one in new],
    )
