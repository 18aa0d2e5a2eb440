"""Telling the user what was decided about a log, and how to change it."""

from collections.abc import Iterator

from simulator.reading.headers import header_key
from simulator.reading.layout import Layout
from simulator.reading.options import ReadOptions, Shape
from simulator.reading.roles import candidates
from simulator.reading.vocabulary import ACTIVITIES, TOOLS
from simulator.wording import listed

_SHAPES: dict[Shape | None, str] = {
    "grouped": "Each id is on its first row only, and is taken to hold down to the next.",
    "named": "The start and the end of work are read from the names of the activities.",
    "wide": "Each pair of columns for a start and an end is read as a machine.",
}


def decision_notes(layout: Layout, settled: ReadOptions, given: ReadOptions) -> tuple[str, ...]:
    """Return a note for each decision that the user may want otherwise."""
    return (*_on_roles(layout, settled, given), *_on_forms(settled, given))


def _on_roles(layout: Layout, settled: ReadOptions, given: ReadOptions) -> Iterator[str]:
    roles = layout.roles
    guessed = {role: header for role, header in roles.items() if role not in given.columns}
    for role in ("product", "machine", "start", "end"):
        if role in guessed:
            yield from _on_rivals(role, layout)
    for role in ("start", "end"):
        if role in guessed and not any(candidates(one, [roles[role]]) for one in (role, f"{role}_date")):
            yield f"{roles[role]!r} is read as the {role} of work."
    if settled.columns.get("product") != given.columns.get("product"):
        yield f"The product is read from {roles['product']!r}, as the ids alone are at two machines at once."
    if "duration" in guessed:
        unit = f", in {settled.duration_unit}" if settled.duration_unit else ""
        yield f"{roles['duration']!r} is read as how long the work took{unit}."
    if "time" in roles and "lifecycle" not in roles:
        yield (
            f"{roles['time']!r} is read as the time when work ended. "
            f'If it is when work began, give --column "start={roles["time"]}".'
        )


def _on_forms(settled: ReadOptions, given: ReadOptions) -> Iterator[str]:
    if settled.shape != given.shape and settled.shape in _SHAPES:
        yield f"{_SHAPES[settled.shape]} If that is wrong, give --read shape=rows."
    for status in sorted(set(settled.decided.unstarted) - set(given.decided.unstarted)):
        yield f"Rows with the status {status!r} are taken as not started, and their times as planned."
    if settled.clock != given.clock:
        time = "08:15" if settled.clock == "decimal" else "08:25"
        yield f"A time like 8.25 is read as {time}. To change that, give --read clock=minutes or decimal."


def _on_rivals(role: str, layout: Layout) -> Iterator[str]:
    """Name the other columns that could have had a role."""
    header = layout.roles[role]
    # Beside a machine, an activity is the operation and a tool is context. But a resource may be a person.
    no_rivals = TOOLS if "resource" in header_key(header) else (*ACTIVITIES, *TOOLS)
    others = [one for one in candidates(role, layout.free) if header_key(one) not in no_rivals]
    rivals = [one for one in others if not candidates("pool", [one]) and one not in header.split("+")]
    if rivals:
        yield (
            f"The {role} is read from {header!r}, not {listed(map(repr, rivals))}. "
            f'To change that, give --column "{role}={rivals[0]}".'
        )
