"""Finding the header row under whatever title a report has."""

from collections.abc import Mapping, Sequence

from simulator.reading.roles import candidates, known_headers
from simulator.thresholds.reading import CONVINCING_HEADERS, HEADER_ROWS_TRIED, MAJORITY


def header_row(rows: Sequence[Sequence[str]], named: Mapping[str, str]) -> int:
    """Return the first row that is mostly filled, unless another is clearly the header of a log or a plan.

    >>> header_row([["Doors, week 7"], [], ["colour", "width", "lock"], ["red", "800", ""]], {})
    2
    >>> header_row([["Printed by", "planning"], [], ["product", "core"], ["D1", "solid"]], {})
    2
    >>> header_row([["kind", "state"], ["order", "complete"]], {})
    0
    """
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    most = max(filled, default=0)
    well_filled = (number for number, count in enumerate(filled) if count > MAJORITY * most)
    first = next((number for number in well_filled if not rows[number][0].startswith("# ")), 0)

    def likeness(number: int) -> int:
        known = known_headers(rows[number], named)
        if number == first or known >= CONVINCING_HEADERS:
            return known
        stands_out = number > first and (filled[number] > filled[first] + 1 or 0 in filled[first:number])
        return known if stands_out and candidates("product", rows[number]) else 0

    return max([first, *range(min(first + HEADER_ROWS_TRIED, len(rows)))], key=likeness) if rows else 0
