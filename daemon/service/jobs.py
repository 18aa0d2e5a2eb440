"""Periodic work under APScheduler, each job watched for being stuck."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from daemon.service.learning.child import ChildFailed, ChildStopped
from daemon.sources.source import SourceError
from daemon.store import StoreFault
from simulator.errors import InputError
from simulator.units import MINUTE
from simulator.wording import duration

_LOOK_EVERY_S = 0.5  # at the wall clock, to see whether it was set back
_EXPECTED = (ChildFailed, InputError, SourceError, StoreFault)
log = logging.getLogger(__name__)


@dataclass
class PeriodicJob:
    """Work that is done again and again, with how its runs have gone."""

    name: str
    work: Callable[[], object]
    every_s: float
    limit_s: float = 15 * MINUTE  # a run that takes longer is stuck
    first_after_s: float = 0
    runs: int = 0
    failures: int = 0
    error: str | None = None  # of the last run
    succeeded_at: float | None = None
    _alive_at: float | None = None

    def run(self) -> None:
        """Do the work once. A failure is logged and counted, and the next run still happens."""
        self.beat()
        try:
            self.work()
        except ChildStopped:
            return
        except Exception as error:
            expected = isinstance(error, _EXPECTED)
            reason = str(error) if expected else f"it failed with {type(error).__name__}; see the log"
            if reason != self.error:
                log.error("%s: %s", self.name, reason, exc_info=not expected)
            self.error = reason
            self.failures = self.failures + 1
        else:
            self.error = None
            self.succeeded_at = time.time()
        self.runs += 1
        self.beat()

    def beat(self) -> None:
        """Show that the job is getting on."""
        self._alive_at = time.monotonic()

    @property
    def stuck(self) -> bool:
        """Whether a run has not ended in time, or the scheduler has not started the next."""
        allowed_s = max(self.every_s, self.first_after_s) + self.limit_s
        return self._alive_at is not None and time.monotonic() - self._alive_at > allowed_s


class _Every(BaseTrigger):  # type: ignore[misc]
    """As an interval, but it does not count up the turns that a clock set forward by years has skipped."""

    def __init__(self, every_s: float) -> None:
        self._every = timedelta(seconds=every_s)

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return now + self._every


@contextmanager
def scheduled(jobs: list[PeriodicJob]) -> Iterator[None]:
    """Run the jobs, each with a thread to itself. Intervals in UTC are not upset by daylight saving."""
    logging.getLogger("apscheduler").setLevel(logging.ERROR)  # it warns each time a long run skips a turn
    scheduler = BackgroundScheduler(
        executors={"default": ThreadPoolExecutor(len(jobs))},
        job_defaults={"misfire_grace_time": None, "coalesce": True, "max_instances": 1},
        timezone=UTC,
    )
    for job in jobs:
        job.beat()
        first = datetime.now(UTC) + timedelta(seconds=job.first_after_s)
        scheduler.add_job(job.run, _Every(job.every_s), next_run_time=first, name=job.name)
    scheduler.start()
    ended = threading.Event()
    keeper = threading.Thread(target=_follow_the_clock, args=(scheduler, ended), name="clock", daemon=True)
    keeper.start()
    try:
        yield
    finally:
        ended.set()
        keeper.join()
        scheduler.shutdown()


def _follow_the_clock(scheduler: BackgroundScheduler, ended: threading.Event) -> None:
    """APScheduler goes by the wall clock, so when that is set back, each job's next run must be too."""
    ahead_s = time.time() - time.monotonic()
    while not ended.wait(_LOOK_EVERY_S):
        before_s = ahead_s
        ahead_s = time.time() - time.monotonic()
        if (back_s := before_s - ahead_s) > _LOOK_EVERY_S:
            log.warning("the computer's clock was set back by %s", duration(back_s))
            for job in scheduler.get_jobs():
                job.modify(next_run_time=job.next_run_time - timedelta(seconds=back_s))
