"""The JSON API. docs/api.md describes it."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from fastapi import HTTPException, Path, Query, Response

from daemon.documents.analysis import ComparisonDocument
from daemon.documents.findings import FindingList, found_document
from daemon.documents.flags import FlagList
from daemon.documents.machines import MachineList, Overview, QueueHistory
from daemon.documents.service import JournalDocument, PlanReceipt, ReceiptDocument, Status
from daemon.documents.surges import SurgeInDetail, SurgeList
from daemon.service import views
from daemon.service.core import Service
from daemon.service.intake import Intake, Receipt
from daemon.service.learning.comparing import compare_stored
from daemon.service.plan import current_plan
from daemon.settings.sources import TableKind
from daemon.web.requests import ROWS, SLOW, Body, Posted, TheService, api_router, parse_time
from simulator.errors import InputError
from simulator.plans import absent_column_notes
from simulator.reading import read_table
from simulator.reading.options import DateOrder
from simulator.units import DAY

router = api_router()

NO_MODEL = "Nothing has been mined yet. The plan is stored, and is judged after the first mining run."
_LISTED = 20  # rejected rows in a receipt; the journal has more
Count = Annotated[int, Query(ge=1, le=1000)]


@router.post("/events", openapi_extra=ROWS)
def post_events(service: TheService, body: Body) -> ReceiptDocument:
    """Store rows of the log. The answer comes once they are on disk and detection has seen them."""
    return _receipt_document(take(service.feed(), "events", body))


@router.post("/products", openapi_extra=ROWS)
def post_products(service: TheService, body: Body) -> ReceiptDocument:
    """Store the attributes of products. A later row replaces an earlier one with the same id."""
    return _receipt_document(take(service.feed(), "products", body))


@router.post("/plan", openapi_extra=ROWS)
def post_plan(
    service: TheService,
    body: Body,
    name: Annotated[str, Query(max_length=200, description="What the pages call it.")] = "",
    date_order: DateOrder | None = None,
    incomplete: Annotated[bool, Query(description="May it lack a column that findings turn on?")] = True,
) -> PlanReceipt:
    """Store the current plan, judge its batches and announce the flagged ones."""
    feed = replace(service.feed(), date_order=date_order, incomplete=incomplete)
    return _plan_receipt(service, take(feed, "plan", body, name))


@router.post("/plan/back")
def restore_plan(service: TheService) -> PlanReceipt:
    """Make the plan current again that the current one replaced."""
    return _plan_receipt(service, service.feed().take_last_plan())


@router.post("/mine", dependencies=SLOW)
def mine(service: TheService) -> FindingList:
    """Mine now, and answer when done. If it fails, the last model stays."""
    service.miner.mine()
    return get_findings(service)


@router.get("/findings")
def get_findings(service: TheService) -> FindingList:
    """The findings and slowdowns of the last mining run, with its notes."""
    with service.reading() as tx:
        return FindingList.of(found_document(service.site.knowledge(tx).model), notes=tx.state.notes)


@router.get("/compare", dependencies=SLOW)
def get_comparison(service: TheService, at: Annotated[str, Query(min_length=1)]) -> ComparisonDocument:
    """Each machine's times before and after `at`, for the same mix of work."""
    time = parse_time(at, service.site.timezone, 0)
    return compare_stored(service.store.path, service.settings, time, service.stopping)


@router.get("/model")
def get_model(service: TheService) -> Response:
    """The model file, for `queuewatch flag`, `forecast` and `resequence`."""
    with service.reading() as tx:
        if not (model := tx.state.model):
            raise HTTPException(404, "nothing has been mined yet")
    return Response(model, media_type="application/json")


@router.get("/machines")
def get_machines(service: TheService) -> MachineList:
    """Each machine's queue as it stands, with its totals and its accounts."""
    with service.reading() as tx:
        machines = views.machine_documents(service.site, tx)
        return MachineList(machines=machines, between_machines=views.between_machines(tx))


