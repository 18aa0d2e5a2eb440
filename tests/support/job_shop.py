"""A small job shop in SimPy whose truth is known, for tests. It shares no code with the product.

Gear blanks are cut, hobbed on one of two machines, deburred and checked. Case-hardened ones go out for two
days before the check. Checking works days only, and the rest two shifts.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import simpy

HOUR, DAY = 3600, 86400
MONDAY = pd.Timestamp("2026-02-02")
ROUTE = ("cut", "hob", "deburr", "check")
HOURS = {"cut": (6, 22), "hob": (6, 22), "deburr": (6, 22), "check": (8, 16)}
MACHINES = {"cut": ["cut"], "hob": ["hob A", "hob B"], "deburr": ["deburr"], "check": ["check"]}
MINUTES = {"cut": 30, "hob": 150, "deburr": 50, "check": 22}  # for a typical order


@dataclass
class Shop:
    days: int = 60
    seed: int = 0
    minutes: dict = field(default_factory=dict)  # in place of the usual ones
    breakdowns: tuple = ()  # each a machine, the day on which it fails, and for how many days
    slow: object = None  # takes the step and the job's columns, and gives a factor on its time
    again: object = None  # takes the same, and gives the chance that the step is done again after a check

    def run(self):
        """Return the rows, a job a shift, and each visit's true times in seconds from Monday."""
        self.env, self.rng = simpy.Environment(), np.random.default_rng(self.seed)
        self.rows, self.visits, self.failing = [], [], sorted(self.breakdowns, key=lambda one: one[1])
        self.free = {step: simpy.Store(self.env) for step in ROUTE}
        for step in ROUTE:
            self.free[step].items += MACHINES[step]
        workdays = [day for day in range(self.days * 7 // 5) if day % 7 < 5]
        releases = [day * DAY + HOUR * self.rng.uniform(6, 20) for day in workdays for _ in range(9)]
        for number, release in enumerate(sorted(releases)):
            self.env.process(self._order(f"G{number}", release))
        self.env.run()
        rows = pd.DataFrame(self.rows).sort_values("end", kind="stable", ignore_index=True)
        times = {name: MONDAY + pd.to_timedelta(rows[name].round(), unit="s") for name in ("start", "end")}
        return rows.assign(**times), pd.DataFrame(self.visits)

    def _order(self, name, release):
        rng = self.rng
        order = {
            "order": name,
            "steel": rng.choice(["C45", "16MnCr5", "42CrMo4"]),
            "treatment": rng.choice(["none", "case-hardened"], p=[0.7, 0.3]),
            "teeth": int(rng.integers(12, 90)),
            "quantity": int(np.ceil(rng.lognormal(3, 0.6))),
        }
        yield self.env.timeout(release)
        steps = list(ROUTE)
        while steps:
            step, came = steps.pop(0), self.env.now
            goes_out = step == "check" and not steps and order["treatment"] != "none"
            if step != "cut":
                yield self.env.timeout(DAY * rng.uniform(2, 2.4) if goes_out else 60 * rng.uniform(15, 30))
            job = yield from self._visit(step, order, came)
            if self.again and rng.random() < self.again(step, job):
                steps[:0] = ["check", step]

    def _visit(self, step, order, came):
        env, ready = self.env, self.env.now
        machine = yield self.free[step].get()
        yield env.timeout(_next_open(step, env.now) - env.now)
        job = order | {"operation": step, "machine": machine}
        job["operator"] = f"{step} {self.rng.choice(['Ada', 'Ben', 'Cyril', 'Dana'])}"
        left_s = (
            60 * (MINUTES | self.minutes)[step] * (8 + order["quantity"]) / 32 * self.rng.lognormal(0, 0.2)
        )
        left_s *= self.slow(step, job) if self.slow else 1
        self.visits.append({"step": step, "came": came, "ready": ready, "start": env.now})
        while left_s > 0:
            yield env.timeout(_next_open(step, env.now) - env.now)
            spell_s = min(left_s, env.now // DAY * DAY + HOURS[step][1] * HOUR - env.now)
            self.rows.append(job | {"start": env.now, "end": env.now + spell_s})
            yield env.timeout(spell_s)
            left_s -= spell_s
        env.process(self._release(step, machine))
        return job

    def _release(self, step, machine):
        due = [one for one in self.failing if one[0] == machine and one[1] * DAY <= self.env.now]
        if due:
            self.failing.remove(due[0])
            yield self.env.timeout(due[0][2] * DAY)
        yield self.free[step].put(machine)


def open_s(step, times):
    """Return the working seconds of a step up to each time."""
    opens, closes = (hour * HOUR for hour in HOURS[step])
    day, second = np.divmod(np.asarray(times), DAY)
    today = np.clip(second - opens, 0, closes - opens) * (day % 7 < 5)
    return (day // 7 * 5 + np.minimum(day % 7, 5)) * (closes - opens) + today


def _next_open(step, now):
    opens, closes = (hour * HOUR for hour in HOURS[step])
    day = now // DAY + (now % DAY >= closes - 1e-3)
    day += (7 - day % 7) * (day % 7 >= 5)
    return max(now, day * DAY + opens)
