"""Status: whether rows come in, mining runs and alerts go out."""

from fastapi import APIRouter, Request, Response

from daemon.pages.live.now import NOTICEABLE_LAG_S, data_faults
from daemon.pages.live.responses import PageRoute, page
from daemon.pages.rejections import rejection_groups
from daemon.service import views
from daemon.store.journal import KEPT
from daemon.web.requests import TheService

router = APIRouter(route_class=PageRoute)

# How many of the latest are shown. The API's journal gives more.
_DELIVERIES = 50
_RUNS = 10
_GROUPS = 30


@router.get("/status")
def status_page(request: Request, service: TheService) -> Response:
    """Show the sources, rejected rows, mining runs and deliveries, with any fault first."""
    site = service.site
    with service.reading() as tx:
        status = service.status(tx)
        runs = views.mining_run_documents(site, tx, _RUNS)
        deliveries = views.delivery_documents(site, tx, _DELIVERIES)
        late = [one for one in views.queue_documents(site, tx) if one.lag_s >= NOTICEABLE_LAG_S]
        kept = tx.journal.rejections(KEPT)
    groups = rejection_groups(kept)
    faults = [
        *data_faults(status),
        *(f"The hook {one.hook} fails: {one.error}" for one in status.hooks if one.error),
        *(
            f"The job {one.job} {'is stuck.' if one.stuck else f'fails: {one.error}'}"
            for one in status.jobs
            if one.stuck or (one.error and not one.job.startswith("source "))
        ),
    ]
    return page(
        request,
        "status.html",
        service=status,
        faults=faults,
        late=sorted(late, key=lambda one: -one.lag_s),
        rejected=max(sum(one.rejected for one in status.sources), len(kept)),
        kept=len(kept),
        groups=groups[:_GROUPS],
        older_groups=groups[_GROUPS:],
        runs=runs,
        deliveries=deliveries,
    )
