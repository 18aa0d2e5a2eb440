"""Which column holds what, told from its header."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from simulator.errors import InputError
from simulator.wording import listed

_PLANNED = (
    r"\b((re)?(plan|sched)\w*|expected|estimated|due|deadline|target|promised"
    r"|required|standard|std|earliest|latest)\b"
)


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """Reduce a header to its letters and digits in lower case, so that spellings of it compare equal.

    >>> header_key("Case_ID ") == header_key("case id")
    True
    """
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", header).casefold()))
    return letters or header


def words(header: str) -> str:
    """Spell a header as words in lower case.

    >>> words("case:scrapQty_2")
    'case scrap qty 2'
    """
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))).lower()


def has_words(header: str, pattern: str) -> bool:
    """Say whether a regular expression is found in a header, as `words` spells it."""
    return bool(re.search(pattern, words(header)))


def is_planned(header: str) -> bool:
    """Say whether a header tells of what is planned, and not of what happened.

    >>> is_planned("ScheduledEnd"), is_planned("Actual end")
    (True, False)
    """
    return has_words(header, _PLANNED)


def _keys(headers: str) -> tuple[str, ...]:
    return tuple(header_key(header) for header in headers.split(","))


def _numbered(nouns: str) -> tuple[str, ...]:
    """Return the keys of headers like `Order`, `Order No` and `Order ID`."""
    endings = ("", "id", "no", "nr", "num", "number", "name", "code", "key")
    return tuple(noun + ending for noun in _keys(nouns) for ending in endings)


def _timed(words: str) -> tuple[str, ...]:
    """Return the keys of headers like `Start`, `Start Time` and `Timestamp Start`."""
    endings = ("", "timestamp", "time", "datetime", "at", "ts", "utc", "timeutc")
    forms = [word + ending for word in _keys(words) for ending in endings]
    return (*forms, *(prefix + word for prefix in ("time", "timestamp") for word in _keys(words)))


def _dated(words: str) -> tuple[str, ...]:
    """Return the keys of headers like `Start Date` and `Date Start`."""
    return tuple(form for word in _keys(words) for form in (word + "date", "date" + word, word + "day"))


_STARTS = "actual start, exec start, execution start, start, started, starting, begin"
_ENDS = (
    "actual end, actual finish, exec finish, execution finish, end, ending, finish, complete, completion, "
    "finished, ended, completed, stop"
)
CASES = _keys("case:concept:name") + _numbered("case, trace")
ORDERS = _numbered(
    "serial, manufacturing order, work order, production order, prod order, shop order, order, job, "
    "service, ticket, mo, wo"
)
ORDERS = tuple(key for key in ORDERS if key not in _keys("service, service name, service code, job name"))
ACTIVITIES = _keys("concept:name, activity en") + _numbered("activity, operation, task, process step")
_MACHINES = _numbered(
    "machine, machine centre, machine center, work centre, work center, workstation, station, workplace, "
    "equipment"
)
TOOLS = _numbered("tool")  # a wafer fab's word for a machine, and elsewhere what is clamped in one
TOOL_GROUPS = _numbered("tool group, toolset, tool family")

# The headers of each role, the likeliest first. ISDD and its like are SAP's field names.
HEADERS: dict[str, tuple[str, ...]] = {
    "product": (
        *CASES,
        *_numbered("product, piece, workpiece"),
        *ORDERS,
        "aufnr",
        "partid",
        "unitid",
        "itemid",
        "barcode",
    ),
    "machine": (*_MACHINES, "arbpl", *_numbered("resource"), "orgresource", *ACTIVITIES, *TOOLS),
    "start": (*_timed(_STARTS), "timein", "isdz"),
    "end": (*_timed(_ENDS), "timeout", "iedz"),
    "time": _keys("time:timestamp, timestamp, event time, event timestamp, datetime, time, ts"),
    "arrival": _timed("arrival, arrived, queued, enabled, enable"),
    "lifecycle": _keys(
        "lifecycle:transition, lifecycle, lifecycle id, transition, event type, event, status"
    ),
    "start_date": (*_dated(_STARTS), "isdd"),
    "end_date": (*_dated(_ENDS), "iedd"),
    "arrival_date": _dated("arrival"),
    "date": _keys("date, event date, posting date, day"),
    "next_machine": tuple("next" + key for key in (*_MACHINES, "resource")),
    "step": (*_numbered("step, sequence"), *_keys("sorting, seq, operation no, operation number, vornr")),
    "row_id": _keys("row id"),
    "batch": (*_numbered("batch, lot"), "charg"),
    "quantity": _keys("quantity, qty, pieces, pcs, order quantity, order qty, planned quantity, planned qty"),
    "release": (*_timed("release, released"), *_dated("release")),
    "due": (*_timed("due"), *_dated("due"), "deadline"),
}
ROLES = tuple(HEADERS)

# Columns that describe the work. They keep their headers in parsed rows, and are read when a log is put
# together. So stored rows gain from a later setting, and a row that is sent again is still a duplicate.
_PLANNED_TIMES = tuple(
    plan + kind + unit
    for plan in _keys("planned, plan, standard, std, target, norm, estimated, expected")
    for kind in ("", "run", "processing", "cycle", "work")
    for length in ("", "time", "duration")
    for unit in (length + name for name in ("", "seconds", "sec", "s", "minutes", "min", "hours", "hrs", "h"))
    if unit
)
DETAIL_HEADERS: dict[str, tuple[str, ...]] = {
    "operation": (*ACTIVITIES, *_keys("operation description, op")),
    "pool": (
        *TOOL_GROUPS,
        *_numbered("pool, machine group, resource group, work centre, work center"),
        "arbpl",
    ),
    "state": _keys(
        "state, machine state, status, machine status, report type, time type, activity type, type"
    ),
    "planned": _PLANNED_TIMES,
}
PRODUCT_ROLES = ("product", "batch", "quantity", "release", "due")
TIME_ROLES = ("start", "end", "time", "arrival")
DATE_ROLES = ("start_date", "end_date", "arrival_date", "date")
_KNOWN = frozenset(key for keys in HEADERS.values() for key in keys)


def known_headers(cells: Iterable[str], named: Mapping[str, str]) -> int:
    """Count the cells that look like headers of a log."""
    keys = {_bare_key(cell) for cell in cells if cell}
    return len(keys & _KNOWN | keys & set(map(_bare_key, named.values())))


def candidates(role: str, headers: Sequence[str]) -> list[str]:
    """Return the headers that could have this role, the likeliest first."""
    rank = _ranks(role)
    found = [header for header in headers if _bare_key(header) in rank]
    return sorted(found, key=lambda header: rank[_bare_key(header)])


def find_header(name: str, headers: Sequence[str]) -> str | None:
    """Return the header that is `name` but for case, spaces and punctuation, or None."""
    if name in headers:
        return name
    return next((header for header in headers if header_key(header) == header_key(name)), None)


def event_roles(
    headers: Sequence[str], named: Mapping[str, str], no_role: Sequence[str] = ()
) -> dict[str, str]:
    """Return the header of each role in a log: the one that was `named`, or else the likeliest.

    A quantity changes what queues count, so it is never guessed. Nor are the columns in `no_role`.
    """
    roles = _named(ROLES, headers, named)
    settled = {*named, "quantity"}
    if "time" in roles:
        settled |= {"start", "end", "start_date", "end_date"}
    for role in ROLES:
        if role not in settled:
            _guess(role, roles, headers, no_role)
    _settle_times(roles, named)
    if "product" not in named and "product" not in roles and "batch" in roles:
        roles["product"] = roles.pop("batch")
    duration = _named(["duration"], headers, named)
    return {role: roles[role] for role in ROLES if role in roles} | duration


def lacking(roles: Mapping[str, str]) -> list[str]:
    """Return the roles that a log needs and does not have. `end` stands for any time."""
    absent = [role for role in ("product", "machine") if role not in roles]
    return absent if roles.keys() & TIME_ROLES else [*absent, "end"]


def product_roles(
    headers: Sequence[str], named: Mapping[str, str], file: str, no_role: Sequence[str] = ()
) -> dict[str, str]:
    """Return the header of each role in a products file or a plan.

    A header that was `named` may be the log's, and absent here. The role is then guessed.
    """
    roles = _named(PRODUCT_ROLES, headers, named)
    for role in PRODUCT_ROLES:
        _guess(role, roles, headers, no_role)
    if "product" not in roles:
        stand_in = roles.get("batch") or find_header("id", headers)
        if stand_in is None:
            raise missing_column("product", headers, named, file)
        roles["product"] = stand_in
    return roles


def missing_column(role: str, headers: Sequence[str], named: Mapping[str, str], file: str) -> InputError:
    """Return the error for a role that has no column, which says how to name one."""
    return InputError(
        f"{file} has {no_column_for(role, named)}. Its columns are: {listed(headers, 30)}. "
        f"Name the right one with --column {role}=HEADER (reading.columns.{role} in the settings)."
    )


def no_column_for(role: str, named: Mapping[str, str]) -> str:
    """Word that a role has no column, with the header that the user named for it, if any."""
    return f"no column {named[role]!r} for the {role}" if role in named else f"no {role} column"


def _bare_key(header: str) -> str:
    """Return a header's key without a remark in brackets, as in `Start (local)`."""
    return header_key(re.sub(r"(?<=.)[(\[][^\d()\[\]]*[)\]]\s*$", "", header[:200]))


