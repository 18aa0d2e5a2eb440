"""The whole pipeline on one history: queues, surges, their causes, findings, and the model."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import pandas as pd

from simulator.history import History
from simulator.log import Log
from simulator.methods import METHODS
from simulator.methods.method import MachineResult, Search
from simulator.mining.causes import Explanation
from simulator.mining.findings import Finding
from simulator.model import Model, Survey
from simulator.model.plant import Pace, Timing
from simulator.model.risk import RiskCurve, learn_risk
from simulator.model.survey import survey_machines
from simulator.notes import notes_on
from simulator.options import Options
from simulator.replay import Job, replay
from simulator.routing.learning import learn_routes
from simulator.surges.detector import Surge, SurgeDetector
from simulator.surges.profiles import Profile
from simulator.threads import each
from simulator.thresholds.findings import RECENT_BATCHES
from simulator.units import MINUTE

_CHUNK_VISITS = 200_000  # of the busiest machine, that are replayed at a time
_NO_TIMING = Timing(pace=Pace(gap_s=(), batch_gap_s=()), stations={})


@dataclass(frozen=True)
class Analysis:
    """A history with its surges explained, and the model in three stages, each learnt when it is needed."""

    history: History
    explanations: list[Explanation]  # one a surge, in order of start
    summary: Model  # the machines and the findings: enough to tell of the past, but not to judge a plan
    unwatched: tuple[str, ...] = ()  # machines off the critical path, where no surge was sought

    @property
    def surges(self) -> list[Surge]:
        """The surges of all machines, in order of start."""
        return [explanation.surge for explanation in self.explanations]

    @property
    def notes(self) -> list[str]:
        """What a reader must know to take the result rightly, in plain sentences."""
        return notes_on(self.history, self.explanations, self.summary, self.unwatched)

    @cached_property
    def model(self) -> Model:
        """The summary with the routes, times and risks by which a plan is flagged and simulated."""
        from simulator.plant.learning.timing import learn_timing  # a report of the past need not load it

        history = self.history
        routes = learn_routes(history)
        timing = learn_timing(history, routes, self._tested)
        risk = learn_risk(history, self.summary.machines, timing, self._tested, self.explanations)
        return replace(self.summary, routes=routes, timing=timing, risk=risk)

    @cached_property
    def checked_model(self) -> Model:
        """The model to keep. It adds rules for blanks, time classes, and how well it replays recent days."""
        from simulator.flagging.fill_rules import propose_rules  # a report of the past loads none of these
        from simulator.flagging.time_classes import learn_time_classes
        from simulator.plant.learning.validation import validate_model

        history = self.history
        model = self.model
        batches = _recent_batches(history, model)
        decisive = {condition.attribute for finding in model.found for condition in finding.conditions}
        return replace(
            model,
            rules=tuple(dict.fromkeys([*propose_rules(batches, decisive), *model.rules])),
            time_classes=learn_time_classes(history, batches),
            trust=validate_model(history, model, self._tested),
        )

    @property
    def _tested(self) -> list[Finding]:
        return [one for one in self.summary.found if one.tested]


def analyze(
    log: Log | History,
    options: Options,
    previous: Model | None = None,
    progress: Callable[[str], object] = str,
) -> Analysis:
    """Find a log's surges and findings. Findings keep the ids, and verdicts, that they had in `previous`."""
    history = log if isinstance(log, History) else History(log, options)
    progress("Replaying the queues")
    survey = survey_machines(history, options)
    watched = {
        name: profile for name, profile in survey.machines.items() if options.watches(name, profile.members)
    }
    surges = detect_surges(history, list(watched.values()))
    known = previous.findings_to_follow(history.people_hidden) if previous else ()
    earlier = tuple(one for one in known if one.tested)
    results = METHODS[options.method].mine(Search(history, survey.machines, surges, earlier, progress))
    explanations = [one for result in results for one in result.explanations]
    explanations.sort(key=lambda one: one.surge.start)
    summary = _summary(history, survey, options, results)
    unwatched = tuple(name for name in survey.machines if name not in watched)
    return Analysis(history, explanations, summary.following(previous) if previous else summary, unwatched)


def _summary(history: History, survey: Survey, options: Options, results: list[MachineResult]) -> Model:
    findings = sorted((one for result in results for one in result.findings), key=_most_waiting_first)
    slowdowns = sorted((one for result in results for one in result.slowdowns), key=_most_waiting_first)
    return Model(
        **{field.name: getattr(survey, field.name) for field in fields(survey)},
        method=options.method,
        findings=tuple(findings),
        slowdowns=tuple(slowdowns),
        flag_from=options.flag_from,
        people_hidden=history.people_hidden,
        risk=RiskCurve(),
        timing=_NO_TIMING,
    )


def _most_waiting_first(finding: Finding) -> tuple[float, ...]:
    return -finding.waiting_s, -finding.lost_s, -finding.pcs


def detect_surges(
    history: History, profiles: list[Profile], chunk_s: float | None = None
) -> dict[str, list[Surge]]:
    """Replay the queues through a detector each. Return the surges of each machine."""
    detectors = [SurgeDetector(profile.machine, profile.limit) for profile in profiles]
    surges: dict[str, list[Surge]] = {profile.machine: [] for profile in profiles}
    fed = -np.inf

    def feed(now: float) -> None:
        nonlocal fed

        def update(detector: SurgeDetector) -> None:
            changes = history.machines[detector.machine].queue.changes(fed, now)
            surges[detector.machine] += detector.update(changes, now)

        each(update, detectors, history.rows)
        fed = now

    end = float(np.ceil(history.last / MINUTE) * MINUTE)
    chunks = 1 + max((profile.visits for profile in profiles), default=0) // _CHUNK_VISITS
    replay(history.first, end, [Job(chunk_s or (end - history.first) / chunks + MINUTE, feed)])
    for detector in detectors:
        surges[detector.machine] += [detector.open] if detector.open else []
    return surges


def _recent_batches(history: History, model: Model) -> pd.DataFrame:
    """Return the attributes of the last batches made, indexed by batch, without ids and flipping ones."""
    batches = history.batches
    recent = np.flatnonzero(history.made[batches.first])[-RECENT_BATCHES:]
    names = [
        name for name, one in model.attributes.items() if not one.often_new and name not in batches.flipping
    ]
    return history.products.attributes[names].iloc[batches.first[recent]].set_axis(recent)
