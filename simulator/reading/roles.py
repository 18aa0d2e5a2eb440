"""Which column holds what, told from its header."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from simulator.errors import InputError
from simulator.reading.headers import find_header, header_key
from simulator.reading.vocabulary import DETAIL_HEADERS, HEADERS, PRODUCT_ROLES, ROLES, TIME_ROLES
from simulator.wording import listed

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
