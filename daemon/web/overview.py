"""The API for the plant as a whole: what would help it most."""

from daemon.documents.forecasts import AdviceDocument
from daemon.service.learning.advising import advise_stored
from daemon.web.requests import SLOW, TheService, api_router

router = api_router()


@router.post("/advice", dependencies=SLOW)
def post_advice(service: TheService) -> AdviceDocument:
    """What would help most with the usual work. It is worked out once for each model."""
    return advise_stored(service.site, service.store, service.stopping)
