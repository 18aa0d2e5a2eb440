"""Signing in from a browser, with the service's token."""

import re
import time
from hmac import compare_digest
from urllib.parse import parse_qs, urlencode

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from daemon.pages.live.responses import PageRoute, page
from daemon.web.sessions import LASTS_S, SIGN_IN, cookie_name, new_session

router = APIRouter(route_class=PageRoute)

_LONGEST_FORM = 8192  # bytes; anyone may post one
_PAGES = r"overview|orders?|machine|compare|findings|plan|status|surges/\d+"
_OWN_PAGE = re.compile(rf"({_PAGES})(\?[\w%&=+:.~-]*)?", re.ASCII)


@router.get(SIGN_IN)
def sign_in_page(request: Request, wrong: str = "") -> Response:
    """Show the form for the token, if the service has one."""
    if request.app.state.token is None:
        return RedirectResponse("./", 303)
    return page(request, "sign_in.html", wrong=bool(wrong))


@router.post(SIGN_IN)
async def sign_in(request: Request, next: str = "") -> Response:
    """Give a browser that sent the right token a cookie, and lead it to the page that it wanted."""
    token = request.app.state.token
    given = await _given_token(request)
    if token is None:
        return RedirectResponse("./", 303)
    if not compare_digest(given.encode(), token.encode()):
        # A page that answers a form cannot be gone back to.
        return RedirectResponse(f".{SIGN_IN}?{urlencode({'next': next, 'wrong': 1})}", 303)
    response = RedirectResponse("./" + (next if _OWN_PAGE.fullmatch(next) else ""), 303)
    secure = request.headers.get("origin", "").startswith("https:")  # the service itself sees only the proxy
    response.set_cookie(
        cookie_name(token), new_session(token, time.time()), LASTS_S, secure=secure, httponly=True
    )
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    """Take the cookie away."""
    response = RedirectResponse("." + SIGN_IN, 303)
    response.delete_cookie(cookie_name(request.app.state.token or ""))
    return response


async def _given_token(request: Request) -> str:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _LONGEST_FORM:
            raise HTTPException(413, "that is too long to be the token")
    return parse_qs(body.decode("latin-1")).get("token", [""])[0].strip()
