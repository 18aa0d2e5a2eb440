"""Telling from its header and its values whether a column can explain anything."""

import numpy as np

from simulator.reading.cells.dates import LOOKS_LIKE_TIME
from simulator.reading.cells.numbers import Numbers, read_numbers
from simulator.reading.cells.text import Coded, matches
from simulator.reading.headers import has_words, header_key
from simulator.reading.vocabulary import CASES, ORDERS
from simulator.thresholds.reading import (
    ATTRIBUTE_SAMPLE_VALUES,
    FEWEST_ROWS,
    NEARLY_ALL,
    ROWS_PER_CONTEXT_VALUE,
)
from simulator.wording import without_accents

_REMARK = r"\b(remark|comment|note)s?$"
_TIME = r"\b(date|timestamp|datetime)\b"
_NUMBERED = r"\b(id|no|nr|code|number|operator|worker|employee|user|resource|shift|tool|lot|cavity)\b"
_OUTCOME = (
    r"\b(duration|span|elapsed|scrap(ped)?|reject(s|ed)?|rework(ed)?|defect(s|ive)?|completed|produced|mrb|loss"
    r"|yield(?! (strength|stress|point|limit))|[glxr]mnga|ism0\d"
    r"|(ausschuss|nacharbeit|stillstand)\w*|zmet(ek|ky|ku|kovitost)|prostoje?|braki|odpady?|przestoje?"
    r"|rebuts?|retouches?|retrabajo|rechazos?|mermas?|refugo|retrabalho|scart[io]|rilavorazione|afkeur"
    r"|waste|nok|output|real|^good$|^state$|(labou?r|operating) cost|(run|setup|labou?r) h(ou)?rs"
    r"|actual|result|outcome|status|wait(ing)?|delay(ed)?|downtime|lateness|satisfaction|variant index"
    r"|(cycle|lead|throughput|processing|run|setup|queue) time|good (qty|quantity)|(qty|quantity) good)\b"
)
# These turn an outcome into a figure that is known beforehand, as in `Allowed scrap`.
_NOMINAL = r"\b(plan|planned|standard|std|target|expected|estimated|norm|nominal|allowed|soll|geplant\w*)\b"


def objection_to_header(header: str) -> str | None:
    """Return why a column with this header is no attribute, or None if it may be one."""
    if header_key(header) in (*CASES, *ORDERS, "id"):
        return "an id"
    if has_words(header, _REMARK):
        return "free text"
    if has_words(header, _TIME):
        return "a time"
    if has_words(without_accents(header), _OUTCOME) and not has_words(header, _NOMINAL):
        return "an outcome, not known beforehand"
    return None


def objection_to_values(column: Coded, numbers: Numbers | None) -> str | None:
    """Return why a column with these values is no attribute, or None. `numbers` is None for text."""
    distinct = len(column.values)
    if not distinct:
        return "empty"
    if (
        numbers is None
        and matches(column.values[:ATTRIBUTE_SAMPLE_VALUES], LOOKS_LIKE_TIME).mean() > NEARLY_ALL
    ):
        return "a time"
    seldom_repeats = distinct >= FEWEST_ROWS and distinct > NEARLY_ALL * np.count_nonzero(column.codes >= 0)
    if seldom_repeats and (numbers is None or _count_upwards(numbers)):
        return "an id: nearly every product has its own"
    return None


def is_context(header: str, column: Coded) -> bool:
    """Say whether a column that varies within products names something: an operator, a shift, a tool."""
    has_names = read_numbers(column.values[:ATTRIBUTE_SAMPLE_VALUES]).unreadable.any()
    if not has_names and not has_words(header, _NUMBERED):
        return False  # a count or a measurement may be an outcome, which would look like a cause
    repeats = len(column.values) <= max(len(column.codes) / ROWS_PER_CONTEXT_VALUE, FEWEST_ROWS)
    return repeats and not objection_to_header(header) and not objection_to_values(column, None)


def _count_upwards(numbers: Numbers) -> bool:
    values = numbers.values[~np.isnan(numbers.values)]
    return bool((values % 1 == 0).all() and (np.diff(values) > 0).all())
