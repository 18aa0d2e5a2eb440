"""Every page, and the files that they load."""

from fastapi import APIRouter, HTTPException, Response

from daemon.pages.assets import FILES, asset
from daemon.pages.live import machine, now, orders, overview, plan, review, sign_in, start, status
from daemon.web.sessions import ASSETS

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}

router = APIRouter(include_in_schema=False)
router.include_router(start.router)
for part in (now, overview, orders, machine, review, plan, status, sign_in):
    router.include_router(part.router)


@router.get(ASSETS + "{name}")
def get_asset(name: str) -> Response:
    """Serve a style sheet, script or icon."""
    if name not in FILES:
        raise HTTPException(404, "there is no such file")
    kept = {"cache-control": "max-age=31536000, immutable"}
    return Response(asset(name), headers=kept, media_type=_TYPES[name.rpartition(".")[2]])
