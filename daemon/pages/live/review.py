"""Findings with their evidence, and the rules that fill a plan's blanks, each open to a verdict."""

from fastapi import APIRouter, Request, Response

from daemon.documents.findings import rule_document
from daemon.pages.findings import finding_views
from daemon.pages.live.responses import PageRoute, page
from daemon.web.requests import TheService
from daemon.web.verdicts import LONGEST_NOTE

router = APIRouter(route_class=PageRoute)

_MOST_OPEN_RULES = 10  # at a time, as a verdict on one may make others needless


@router.get("/findings")
def findings_page(request: Request, service: TheService) -> Response:
    """Show the findings, the slowdowns and the rules to review."""
    with service.reading() as tx:
        model = service.site.knowledge(tx).model
        evidence = tx.state.evidence
        events = tx.state.events
        notes = tx.state.notes
    if model is None:
        return page(request, "findings.html", model=None, findings=[], events=events)
    rules = model.rules_to_review
    later = set([rule for rule in rules if rule.id not in model.verdicts][_MOST_OPEN_RULES:])
    return page(
        request,
        "findings.html",
        model=model,
        findings=finding_views(model, evidence),
        rules=[rule_document(rule, model) for rule in rules if rule not in later],
        later_rules=len(later),
        notes=notes,
        longest_note=LONGEST_NOTE,
    )
