"""Rejected rows in groups: those of one delivery that were set aside for one reason."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from daemon.store.journal import Rejection

_PARTICULAR = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\d+""")


@dataclass(frozen=True)
class RejectionGroup:
    """The rows of one delivery that were set aside for one reason."""

    example: Rejection  # the first of them in the file
    lines: list[int]  # of all, in order


def rejection_groups(rejections: Iterable[Rejection]) -> list[RejectionGroup]:
    """Group them, the latest delivery first and within it the largest group.

    Reasons are alike if they differ only in the cell that they quote, or in numbers.
    """
    alike: dict[tuple[object, ...], list[Rejection]] = {}
    for one in rejections:
        reason = _PARTICULAR.sub("", one.row.reason)
        alike.setdefault((one.at, one.source, one.row.file, one.row.column, reason), []).append(one)
    groups = [
        RejectionGroup(min(own, key=lambda one: one.row.line), sorted(one.row.line for one in own))
        for own in alike.values()
    ]
    return sorted(groups, key=lambda group: (-group.example.at, -len(group.lines)))
