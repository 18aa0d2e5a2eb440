"""Finding the header row under whatever title a report has."""

from collections.abc import Mapping, Sequence

from simulator.reading.roles import candidates, known_headers

HEAD_ROWS = 50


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
    first = next((n for n, count in enumerate(filled) if count > most / 2 and rows[n][0][:2] != "# "), 0)

    def likeness(number: int) -> int:
        known = known_headers(rows[number], named)
        if number == first or known >= 3:
            return known
        stands_out = number > first and (filled[number] > filled[first] + 1 or 0 in filled[first:number])
        return known if stands_out and candidates("product", rows[number]) else 0

    return max([first, *range(min(first + 10, len(rows)))], key=likeness) if rows else 0
