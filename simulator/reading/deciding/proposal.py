"""Roles from the values alone, to propose where the headers are not recognised or prove wrong."""

import shlex
from collections.abc import Mapping

import numpy as np

from simulator.errors import InputError
from simulator.log import Floats, Ints
from simulator.reading.cells.dates import times_of_day
from simulator.reading.cells.text import as_text, whole
from simulator.reading.deciding.columns import PLANNED
from simulator.reading.deciding.evidence import joined, linked, overlapping
from simulator.reading.deciding.sample import Sample
from simulator.reading.roles import TIME_ROLES, lacking, words
from simulator.wording import listed

MOST_TRIED = 12  # columns, for the product and for the machine


def unrecognised(sample: Sample, roles: Mapping[str, str], named: Mapping[str, str]) -> InputError:
    """Say which roles have no column, with the options for all of them that the values suggest."""
    absent = [
        next((one for one in TIME_ROLES if one in named), role) if role == "end" else role
        for role in lacking(roles)
    ]
    problems = [
        f"no column {named[role]!r} for the {role}" if role in named else f"no {role} column"
        for role in absent
    ]
    proposed = {role: header for role, header in propose(sample, roles).items() if roles.get(role) != header}
    unknown = [f"--column {role}=HEADER" for role in lacking({**roles, **proposed})]
    advice = f"Going by its values, give: {as_options(proposed)} " if proposed else "Give: "
    return InputError(
        f"{sample.table.name} has {listed(problems)}. Its columns are: {listed(sample.headers, 30)}. "
        f"{advice}{' '.join(unknown)}".rstrip()
        + f" (reading.columns.{absent[0]} and so on in the settings)."
    )


def as_options(roles: Mapping[str, str]) -> str:
    return shlex.join(word for role, header in roles.items() for word in ("--column", f"{role}={header}"))


def propose(sample: Sample, roles: Mapping[str, str]) -> dict[str, str]:
    """Complete some roles. Products go from machine to machine, and neither does two things at once."""
    if not len(sample):
        return {}
    times = {role: header for role, header in roles.items() if role in TIME_ROLES or role.endswith("date")}
    times = times or _times(sample)
    start, end = (_seconds(sample, times, side) for side in ("start", "end"))
    names = [
        header
        for header in sample.of_kind("words", "other", "number")
        if header not in times.values() and 1 < len(sample.coded(header).values) < sample.filled
    ][: 2 * MOST_TRIED]
    products, machines = ([roles[role]] if role in roles else names for role in ("product", "machine"))
    pairs = [(product, machine) for product in products for machine in machines if product != machine]
    ids = {one: _held_downwards(sample.coded(one).codes) for one in products}
    scores = {(one, at): _score(ids[one], sample.coded(at).codes, start, end) for one, at in pairs}
    best = max(pairs, key=lambda pair: (scores[pair], sample.kind(pair[1]) != "number"), default=None)
    found = dict(zip(("product", "machine"), best, strict=True)) if best and scores[best][0] > 0 else {}
    return found | times


def _held_downwards(codes: Ints) -> Ints:
    """An id may stand on its order's first row only."""
    return np.asarray(codes[np.maximum.accumulate(np.where(codes >= 0, np.arange(len(codes)), 0))])


def _score(product: Ints, machine: Ints, start: Floats, end: Floats) -> tuple[float, bool, int]:
    """Products seldom come to a machine twice, there are more of them, and each has one job at a time."""
    once = len(np.unique(joined(product, machine))) / len(product)
    apart = (1 - overlapping(product, machine, start, end)) * (1 - overlapping(machine, None, start, end) / 2)
    return (
        round(linked(product, machine) * once * apart, 1),
        bool(product.max() > machine.max()),
        int(product.max()),
    )


def _times(sample: Sample) -> dict[str, str]:
    """Take the two columns of times that lie closest together, the earlier for the start."""
    usable = [header for header in sample.headers if not PLANNED.search(words(header))]
    moments, clocks, dates = (
        [one for one in usable if sample.kind(one) == kind] for kind in ("moment", "clock", "date")
    )
    dated = {"date": dates[0]} if dates and clocks and not moments else {}
    columns = (clocks if dated else moments or dates)[:MOST_TRIED]
    seconds = {one: _seconds(sample, {"end": one}, "end") for one in columns}
    lengths = {
        (first, then): seconds[then] - seconds[first]
        for first in columns
        for then in columns
        if first != then
    }
    ordered = {
        pair: np.nanmedian(own) for pair, own in lengths.items() if (own > 0).any() and (own < 0).mean() < 0.1
    }
    if ordered:
        return dated | dict(zip(("start", "end"), min(ordered, key=ordered.__getitem__), strict=True))
    return dated | ({"end": columns[0]} if columns else {})


def _seconds(sample: Sample, times: Mapping[str, str], side: str) -> Floats:
    header = times.get(side) or next((times[role] for role in TIME_ROLES if role in times), None)
    if header is None:
        return np.full(len(sample), np.nan)
    if sample.kind(header) != "clock":
        return sample.seconds(header)
    day = times.get(f"{side}_date") or times.get("date")
    return times_of_day(whole(as_text(sample.table.data[header])))[0] + (sample.seconds(day) if day else 0)
