"""The whole pipeline on one history: queues, surges, their causes, findings, and the model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from simulator.flagging.domains import learn_domains
from simulator.flagging.fill_rules import propose_rules
from simulator.flagging.risk import learn_risk
from simulator.flagging.time_classes import learn_time_classes
from simulator.flow.calendar import MINUTE
from simulator.flow.history import History, Machine
from simulator.log import Log
from simulator.mining.causes import Explanation, explain_surges
from simulator.mining.classic import Baseline, classic_findings
from simulator.mining.contrast import contrast_visits
from simulator.mining.evidence import as_finding, keep_ids
from simulator.mining.findings import Finding, Slowdown
from simulator.mining.slowdowns import find_slowdowns
from simulator.model import Model
from simulator.notes import notes_on
from simulator.options import Options
from simulator.plant.learning.timing import learn_timing
from simulator.plant.learning.trust import measure_trust
from simulator.replay import Job, replay
from simulator.routing.routes import learn_routes
from simulator.surges.detector import Surge, SurgeDetector
from simulator.surges.profiles import Profile, learn_profile
from simulator.threads import each

CHUNK_VISITS = 50_000
RECENT_BATCHES = 5_000


@dataclass(frozen=True)
class Analysis:
    history: History
    explanations: list[Explanation]  # one a surge, in order of start
    model: Model
    unwatched: tuple[str, ...] = ()  # machines off the critical path, where no surge was sought

    @property
    def surges(self) -> list[Surge]:
        return [explanation.surge for explanation in self.explanations]

    @cached_property
    def checked_model(self) -> Model:
        """The model to keep. It adds what takes a second to learn and only a plan needs."""
        history, model = self.history, self.model
        batches = _recent_batches(history, model)
        decisive = {condition.attribute for finding in model.findings for condition in finding.conditions}
        return replace(
            model,
            rules=tuple(dict.fromkeys([*propose_rules(batches, decisive), *model.rules])),
            time_classes=learn_time_classes(history, batches),
            trust=measure_trust(history, model.plant),
        )

    @property
    def notes(self) -> list[str]:
        """What a reader must know to take the result rightly, in plain sentences."""
        return notes_on(self.history, self.explanations, self.model, self.unwatched)


@dataclass(frozen=True)
class _Mined:
    explanations: list[Explanation]
    findings: list[Finding]
    harmless: list[Slowdown]


def analyze(
    log: Log | History,
    options: Options,
    previous: Model | None = None,
    progress: Callable[[str], object] = str,
) -> Analysis:
    """Learn a model from the log. Findings keep the ids, and verdicts, that they had in `previous`."""
    history = log if isinstance(log, History) else History(log, options.shifts)
    progress("Replaying the queues")
    profiled = each(partial(learn_profile, options=options), history.machines.values(), history.rows)
    profiles = dict(zip(history.machines, profiled, strict=True))
    surges = detect_surges(history, [one for name, one in profiles.items() if options.watches(name)])
    earlier = tuple(one for one in previous.known_findings if one.p_value is not None) if previous else ()
    baseline = Baseline.of(history) if options.method == "classic" else None

    def mine(name: str) -> _Mined:
        progress(f"Mining {name}")
        if baseline:
            return _mine_classic(history, profiles[name], surges[name], baseline)
        return _mine(history.machines[name], profiles[name], surges[name], len(surges), earlier)

    parts = each(mine, surges, history.rows)
    mined = _Mined(
        sorted((one for part in parts for one in part.explanations), key=lambda one: one.surge.start),
        sorted((one for part in parts for one in part.findings), key=lambda one: (-one.lost_s, -one.pcs)),
        [one for part in parts for one in part.harmless],
    )
    model = _model(history, options, profiles, mined)
    unwatched = tuple(name for name in profiles if not options.watches(name))
    return Analysis(history, mined.explanations, model.following(previous) if previous else model, unwatched)


def _model(history: History, options: Options, profiles: dict[str, Profile], mined: _Mined) -> Model:
    measured = mined.findings if options.method == "default" else []
    routes = learn_routes(history)
    return Model(
        method=options.method,
        first=history.first,
        last=history.last,
        shifts=options.shifts or history.learn_shifts(options.timezone),
        attributes=learn_domains(history),
        batch_size=history.batch_size,
        machines=profiles,
        routes=routes,
        findings=tuple(mined.findings),
        harmless=tuple(mined.harmless),
        risk=learn_risk(history, profiles, measured, mined.explanations),
        timing=learn_timing(history, routes, (*measured, *mined.harmless)),
    )


def detect_surges(
    history: History, profiles: list[Profile], chunk_s: float | None = None
) -> dict[str, list[Surge]]:
    """Replay the queues through a detector each. Return the surges of each machine that had any."""
    detectors = [SurgeDetector(profile.machine, profile.limit) for profile in profiles]
    surges: dict[str, list[Surge]] = {profile.machine: [] for profile in profiles}
    fed = -np.inf

    def feed(now: float) -> None:
        nonlocal fed
        for detector in detectors:
            changes = history.machines[detector.machine].queue.changes(fed, now)
            surges[detector.machine] += detector.update(changes, now)
        fed = now

    end = float(np.ceil(history.last / MINUTE) * MINUTE)
    chunks = 1 + max((profile.visits for profile in profiles), default=0) // CHUNK_VISITS
    replay(history.first, end, [Job(chunk_s or (end - history.first) / chunks + MINUTE, feed)])
    for detector in detectors:
        surges[detector.machine] += [detector.open] if detector.open else []
    return {name: own for name, own in surges.items() if own}


def _recent_batches(history: History, model: Model) -> pd.DataFrame:
    """Return the attributes of the last batches made, indexed by batch, without ids and flipping ones."""
    batches = history.batches
    recent = np.flatnonzero(history.made[batches.first])[-RECENT_BATCHES:]
    names = [
        name for name, one in model.attributes.items() if not one.often_new and name not in batches.flipping
    ]
    return history.products.attributes[names].iloc[batches.first[recent]].set_axis(recent)


def _mine(
    machine: Machine, profile: Profile, surges: list[Surge], searched: int, earlier: tuple[Finding, ...]
) -> _Mined:
    slowdowns = find_slowdowns(machine, searched)
    explanations = explain_surges(surges, machine, profile, slowdowns)
    judged = [(slowdown, as_finding(slowdown, machine, explanations)) for slowdown in slowdowns]
    findings = keep_ids([finding for _, finding in judged if finding], earlier, machine.runs)
    return _Mined(explanations, findings, [slowdown for slowdown, finding in judged if not finding])


def _mine_classic(history: History, profile: Profile, surges: list[Surge], baseline: Baseline) -> _Mined:
    machine = history.machines[profile.machine]
    explanations = explain_surges(surges, machine, profile, ())
    contrast = machine.visits.product[contrast_visits(machine, explanations, "classic")]
    return _Mined(
        explanations, classic_findings(machine.name, history.products.attributes.iloc[contrast], baseline), []
    )
