"""The styles and scripts of the pages, and the policy that lets a browser run only those."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

_OWN = files(__package__) / "static"
FILES = {
    **{
        name: _OWN / name
        for name in ("base.css", "parts.css", "charts.js", "live.js", "files.css", "files.js", "icon.svg")
    },
    "plotly.js": files("plotly") / "package_data" / "plotly.min.js",
}


@cache
def asset(name: str) -> str:
    """Return the text of a style sheet, script or icon."""
    return FILES[name].read_text("utf-8")


@cache
def fingerprint(name: str) -> str:
    """Return a digest for an asset's address, so that a browser may keep it for ever."""
    return sha256(asset(name).encode()).hexdigest()[:12]


@cache
def map_style_ids() -> list[str]:
    """Return the ids of plotly's style sheet for maps.

    plotly adds that sheet, which the policy refuses, unless an element has its id.
    """
    return re.findall(r'getElementById\("([0-9a-f]{64})"\)', asset("plotly.js"))


def allowed(text: str) -> str:
    """Return the source that allows one inline script or style."""
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def policy(scripts: str, styles: str, own: str = "'none'") -> str:
    """Return a Content-Security-Policy. `own` is where a page may send requests and forms."""
    blank = allowed("")  # plotly adds an empty style element, and fills it through the CSS object model
    return (
        f"default-src 'none'; script-src {scripts}; style-src {styles} {blank}; img-src 'self' data:; "
        f"connect-src {own}; form-action {own}; base-uri 'none'"
    )
