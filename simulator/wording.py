"""Figures, times and lists in plain words, the same on the terminal, in alerts and on pages."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

from simulator.units import DAY, HOUR, MINUTE

_OPTION = re.compile(r" --[a-z]{2}|\breading\.[a-z_]{4}|`queuewatch ")


def duration(seconds: float) -> str:
    """Return a length of time in the unit that suits it.

    >>> [duration(s) for s in (45, 1200, 3600, 5400, 86400, 900_000)]
    ['45 s', '20 min', '1 h', '1.5 h', '24 h', '10 days']
    """
    for unit, name, least in ((DAY, "days", 3), (HOUR, "h", 1), (MINUTE, "min", 1.5)):
        if abs(seconds) >= least * unit:
            return f"{figure(seconds / unit)} {name}"
    return f"{figure(seconds)} s"


def figure(value: float) -> str:
    """Return a number with one decimal, or with none from 10 up."""
    return f"{value:,.0f}" if abs(value) >= 9.95 else f"{round(value, 1):g}"


def percent(part: float, whole: float) -> str:
    """Return a share in whole percent, or a dash if the whole is zero."""
    return f"{part / whole:.0%}" if whole else "-"


def counted(number: float, thing: str) -> str:
    """Return a number with its noun.

    >>> counted(1, "surge"), counted(1200, "batch")
    ('1 surge', '1,200 batches')
    """
    plural = "" if number == 1 else "es" if thing.endswith(("ch", "s")) else "s"
    return f"{number:,.0f} {thing}{plural}"


def listed(names: Iterable[object], most: int = 12) -> str:
    """Name a few of many things in a message.

    >>> listed(["saw", "press"]), listed(["saw", "press", "drill"], most=2)
    ('saw and press', 'saw, press and 1 more')
    """
    texts = [str(name)[:80] for name in names]
    if len(texts) > most:
        texts[most:] = [f"{len(texts) - most:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def full_stop(sentence: str) -> str:
    """Return the sentence with one full stop, also if it ends in a name that has one.

    >>> full_stop("Attributes: Qty"), full_stop("Attributes: Part Desc.")
    ('Attributes: Qty.', 'Attributes: Part Desc.')
    """
    return sentence.removesuffix(".") + "."


def in_natural_order(name: str) -> str:
    """Return a key that sorts names as people do.

    >>> sorted(["P10", "p2"], key=in_natural_order)
    ['p2', 'P10']
    """
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name.casefold())


def moment(time: float, timezone: str) -> datetime:
    """Return a time as the plant's wall clock shows it."""
    return datetime.fromtimestamp(time, ZoneInfo(timezone))


def day(time: float, timezone: str) -> str:
    """Return the date of a time on the plant's wall clock, as in 3 Apr 2025."""
    local = moment(time, timezone)
    return f"{local.day} {local:%b %Y}"


def without_options(message: str) -> str:
    """Leave out the advice that only a command line or a settings file could follow.

    >>> without_options("log.csv is read as cp1250. If accents look wrong, set reading.encoding.")
    'log.csv is read as cp1250.'
    >>> without_options("'1,200' can be read in two ways; set reading.decimal to '.' or ','")
    "'1,200' can be read in two ways"
    """
    if not _OPTION.search(message):
        return message
    first, *later = re.split(r"(?<=[.?])(?= [A-Z])|(?=; )", message)
    kept = first + "".join(part for part in later if not _OPTION.search(part))
    return kept + "." if message.endswith(".") and not kept.endswith(".") else kept


def without_accents(text: str) -> str:
    """Return a text without the marks on its letters.

    >>> without_accents("Prüfer, opérateur")
    'Prufer, operateur'
    """
    return "".join(one for one in unicodedata.normalize("NFKD", text) if not unicodedata.combining(one))
