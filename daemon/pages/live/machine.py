"""A machine over a span of time that the reader chooses, or before and after a date; and one surge."""

from dataclasses import replace

import numpy as np
from fastapi import APIRouter, HTTPException, Request, Response

from daemon.documents.machines import QueueDocument, account_document
from daemon.pages.charts import wall_clock
from daemon.pages.findings import ranks
from daemon.pages.live.now import machine_state
from daemon.pages.live.responses import PageRoute, page
from daemon.pages.live.span import LENGTHS_S, ShownSpan, asked_span, whole_history
from daemon.pages.machines import MachineView, largest, losses, machine_view
from daemon.pages.reasons import surge_reason
from daemon.service import views
from daemon.service.learning.comparing import compare_stored
from daemon.service.site import Site
from daemon.store import Transaction
from daemon.store.surges import StoredSurge
from daemon.web.requests import SLOW, TheService, parse_time
from simulator.errors import InputError
from simulator.units import DAY

router = APIRouter(route_class=PageRoute)

_POINTS = 1200  # about one for each pixel of the chart
_MOST_MARKED = 300  # surges in the chart; more would cover each other
_MOST_LISTED = 50  # surges in the table, the largest
_MEAN_QUEUE_UP_TO_S = 14 * DAY  # it takes every step of the queue, and a long span has too many


@router.get("/machine")
def machine_page(
    request: Request, service: TheService, name: str = "", last: str = "", since: str = "", until: str = ""
) -> Response:
    """Show a machine over the `last` day, week or so, or from `since` to `until`."""
    site = service.site
    with service.reading() as tx:
        machine = _named(site, tx, name)
        last = last or ("" if since or until else "week" if (machine.window_s or 0) < DAY / 2 else "all")
        span, outside = asked_span(whole_history(tx, name), last, since, until, site.timezone)
        values = _over(site, tx, machine, span)
    return page(request, "machine.html", last=last, outside=outside, compared=None, **values)


@router.get("/compare", dependencies=SLOW)
def comparison_page(request: Request, service: TheService, name: str = "", at: str = "") -> Response:
    """The machine's page over its whole history, with what changed from a date on."""
    site = service.site
    settings = service.settings
    with service.reading() as tx:
        machine = _named(site, tx, name)
        span = whole_history(tx, name)
        time = parse_time(at, site.timezone, span.last)
        values = _over(site, tx, machine, span, mark=time)
    try:
        every = compare_stored(service.store.path, settings, time, service.stopping).comparisons
        fault = None
    except InputError as error:
        every = []
        fault = str(error)
    compared = {"at": time, "fault": fault, "own": [one for one in every if one.machine == name]}
    compared["elsewhere"] = [one for one in every if one.changed and one.machine != name]
    return page(request, "machine.html", last="all", outside=False, compared=compared, **values)


@router.get("/surges/{id}")
def surge_page(request: Request, service: TheService, id: str) -> Response:
    """Show one surge, with its cause and the batches that were on the machine."""
    zone = service.site.timezone
    with service.reading() as tx:
        stored = tx.surges.by_id(int(id)) if id.isdecimal() and len(id) < 19 else None
        if stored is None:
            raise HTTPException(404, "there is no such surge; it may be older than the history that is kept")
        surge = stored.surge
        window_s = stored.limit.window_s
        history = whole_history(tx, surge.machine)
        until = min((stored.drained or history.last) + window_s, surge.start + 12 * window_s, history.last)
        span = history.moved(surge.start - 2 * window_s, until)
        view = _view(tx, surge.machine, span, [stored], zone)
        model = service.site.knowledge(tx).model
    values = {"view": view, "span": span, "losses": losses([stored]), "ranks": ranks(model)}
    return page(request, "surge.html", stored=stored, reason=surge_reason(stored, model), **values)


def _named(site: Site, tx: Transaction, name: str) -> QueueDocument:
    machine = next((one for one in views.queue_documents(site, tx) if one.machine == name), None)
    if machine is None:
        raise HTTPException(404, f"there is no machine {name[:60]!r}")
    return machine


def _over(
    site: Site, tx: Transaction, machine: QueueDocument, span: ShownSpan, mark: float | None = None
) -> dict[str, object]:
    """Return what the page shows of a machine over a span. The chart gets a line at the time to `mark`."""
    name = machine.machine
    survey = site.knowledge(tx).survey
    found = tx.surges.started(span.since, span.until + 1, name)
    view = _view(tx, name, span, found, site.timezone)
    if mark is not None:
        view = replace(view, chart=view.chart | {"edges": {"change": wall_clock([mark], site.timezone)[0]}})
    return {
        "machine": machine,
        "state": machine_state(machine),
        "view": view,
        "span": span,
        "lengths": LENGTHS_S,
        "totals": tx.queues.totals(name, span.since, span.until),
        "mean_queue": _mean_queue(tx, name, span),
        "listed": sorted(largest(found, _MOST_LISTED), key=lambda one: -one.surge.start),
        "survey": survey,
        "account": account_document(survey.machines.get(name)),
    }


def _mean_queue(tx: Transaction, machine: str, span: ShownSpan) -> float | None:
    length_s = span.until - span.since
    if length_s > _MEAN_QUEUE_UP_TO_S:
        return None
    queue = tx.queues.load(machine, span.since, span.until)
    edges = np.r_[span.since, queue.changes(span.since, span.until).times, span.until]
    return float(queue.at(edges[:-1]) @ np.diff(edges)) / length_s


def _view(tx: Transaction, machine: str, span: ShownSpan, found: list[StoredSurge], zone: str) -> MachineView:
    thinned = tx.queues.peaks(machine, span.since, span.until, _POINTS)
    return machine_view(machine, thinned, span.until, found, zone, _MOST_MARKED)
