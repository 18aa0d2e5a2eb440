"""Findings with their evidence, and the rules that fill a plan's blanks, each open to a verdict."""

from fastapi import APIRouter, Request, Response

from daemon.documents import rule_document
from daemon.pages.findings import finding_views
from daemon.pages.live.responses import PageRoute, page
from daemon.store import state
from daemon.web.requests import TheService
from daemon.web.verdicts import LONGEST_NOTE

router = APIRouter(route_class=PageRoute)

_MOST_OPEN_RULES = 10


@router.get("/findings")
def findings_page(request: Request, service: TheService) -> Response:
    with service.reading() as db:
        model, evidence = service.site.knowledge(db).model, state.get(db, "evidence", {})
        events, notes = state.get(db, "events", 0), state.get(db, "notes", [])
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
