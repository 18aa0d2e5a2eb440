"""Overview: the plant as the last mining run found it."""

from fastapi import APIRouter, Request, Response

from daemon.pages.live.responses import PageRoute, page
from daemon.pages.overview import overview_view
from daemon.service.learning.advising import kept_advice
from daemon.web.requests import TheService

router = APIRouter(route_class=PageRoute)


@router.get("/overview")
def overview_page(request: Request, service: TheService) -> Response:
    """Show the constraint, the remedies and where the time goes."""
    with service.reading() as tx:
        model = service.site.knowledge(tx).model
        events = tx.state.events
        view = overview_view(model, kept_advice(tx, model)) if model else None
    return page(request, "overview.html", view=view, events=events)
