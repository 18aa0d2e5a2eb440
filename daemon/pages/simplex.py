"""Rules as points in a triangle of width and height 1: the view that Bartík and Pospíšil 2015 suggest."""

from collections.abc import Sequence
from math import cos, dist, sin, tau

Point = tuple[float, float]

_APART = 0.085  # a little more than a label is wide


def simplex_place(both: int, match_only: int, surge_only: int) -> Point | None:
    """Place the rule that a matching batch starts a surge.

    The corners are three cells of its two-by-two table of batches. The fourth, neither, holds
    nearly all batches and would press every rule into one corner.

    >>> simplex_place(9, 0, 0), simplex_place(0, 9, 0), simplex_place(2, 1, 1)
    ((0.5, 1.0), (0.0, 0.0), (0.5, 0.5))
    """
    total = both + match_only + surge_only
    return ((both / 2 + surge_only) / total, both / total) if total else None


def label_place(point: Point, taken: Sequence[Point]) -> Point:
    """Return the nearest free place for a point's number, as like findings fall on one another."""
    x, y = point
    rings = (
        (x + ring * _APART * cos(tau * step / 12), y - ring * _APART * sin(tau * step / 12))
        for ring in (1.2, 2.2, 3.2, 4.2, 5.2, 6.2)
        for step in range(12)
    )
    inside = (place for place in rings if -0.1 < place[0] < 1.1 and 0 <= place[1] <= 1)
    return next((place for place in inside if all(dist(place, other) >= _APART for other in taken)), point)
