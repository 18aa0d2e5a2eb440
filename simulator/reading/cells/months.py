"""The names of the months, in the languages that Babel knows."""

import re
from collections.abc import Sequence
from functools import cache

from simulator.reading.headers import header_key

# The first that knows the most of a column's names is taken. Croatian is left out, as its names are those of
# other months in Czech and Polish.
LANGUAGES = "en de fr es it pt nl cs sk pl hu ro sv da nb fi tr sl ru uk el id"


def month_numbers(names: Sequence[str]) -> list[int | None]:
    """Return the number of each name or its beginning, all in one language.

    >>> month_numbers(["mrz", "okt", "sept"]), month_numbers(["ene", "xyz"])
    ([3, 10, 9], [1, None])
    """
    best: list[int | None] = [None] * len(names)
    for language in LANGUAGES.split():
        found = [_months(language).get(header_key(name)) for name in names]
        if found.count(None) < best.count(None):
            best = found
        if None not in best:
            break
    return best


@cache
def _months(language: str) -> dict[str, int | None]:
    """Return the month of each name and of each beginning of one. That of two months has None."""
    from babel.dates import get_month_names  # seldom needed

    months: dict[str, int | None] = {}
    for width in ("wide", "abbreviated"):
        for context in ("format", "stand-alone"):
            for number, name in get_month_names(width, context, language).items():
                key = header_key(name)
                for part in (key[:length] for length in range(3, len(key) + 1)):
                    whole_name = width == "abbreviated" and part == key
                    months[part] = number if whole_name or months.get(part, number) == number else None
    for number, name in get_month_names("wide", "format", language).items():
        months.setdefault(re.sub("(?<=.)[aeiou]", "", header_key(name)), number)  # as in Mrz
    return months
