"""The API for what is to come: the forecast, and a better order for the current plan."""

from typing import Annotated

from fastapi import HTTPException, Query, Response

from daemon.documents.forecasts import LiveForecast, ProposalDocument
from daemon.settings import parse_duration
from daemon.web.downloads import attachment
from daemon.web.requests import SLOW, TheService, api_router
from simulator.plant.ordering.resequence import Constraints
from simulator.plant.scenario import Scenario

router = api_router()

Names = Annotated[list[str], Query(default_factory=list)]


@router.post("/forecast", dependencies=SLOW)
def post_forecast(
    service: TheService, add_server: Names, fix: Names, disruptions: bool = False, advice: bool | None = None
) -> LiveForecast:
    """Forecast from now, with the current plan or else the usual work. A what-if is not kept."""
    what_if = Scenario(more_servers=tuple(add_server), fixed=tuple(fix), disruptions=disruptions)
    return service.forecaster.forecast(what_if if add_server or fix or disruptions else None, advice)


@router.get("/forecast")
def get_forecast(service: TheService) -> LiveForecast:
    """The latest forecast, with the finish of each open or planned product."""
    with service.reading() as tx:
        forecast = tx.state.forecast
        products = tx.state.forecast_products
    if forecast is None:
        raise HTTPException(404, "there is no forecast yet; one follows each mining run and each plan")
    return forecast.model_copy(update={"products": products})


@router.post("/resequence", dependencies=SLOW)
def post_resequence(
    service: TheService, pin: Names, split: bool = True, max_move: str | None = None
) -> ProposalDocument:
    """Propose an order for the products that have not begun. The current plan stays as it is."""
    return service.forecaster.resequence(
        Constraints(split, tuple(pin), parse_duration(max_move) if max_move else None)
    )


@router.get("/resequence.csv", response_class=Response)
def get_resequenced_plan(service: TheService) -> Response:
    """The latest proposed order, as a plan file."""
    with service.reading() as tx:
        if not (file := tx.state.proposal_file):
            raise HTTPException(404, "no order has been proposed for the current plan")
    return attachment(file, "plan.csv", "text/csv")
