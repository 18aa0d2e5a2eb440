"""Orders: those that are open, worst first; and one order's way through the plant."""

from collections import Counter
from math import ceil

from fastapi import APIRouter, HTTPException, Request, Response

from daemon.pages.live.responses import PageRoute, page
from daemon.service.orders import ForecastOrder, forecast_orders, way_so_far
from daemon.web.requests import SLOW, TheService
from simulator.overview.sentences import PARTS
from simulator.overview.way import Step

router = APIRouter(route_class=PageRoute)

_ROWS = 100  # on one page, as a fab has thousands of open lots
_MOST_OTHERS = 20  # finished orders that a search lists


@router.get("/orders")
def orders_page(request: Request, service: TheService, find: str = "", part: int = 1) -> Response:
    """Show one `part` of the list of open orders, or those that match `find`."""
    find = find.strip()
    with service.reading() as tx:
        forecast = tx.state.forecast
        orders = forecast_orders(tx)
        events = tx.state.events
        found = [one for one in orders if _matches(one, find)] if find else orders
        named = tx.orders.search(find, _MOST_OTHERS + len(found)) if find else []
    listed = {one.document.product for one in orders}
    parts = max(ceil(len(found) / _ROWS), 1)
    part = min(max(part, 1), parts)
    return page(
        request,
        "orders.html",
        events=events,
        forecast=forecast,
        forecast_error=service.jobs["forecast"].error,
        states=Counter(one.document.state for one in orders),
        has_dues=any(one.document.due for one in orders),
        likely_late=sum((one.document.late_probability or 0) >= 0.5 for one in orders),
        products=listed,
        find=find,
        found=len(found),
        rows=found[(part - 1) * _ROWS : part * _ROWS],
        others=[one for one in named if one.name not in listed][:_MOST_OTHERS],
        part=part,
        parts=parts,
    )


@router.get("/order", dependencies=SLOW)
def order_page(request: Request, service: TheService, name: str = "") -> Response:
    """Show an order's visits so far, and its likely finish."""
    with service.reading() as tx:
        seen = tx.orders.seen([name]).get(name)
        forecast = tx.state.forecast
        order = next(
            (ForecastOrder(one, seen) for one in tx.state.forecast_products if one.product == name), None
        )
        if seen is None and order is None:
            raise HTTPException(404, f"there is no order {name[:60]!r} in the log or in the plan")
        steps = way_so_far(service.site, tx, seen) if seen else []
        clock = tx.state.clock
    is_open = bool(order and order.is_open)
    in_work = any(step.end is None for step in steps)
    pending_s = clock - seen.last if seen and is_open and not in_work else 0
    return page(
        request,
        "order.html",
        name=name,
        seen=seen,
        order=order,
        forecast=forecast,
        is_open=is_open,
        steps=steps,
        parts_s=_parts_s(steps) | {"pending": pending_s},
        until=seen.last if seen and not (is_open or in_work) else clock,
    )


def _matches(order: ForecastOrder, find: str) -> bool:
    one = order.document
    return any(find.casefold() in text.casefold() for text in (one.product, one.batch, one.machine or ""))


def _parts_s(steps: list[Step]) -> dict[str, float]:
    each = [step.on_machine_s | step.waiting_s for step in steps]
    return {part: sum(one[part] for one in each) for part in PARTS}
