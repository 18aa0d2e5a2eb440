"""Roles that the values give or refuse, where the headers alone would mislead."""

from collections.abc import Mapping

import numpy as np

from simulator.log import Ints
from simulator.reading.cells.dates import LOOKS_LIKE_TIME
from simulator.reading.deciding.evidence import linked_share
from simulator.reading.deciding.sample import Sample
from simulator.reading.headers import has_words, header_key, is_planned
from simulator.reading.roles import candidates
from simulator.reading.vocabulary import ACTIVITIES, CASES, DATE_ROLES, ORDERS, TIME_ROLES, TOOL_GROUPS, TOOLS
from simulator.thresholds.reading import FEWEST_ROWS, MAJORITY, PERSON_BLANK_SHARE

_SIDES = {
    "start": r"\b(start\w*|beg[iau]n\w*|from|in|(clock|log|check)(in|on))\b",
    "end": r"\b(end(ed|ing)?|finish\w*|complet\w*|stop\w*|to|until|done|out|(clock|log|check)(out|off))\b",
}
_CLERICAL = r"\b(creat\w*|modified|updated?|changed|entered|posting|printed|exported|release\w*|order(ed)?)\b"
_ACTUAL = r"\b(actual|act|real|effective)\b"
_DURATION = (
    r"^((actual|real|total) )?(duration|elapsed|span|dauer|"
    r"(run|process(ing)?|work(ing)?|cycle|labou?r|machine) ?"
    r"(time|duration|h(ou)?rs|min(ute)?s)|time (spent|taken|in)|min(ute)?s|h(ou)?rs|sec(ond)?s)\b"
)


def unfit_times(sample: Sample) -> set[str]:
    """Return the columns that are called times and hold none, or only planned ones."""
    called = {header for role in (*TIME_ROLES, *DATE_ROLES) for header in candidates(role, sample.headers)}
    unfit = {header for header in called if not sample.could_be_time(header) or is_planned(header)}
    for side in _SIDES:
        times = candidates(side, sample.headers)
        dates = candidates(f"{side}_date", sample.headers)
        if dates:  # beside its own date, 0 is midnight
            unfit -= {header for header in times if sample.share(header, "^0$") == 1}
        if any(has_words(header, _ACTUAL) for header in _of_side(sample, side)):
            unfit |= {header for header in (*times, *dates) if not has_words(header, _ACTUAL)}
    return unfit


def choose_machine(sample: Sample) -> str | None:
    """Return the column of machines: the one with the likeliest header, but for two cases.

    A resource that is often blank is a person, so the activity is taken. Beside a tool group, a tool is
    taken ahead of an activity.
    """
    machines = candidates("machine", sample.headers)
    if not machines:
        return None
    likeliest = machines[0]
    activities = [header for header in machines[1:] if header_key(header) in ACTIVITIES]
    if activities and "resource" in header_key(likeliest):
        blanks = sample.table.data[likeliest].null_count - sample.table.data[activities[0]].null_count
        if blanks >= max(FEWEST_ROWS, PERSON_BLANK_SHARE * len(sample)):
            return activities[0]
    tools = [header for header in machines if header_key(header) in TOOLS]
    has_tool_groups = any(header_key(header) in TOOL_GROUPS for header in sample.headers)
    return tools[0] if tools and has_tool_groups and header_key(likeliest) in ACTIVITIES else likeliest


def choose_product(sample: Sample, machine: str | None) -> str | None:
    """Return the column of products: an id that is seen at several machines, and an order ahead of a kind."""
    products = candidates("product", sample.headers)
    if machine and len(products) > 1 and header_key(products[0]) not in CASES:
        at = sample.coded(machine).codes
        products = [one for one in products if linked_share(sample.coded(one).codes, at) > 0] or products
    if len(products) < 2 or header_key(products[0]) in CASES:
        return next(iter(products), None)
    distinct = {header: len(sample.coded(header).values) for header in products}
    most = len(sample) - 1 if machine else len(sample)  # in a log, a column of row numbers is no product
    orders = [
        one for one in products if header_key(one) in ORDERS and distinct[products[0]] < distinct[one] <= most
    ]
    return max(orders, key=distinct.__getitem__, default=products[0])


def further_times(sample: Sample, roles: Mapping[str, str], free: list[str], product: Ints) -> dict[str, str]:
    """Return roles for the `free` columns that complete the times: a start, an end, dates or a duration."""
    if "lifecycle" in roles:
        return {}
    found = _missing_sides(sample, roles, free, product)
    times = {role: header for role, header in {**roles, **found}.items() if role in TIME_ROLES}
    has_dates = roles.keys() & DATE_ROLES
    if not has_dates and any(sample.kind(header) in ("clock", "number") for header in times.values()):
        found |= _dates(sample, free)
    if len(times.keys() - {"arrival"}) == 1 and (duration := _duration(sample, free)):
        found["duration"] = duration
    return found


def unused_times(sample: Sample, free: list[str], product: Ints) -> list[str]:
    """Return the columns that hold a time of each row, and that nothing says are planned or clerical."""
    return [
        header
        for header in free
        if sample.kind(header) == "moment" and not _is_not_of_work(header)
        if np.bincount(product + 1).max() > 1 and sample.varies_within(header, product)
    ]


def _missing_sides(
    sample: Sample, roles: Mapping[str, str], free: list[str], product: Ints
) -> dict[str, str]:
    """Find the start and the end, where `roles` lack one, by a word of its header. Actual times go first."""
    found: dict[str, str] = {}
    for side in _SIDES:
        if side in roles:
            continue
        unused = [one for one in _of_side(sample, side) if one in free and one not in found.values()]
        timed = [one for one in unused if sample.kind(one) != "date" and sample.varies_within(one, product)]
        if timed:
            found[side] = max(timed, key=lambda header: has_words(header, _ACTUAL))
    return found


def _dates(sample: Sample, free: list[str]) -> dict[str, str]:
    """Find the dates that go with times of day: one for the start and any for the end, or the only one."""
    dates = [one for one in free if sample.kind(one) == "date" and not is_planned(one)]
    by_side = {}
    for side, pattern in _SIDES.items():
        if own := [header for header in dates if has_words(header, pattern)]:
            by_side[f"{side}_date"] = own[0]
    if "start_date" in by_side:
        return by_side
    return {"date": dates[0]} if len(dates) == 1 else {}


def _duration(sample: Sample, free: list[str]) -> str | None:
    named = (header for header in free if has_words(header, _DURATION) and not is_planned(header))
    return next((header for header in named if sample.kind(header) in ("number", "clock")), None)


def _of_side(sample: Sample, side: str) -> list[str]:
    """Return the columns of times whose header has a word for a start, or for an end."""
    named = (one for one in sample.headers if has_words(one, _SIDES[side]) and not _is_not_of_work(one))
    return [
        one
        for one in named
        if sample.kind(one) in ("moment", "clock") or sample.share(one, LOOKS_LIKE_TIME) > MAJORITY
    ]


def _is_not_of_work(header: str) -> bool:
    """Say whether a time is planned, or tells when the record was made."""
    return is_planned(header) or has_words(header, _CLERICAL)
