"""A page as an answer: its frame, its headers, and a page in place of an error."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.routing import APIRoute

from daemon.pages.assets import policy
from daemon.pages.rendering import render
from daemon.web.sessions import root_of
from simulator.errors import InputError

_SELF = "'self'"
_HEADERS = {
    "content-security-policy": policy(_SELF, _SELF, _SELF) + "; frame-ancestors 'none'",
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
}


def page(request: Request, template: str, status: int = 200, /, **values: object) -> Response:
    """Return a rendered template as the answer, with the pages' security headers."""
    service = request.app.state.service
    frame = {
        "root": root_of(request.scope["path"]),
        "zone": service.site.timezone,
        "address": service.settings.server.url,
        "guarded": service.settings.server.token is not None,
    }
    return HTMLResponse(render(template, **frame, **values), status, _HEADERS)


class PageRoute(APIRoute):
    """A route whose errors are answered with a page, and not with JSON."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        """Return FastAPI's handler, wrapped to catch those errors."""
        handler = super().get_route_handler()

        async def answer(request: Request) -> Response:
            try:
                return await handler(request)
            except HTTPException as error:
                return page(request, "problem.html", error.status_code, reason=error.detail)
            except InputError as error:
                return page(request, "problem.html", 400, reason=str(error))

        return answer
