"""The API for what is to come: the forecast, and a better order for the current plan."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response

from daemon.documents import Document
from daemon.service.core import Service
from daemon.settings import parse_duration
from daemon.store import state
from daemon.web import schemas
from daemon.web.requests import SLOW, TheService
from simulator.plant.ordering.resequence import Freedom
from simulator.plant.scenario import Scenario

router = APIRouter(prefix="/api/v1", responses={"4XX": {"model": schemas.Problem}})

Names = Annotated[list[str], Query(default_factory=list)]


@router.post("/forecast", dependencies=SLOW)
def post_forecast(
    service: TheService, add_server: Names, fix: Names, disruptions: bool = False, advice: bool | None = None
) -> Document:
    """Forecast from now, with the current plan or else the usual work. A what-if is not kept."""
    what_if = Scenario(more_servers=tuple(add_server), fixed=tuple(fix), disruptions=disruptions)
    return service.forecaster.forecast(what_if if add_server or fix or disruptions else None, advice)


@router.get("/forecast")
def get_forecast(service: TheService) -> Document:
    """The latest forecast, with the finish of each open or planned product."""
    with service.reading() as db:
        forecast, products = state.get(db, "forecast"), state.get(db, "forecast_products", [])
    if forecast is None:
        raise HTTPException(404, "there is no forecast yet; one follows each mining run and each plan")
    return {**forecast, "products": products}


@router.post("/resequence", dependencies=SLOW)
def post_resequence(
    service: TheService, pin: Names, split: bool = True, max_move: str | None = None
) -> Document:
    """Propose an order for the products that have not begun. The current plan stays as it is."""
    return service.forecaster.resequence(
        Freedom(split, tuple(pin), parse_duration(max_move) if max_move else None)
    )


@router.get("/resequence.csv", response_class=Response)
def get_resequenced_plan(service: TheService) -> Response:
    """The latest proposed order, as a plan file."""
    file = _kept(service, "proposal_file", "no order has been proposed for the current plan")
    return Response(
        file, media_type="text/csv", headers={"content-disposition": 'attachment; filename="plan.csv"'}
    )


def _kept(service: Service, key: str, missing: str) -> Any:
    with service.reading() as db:
        if (found := state.get(db, key)) is None:
            raise HTTPException(404, missing)
    return found
