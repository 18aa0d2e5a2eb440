"""Who may ask: not other sites' pages, and with a token set, only those who have it."""

from hmac import compare_digest
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from daemon.documents.service import Problem
from daemon.settings.sections import Server
from daemon.settings.values import is_loopback
from simulator.errors import InputError

SHORTEST_TOKEN = 16  # characters, as guesses are not slowed down
OPEN_PATHS = ("/-/healthy", "/-/ready")
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


def read_token(server: Server) -> str | None:
    """Return the service's token, or None if it has none. One that is too short is an error."""
    token = server.token.reveal() if server.token else None
    if token and len(token) < SHORTEST_TOKEN:
        raise InputError(
            f"server.token has under {SHORTEST_TOKEN} characters; `openssl rand -hex 24` makes one"
        )
    return token


class Guards:
    """Refuses requests from other sites, under other host names, or without the token."""

    def __init__(self, app: ASGIApp, server: Server, token: str | None) -> None:
        self._app = app
        self._token = token
        self._public = urlsplit(server.public_url or "")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        refusal = self._refusal(scope, Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope, headers: Headers) -> Response | None:
        if self._token is None and not self._is_own_host(headers.get("host", "localhost")):
            return _refuse(403, "this host name is not the service's own; set server.public_url to allow it")
        if self._is_from_another_site(scope["method"], headers):
            return _refuse(403, "pages of other sites may not use this service")
        if self._token is not None and scope["path"] not in OPEN_PATHS and not self._has_token(headers):
            return _refuse(
                401, "send the token as `Authorization: Bearer TOKEN`", {"www-authenticate": "Bearer"}
            )
        return None

    def _is_own_host(self, host: str) -> bool:
        """Say whether a request names the service by one of its own names.

        Another site can point its own name at this computer, and would then count as the same origin.
        """
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return is_loopback(name) or name == self._public.hostname

    def _is_from_another_site(self, method: str, headers: Headers) -> bool:
        """Following a link, as from an alert, is all that another site may do."""
        if (origin := headers.get("origin")) is not None:
            own = (headers.get("host"), self._public.netloc or None)
            return origin.partition("://")[2] not in own
        followed = method == "GET" and headers.get("sec-fetch-mode") == "navigate"
        return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and compare_digest(
            given.strip().encode("latin-1"), (self._token or "").encode()
        )


def _refuse(status: int, reason: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse(Problem.saying(reason), status, headers)
