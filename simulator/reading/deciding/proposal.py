"""Roles from the values alone, to propose where the headers are not recognised or prove wrong."""

import shlex
from collections.abc import Mapping
from itertools import permutations

import numpy as np

from simulator.errors import InputError
from simulator.log import Floats, Ints
from simulator.reading.cells.dates import times_of_day
from simulator.reading.cells.text import as_text, whole
from simulator.reading.deciding.evidence import joined_ids, linked_share, overlap_share
from simulator.reading.deciding.sample import Sample
from simulator.reading.headers import is_planned
from simulator.reading.roles import lacking, no_column_for
from simulator.reading.vocabulary import TIME_ROLES
from simulator.thresholds.reading import COLUMNS_TRIED, MACHINE_OVERLAP_WEIGHT, REVERSED_SHARE, SCORE_DECIMALS
from simulator.wording import listed


def unrecognised(sample: Sample, roles: Mapping[str, str], named: Mapping[str, str]) -> InputError:
    """Return the error for roles that have no column, with the options that the values suggest."""
    time_role = next((role for role in TIME_ROLES if role in named), "end")
    absent = [time_role if role == "end" else role for role in lacking(roles)]
    problems = [no_column_for(role, named) for role in absent]
    proposed = {role: header for role, header in propose(sample, roles).items() if roles.get(role) != header}
    advice = [f"Going by its values, give: {as_options(proposed)}" if proposed else "Give:"]
    advice += [f"--column {role}=HEADER" for role in lacking({**roles, **proposed})]
    return InputError(
        f"{sample.table.name} has {listed(problems)}. Its columns are: {listed(sample.headers, 30)}. "
        f"{' '.join(advice)} (reading.columns.{absent[0]} and so on in the settings)."
    )


def as_options(roles: Mapping[str, str]) -> str:
    """Write roles as the `--column` options that would name them."""
    return shlex.join(word for role, header in roles.items() for word in ("--column", f"{role}={header}"))


def propose(sample: Sample, roles: Mapping[str, str]) -> dict[str, str]:
    """Return the product, the machine and the times that the values suggest, keeping those in `roles`."""
    if not len(sample):
        return {}
    times = {role: header for role, header in roles.items() if role in TIME_ROLES or role.endswith("date")}
    times = times or _times(sample)
    return _product_and_machine(sample, roles, times) | times


def _product_and_machine(
    sample: Sample, roles: Mapping[str, str], times: Mapping[str, str]
) -> dict[str, str]:
    start, end = (_seconds(sample, times, side) for side in ("start", "end"))
    repeating = [
        header
        for header in sample.of_kind("words", "other", "number")
        if header not in times.values() and 1 < len(sample.coded(header).values) < sample.filled_rows
    ]
    tried = repeating[: 2 * COLUMNS_TRIED]
    products, machines = ([roles[role]] if role in roles else tried for role in ("product", "machine"))
    ids = {header: _filled_downwards(sample.coded(header).codes) for header in products}
    scores = {
        (product, machine): _score(ids[product], sample.coded(machine).codes, start, end)
        for product in products
        for machine in machines
        if product != machine
    }
    best = max(scores, key=lambda pair: (scores[pair], sample.kind(pair[1]) != "number"), default=None)
    return {"product": best[0], "machine": best[1]} if best and scores[best][0] > 0 else {}


def _filled_downwards(codes: Ints) -> Ints:
    """Repeat each id down to the next, as it may stand on its order's first row only."""
    return np.asarray(codes[np.maximum.accumulate(np.where(codes >= 0, np.arange(len(codes)), 0))])


def _score(product: Ints, machine: Ints, start: Floats, end: Floats) -> tuple[float, bool, int]:
    """Rate two columns as the product and the machine, from 0 to 1. Ties go to more products.

    Products go from machine to machine and seldom come to one twice, and neither has two jobs at once.
    """
    first_visits = len(np.unique(joined_ids(product, machine))) / len(product)
    products_apart = 1 - overlap_share(product, machine, start, end)
    machines_apart = 1 - MACHINE_OVERLAP_WEIGHT * overlap_share(machine, None, start, end)
    score = linked_share(product, machine) * first_visits * (products_apart * machines_apart)
    return round(score, SCORE_DECIMALS), bool(product.max() > machine.max()), int(product.max())


def _times(sample: Sample) -> dict[str, str]:
    """Return the roles of the times, and of their date if they are only times of day."""
    usable = [header for header in sample.headers if not is_planned(header)]
    moments, clocks, dates = (
        [one for one in usable if sample.kind(one) == kind] for kind in ("moment", "clock", "date")
    )
    if dates and clocks and not moments:
        return {"date": dates[0]} | _start_and_end(sample, clocks[:COLUMNS_TRIED])
    return _start_and_end(sample, (moments or dates)[:COLUMNS_TRIED])


def _start_and_end(sample: Sample, headers: list[str]) -> dict[str, str]:
    """Take the two columns of times that lie closest together, or else the first as the end."""
    seconds = {header: _seconds(sample, {"end": header}, "end") for header in headers}
    median_s = {}
    for start, end in permutations(headers, 2):
        length_s = seconds[end] - seconds[start]
        if (length_s > 0).any() and (length_s < 0).mean() < REVERSED_SHARE:
            median_s[start, end] = np.nanmedian(length_s)
    if not median_s:
        return {"end": headers[0]} if headers else {}
    start, end = min(median_s, key=median_s.__getitem__)
    return {"start": start, "end": end}


def _seconds(sample: Sample, times: Mapping[str, str], side: str) -> Floats:
    """Return the starts or the ends of the rows, or else whatever time they have."""
    header = times.get(side) or next((times[role] for role in TIME_ROLES if role in times), None)
    if header is None:
        return np.full(len(sample), np.nan)
    if sample.kind(header) != "clock":
        return sample.seconds(header)
    day = times.get(f"{side}_date") or times.get("date")
    return times_of_day(whole(as_text(sample.table.data[header])))[0] + (sample.seconds(day) if day else 0)
