"""The service: a store, the ways in and out of it, and the jobs that keep it up."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from importlib.metadata import version

from daemon.alerts import outbox
from daemon.alerts.courier import Courier
from daemon.alerts.hooks.kinds import make_hook
from daemon.documents import Document, iso
from daemon.service import flagging, silence, views
from daemon.service.intake import Feed
from daemon.service.jobs import Job, schedule
from daemon.service.learning.forecasting import Forecaster
from daemon.service.learning.mining import Miner
from daemon.service.queues import watch
from daemon.service.site import Site
from daemon.settings import Settings
from daemon.sources.kinds import make_source
from daemon.store import Db, Store, StoreFull, journal, queues, reading, state
from daemon.store.retention import prune
from simulator.errors import InputError
from simulator.units import HOUR, MINUTE

HTTP = "http"  # the source that rows are counted under when they are posted


class Service:
    """Once made, it takes rows and answers questions. `running` adds the jobs and the hooks."""

    def __init__(self, settings: Settings, now: Callable[[], float] = time.time) -> None:
        self.settings, self.site, self.started = settings, Site(settings, now), now()
        self.stopping = threading.Event()
        hooks = {name: make_hook(hook) for name, hook in settings.alerts.named_hooks().items()}
        self.sources = {one.label: make_source(one, self.stopping) for one in settings.sources}
        self.store = Store(settings.data_dir)
        self.miner = Miner(self.site, self.store, self.stopping)
        self.forecaster = Forecaster(self.site, self.store, self.stopping)
        give_up_after_s = settings.alerts.give_up_after
        self.couriers = [
            Courier(name, hook, self.store, give_up_after_s, now) for name, hook in hooks.items()
        ]
        self.jobs = {job.name: job for job in self._jobs()}
        self._resumed = False
        with suppress(StoreFull):  # the watch job tries again
            self._resume()

    def feed(self, source: str = HTTP) -> Feed:
        return Feed(source, self.site, self.store)

    def reading(self) -> AbstractContextManager[Db]:
        return reading(self.store.path)

    @contextmanager
    def running(self) -> Iterator[None]:
        with ExitStack() as stack:
            for source in self.sources.values():
                stack.enter_context(closing(source))
            for courier in self.couriers:
                courier.start()
                stack.callback(courier.stop)
            stack.callback(schedule(list(self.jobs.values())).shutdown)
            stack.callback(self.stopping.set)
            yield

    def close(self) -> None:
        self.store.close()

    def problems(self) -> list[str]:
        """Say what a restart might mend. A source or a hook that is down is not among that."""
        return [f"the job {job.name} is stuck" for job in self.jobs.values() if job.stuck]

    def status(self, db: Db) -> Document:
        owed, zone = outbox.pending(db), self.site.timezone
        return {
            "version": version("queuewatch"),
            **views.store_document(self.site, db),
            "store_error": self.store.fault,
            "sources": [self._source_document(db, name) for name in (HTTP, *self.sources)],
            "hooks": [
                {"hook": one.name, "pending": owed.get(one.name, 0), "error": one.error}
                for one in self.couriers
            ],
            "jobs": [
                {
                    "job": job.name,
                    "stuck": job.stuck,
                    "error": job.error,
                    "succeeded_at": _iso(job.succeeded_at, zone),
                }
                for job in self.jobs.values()
            ],
        }

    def _source_document(self, db: Db, name: str) -> Document:
        record, job = journal.source(db, name), self.jobs.get(f"source {name}")
        return {
            "source": name,
            "state": "down" if job and job.error else silence.state_of(self.site, db, record),
            "error": job and job.error,
            "rows_at": _iso(record.rows_at, self.site.timezone),
            "accepted": record.accepted,
            "duplicates": record.duplicates,
            "rejected": record.rejected,
        }

    def _jobs(self) -> Iterator[Job]:
        timeout_s, look_s = self.settings.mining.timeout, min(self.settings.mining.every, 20)
        yield Job("mining", self.miner.mine_if_due, look_s, 2 * timeout_s + HOUR / 4, first_after_s=look_s)
        yield Job("forecast", self.forecaster.forecast_if_due, 5, 3 * timeout_s, first_after_s=5)
        yield Job("watch", self._watch, 10)
        yield Job("retention", self._prune, HOUR, limit_s=HOUR, first_after_s=MINUTE)
        for one in self.settings.sources:
            yield Job(f"source {one.label}", partial(self._poll, one.label), one.every)

    def _poll(self, name: str) -> None:
        self.sources[name].poll(Feed(name, self.site, self.store, self.jobs[f"source {name}"].beat))

    def _watch(self) -> None:
        if not self._resumed:
            self._resume()
        stated_s = dict.fromkeys([HTTP]) | {one.label: one.silent_after for one in self.settings.sources}
        with self.store.writing() as db:
            for name in stated_s:
                silence.check(self.site, db, name, stated_s[name], self.started)

    def _prune(self) -> None:
        prune(self.store, self.settings.storage.retention, self.site.now())

    def _resume(self) -> None:
        """Pick up where the last run ended, and redo what rests on settings that have changed since."""
        settings = self.settings
        basis = {
            "queues": settings.reading.model_dump_json(
                include={"columns", "exclude", "groups", "pools", "states"}
            ),
            "model": settings.model_dump_json(
                include={"timezone", "reading", "detection", "calendar", "mining"}
            ),
        }
        with self.store.writing() as db:
            if state.get(db, "first_start") is None:
                state.put(db, "first_start", self.started)
            outbox.resume(db, [courier.name for courier in self.couriers])
            earlier, clock = state.get(db, "basis", basis), state.get(db, "clock", 0)
            state.put(db, "basis", basis)
            watch.follow_pools(self.site, db)
            if earlier["queues"] != basis["queues"]:
                for machine in queues.current(db):
                    queues.forget(db, machine)
                watch.reconsider(db, 0)
            if earlier["model"] != basis["model"]:
                state.put(db, "model_outdated", True)
                watch.mark(db, [(clock, clock)] if clock else [])
            watch.settle(self.site, db, old_news=earlier != basis)
            with suppress(InputError):  # the page says what is wrong with the plan
                flagging.judge_plan(self.site, db)  # loads compiled code, for which a page would wait
        self._resumed = True


def _iso(time: float | None, timezone: str) -> str | None:
    return iso(time and round(time), timezone)
