"""The service: a store, the ways in and out of it, and the jobs that keep it up."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from importlib.metadata import version

from daemon.alerts.courier import Courier
from daemon.alerts.hooks.kinds import make_hook
from daemon.documents.service import HookStatus, JobStatus, MiningRunDocument, SourceStatus, Status
from daemon.service import flagging, silence
from daemon.service.intake import HTTP, Intake
from daemon.service.jobs import PeriodicJob, scheduled
from daemon.service.learning.forecasting import Forecaster
from daemon.service.learning.mining import Miner
from daemon.service.queues import reuse, watch
from daemon.service.site import Site
from daemon.service.start.flow import FirstLoad, with_choices
from daemon.settings import Settings
from daemon.sources.kinds import make_source
from daemon.store import Store, StoreFull, Transaction
from daemon.store.state import Basis
from simulator.errors import InputError
from simulator.units import HOUR, MINUTE


class Service:
    """The whole service but its port.

    Once made, it takes rows and answers questions. `running` adds the jobs and the hooks.
    """

    def __init__(self, settings: Settings, now: Callable[[], float] = time.time) -> None:
        self.started = now()
        self.stopping = threading.Event()
        hooks = {name: make_hook(hook) for name, hook in settings.alerts.named_hooks().items()}
        self.sources = {one.label: make_source(one, self.stopping) for one in settings.sources}
        self.store = Store(settings.data_dir)
        with self.store.reading() as tx:
            self.site = Site(with_choices(settings, tx), now)
        self.miner = Miner(self.site, self.store, self.stopping)
        self.forecaster = Forecaster(self.site, self.store, self.stopping)
        give_up_after_s = settings.alerts.give_up_after
        self.couriers = [
            Courier(name, hook, self.store, give_up_after_s, now) for name, hook in hooks.items()
        ]
        self.start = FirstLoad(settings, self.site, self.store, self.miner, self._resume)
        self.jobs = {job.name: job for job in self._jobs()}
        self._resumed = False
        try:
            with suppress(StoreFull):  # the watch job tries again
                self._resume()
        except InputError:
            self.close()
            raise

    @property
    def settings(self) -> Settings:
        """The settings of the file, with what was chosen on the start page."""
        return self.site.settings

    def feed(self, source: str = HTTP) -> Intake:
        """Return the way in for the rows of a source, by default for posted ones."""
        return Intake(source, self.site, self.store)

    def reading(self) -> AbstractContextManager[Transaction]:
        """Return a read-only transaction on the store."""
        return self.store.reading()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Run the jobs, the sources and the hooks until the block ends."""
        with ExitStack() as stack:
            for source in self.sources.values():
                stack.enter_context(closing(source))
            for courier in self.couriers:
                courier.start()
                stack.callback(courier.stop)
            stack.enter_context(scheduled(list(self.jobs.values())))
            stack.callback(self.stopping.set)
            yield

    def close(self) -> None:
        """Close the store, which frees the data folder for another service."""
        self.store.close()

    def problems(self) -> list[str]:
        """Say what keeps the service from working. A source or a hook that is down is not among that."""
        damage = [self.store.damage] if self.store.damage else []
        return damage + [f"the job {job.name} is stuck" for job in self.jobs.values() if job.stuck]

    def status(self, tx: Transaction) -> Status:
        """Return the state of the store, the sources, the hooks and the jobs."""
        owed = tx.outbox.pending()
        zone = self.site.timezone
        return Status.of(
            zone=zone,
            version=version("queuewatch"),
            events=tx.state.events,
            alerts_pending=sum(owed.values()),
            event_time=tx.state.clock or None,
            alerts_since=self.site.since(tx),
            last_mining=next(
                (MiningRunDocument.of(run, zone=zone) for run in tx.journal.mining_runs(1)), None
            ),
            store_error=self.store.fault,
            sources=[self._source_status(tx, name) for name in (HTTP, *self.sources)],
            hooks=[HookStatus.of(one, hook=one.name, pending=owed.get(one.name, 0)) for one in self.couriers],
            jobs=[JobStatus.of(job, zone=zone, job=job.name) for job in self.jobs.values()],
        )

    def _source_status(self, tx: Transaction, name: str) -> SourceStatus:
        record = tx.journal.source(name)
        job = self.jobs.get(f"source {name}")
        error = job.error if job else None
        state = "down" if error else silence.source_state(self.site, tx, record)
        return SourceStatus.of(record, zone=self.site.timezone, source=name, state=state, error=error)

    def _jobs(self) -> Iterator[PeriodicJob]:
        timeout_s = self.settings.mining.timeout
        look_s = min(self.settings.mining.every, 5)
        yield PeriodicJob(
            "mining", self.miner.mine_if_due, look_s, 2 * timeout_s + HOUR / 4, first_after_s=look_s
        )
        yield PeriodicJob("forecast", self.forecaster.forecast_if_due, 5, 3 * timeout_s, first_after_s=5)
        yield PeriodicJob("watch", self._watch, 10)
        yield PeriodicJob("retention", self._prune, HOUR, limit_s=HOUR, first_after_s=MINUTE)
        yield PeriodicJob("check", self.store.check, 6 * HOUR, limit_s=HOUR, first_after_s=6 * HOUR)
        for one in self.settings.sources:
            yield PeriodicJob(f"source {one.label}", partial(self._poll, one.label), one.every)

    def _poll(self, name: str) -> None:
        self.sources[name].poll(Intake(name, self.site, self.store, self.jobs[f"source {name}"].beat))

    def _watch(self) -> None:
        if not self._resumed:
            self._resume()
        stated_s = dict.fromkeys([HTTP]) | {one.label: one.silent_after for one in self.settings.sources}
        with self.store.writing() as tx:
            if self.site.now() < (tx.state.first_start or 0):  # the computer's clock was set back
                tx.state.first_start = self.site.now()
            for name in stated_s:
                silence.announce_if_silent(
                    self.site, tx, name, stated_s[name], min(self.started, self.site.now())
                )

    def _prune(self) -> None:
        self.store.prune(self.settings.storage.retention, self.site.now())

    def _resume(self) -> None:
        """Pick up where the last run ended, and redo what rests on settings that have changed since."""
        settings = self.settings
        basis = Basis(
            queues=settings.reading.model_dump_json(
                include={"columns", "exclude", "groups", "pools", "states"}
            ),
            model=settings.model_dump_json(
                include={"timezone", "reading", "detection", "calendar", "mining"}
            ),
        )
        with self.store.writing() as tx:
            if tx.state.first_start is None:
                tx.state.first_start = self.started
            tx.outbox.resume([courier.name for courier in self.couriers])
            moved = tx.zone.follow(self.site.timezone)
            earlier = tx.state.basis or basis
            clock = tx.state.clock
            tx.state.basis = basis
            watch.follow_pools(self.site, tx)
            if earlier.model != basis.model or not tx.state.reuse_evidence.rows:
                reuse.learn(self.site, tx)
            if moved or earlier.queues != basis.queues:
                for machine in tx.queues.current():
                    tx.queues.forget(machine)
                watch.reconsider(tx, 0)
            if earlier.model != basis.model:
                tx.state.model_outdated = True
                watch.mark(tx, [(clock, clock)] if clock else [])
            watch.settle(self.site, tx, old_news=earlier != basis)
            with suppress(InputError):  # the page says what is wrong with the plan
                flagging.judge_plan(self.site, tx)  # loads compiled code, for which a page would wait
        self._resumed = True
