"""The overview: the constraint, what would help most, and where the time goes."""

from dataclasses import dataclass

from daemon.documents.evidence import shown_findings
from daemon.documents.forecasts import AdviceDocument
from simulator.mining.sentences import sentence
from simulator.model import Model
from simulator.overview.leads import Lead, largest_leads
from simulator.overview.sentences import constraint_sentences, lead_time_sentences
from simulator.surges.profiles import Profile, busiest_first

_MOST_LEADS = 5  # causes of waiting, which is as many as a team can follow up
_MOST_RIVALS = 4  # the constraint and the machines next to it


@dataclass(frozen=True)
class OverviewView:
    """All that the overview shows, on its page and in the report."""

    model: Model
    constraint: list[str]  # sentences
    rivals: list[tuple[str, float]]  # the constraint and those next to it, with what speeding up saves
    lead_time: list[str]  # sentences
    advice: AdviceDocument | None  # None until remedies have been tried
    leads: list[Lead]
    busiest: list[Profile]  # those that have a time account
    by_waiting: list[Profile]  # those that have any


def overview_view(model: Model, advice: AdviceDocument | None) -> OverviewView:
    """Gather the overview from a model."""
    profiles = model.machines.values()
    constraint = model.constraint
    held = (one for one in shown_findings(model) if one.tested and one.active and not model.dismissed(one.id))
    slow = (Lead(one.waiting_s, sentence(one, model.timezone), one.id) for one in held)
    return OverviewView(
        model=model,
        constraint=list(constraint_sentences(constraint, model.machines)) if constraint else [],
        rivals=list(constraint.saves_s[:_MOST_RIVALS]) if constraint else [],
        lead_time=list(lead_time_sentences(model.lead_time)) if model.lead_time else [],
        advice=advice,
        leads=largest_leads(model.machines, slow)[:_MOST_LEADS],
        busiest=[one for one in busiest_first(profiles) if one.time_s],
        by_waiting=sorted((one for one in profiles if one.wait_s), key=lambda one: -one.wait_s),
    )
