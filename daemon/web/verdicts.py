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

LONGEST_NOTE = 1000  # characters, as notes are kept in the model and shown in full
_VERDICTS = {"accepted": Verdict(True), "dismissed": Verdict(False), "open": None}
_ADVICE = 'send {"verdict": "accepted" or "dismissed", "note": "why"}'


class Given(BaseModel):
    """A verdict or a note as it is sent. What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    verdict: Literal["accepted", "dismissed", "open"] | None = Field(None, description="open takes it back.")
    note: str | None = Field(None, max_length=LONGEST_NOTE)


_GIVEN = {"required": True, "content": {"application/json": {"schema": Given.model_json_schema()}}}


@router.get("/rules")
def get_rules(service: TheService) -> RuleList:
    """The rules that fill a plan's blanks once accepted: those with a verdict, and those that need one."""
    with service.reading() as tx:
        model = service.site.knowledge(tx).model
    return RuleList(rules=[rule_document(rule, model) for rule in model.rules_to_review] if model else [])


@router.put("/verdicts/{id}", openapi_extra={"requestBody": _GIVEN})
def put_verdict(service: TheService, id: str, body: Body) -> VerdictDocument:
    """Accept or dismiss a finding or a rule, or change its note. Unmade batches are judged again."""
    try:
        given = Given.model_validate_json(body.content)
    except ValidationError as error:
        fault = error.errors()[0]
        place = str(next(iter(fault["loc"]), "the body"))[:60]
        raise InputError(f"{place}: {fault['msg']}; {_ADVICE}") from None
    if given.verdict is None and given.note is None:
        raise InputError(f"the body has neither a verdict nor a note; {_ADVICE}")
    return _give(service, id, given)


@router.delete("/verdicts/{id}")
def delete_verdict(service: TheService, id: str) -> VerdictDocument:
    """Take a verdict back. Its note stays."""
    return _give(service, id, Given(verdict="open", note=None))


def _give(service: Service, id: str, given: Given) -> VerdictDocument:
    with service.store.writing() as tx:
        if (model := service.site.knowledge(tx).model) is None:
            raise HTTPException(404, "nothing has been mined yet")
        verdict = model.verdicts.get(id) if given.verdict is None else _VERDICTS[given.verdict]
        try:
            model = model.with_verdict(id, verdict)
        except InputError:
            raise HTTPException(404, f"no finding or rule has the id {id[:60]!r}") from None
        model = model if given.note is None else model.with_note(id, given.note)
        store_verdicts(service.site, tx, model)
    return verdict_document(id, model)
