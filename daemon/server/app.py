"""The web application: its routes, its guards, and the answer that each kind of failure gets."""

import asyncio
from collections.abc import Mapping
from http import HTTPStatus
from importlib.metadata import version

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from daemon.documents.service import Problem
from daemon.metrics import make_registry
from daemon.pages import live
from daemon.pages.live.responses import page
from daemon.service.core import Service
from daemon.service.learning.child import ChildFailed
from daemon.store import StoreFault, StoreFull
from daemon.web import api, downloads, overview, planning, verdicts
from daemon.web.guards import Guards, read_token
from daemon.web.requests import TheService
from daemon.web.sessions import Sessions, wants_a_page
from simulator.errors import InputError, TooMuch

_UPLOADS_AT_ONCE = 3  # being parsed, which takes many times the memory of their text
_SLOW_AT_ONCE = 4  # waiting for a child process, each of which holds one of the server's threads
_STATUS = {
    TooMuch: 413,
    InputError: 400,
    ClientDisconnect: 400,
    StoreFull: 507,
    StoreFault: 503,
    ChildFailed: 500,
}

operations = APIRouter(default_response_class=PlainTextResponse)


def make_app(service: Service) -> FastAPI:
    """Return the application with the API, the pages and the metrics of a service."""
    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(title="queuewatch", version=version("queuewatch"), docs_url=None, redoc_url=None)
    app.state.service = service
    app.state.registry = make_registry(service)
    app.state.uploads = asyncio.Semaphore(_UPLOADS_AT_ONCE)
    app.state.slow_requests = asyncio.Semaphore(_SLOW_AT_ONCE)
    app.state.token = read_token(service.settings.server)
    for part in (api, downloads, overview, planning, verdicts, live):
        app.include_router(part.router)
    app.include_router(operations)
    for kind in (*_STATUS, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _problem)
    app.add_middleware(Guards, service.settings.server, app.state.token)
    if app.state.token is not None:
        app.add_middleware(Sessions, app.state.token)
    return app


@operations.get("/metrics")
def metrics(request: Request) -> Response:
    """The metrics, in Prometheus's text format."""
    return Response(generate_latest(request.app.state.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@operations.get("/-/healthy")
async def healthy(service: TheService) -> Response:
    """Fails when a job is stuck, which a restart may mend."""
    problems = service.problems()
    return PlainTextResponse("\n".join(problems or ["healthy"]) + "\n", 503 if problems else 200)


@operations.get("/-/ready")
async def ready(service: TheService) -> Response:
    """Succeeds once the service takes requests, until it begins to stop."""
    return PlainTextResponse(*(("stopping\n", 503) if service.stopping.is_set() else ("ready\n", 200)))


async def _problem(request: Request, error: Exception) -> Response:
    status, reason, headers = _explained(error)
    if wants_a_page(request):
        unknown = status in (404, 405) and reason == HTTPStatus(status).phrase
        return page(request, "problem.html", status, reason="there is no such page" if unknown else reason)
    return JSONResponse(Problem.saying(reason, getattr(error, "choice", None)), status, headers)


def _explained(error: Exception) -> tuple[int, str, Mapping[str, str] | None]:
    """Return the status of the answer, its reason and its headers."""
    if isinstance(error, HTTPException):
        return error.status_code, error.detail, error.headers
    if isinstance(error, RequestValidationError):
        return 400, "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors()), None
    status = next(status for kind, status in _STATUS.items() if isinstance(error, kind))
    if isinstance(error, StoreFull):
        reason = f"{error}; nothing was stored, so send it again once there is room"
        return status, reason, {"retry-after": "60"}
    return status, str(error), None