@router.get("/overview")
def get_overview(service: TheService) -> Overview:
    """The plant's constraint and where its lead time goes, as the last mining run found them."""
    with service.reading() as tx:
        return views.overview(service.site, tx)


@router.get("/queue")
def get_queue(
    service: TheService,
    machine: str,
    since: str | None = None,
    until: str | None = None,
    points: Annotated[int, Query(ge=1, le=10_000)] = 500,
) -> QueueHistory:
    """A machine's highest queue in each of about so many periods; by default those of the last day."""
    zone = service.site.timezone
    with service.reading() as tx:
        if machine not in tx.queues.current():
            raise HTTPException(404, f"there is no machine {machine[:60]!r}")
        clock = tx.state.clock
        last = min(parse_time(until, zone, clock), clock)
        first = max(parse_time(since, zone, last - DAY), 0)
        times, peaks = tx.queues.peaks(machine, first, last, points) if first < last else (np.empty(0),) * 2
    return QueueHistory.of(zone=zone, machine=machine, times=times.tolist(), peaks=peaks.tolist())


@router.get("/surges")
def get_surges(
    service: TheService, since: str | None = None, until: str | None = None, machine: str | None = None
) -> SurgeList:
    """The surges that start from `since` and before `until`."""
    zone = service.site.timezone
    span = parse_time(since, zone, 0), parse_time(until, zone, np.inf)
    with service.reading() as tx:
        return SurgeList(
            surges=[views.surge_document(one, zone) for one in tx.surges.started(*span, machine)]
        )


@router.get("/surges/{id}")
def get_surge(service: TheService, id: Annotated[int, Path(ge=0, lt=2**63)]) -> SurgeInDetail:
    """One surge, with the `batches` that were on its machine."""
    with service.reading() as tx:
        if (stored := tx.surges.by_id(id)) is None:
            raise HTTPException(404, f"there is no surge {id}")
    document = views.surge_document(stored, service.site.timezone)
    return SurgeInDetail.of(document, batches=stored.batches, other_batches_s=stored.other_batches_s())


@router.get("/flags")
def get_flags(service: TheService, since: str | None = None) -> FlagList:
    """The batches that were flagged since some time; by default in the last thirty days."""
    first = parse_time(since, service.site.timezone, service.site.now() - 30 * DAY)
    with service.reading() as tx:
        return FlagList(batches=views.flag_documents(service.site, tx, first))


@router.get("/status")
def get_status(service: TheService) -> Status:
    """The state of the store, the sources, the hooks and the jobs."""
    with service.reading() as tx:
        return service.status(tx)


@router.get("/journal")
def get_journal(service: TheService, limit: Count = 50) -> JournalDocument:
    """The latest rejected rows, mining runs and deliveries of alerts."""
    with service.reading() as tx:
        return views.journal_document(service.site, tx, limit)


def take(feed: Intake, kind: TableKind, body: Posted, name: str = "") -> Receipt:
    """Hand a posted table to the service. One that cannot be used is also noted, for the admin to see."""
    name = name or f"the posted {kind}"
    try:
        options = feed.read_options(kind)
        declared = options.changed(encoding=body.charset) if body.charset else options
        table = read_table(body.content, declared, name, feed.limits.budget())
        if kind != "plan" and not len(table) and not table.rejected and not table.data.num_columns:
            return Receipt()
        return feed.take(kind, table)
    except InputError as error:
        feed.skip(name, str(error))
        raise


def _plan_receipt(service: Service, receipt: Receipt) -> PlanReceipt:
    with service.reading() as tx:
        current = current_plan(service.site, tx)
    notes = [] if receipt.flags else [NO_MODEL]
    if current:
        notes += absent_column_notes(current.plan, current.model)
    return PlanReceipt.of(_receipt_document(receipt), batches=receipt.flags, notes=notes)


def _receipt_document(receipt: Receipt) -> ReceiptDocument:
    return ReceiptDocument.of(receipt, rejections=receipt.rejections[:_LISTED])
