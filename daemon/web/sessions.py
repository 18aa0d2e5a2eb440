"""Browsers that have signed in. Their cookie is signed with the token, and does not hold it."""

import hmac
import time
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from daemon.web.guards import OPEN_PATHS
from simulator.units import DAY

# All that a browser may see before it has signed in:
SIGN_IN = "/sign-in"
ASSETS = "/assets/"

LASTS_S = 180 * DAY  # a screen on the wall has no keyboard


class Sessions:
    """Stands in front of the guards, and shows them the token for such a browser. Their other checks hold."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http":
            request = Request(scope)
            path = scope["path"]
            cookie = request.cookies.get(cookie_name(self._token), "")
            if path == SIGN_IN or path.startswith(ASSETS) or is_session(cookie, self._token, time.time()):
                MutableHeaders(scope=scope)["authorization"] = f"Bearer {self._token}".encode().decode(
                    "latin-1"
                )
            elif path not in OPEN_PATHS and wants_a_page(request) and "authorization" not in request.headers:
                wanted = "?".join(filter(None, [path[1:], scope["query_string"].decode("latin-1")]))
                answer = RedirectResponse(f"{root_of(path)}{SIGN_IN[1:]}?{urlencode({'next': wanted})}", 303)
        await answer(scope, receive, send)


def root_of(path: str) -> str:
    """Return the way from a page to the service's root. It is relative, as a proxy may add a path.

    >>> root_of("/plan"), root_of("/surges/7")
    ('./', '../')
    """
    return "../" * (path.count("/") - 1) or "./"


def cookie_name(token: str) -> str:
    """Return the name of this service's cookie.

    Cookies know no ports, so two services on one computer need two names.
    """
    return f"queuewatch-{_signed(token, 'name')[:4]}"


def new_session(token: str, now: float) -> str:
    """Return a cookie's value: when it ends, and the token's signature of that."""
    ends = str(int(now + LASTS_S))
    return f"{ends}.{_signed(token, ends)}"


def is_session(cookie: str, token: str, now: float) -> bool:
    """Say whether `new_session` made this cookie, with this token and not too long ago.

    >>> cookie = new_session("secret", now=0)
    >>> is_session(cookie, "secret", 60)
    True
    >>> is_session(cookie, "other", 60), is_session(cookie, "secret", LASTS_S)
    (False, False)
    """
    ends, _, signature = cookie.partition(".")
    genuine = hmac.compare_digest(signature.encode(), _signed(token, ends).encode())
    return genuine and ends.isdecimal() and now < int(ends)


def wants_a_page(request: Request) -> bool:
    """Say whether a browser asks, for a person to read the answer."""
    return request.method == "GET" and "text/html" in request.headers.get("accept", "")


def _signed(token: str, text: str) -> str:
    return hmac.new(token.encode(), f"queuewatch session {text}".encode(), "sha256").hexdigest()
