"""Finding the header row under whatever title a report has."""

from collections.abc import Mapping, Sequence

from simulator.reading.roles import known_headers

HEAD_ROWS = 50


def header_row(rows: Sequence[Sequence[str]], named: Mapping[str, str]) -> int:
    """Return the first row with the most known headers or, failing that, the first that is mostly filled.

    >>> header_row([["Doors, week 7"], [], ["colour", "width", "lock"], ["red", "800", ""]], {})
    2
    """
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    most = max(filled, default=0)
    wide = [number for number, count in enumerate(filled) if count > most / 2]
    first = next((number for number in wide if not rows[number][0].startswith("# ")), 0)
    known = [known_headers(row, named) for row in rows[: first + 4]]
    best = max(known, default=0)
    if best >= 2:
        return known.index(best)
    return next((number for number in wide if number < len(known) and known[number]), first)
