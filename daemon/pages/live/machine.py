"""A machine over a span of time that the reader chooses, and one surge with what was on the machine."""

from dataclasses import dataclass
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Request, Response

from daemon.documents.base import iso
from daemon.documents.machines import account_document
from daemon.pages.findings import ranks
from daemon.pages.live.now import state_of
from daemon.pages.live.responses import PageRoute, page
from daemon.pages.machines import MachineView, largest, losses, machine_view
from daemon.service import views
from daemon.store import Transaction
from daemon.store.surges import StoredSurge
from daemon.web.requests import TheService, parse_time
from simulator.errors import InputError
from simulator.units import DAY, HOUR, MINUTE, WEEK

router = APIRouter(route_class=PageRoute)

SPANS_S = {"day": DAY, "week": WEEK, "month": 31 * DAY, "year": 366 * DAY, "all": float("inf")}
_SHORTEST_S = 10 * MINUTE
_POINTS, _MOST_MARKED, _MOST_LISTED = 1200, 300, 50


@dataclass(frozen=True)
class Span:
    """A part of a machine's history, which runs from `first` to `last`."""

    since: float
    until: float
    first: float
    last: float

    def moved(self, since: float, until: float) -> "Span":
        """Return a span of that length, pushed or cut to lie within the history.

        >>> Span(0, 0, first=1000, last=9000).moved(8000, 10_000)
        Span(since=7000, until=9000, first=1000, last=9000)
        """
        length_s = max(min(until - since, self.last - self.first), _SHORTEST_S)
        until = min(max(until, self.first + length_s), self.last)
        return Span(until - length_s, until, self.first, self.last)

    def steps(self) -> dict[str, "Span"]:
        """Return the ways to move and zoom without a mouse."""
        since, until, length_s = self.since, self.until, self.until - self.since
        return {
            "Earlier": self.moved(since - length_s / 2, until - length_s / 2),
            "Later": self.moved(since + length_s / 2, until + length_s / 2),
            "Zoom in": self.moved(since + length_s / 4, until - length_s / 4),
            "Zoom out": self.moved(since - length_s / 2, until + length_s / 2),
        }

    def query(self, machine: str, zone: str) -> str:
        since, until = (iso(round(time), zone) for time in (self.since, self.until))
        return urlencode({"name": machine, "since": since, "until": until})


@router.get("/machine")
def machine_page(
    request: Request, service: TheService, name: str = "", last: str = "", since: str = "", until: str = ""
) -> Response:
    site, zone = service.site, service.site.timezone
    with service.reading() as tx:
        machine = next((one for one in views.queue_documents(site, tx) if one.machine == name), None)
        if machine is None:
            raise HTTPException(404, f"there is no machine {name[:60]!r}")
        last = last or ("" if since or until else "week" if (machine.window_s or 0) < DAY / 2 else "all")
        span = _asked_span(_history(tx, name), last, since, until, zone)
        found = tx.surges.started(span.since, span.until + 1, name)
        view, totals = _view(tx, name, span, found, zone), tx.queues.totals(name, span.since, span.until)
        survey = site.knowledge(tx).survey
    listed = sorted(largest(found, _MOST_LISTED), key=lambda one: -one.surge.start)
    values = {"view": view, "span": span, "totals": totals, "listed": listed, "last": last, "spans": SPANS_S}
    values |= {"survey": survey, "account": account_document(survey.machines.get(name))}
    return page(request, "machine.html", machine=machine, state=state_of(machine), **values)


@router.get("/surges/{id}")
def surge_page(request: Request, service: TheService, id: str) -> Response:
    zone = service.site.timezone
    with service.reading() as tx:
        stored = tx.surges.by_id(int(id)) if id.isdecimal() and len(id) < 19 else None
        if stored is None:
            raise HTTPException(404, "there is no such surge; it may be older than the history that is kept")
        surge, window_s = stored.surge, stored.limit.window_s
        history = _history(tx, surge.machine)
        until = min((stored.drained or history.last) + window_s, surge.start + 12 * window_s, history.last)
        span = history.moved(surge.start - 2 * window_s, until)
        view, model = _view(tx, surge.machine, span, [stored], zone), service.site.knowledge(tx).model
    values = {"view": view, "span": span, "losses": losses([stored]), "ranks": ranks(model)}
    return page(request, "surge.html", stored=stored, **values)


def _history(tx: Transaction, machine: str) -> Span:
    clock = tx.state.clock
    first = tx.queues.first_time(machine)
    first = first if first <= clock else clock - HOUR
    return Span(first, clock, first, clock)


def _asked_span(history: Span, last: str, since: str, until: str, zone: str) -> Span:
    if last and last not in SPANS_S:
        raise InputError(f"last={last[:60]!r} is not one of {', '.join(SPANS_S)}")
    end = parse_time(until, zone, history.last)
    return history.moved(parse_time(since, zone, end - SPANS_S[last or "day"]), end)


def _view(tx: Transaction, machine: str, span: Span, found: list[StoredSurge], zone: str) -> MachineView:
    thinned = tx.queues.peaks(machine, span.since, span.until, _POINTS)
    return machine_view(machine, thinned, span.until, found, zone, _MOST_MARKED)
