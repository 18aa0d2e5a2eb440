"""The JSON API. docs/api.md describes it."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, HTTPException, Path, Query, Response

from daemon.documents import Document, flag_document, iso
from daemon.service import views
from daemon.service.core import Service
from daemon.service.intake import Receipt
from daemon.service.learning.comparing import compare_stored
from daemon.settings.sources import Table
from daemon.store import queues, state, surges
from daemon.web import schemas
from daemon.web.requests import SLOW, Body, Posted, TheService, parse_time
from daemon.web.schemas import ROWS, answers
from simulator.errors import InputError
from simulator.reading import read_table
from simulator.units import DAY

router = APIRouter(prefix="/api/v1", responses={"4XX": {"model": schemas.Problem}})

NO_MODEL = "Nothing has been mined yet. The plan is stored, and is judged after the first mining run."
_LISTED = 20
Count = Annotated[int, Query(ge=1, le=1000)]


@router.post("/events", responses=answers(schemas.Receipt), openapi_extra=ROWS)
def post_events(service: TheService, body: Body) -> Document:
    """Store rows of the log. The answer comes once they are on disk and detection has seen them."""
    return _receipt_document(take(service, "events", body))


@router.post("/products", responses=answers(schemas.Receipt), openapi_extra=ROWS)
def post_products(service: TheService, body: Body) -> Document:
    """Store the attributes of products. A later row replaces an earlier one with the same id."""
    return _receipt_document(take(service, "products", body))


@router.post("/plan", responses=answers(schemas.PlanReceipt), openapi_extra=ROWS)
def post_plan(service: TheService, body: Body) -> Document:
    """Store the current plan, judge its batches and announce the flagged ones."""
    receipt = take(service, "plan", body)
    batches = [flag_document(flag) for flag in receipt.flags]
    return _receipt_document(receipt) | {"batches": batches, "notes": [] if batches else [NO_MODEL]}


@router.post("/mine", dependencies=SLOW, responses=answers(schemas.Findings))
def mine(service: TheService) -> Document:
    """Mine now, and answer when done. If it fails, the last model stays."""
    service.miner.mine()
    return get_findings(service)


@router.get("/findings", responses=answers(schemas.Findings))
def get_findings(service: TheService) -> Document:
    with service.reading() as db:
        return views.findings_document(service.site, db) | {"notes": state.get(db, "notes", [])}


@router.get("/compare", dependencies=SLOW, responses=answers(schemas.Changes))
def get_comparison(service: TheService, at: Annotated[str, Query(min_length=1)]) -> Document:
    """Each machine's times before and after `at`, for the same mix of work."""
    time = parse_time(at, service.site.timezone, 0)
    return compare_stored(service.store.path, service.settings, time, service.stopping)


@router.get("/model")
def get_model(service: TheService) -> Response:
    """The model file, for `queuewatch flag`, `forecast` and `resequence`."""
    with service.reading() as db:
        if (model := state.get(db, "model")) is None:
            raise HTTPException(404, "nothing has been mined yet")
    return Response(model, media_type="application/json")


@router.get("/machines", responses=answers(schemas.Machine, "machines"))
def get_machines(service: TheService) -> Document:
    with service.reading() as db:
        return {
            "machines": views.machine_documents(service.site, db),
            "between_machines": views.between_machines(db),
        }


@router.get("/overview", responses=answers(schemas.Overview))
def get_overview(service: TheService) -> Document:
    """The plant's constraint and where its lead time goes, as the last mining run found them."""
    with service.reading() as db:
        return views.plant_document(service.site, db)


@router.get("/queue")
def get_queue(
    service: TheService,
    machine: str,
    since: str | None = None,
    until: str | None = None,
    points: Annotated[int, Query(ge=1, le=10_000)] = 500,
) -> Document:
    """A machine's highest queue in each of about so many periods; by default those of the last day."""
    zone = service.site.timezone
    with service.reading() as db:
        if machine not in queues.current(db):
            raise HTTPException(404, f"there is no machine {machine[:60]!r}")
        clock = state.get(db, "clock")
        last = min(parse_time(until, zone, clock), clock)
        first = max(parse_time(since, zone, last - DAY), 0)
        times, peaks = queues.peaks(db, machine, first, last, points) if first < last else (np.empty(0),) * 2
    return {"machine": machine, "times": [iso(round(time), zone) for time in times], "peaks": peaks.tolist()}


@router.get("/surges", responses=answers(schemas.Surge, "surges"))
def get_surges(
    service: TheService, since: str | None = None, until: str | None = None, machine: str | None = None
) -> Document:
    """The surges that start from `since` and before `until`."""
    span = parse_time(since, service.site.timezone, 0), parse_time(until, service.site.timezone, np.inf)
    with service.reading() as db:
        return {"surges": views.surge_documents(service.site, db, *span, machine)}


@router.get("/surges/{id}", responses=answers(schemas.Surge))
def get_surge(service: TheService, id: Annotated[int, Path(ge=0, lt=2**63)]) -> Document:
    """One surge, with the `batches` that were on its machine."""
    with service.reading() as db:
        if (stored := surges.by_id(db, id)) is None:
            raise HTTPException(404, f"there is no surge {id}")
    document = views.stored_surge_document(stored, service.site.timezone)
    return document | dict(stored.details) | {"other_batches_s": stored.other_batches_s()}


@router.get("/flags", responses=answers(schemas.Flag, "batches"))
def get_flags(service: TheService, since: str | None = None) -> Document:
    """The batches that were flagged since some time; by default in the last thirty days."""
    first = parse_time(since, service.site.timezone, service.site.now() - 30 * DAY)
    with service.reading() as db:
        return {"batches": views.flag_documents(service.site, db, first)}


@router.get("/status", responses=answers(schemas.Status))
def get_status(service: TheService) -> Document:
    with service.reading() as db:
        return service.status(db)


@router.get("/journal")
def get_journal(service: TheService, limit: Count = 50) -> Document:
    """The latest rejected rows, mining runs and deliveries of alerts."""
    with service.reading() as db:
        return {
            "rejections": views.rejection_documents(service.site, db, limit),
            "mining_runs": views.mining_documents(service.site, db, limit),
            "deliveries": views.delivery_documents(service.site, db, limit),
        }


def take(service: Service, kind: Table, body: Posted) -> Receipt:
    """Hand a posted table to the service. One that cannot be used is also noted, for the admin to see."""
    feed = service.feed()
    try:
        options = feed.read_options(kind)
        declared = options.changed(encoding=body.charset) if body.charset else options
        table = read_table(body.content, declared, f"the posted {kind}")
        if kind != "plan" and not len(table) and not table.rejected and not table.data.num_columns:
            return Receipt(0, 0, 0, ())
        return feed.take(kind, table)
    except InputError as error:
        feed.skip(f"the posted {kind}", str(error))
        raise


def _receipt_document(receipt: Receipt) -> Document:
    return {
        "accepted": receipt.accepted,
        "duplicates": receipt.duplicates,
        "rejected": receipt.rejected,
        "rejections": [vars(row) for row in receipt.rejections[:_LISTED]],
    }