@lru_cache
def _ranks(role: str) -> dict[str, int]:
    return {key: rank for rank, key in enumerate((HEADERS | DETAIL_HEADERS)[role])}


def _named(wanted: Sequence[str], headers: Sequence[str], named: Mapping[str, str]) -> dict[str, str]:
    """Find the columns that the user named. Rows sent by a program may use the role's own name instead."""
    roles = {role: find_header(named[role], headers) for role in wanted if role in named}
    free = [header for header in headers if header not in roles.values()]
    roles = {role: header or find_header(role, free) for role, header in roles.items()}
    return {role: header for role, header in roles.items() if header}


def _guess(role: str, roles: dict[str, str], headers: Sequence[str], no_role: Sequence[str]) -> None:
    """Give a role the likeliest header that is still free, unless it has one."""
    for header in candidates(role, headers):
        if header not in roles.values() and not find_header(header, no_role):
            roles.setdefault(role, header)


def _settle_times(roles: dict[str, str], named: Mapping[str, str]) -> None:
    """Decide what a lone date column is, and a timestamp that says neither start nor end."""
    for role in ("start", "end", "arrival"):
        if role not in roles and f"{role}_date" in roles:
            roles[role] = roles.pop(f"{role}_date")
    if "date" in roles and not roles.keys() & TIME_ROLES:
        roles["time"] = roles.pop("date")
    sides = roles.keys() & {"start", "end"}
    if "time" in roles and sides:
        time = roles.pop("time")
        roles.setdefault("end" if "start" in sides else "start", time)
    if "start" in roles and "end" in roles:
        roles.pop("lifecycle", None)
    elif sides - named.keys() and header_key(roles.get("lifecycle", "")).startswith("lifecycle"):
        roles["time"] = roles.pop(sides.pop())
    elif "time" not in roles:
        roles.pop("lifecycle", None)
