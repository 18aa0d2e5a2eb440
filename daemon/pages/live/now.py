"""Now: every machine as it stands, worst first, and the flagged batches that are coming."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from daemon.documents.machines import QueueDocument
from daemon.documents.service import Status
from daemon.pages.charts import sparkline
from daemon.pages.findings import ranks
from daemon.pages.live.responses import PageRoute, page
from daemon.pages.reasons import surge_reason
from daemon.service import views
from daemon.service.flagging import EXPECTED_FOR_S
from daemon.store import Transaction
from daemon.web.requests import TheService
from simulator.model import Model
from simulator.units import DAY, HOUR, MINUTE
from simulator.wording import counted, in_natural_order

router = APIRouter(route_class=PageRoute)

MachineState = Literal["surging", "jammed", "growing", "calm", "learning", "unwatched", "unknown"]
_URGENCY: dict[MachineState, int] = {"surging": 0, "jammed": 0, "growing": 1}
NOTICEABLE_LAG_S = 5 * MINUTE  # a machine whose rows come later than this is marked as behind
_TREND_WINDOWS = 6  # that a tile's line spans, so that a surge shows against what came before
_TREND_POINTS = 48  # a few pixels each
_ROOM_FOR = 10  # tiles; beyond these, machines with no queue are only named
_RECENT_S = HOUR  # the age up to which the latest event counts as fresh
_OLD_S = 4 * DAY  # and from which it is stale, as that outlasts a long weekend


@dataclass(frozen=True)
class Tile:
    """One machine on the page."""

    machine: QueueDocument
    state: MachineState
    trend: str  # the points of its line
    trend_s: float
    recent_peak: float
    reason: str | None  # of its jam, if a batch is to blame
    is_behind: bool  # its figures are older than the latest event, as rows come late


@router.get("/")
def now_page(request: Request, service: TheService) -> Response:
    """Show every machine as it stands, or lead to the start page while there is no log."""
    site = service.site
    with service.reading() as tx:
        if service.start.is_open(tx) and not service.sources:
            return RedirectResponse("./start", 303)
        clock = tx.state.clock
        model = site.knowledge(tx).model
        machines = views.queue_documents(site, tx)
        tiles = sorted((_tile(tx, one, clock, model) for one in machines), key=_worst_first)
        flags = views.flag_documents(site, tx, site.now() - EXPECTED_FOR_S, made=False)
        between = views.between_machines(tx)
        faults = data_faults(service.status(tx))
    shown = max(_ROOM_FOR, sum(bool((one.queue or 0) >= 0.5 or one.surge) for one in machines))
    age_s = max(site.now() - (clock or 0), 0)
    return page(
        request,
        "now.html",
        clock=clock or None,
        age_s=age_s,
        freshness="stale" if faults or age_s > _OLD_S else "fresh" if age_s < _RECENT_S else "quiet",
        faults=faults,
        headline=headline(machines),
        tiles=tiles[:shown],
        between=between,
        empty_machines=_names(one for one in tiles[shown:] if one.machine.queue is not None),
        unknown_machines=_names(one for one in tiles[shown:] if one.machine.queue is None),
        flags=flags,
        model=model,
        ranks=ranks(model),
        learning=sum(map(_is_learning, machines)),
    )


def machine_state(machine: QueueDocument) -> MachineState:
    """Return the one word by which a machine's tile is marked."""
    if machine.surge:
        return "jammed" if machine.surge.end else "surging"
    if not machine.watched:
        return "unwatched"
    if machine.queue is None:
        return "unknown"
    if machine.threshold is None:
        return "learning"
    return "growing" if (machine.growth or 0) > machine.threshold / 2 else "calm"


def headline(machines: list[QueueDocument]) -> tuple[str, str]:
    """Return a tone, and the few words that someone across the room should take in."""
    jammed = [one.machine for one in machines if one.surge]
    states = set(map(machine_state, machines))
    if jammed:
        return "bad", f"Jams at {counted(len(jammed), 'machine')}" if jammed[1:] else f"Jam at {jammed[0]}"
    if "growing" in states:
        return "warn", "No jam, but a queue is growing"
    watched = sum(one.watched for one in machines)
    learning = sum(map(_is_learning, machines))
    if "calm" not in states:
        return "plain", "Learning what is usual here" if learning else "No watched queue can be seen"
    if 2 * learning >= watched:
        return "plain", f"Still learning at {learning:,} of {watched:,} machines"
    return "good", "No jams so far as is known" if learning else "No jams"


def data_faults(status: Status) -> list[str]:
    """Say why the queues may be out of date."""
    lost = [one for one in status.sources if one.state in ("silent", "down")]
    faults = [f"The source {one.source} is {one.state}." for one in lost]
    return faults + ([f"Rows cannot be stored: {status.store_error}."] if status.store_error else [])


def _is_learning(machine: QueueDocument) -> bool:
    return machine.watched and machine.threshold is None


def _names(tiles: Iterable[Tile]) -> list[str]:
    return sorted((tile.machine.machine for tile in tiles), key=in_natural_order)


def _worst_first(tile: Tile) -> tuple[float, ...]:
    machine = tile.machine
    return (
        _URGENCY.get(tile.state, 2),
        (machine.queue or 0) < 0.5,
        -(machine.queue_work_s or 0),
        -(machine.queue or 0),
        -tile.recent_peak,
    )


def _tile(tx: Transaction, machine: QueueDocument, clock: float, model: Model | None) -> Tile:
    trend_s = _TREND_WINDOWS * (machine.window_s or HOUR)
    as_of = datetime.fromisoformat(machine.as_of).timestamp()
    _, peaks = tx.queues.peaks(machine.machine, as_of - trend_s, as_of, _TREND_POINTS)
    trend = sparkline(peaks, machine.queue or 0, least_top=2 * (machine.threshold or 2))
    jam = machine.surge and tx.surges.by_id(machine.surge.id)
    reason = surge_reason(jam, model) if jam and jam.surge.cause in ("products", "size") else None
    is_behind = clock - as_of >= NOTICEABLE_LAG_S
    return Tile(machine, machine_state(machine), trend, trend_s, float(peaks.max()), reason, is_behind)
