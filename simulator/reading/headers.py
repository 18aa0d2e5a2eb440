"""Comparing headers, whatever their case, spaces and punctuation."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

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


def find_header(name: str, headers: Sequence[str]) -> str | None:
    """Return the header that is `name` but for case, spaces and punctuation, or None."""
    if name in headers:
        return name
    return next((header for header in headers if header_key(header) == header_key(name)), None)
