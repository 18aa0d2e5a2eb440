"""The JSON shapes that the command line, the API and the alerts share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from rulemine import Condition, Rule
from simulator.accounts.totals import TIME_KINDS, WAIT_KINDS
from simulator.analysis import Analysis
from simulator.flagging.flags import Flag
from simulator.mining.findings import Finding, Kind
from simulator.mining.sentences import certainty, rule_sentence, sentence
from simulator.model import Model, Survey
from simulator.overview.constraint import Constraint
from simulator.reading import Reading
from simulator.surges.detector import Surge
from simulator.surges.profiles import Profile
from simulator.wording import moment

if TYPE_CHECKING:
    from simulator.comparison import Comparison

Document = dict[str, Any]

_ACCOUNT: tuple[str, ...] = (
    "hours",
    "utilisation",
    "time_s",
    "stalled_s",
    "waiting_s",
    "overtaken_s",
    "out_of_service_s",
)
_ACCOUNT += ("mean_wait_s", "median_wait_s", "p90_wait_s")


def iso(time: float | None, timezone: str) -> str | None:
    return None if time is None else moment(time, timezone).isoformat()


def number(value: float) -> float:
    """Return a whole number without its point, and any other to three places."""
    return int(value) if value == int(value) else round(value, 3)


def machine_document(profile: Profile) -> Document:
    return {
        "machine": profile.machine,
        "members": list(profile.members),
        "visits": profile.visits,
        "wait_s": number(profile.wait_s),
        "working_wait_s": number(profile.working_wait_s),
        "busy_s": number(profile.busy_s),
        "peak_queue": number(profile.peak_queue),
        "servers": profile.servers,
        "most_at_once": profile.most_at_once,
        "threshold": number(profile.limit.threshold),
        "window_s": profile.limit.window_s,
        **account_document(profile),
    }


def account_document(profile: Profile | None) -> Document:
    """Return where a machine's time and its products' waiting went. What is not known is null."""
    if profile is None or profile.norms is None or profile.waiting_s is None:
        return dict.fromkeys(_ACCOUNT)
    account, waiting = profile.time_s, profile.waiting_s
    return {
        "hours": profile.norms.week.spelt(),
        "utilisation": account and number(account.utilisation),
        "time_s": account and {kind: getattr(account, kind) for kind in TIME_KINDS},
        "stalled_s": account and account.stalled,
        "waiting_s": {kind: number(getattr(waiting, kind)) for kind in WAIT_KINDS},
        "overtaken_s": number(waiting.overtaken),
        "out_of_service_s": number(waiting.out_of_service),
        "mean_wait_s": number(profile.wait_s / profile.visits) if profile.visits else None,
        "median_wait_s": profile.median_wait_s and number(profile.median_wait_s),
        "p90_wait_s": profile.p90_wait_s and number(profile.p90_wait_s),
    }


def overview_document(survey: Survey) -> Document:
    """Return the constraint and the lead time."""
    constraint = survey.constraint or Constraint()
    return {
        "constraint": constraint.machine,
        "constraint_by_month": [vars(month) for month in constraint.months],
        "constraint_may_be": list(constraint.unseen),
        "speed_up_saves_s": dict(constraint.saves_s),
        "lead_time": survey.lead_time and vars(survey.lead_time),
    }


def surge_document(surge: Surge, timezone: str) -> Document:
    return {
        "machine": surge.machine,
        "start": iso(surge.start, timezone),
        "end": iso(surge.end, timezone),
        "growth": number(surge.growth),
        "cause": surge.cause,
    }


def finding_document(finding: Finding, model: Model) -> Document:
    zone = model.timezone
    return {
        "id": finding.id,
        "machine": finding.machine,
        "active": finding.active,
        **_kind_document(finding),
        "loses": finding.loses,
        "sentence": sentence(finding, zone),
        "certainty": certainty(finding),
        "support": finding.support,
        "baseline_support": finding.baseline_support,
        "pcs": finding.pcs,
        "p_value": finding.p_value,
        "slowdown": number(finding.slowdown),
        "extra_setup_s": number(finding.extra_setup_s),
        "lost_s": round(finding.lost_s),
        "waiting_s": round(finding.waiting_s),
        "rework": number(finding.rework),
        "usual_rework": number(finding.usual_rework),
        "batches": finding.batches,
        "surges": finding.surges,
        "example_surges": [iso(start, zone) for start in finding.examples],
        "since": iso(finding.since, zone),
        "until": iso(finding.until, zone),
        "paused": finding.paused and [iso(time, zone) for time in finding.paused],
        "slowdown_now": None if finding.slowdown_now is None else number(finding.slowdown_now),
        "alternatives": [_kind_document(kind) for kind in finding.alternatives],
        **verdict_document(finding.id, model),
    }


def found_document(model: Model) -> Document:
    return {
        "findings": [finding_document(finding, model) for finding in model.findings],
        "slowdowns": [finding_document(slowdown, model) for slowdown in model.slowdowns],
    }


def rule_document(rule: Rule, model: Model) -> Document:
    return {
        "id": rule.id,
        "antecedent": conditions_document(rule.antecedent),
        "consequent": conditions_document(rule.consequent),
        "sentence": rule_sentence(rule),
        "batches": number(rule.count),
        "support": rule.support,
        "confidence": rule.confidence,
        "lift": rule.lift,
        **verdict_document(rule.id, model),
    }


def verdict_document(id: str, model: Model) -> Document:
    verdict = model.verdicts.get(id)
    if verdict is None:
        return {"verdict": None, "note": ""}
    return {"verdict": "accepted" if verdict.accepted else "dismissed", "note": verdict.note}


def flag_document(flag: Flag) -> Document:
    return {
        "batch": flag.batch,
        "products": flag.products,
        "flagged": flag.flagged,
        "status": flag.status,
        "risk": round(flag.risk, 6),
        "machine": flag.machine,
        "extra_s": round(flag.extra_s),
        "reason": flag.reason,
        "size_s": round(flag.size_s),
        "findings": list(flag.findings),
        "unseen": flag.unseen,
        "blank": list(flag.blank),
        "assumed": [vars(one) for one in flag.assumed],
        "time_class": flag.time_class,
    }


def reading_document(reading: Reading) -> Document:
    return {
        "rows": {
            "read": reading.rows_read,
            "rejected": reading.rejected_count,
            "duplicates": reading.duplicates,
        },
        "rejected_rows": [vars(row) for row in reading.rejected],
        "columns": reading.roles | reading.details,
        "attributes": list(reading.log.products.attributes),
        "context": list(reading.log.context),
        "left_out": reading.left_out,
    }


def analysis_document(analysis: Analysis) -> Document:
    model = analysis.model
    return {
        "products": int(analysis.history.made.sum()),
        **overview_document(model),
        "machines": [machine_document(profile) for profile in model.machines.values()],
        "surges": [surge_document(surge, model.timezone) for surge in analysis.surges],
        **found_document(model),
    }


def comparison_document(comparisons: Iterable["Comparison"], at: float, timezone: str) -> Document:
    documents = [
        {
            "machine": one.machine,
            "measure": one.measure,
            "changed": one.changed,
            "before": number(one.before),
            "after": number(one.after),
            "interval": [number(one.low), number(one.high)],
            "p_value": one.p_value,
            "sentence": one.sentence,
        }
        for one in comparisons
    ]
    changes = [one for one in documents if one["changed"]]
    return {"at": iso(at, timezone), "changes": changes, "comparisons": documents}


def conditions_document(conditions: Iterable[Condition]) -> list[Document]:
    return [
        {"attribute": one.attribute, "min": one.min, "max": one.max}
        if one.values is None
        else {"attribute": one.attribute, "values": list(one.values)}
        for one in conditions
    ]


def _kind_document(kind: Kind) -> Document:
    return {
        "conditions": conditions_document((*kind.conditions, *kind.context)),
        "after": conditions_document(kind.after) if kind.after else None,
    }
