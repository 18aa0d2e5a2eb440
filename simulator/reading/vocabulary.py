"""The roles that a column can have, and the headers by which each is known, as `header_key` spells them."""

from simulator.reading.headers import header_key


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
