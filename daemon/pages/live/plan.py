"""The current plan: its flags, its forecast and a proposed order, side by side."""

from dataclasses import replace

from fastapi import APIRouter, Request, Response

from daemon.pages.charts import forecast_charts
from daemon.pages.findings import ranks
from daemon.pages.live.responses import PageRoute, page
from daemon.service.plan import begun_of, current_plan
from daemon.service.site import Site
from daemon.store import Transaction
from daemon.web.requests import TheService
from simulator.errors import InputError
from simulator.flagging.flags import Flag, flag_batches
from simulator.flow.batches import group_batches
from simulator.log import Products
from simulator.model import Model
from simulator.plans import absent_columns

router = APIRouter(route_class=PageRoute)

_MOST_CHARTED = 4  # machines, the most endangered first; more would not fit on a screen


@router.get("/plan")
def plan_page(request: Request, service: TheService) -> Response:
    """Show the current plan with its flags, its forecast and any proposed order."""
    with service.reading() as tx:
        about = tx.state.plan
        forecast = tx.state.forecast
        proposal = tx.state.proposal
        forecast = forecast if forecast and forecast.planned else None
        last = tx.state.last_plan
        model = service.site.knowledge(tx).model
        try:
            judged = _judged(service.site, tx)
            fault = None
        except InputError as error:  # a later model may read a column otherwise; the upload form must stay
            judged = None
            fault = str(error)
    return page(
        request,
        "plan.html",
        about=about,
        last=last,
        judged=judged,
        fault=fault,
        model=model,
        ranks=ranks(model),
        forecast=forecast,
        forecast_error=service.jobs["forecast"].error,
        charts=forecast_charts(forecast, service.site.timezone, _MOST_CHARTED) if forecast else [],
        proposal=proposal,
    )


def _judged(site: Site, tx: Transaction) -> dict[str, object] | None:
    if (current := current_plan(site, tx)) is None:
        return None
    plan = current.plan
    model = current.model
    products = plan.products
    begun = begun_of(site, tx, plan)
    batches = list(zip(current.flags, begun[group_batches(products).first], strict=True))
    return {
        "products": len(products),
        "to_come": int((~begun).sum()),
        "batches": len(batches),
        "absent": absent_columns(plan, model),
        "flagged": [(flag, has_begun) for flag, has_begun in batches if flag.flagged],
        "slow": _slow_kinds(products, model, current.flags),
        "dismissed": sum(one.active and model.dismissed(one.id) for one in model.found),
        "doubtful": [flag for flag in current.flags if flag.unseen or flag.blank or flag.assumed],
    }


def _slow_kinds(products: Products, model: Model, flags: list[Flag]) -> dict[str, tuple[str, ...]]:
    """Return the findings that each batch meets, dismissed ones too, as the forecast counts them."""
    if dismissed := {one.id for one in model.found if model.dismissed(one.id)}:
        others = {id: verdict for id, verdict in model.verdicts.items() if id not in dismissed}
        flags = flag_batches(products, replace(model, verdicts=others))
    return {flag.batch: flag.findings for flag in flags}
