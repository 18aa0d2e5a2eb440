"""Plant causes in simulated job shops, and count those that `analyze` names and its false findings.

    python benchmarks/accuracy/shop_findings.py

Each shop makes about 1,000 gears in 24 weeks. Slowdowns count as findings. A finding names a cause if it is
at the right step, tells rework from lost time, and marks out much the same jobs.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from trial import meets, parser, queuewatch, same_jobs, seeds

from tests.support.job_shop import Shop

Job = dict[str, Any]  # the columns of an order, with the machine and the operator
DAYS = 120
MINUTES = {"cut": 25, "hob": 120, "deburr": 40}  # so that the shop can keep up with a cause
USUAL_REWORK = 0.02


@dataclass(frozen=True)
class Cause:
    """The jobs at a step that take `factor` times as long, or are done again with the chance `rework`."""

    step: str
    applies: Callable[[Job], bool]
    factor: float = 1
    rework: float = 0


def tough(job: Job) -> bool:
    return job["steel"] == "42CrMo4"


def tough_and_hardened(job: Job) -> bool:
    return tough(job) and job["treatment"] != "none"


def mild_after_tough(job: Job) -> bool:
    return job["steel"] == "C45" and tough(job["before"])


MANY_TEETH = Cause("deburr", lambda job: job["teeth"] >= 75, 2)
SCENARIOS = {
    "A steel, 2 times as slow": [Cause("hob", tough, 2)],
    "A steel, 1.5 times": [Cause("hob", tough, 1.5)],
    "A steel, 1.3 times": [Cause("hob", tough, 1.3)],
    "A steel, 1.15 times": [Cause("hob", tough, 1.15)],
    "A rare range, 2 times": [Cause("deburr", lambda job: job["teeth"] >= 87, 2)],
    "Two attributes together, 2 times": [Cause("cut", tough_and_hardened, 2)],
    "Two causes that overlap": [MANY_TEETH, Cause("deburr", tough_and_hardened, 1.7)],
    "An operator, 1.5 times": [Cause("deburr", lambda job: job["operator"] == "deburr Dana", 1.5)],
    "One machine of a pool, 1.5 times": [Cause("hob", lambda job: job["machine"] == "hob B", 1.5)],
    "A changeover, 2 times": [Cause("cut", mild_after_tough, 2)],
    "Rework, 25% against 2%": [Cause("deburr", tough, rework=0.25)],
    "No cause, with breakdowns": [],
}


@dataclass
class PlantedCauses:
    """Gives a shop its causes, and keeps each job that it makes."""

    causes: list[Cause]
    jobs: list[Job] = field(default_factory=list)
    latest: dict[str, Job] = field(default_factory=dict)  # on each machine

    def slow(self, step: str, job: Job) -> float:
        job = job | {"before": self.latest.get(job["machine"], job)}
        self.latest[job["machine"]] = job
        self.jobs.append(job)
        return max((one.factor for one in self.causes if one.step == step and one.applies(job)), default=1)

    def again(self, step: str, job: Job) -> float:
        chances = (one.rework if one.applies(job) else USUAL_REWORK for one in self._reworks(step))
        return max(chances, default=0)

    def named_by(self, finding: dict[str, Any], cause: Cause) -> bool:
        if finding["machine"] != cause.step or (finding["loses"] == "rework") != bool(cause.rework):
            return False
        jobs = [job for job in self.jobs if job["operation"] == cause.step]
        found = meets(pd.DataFrame(jobs), finding["conditions"])
        found &= meets(pd.DataFrame([job["before"] for job in jobs]), finding["after"] or [])
        return same_jobs(found, pd.Series(map(cause.applies, jobs)))

    def _reworks(self, step: str) -> list[Cause]:
        return [one for one in self.causes if one.rework and one.step == step]


def tally(causes: list[Cause], seed: int) -> dict[str, int]:
    planted = PlantedCauses(causes)
    breakdowns = (("deburr", 30, 1), ("hob A", 70, 2), ("cut", 115, 1))
    rows, _ = Shop(DAYS, seed, MINUTES, breakdowns, planted.slow, planted.again).run()
    result = queuewatch("analyze", rows)
    findings = result["findings"] + result["slowdowns"]
    return {
        "causes": len(causes),
        "named": sum(any(planted.named_by(one, cause) for one in findings) for cause in causes),
        "false findings": sum(not any(planted.named_by(one, cause) for cause in causes) for one in findings),
    }


if __name__ == "__main__":
    arguments = parser(__doc__, trials=10).parse_args()
    tallies = {
        name: pd.DataFrame(tally(causes, seed) for seed in seeds(arguments)).sum()
        for name, causes in SCENARIOS.items()
    }
    print(pd.DataFrame(tallies).T.to_string())
