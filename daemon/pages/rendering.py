"""The templates, and the filters that put figures into words. All that they print is escaped."""

import re
from datetime import datetime, timedelta

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from daemon.pages.assets import fingerprint, map_style_ids
from daemon.pages.reasons import cause_in_words
from daemon.service.messages import kind_in_words
from daemon.times import day_and_time
from simulator.accounts.totals import recorded_kinds
from simulator.overview.sentences import PARTS, month_name
from simulator.surges.detector import Cause
from simulator.wording import counted, duration, figure, full_stop, listed, moment, percent, without_options

CAUSES: dict[Cause, str] = {
    "products": "Slow products",
    "size": "Large orders",
    "stoppage": "Stoppage",
    "closed": "Closed",
    "blocked": "Blocked",
    "inflow": "Rush of work",
}
KINDS = {  # of a machine's time, and of a product's
    "run": "Running",
    "setup": "Set-up",
    "down": "Down",
    "idle": "Idle",
    "work": "Work",
    "interrupted": "Interrupted",
    "away": "Away",
    "closed": "Closed",
    "stoppage": "Stoppage",
    "busy": "Busy",
    "pending": "Still waiting",
}


def render(template: str, **values: object) -> str:
    """Return a filled template. The filters for times need `zone` among the values."""
    return _templates.get_template(template).render(values)


def _local(context: Context, time: float | str) -> datetime:
    return datetime.fromisoformat(time) if isinstance(time, str) else moment(time, context["zone"])


@pass_context
def _date(context: Context, time: float | str) -> str:
    return _local(context, time).date().isoformat()


@pass_context
def _day(context: Context, time: float | str) -> str:
    local = _local(context, time)
    return f"{local.day} {local:%b %Y}"


@pass_context
def _when(context: Context, time: float | str, year: bool = True) -> str:
    return day_and_time(_local(context, time), year)


@pass_context
def _weekday(context: Context, time: float | str) -> str:
    return f"{_local(context, time):%a %H:%M}"


@pass_context
def _deadline(context: Context, time: str) -> str:
    """A due date without a time is kept as the midnight at its end."""
    local = _local(context, time)
    if local.hour or local.minute:
        return _when(context, time, year=False)
    return _day(context, (local - timedelta(days=1)).isoformat())


def _unbroken(text: str) -> str:
    """Keep a figure and its unit on one line."""
    return re.sub(r"(?<=\d) (?=(s|min|h|days|surges?|before)\b)", "\N{NO-BREAK SPACE}", text)


_templates = Environment(
    loader=PackageLoader("daemon.pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
_templates.globals.update(
    CAUSES=CAUSES,
    KINDS=KINDS,
    PARTS=PARTS,
    cause_in_words=cause_in_words,
    kind_in_words=kind_in_words,
    recorded_kinds=recorded_kinds,
    fingerprint=fingerprint,
    map_style_ids=map_style_ids,
)
_templates.filters.update(
    counted=counted,
    duration=lambda seconds: _unbroken(duration(seconds)),
    figure=figure,
    full_stop=full_stop,
    listed=listed,
    month=month_name,
    share_of=percent,
    plain=without_options,
    unbroken=_unbroken,
    date=_date,
    day=_day,
    deadline=_deadline,
    seconds=lambda time: datetime.fromisoformat(time).timestamp(),
    when=_when,
    weekday=_weekday,
    whole="{:,.0f}".format,
    percent="{:.0%}".format,
)
