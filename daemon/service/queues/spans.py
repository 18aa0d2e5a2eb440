"""Spans of time in which something has to be worked out again."""

from collections.abc import Iterable

from daemon.store.state import Span


def merged(spans: Iterable[Span], within_s: float) -> list[Span]:
    """Return the spans in order, with those joined that overlap or nearly do.

    >>> merged([(50, 60), (0, 10), (12, 20)], within_s=5)
    [(0, 20), (50, 60)]
    """
    joined: list[Span] = []
    for since, until in sorted(spans):
        if joined and since <= joined[-1][1] + within_s:
            joined[-1] = (joined[-1][0], max(until, joined[-1][1]))
        else:
            joined.append((since, until))
    return joined
