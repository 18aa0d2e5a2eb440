"""Numbers as people write them: with a decimal point or comma, grouped digits, or a unit."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simulator.log import Floats, Mask
from simulator.reading.cells.text import matches, says_nothing
from simulator.thresholds.reading import NEAR_THOUSANDS

_UNIT = r"^(?P<number>.*\d) ?(?P<unit>mm|cm|kg|pcs|ml|min|%|°C)$|^(?P<spaced>.*\d) (?P<short>m|g|t|l|s|h|in)$"


@dataclass(frozen=True)
class Numbers:
    """The number in each text of a column, and the texts that gave none."""

    values: Floats  # NaN where the text is no number
    unreadable: Mask  # neither a number nor a way to write that there is none
    unclear: Mask  # like 1,200, which may be a thousand and more or one and a bit


def read_numbers(texts: pa.Array, decimal: str | None = None, usual: str | None = None) -> Numbers:
    """Read trimmed texts that all have the same decimal mark. A code such as 007 is no number.

    Without a `decimal` mark they must show their own, or else have the `usual` one.

    >>> read_numbers(pa.array(["1.234,5", "80", "007", "n/a"])).values.tolist()
    [1234.5, 80.0, nan, nan]
    """
    nothing = np.zeros(len(texts), bool)
    blank = says_nothing(texts)
    if not _has_digit_first(texts):
        return Numbers(np.full(len(texts), np.nan), ~blank, nothing)
    if matches(texts, r"^-?(0|[1-9]\d{0,14})$").all():
        return Numbers(np.asarray(texts.cast(pa.float64())), nothing, nothing)
    texts = _without_unit(pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "\u2212", "-"))
    if decimal:
        values, unclear = _with_mark(texts, decimal), nothing
    else:
        values, unclear = _likelier(_with_mark(texts, "."), _with_mark(texts, ","), usual)
    return Numbers(values, np.isnan(values) & ~blank, unclear)


def _has_digit_first(texts: pa.Array) -> bool:
    """Say whether any text begins like a number. This spares columns of names the slow patterns."""
    first = pc.utf8_slice_codeunits(pc.utf8_ltrim(texts, "+-\u2212(.,"), 0, 1)
    return bool(pc.any(pc.utf8_is_decimal(first)).as_py())


def shown_marks(texts: pa.Array) -> set[str]:
    """Return the decimal marks that some of these trimmed texts can only be read with."""
    marked = texts.filter(matches(texts, r"^[-+]?[\d ']*[.,][\d., ']*\d$"))
    point, comma = (~np.isnan(_with_mark(marked, mark)) for mark in ".,")
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def _likelier(point: Floats, comma: Floats, usual: str | None) -> tuple[Floats, Mask]:
    """Choose between a column's readings with a decimal point and a comma, and mark what stays unclear."""
    differ = np.abs(point - comma) > 0
    none_unclear = np.zeros(len(point), bool)
    more_with_point = np.isnan(comma).sum() - np.isnan(point).sum()
    if more_with_point or not differ.any():
        return point if more_with_point >= 0 else comma, none_unclear
    if usual:
        return point if usual == "." else comma, none_unclear
    could_be_thousands = (np.abs(point[~differ]) >= NEAR_THOUSANDS).any()
    return point, differ & (could_be_thousands | (np.abs(point) > np.abs(comma)))


def _with_mark(texts: pa.Array, mark: str) -> Floats:
    """Read texts with this decimal mark. Those that do not fit it are NaN."""
    group = "[ ',]" if mark == "." else "[ '.]"
    digits = rf"(0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}({group}\d{{3}}){{1,4}})"
    fraction = rf"[{mark}]\d+"
    # 1E5 is more often a part code than a number, so a bare capital E needs a sign or a fraction.
    number = rf"({digits}?{fraction}([eE][+-]?\d+)?|{digits}([eE][+-]\d+|e\d+)?)"
    texts = pc.replace_substring_regex(texts, r"^\((.*)\)$|^(.*\d)-$", r"-\1\2")
    texts = pc.if_else(pc.match_substring_regex(texts, f"^[+-]?{number}$"), texts, None)
    plain = pc.replace_substring(pc.replace_substring_regex(texts, rf"{group}|^\+", ""), mark, ".")
    values = plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)


def _without_unit(texts: pa.Array) -> pa.Array:
    """Drop a unit, provided that the column has only one."""
    parts = pc.extract_regex(texts, _UNIT)
    number, unit, spaced, short = parts.flatten()
    if pc.count_distinct(pc.binary_join_element_wise(unit, short, "")).as_py() != 1:
        return texts
    return pc.coalesce(pc.binary_join_element_wise(number, spaced, ""), texts)
