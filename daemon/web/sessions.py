"""The cookie of a browser that has signed in. It is signed with the token, and does not hold it."""

import hmac

from simulator.flow.calendar import DAY

SIGN_IN, ASSETS = "/sign-in", "/assets/"  # all that a browser may see before it has signed in
LASTS_S = 180 * DAY  # a screen on the wall has no keyboard


def cookie_name(token: str) -> str:
    """Cookies know no ports, so two services on one computer need two names."""
    return f"queuewatch-{_signed(token, 'name')[:4]}"


def new_session(token: str, now: float) -> str:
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


def _signed(token: str, text: str) -> str:
    return hmac.new(token.encode(), f"queuewatch session {text}".encode(), "sha256").hexdigest()
