"""What handlers take from a request: the service, a body within the limit, a time."""

import asyncio
import time
from collections.abc import AsyncIterator
from email.message import Message
from tempfile import SpooledTemporaryFile
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Depends, HTTPException, Request

from daemon.documents.service import Problem
from daemon.service.core import Service
from daemon.store import StoreFull
from daemon.times import typed_time
from simulator.errors import InputError, TooMuch
from simulator.reading import ReadOptions

PAUSE_S = 30  # that a body may stall for, so that a client which has gone holds nothing
LONGEST_S = 900  # that it may take in all: the default limit of 64 MB at 0.6 Mbit/s
_IN_MEMORY = 2**20  # bytes of a body that is still coming
_TEXT = {"schema": {"type": "string"}}
_RECORDS = {"schema": {"type": "array", "items": {"type": "object"}}}
ROWS = {
    "requestBody": {
        "required": True,
        "description": "A table. Its format is told from its content, and its columns from their headers.",
        "content": {"text/csv": _TEXT, "application/x-ndjson": _TEXT, "application/json": _RECORDS},
    }
}


def api_router() -> APIRouter:
    """Return a router under the API's prefix, whose errors are described as `Problem`."""
    return APIRouter(prefix="/api/v1", responses={"4XX": {"model": Problem}, "5XX": {"model": Problem}})


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]


class Posted(NamedTuple):
    """The body of a request."""

    content: bytes
    charset: str | None  # as its Content-Type declares


def _charset(request: Request) -> str | None:
    header = Message()
    header["content-type"] = request.headers.get("content-type", "")
    try:
        return ReadOptions(encoding=header.get_content_charset()).encoding
    except ValueError:
        raise InputError(
            f"{header.get_content_charset()!r} is not a charset like utf-8 or windows-1250"
        ) from None


async def _body(request: Request, service: TheService) -> AsyncIterator[Posted]:
    most_mb = service.settings.limits.body_mb
    too_much = TooMuch(f"the body is larger than the {most_mb} MB of limits.body_mb; send it in parts")
    if int(request.headers.get("content-length", 0)) > most_mb * 2**20:
        raise too_much
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise InputError("send the file itself as the body, not a form: curl --data-binary @FILE")
    with SpooledTemporaryFile(_IN_MEMORY, dir=str(service.store.folder)) as body:
        async for chunk in _chunks(request):
            if body.tell() + len(chunk) > most_mb * 2**20:
                raise too_much
            try:
                body.write(chunk)
            except OSError as error:
                raise StoreFull.after(error.strerror) from None
        async with request.app.state.uploads:  # parsed rows take many times the memory of their text
            body.seek(0)
            yield Posted(body.read(), _charset(request))


async def _chunks(request: Request) -> AsyncIterator[bytes]:
    stream = request.stream()
    deadline = time.monotonic() + LONGEST_S
    try:
        while chunk := await asyncio.wait_for(anext(stream, b""), min(PAUSE_S, deadline - time.monotonic())):
            yield chunk
    except TimeoutError:
        reason = f"the body paused for {PAUSE_S} s, or took over {LONGEST_S // 60} minutes; send it again"
        raise HTTPException(408, reason, {"connection": "close"}) from None


Body = Annotated[Posted, Depends(_body)]


async def _slow_turn(request: Request) -> AsyncIterator[None]:
    """Requests that wait for a child process must not take up the threads that intake and scrapes need."""
    async with request.app.state.slow_requests:
        yield


SLOW = [Depends(_slow_turn)]


def parse_time(text: str | None, timezone: str, unset: float) -> float:
    """Read a time of a query, in which a + that was not escaped arrives as a space."""
    return typed_time(text[:11] + text[11:].replace(" ", "+"), timezone, "the time") if text else unset
