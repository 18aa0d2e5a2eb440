"""The API for the current plan: its forecast, and a better order."""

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
def post_forecast(service: TheService, add_server: Names, fix: Names, disruptions: bool = False) -> Document:
    """Forecast the current plan from the queues as they stand. A what-if is not kept."""
    what_if = Scenario(more_servers=tuple(add_server), fixed=tuple(fix), disruptions=disruptions)
    return service.forecaster.forecast(what_if if add_server or fix or disruptions else None)


@router.get("/forecast")
def get_forecast(service: TheService) -> Document:
    """The latest forecast of the current plan."""
    return dict(_kept(service, "forecast", "there is no forecast of the current plan yet"))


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
