"""Roles that the values give or refuse, where the headers alone would mislead."""

import re
from collections.abc import Mapping

import numpy as np

from simulator.log import Ints
from simulator.reading.cells.dates import LOOKS_LIKE_TIME
from simulator.reading.deciding.evidence import linked
from simulator.reading.deciding.sample import Sample
from simulator.reading.roles import (
    ACTIVITIES,
    CASES,
    DATE_ROLES,
    ORDERS,
    TIME_ROLES,
    TOOL_GROUPS,
    TOOLS,
    candidates,
    header_key,
    words,
)

SIDES = {
    "start": re.compile(r"\b(start\w*|beg[iau]n\w*|from|in|(clock|log|check)(in|on))\b"),
    "end": re.compile(
        r"\b(end(ed|ing)?|finish\w*|complet\w*|stop\w*|to|until|done|out|(clock|log|check)(out|off))\b"
    ),
}
PLANNED = re.compile(
    r"\b(plan\w*|sched\w*|expected|estimated|due|deadline|target|promised"
    r"|required|standard|std|earliest|latest)\b"
)
ABOUT_THE_RECORD = re.compile(
    r"\b(creat\w*|modified|updated?|changed|entered|posting"
    r"|printed|exported|release\w*|order(ed)?)\b"
)
_ACTUAL = re.compile(r"\b(actual|act|real|effective)\b")
_DURATION = re.compile(
    r"^((actual|real|total) )?(duration|elapsed|span|dauer|"
    r"(run|process(ing)?|work(ing)?|cycle|labou?r|machine) ?"
    r"(time|duration|h(ou)?rs|min(ute)?s)|time (spent|taken|in)|min(ute)?s|h(ou)?rs|sec(ond)?s)\b"
)


def unfit_times(sample: Sample) -> set[str]:
    """Return the columns that are called times and hold none, or only planned ones."""
    called = {header for role in (*TIME_ROLES, *DATE_ROLES) for header in candidates(role, sample.headers)}
    unfit = {header for header in called if not sample.could_be_time(header) or PLANNED.search(words(header))}
    for side in SIDES:
        if candidates(f"{side}_date", sample.headers):  # beside its own date, 0 is midnight
            unfit -= {one for one in candidates(side, sample.headers) if sample.share(one, "^0$") == 1}
        if any(_ACTUAL.search(words(header)) for header in _of_side(sample, side)):
            rivals = (*candidates(side, sample.headers), *candidates(f"{side}_date", sample.headers))
            unfit |= {header for header in rivals if not _ACTUAL.search(words(header))}
    return unfit


def choose_machine(sample: Sample) -> str | None:
    """A resource that is often blank is a person, and beside a tool group the tool is the machine."""
    machines = candidates("machine", sample.headers)
    activities = [header for header in machines[1:] if header_key(header) in ACTIVITIES]
    if activities and "resource" in header_key(machines[0]):
        blanks = sample.table.data[machines[0]].null_count - sample.table.data[activities[0]].null_count
        if blanks >= max(20, 0.02 * len(sample)):
            return activities[0]
    tools = [header for header in machines if header_key(header) in TOOLS]
    grouped = any(header_key(header) in TOOL_GROUPS for header in sample.headers)
    return (
        tools[0]
        if tools and grouped and header_key(machines[0]) in ACTIVITIES
        else next(iter(machines), None)
    )


def choose_product(sample: Sample, machine: str | None) -> str | None:
    """Of the columns that are called one, take an id that links machines, and an order ahead of a kind."""
    products = candidates("product", sample.headers)
    if machine and products[1:] and header_key(products[0]) not in CASES:
        at = sample.coded(machine).codes
        products = [one for one in products if linked(sample.coded(one).codes, at) > 0] or products
    if len(products) < 2 or header_key(products[0]) in CASES:
        return next(iter(products), None)
    kinds = {header: len(sample.coded(header).values) for header in products}
    most = len(sample) - 1 if machine else len(sample)  # in a log, a column of row numbers is no product
    orders = [
        one for one in products if header_key(one) in ORDERS and kinds[products[0]] < kinds[one] <= most
    ]
    return max(orders, key=kinds.__getitem__, default=products[0])


def further_times(sample: Sample, roles: Mapping[str, str], free: list[str], product: Ints) -> dict[str, str]:
    """Return the roles of `free` columns that complete the times: by a word of theirs, or as a duration."""
    if "lifecycle" in roles:
        return {}
    found: dict[str, str] = {}
    for side in (side for side in SIDES if side not in roles):
        own = [one for one in _of_side(sample, side) if one in free and one not in found.values()]
        own = [one for one in own if sample.kind(one) == "date" or sample.varies_within(one, product)]
        own.sort(key=lambda header: not _ACTUAL.search(words(header)))
        if timed := [one for one in own if sample.kind(one) != "date"]:
            found[side] = timed[0]
    times = {role: header for role, header in (dict(roles) | found).items() if role in TIME_ROLES}
    if not roles.keys() & DATE_ROLES and any(
        sample.kind(one) in ("clock", "number") for one in times.values()
    ):
        found |= _their_dates(sample, free)
    if "time" in times and found.keys() & SIDES:
        return found
    if len(times.keys() - {"arrival"}) == 1:
        lengths = [one for one in free if _DURATION.search(words(one)) and not PLANNED.search(words(one))]
        found |= dict(
            zip(
                ["duration"],
                (one for one in lengths if sample.kind(one) in ("number", "clock")),
                strict=False,
            )
        )
    return found


def unused_times(sample: Sample, free: list[str], product: Ints) -> list[str]:
    """Return the columns that hold a time of each row, and that nothing says are planned or clerical."""
    return [
        header
        for header in free
        if sample.kind(header) == "moment" and not _set_apart(header)
        if np.bincount(product + 1).max() > 1 and sample.varies_within(header, product)
    ]


def _their_dates(sample: Sample, free: list[str]) -> dict[str, str]:
    dates = [one for one in free if sample.kind(one) == "date" and not PLANNED.search(words(one))]
    sided = {
        f"{side}_date": one
        for side, spelt in SIDES.items()
        for one in dates[::-1]
        if spelt.search(words(one))
    }
    return sided if "start_date" in sided else {"date": dates[0]} if len(dates) == 1 else {}


def _of_side(sample: Sample, side: str) -> list[str]:
    """Return the columns of times whose header has a word for a start, or for an end."""
    named = (one for one in sample.headers if SIDES[side].search(words(one)) and not _set_apart(one))
    return [
        one
        for one in named
        if sample.kind(one) in ("moment", "clock") or sample.share(one, LOOKS_LIKE_TIME) > 0.5
    ]


def _set_apart(header: str) -> bool:
    return bool(PLANNED.search(words(header)) or ABOUT_THE_RECORD.search(words(header)))
