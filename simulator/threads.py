"""Working on several machines at once. numpy and the compiled kernels release the GIL."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Any, Generic, TypeVar, cast

Item = TypeVar("Item")
Result = TypeVar("Result")
MOST_THREADS = 4  # each holds one machine's temporary arrays
_WORTH_THREADS = 500_000  # rows


def each(work: Callable[[Item], Result], items: Iterable[Item], rows: int) -> list[Result]:
    """Do the work on each item, and return the results in order. A job of many `rows` uses threads."""
    if rows < _WORTH_THREADS:
        return list(map(work, items))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        return list(pool.map(work, items))


class lazy(Generic[Result]):
    """`functools.cached_property` with a lock for each instance; before Python 3.12 all share one."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type) -> Result:
        name = self._compute.__name__
        known = vars(instance)
        with known.setdefault(f"_{name}_lock", Lock()):
            if name not in known:
                known[name] = self._compute(instance)
        return cast(Result, known[name])
