"""The part of the API by which people review findings and rules."""

from typing import Literal

from fastapi import HTTPException
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from daemon.documents.findings import RuleList, VerdictDocument, rule_document, verdict_document
from daemon.service.core import Service
from daemon.service.learning.verdicts import store_verdicts
from daemon.web.requests import Body, TheService, api_router
from simulator.errors import InputError
from simulator.model import Verdict

router = api_router()

LONGEST_NOTE = 1000


class Given(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    verdict: Literal["accepted", "dismissed"]
    note: str = Field("", max_length=LONGEST_NOTE)


_GIVEN = {"required": True, "content": {"application/json": {"schema": Given.model_json_schema()}}}


@router.get("/rules")
def get_rules(service: TheService) -> RuleList:
    """The rules that fill a plan's blanks once accepted: those with a verdict, and those that need one."""
    with service.reading() as tx:
        model = service.site.knowledge(tx).model
    return RuleList(rules=[rule_document(rule, model) for rule in model.rules_to_review] if model else [])


@router.put("/verdicts/{id}", openapi_extra={"requestBody": _GIVEN})
def put_verdict(service: TheService, id: str, body: Body) -> VerdictDocument:
    """Accept or dismiss a finding or a rule. Batches that are not yet made are judged again."""
    try:
        given = Given.model_validate_json(body.content)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"{str(next(iter(fault['loc']), 'the body'))[:60]}: {fault['msg']}; "
            'send {"verdict": "accepted" or "dismissed", "note": "why"}'
        ) from None
    return _give(service, id, Verdict(given.verdict == "accepted", given.note))


@router.delete("/verdicts/{id}")
def delete_verdict(service: TheService, id: str) -> VerdictDocument:
    """Take a verdict back."""
    return _give(service, id, None)


def _give(service: Service, id: str, verdict: Verdict | None) -> VerdictDocument:
    with service.store.writing() as tx:
        if (model := service.site.knowledge(tx).model) is None:
            raise HTTPException(404, "nothing has been mined yet")
        try:
            model = model.with_verdict(id, verdict)
        except InputError:
            raise HTTPException(404, f"no finding or rule has the id {id[:60]!r}") from None
        store_verdicts(service.site, tx, model)
    return verdict_document(id, model)
