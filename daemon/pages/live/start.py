"""The start page: from a file on someone's desktop to the overview. Its forms are its own, not the API's."""

from functools import cache
from typing import Annotated
from zoneinfo import available_timezones

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import TypeAdapter, ValidationError

from daemon.pages.live.responses import PageRoute, page
from daemon.service.start.flow import FileKind
from daemon.service.start.preview import ATTRIBUTE, CONTEXT, OPEN, UNUSED
from daemon.web.requests import Body, TheService
from simulator.errors import InputError

router = APIRouter()
_page = APIRouter(route_class=PageRoute)
_FIELDS = TypeAdapter(dict[str, str])

USES = {
    "product": "The order or piece",
    "machine": "The machine",
    "start": "When work began",
    "end": "When work ended",
    ATTRIBUTE: "Describes the product",
    CONTEXT: "Describes the work",
    OPEN: "Decide for me",
    UNUSED: "Not used",
    "operation": "The operation",
    "pool": "The machine's group",
    "batch": "The batch",
    "state": "Work, set-up or breakdown",
    "due": "When it is due",
    "release": "When it was released",
    "arrival": "When it came to the machine",
    "duration": "How long the work took",
    "planned": "How long it should take",
    "quantity": "Pieces, to count queues in",
    "time": "When it happened",
    "lifecycle": "Whether work began or ended",
    "date": "The day",
    "start_date": "The day when work began",
    "end_date": "The day when work ended",
    "arrival_date": "The day when it came",
    "step": "The number of the step",
    "next_machine": "The next machine",
    "row_id": "The row's own id",
}


@_page.get("/start")
def start_page(request: Request, service: TheService) -> Response:
    """Show how the offered log is understood, or lead to the overview once a log is loaded."""
    with service.reading() as tx:
        if not service.start.is_open(tx):
            return RedirectResponse("./overview", 303)
    return page(request, "start.html", start=service.start, uses=USES, zones=_zones())


router.include_router(_page)


@router.put("/start/files/{kind}")
def put_file(
    service: TheService, kind: FileKind, body: Body, name: Annotated[str, Query()] = ""
) -> dict[str, str]:
    """Take a log or a products file, to be shown before it is loaded."""
    service.start.offer(kind, name, body.content)
    return {}


@router.delete("/start/files/{kind}")
def delete_file(service: TheService, kind: FileKind) -> dict[str, str]:
    """Drop a file that was offered."""
    service.start.offer(kind, "", None)
    return {}


@router.post("/start/choices")
def post_choices(service: TheService, body: Body) -> dict[str, str]:
    """Apply the form's corrections, and load the log if that was asked for."""
    try:
        fields = _FIELDS.validate_json(body.content)
    except ValidationError:
        raise InputError("the body is not the start page's form") from None
    service.start.choose(fields)
    if fields.get("then") == "load":
        service.start.load()
    return {}


@cache
def _zones() -> list[str]:
    return [
        "UTC",
        *sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc")),
    ]
