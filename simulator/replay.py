"""The clock for history: SimPy wakes each job at its simulated times, at full speed or paced."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass

import simpy
from simpy.rt import RealtimeEnvironment


@dataclass(frozen=True)
class Job:
    """Something to do at regular simulated times."""

    every_s: float
    run: Callable[[float], object]  # takes the simulated time


def replay(begin: float, end: float, jobs: Sequence[Job], speed: float | None = None) -> None:
    """Run each job every period after `begin`, and a last time at `end`.

    Jobs due at the same moment run in the order given. `speed` is simulated seconds a real second.

    >>> replay(0, 25, [Job(10, lambda now: print("feed", now)), Job(20, lambda now: print("mine", now))])
    feed 10
    feed 20
    mine 20
    feed 25
    mine 25
    """
    env = simpy.Environment(begin) if speed is None else RealtimeEnvironment(begin, 1 / speed, strict=False)

    def repeat(job: Job, rank: int) -> Generator[simpy.Event, object, None]:
        due = begin
        while True:
            due = min(due + job.every_s, end)
            yield env.timeout(max(due - env.now, 0))
            for _ in range(rank):  # lets the jobs ahead of it go first
                yield env.timeout(0)
            job.run(due)
            if due >= end:
                return

    for rank, job in enumerate(jobs):
        env.process(repeat(job, rank))
    env.run()
